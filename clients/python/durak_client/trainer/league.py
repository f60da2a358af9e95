"""The rivals that a network trains against. One that meets only itself learns only one style."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from durak_client.house import greedy, heuristic
from durak_client.training import Network
from durak_rules import PASS, TAKE, Move, Phase, View

Rival = Network | Callable[[Any], Move] | None
"""A rival is a network, a function of a view, or None for the learner itself."""

# Each round of training is at the next of these tables. `search` is not among the rivals, so the
# score against it shows how a network fares against a stranger.
TABLES = (
    *((2, "itself"), (2, "heuristic"), (2, "style"), (3, "itself"), (2, "heuristic")),
    *((2, "itself"), (2, "earlier"), (2, "greedy"), (4, "style"), (2, "heuristic")),
    *((2, "itself"), (2, "heuristic"), (2, "style"), (4, "itself"), (2, "earlier")),
    *((2, "itself"), (2, "heuristic"), (2, "greedy"), (3, "style"), (2, "style")),
)


def table(number: int) -> tuple[int, str]:
    """Returns the seats and the kind of rival for the round with this number."""
    return TABLES[number % len(TABLES)]


def rival(name: str, earlier: Sequence[Network], rng: Random) -> Rival:
    if name == "earlier":
        return rng.choice(earlier)
    if name == "style":
        return Style.draw(rng).choose
    return {"itself": None, "greedy": greedy.choose, "heuristic": heuristic.choose}[name]


@dataclass
class Style:
    """A player by rules of thumb, with tastes that are drawn anew for each round."""

    trump: float  # A card is worth its rank, and this much more if it is a trump.
    pair: float  # It likes this much to lead a rank that it has twice, or to match the table.
    defend: float  # While the stock is large, it takes rather than spend a card worth more.
    throw: float  # It then also passes rather than throw in a card worth more.
    large_stock: int
    leads_sets: bool
    slips: float  # This share of its moves is random.
    rng: Random

    @staticmethod
    def draw(rng: Random) -> "Style":
        tastes = [rng.uniform(*ends) for ends in ((6, 12), (0, 3), (13, 26), (9, 19))]
        trump, pair, defend, throw = tastes
        slips = rng.choice((0, 0, 0.02, 0.1))
        return Style(trump, pair, defend, throw, rng.randrange(10), rng.random() < 0.5, slips, rng)

    def choose(self, view: View) -> Move:
        if self.rng.random() < self.slips:
            return self.rng.choice(view.legal_moves)
        trump, leads = view.trump, view.phase is Phase.LEAD
        ranks = [card.rank for card in (view.hand if leads else view.attacks + view.defences)]
        worths = {
            move: move.cards[0].rank + self.trump * (move.cards[0].suit == trump)
            for move in view.legal_moves
            if len(move.cards) == 1
        }
        best = min(worths, key=lambda m: worths[m] - self.pair * ranks.count(m.cards[0].rank))
        if leads:
            mates = [move.cards[0] for move in worths if worths[move] == worths[best]]
            mates = [card for card in mates if card.rank == best.cards[0].rank][: view.limit]
            return Move.of(mates) if self.leads_sets else best
        most, refusal = (self.defend, TAKE) if view.phase is Phase.DEFEND else (self.throw, PASS)
        return refusal if view.stock_size > self.large_stock and worths[best] > most else best
