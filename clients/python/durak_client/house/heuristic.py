"""Plays by rules of thumb: gather trumps while the stock lasts, then count the cards."""

from durak_client import PASS, TAKE, Card, Move, Phase, Turn

# With a larger stock than this, there is still time to shed the cards that one takes.
EARLY_STOCK = 6
# From this stock size down, emptying the hand matters more than keeping trumps.
LATE_STOCK = 2


def choose(turn: Turn) -> Move:
    cards = [move.cards[0] for move in turn.legal_moves if len(move.cards) == 1]
    if not cards:
        return turn.legal_moves[-1]  # The last move is take or pass.
    if turn.phase is Phase.LEAD:
        return _lead(turn, cards)
    if turn.phase is Phase.DEFEND:
        return _defend(turn, cards)
    return _throw_in(turn, cards)


def _lead(turn: Turn, cards: list[Card]) -> Move:
    """Leads one cheap card. The others of its rank can follow as throw-ins."""
    trump = turn.trump
    if turn.stock_size:
        return Move.of([min(cards, key=lambda card: _worth(card, trump))])
    theirs = _may_hold(turn, turn.defender)

    def cost(card: Card) -> int:
        mates = sum(c != card and c.rank == card.rank and c.suit != trump for c in cards)
        beaten_in_suit = any(c.suit == card.suit and c > card for c in theirs)
        draws_a_trump = card.suit != trump and not beaten_in_suit
        return _worth(card, trump) - 2 * mates - 5 * draws_a_trump

    return Move.of([min(cards, key=cost)])


def _defend(turn: Turn, cards: list[Card]) -> Move:
    """Defends with a cheap card, and if possible with one that invites no throw-in."""
    trump = turn.trump
    on_table = {card.rank for card in turn.attacks + turn.defences}
    theirs = {card.rank for card in _may_hold(turn, turn.attacker)}

    def cost(card: Card) -> int:
        unmatched = not turn.stock_size and card.rank not in theirs
        return _worth(card, trump) - (card.rank in on_table) - 4 * unmatched

    best = min(cards, key=cost)
    if turn.stock_size > EARLY_STOCK:
        wins_a_trump = any(card.suit == trump for card in turn.attacks)
        saves_a_trump = best.suit == trump and len(turn.attacks) == 1
        if wins_a_trump or saves_a_trump:
            return TAKE
    return Move.of([best])


def _throw_in(turn: Turn, cards: list[Card]) -> Move:
    """Throws in anything but a trump, until the stock is nearly gone."""
    trump = turn.trump
    best = min(cards, key=lambda card: _worth(card, trump))
    if best.suit == trump and turn.stock_size > (0 if turn.taken else LATE_STOCK):
        return PASS
    return Move.of([best])


def _worth(card: Card, trump: str) -> int:
    """Returns the card's rank, with the lowest trump just above the aces."""
    return card.rank + 9 * (card.suit == trump)


def _may_hold(turn: Turn, seat: int) -> tuple[Card, ...]:
    """Returns the cards that the seat may hold. With two seats and no stock, that is its hand."""
    return (*turn.known_cards(seat), *turn.unseen)
