"""A game in progress: the one place where the rules move cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from durak_rules import events
from durak_rules.cards import (
    BEATEN_BY,
    DECK,
    HAND_SIZE,
    SUIT_MASKS,
    Card,
    cards_of,
    mask_of,
)
from durak_rules.errors import IllegalMoveError, NotationError
from durak_rules.events import MOVED, SEAT_COUNTS, End, Event, Outcome
from durak_rules.illegal import broken_rule
from durak_rules.moves import PASS, TAKE, Move, leads, singles
from durak_rules.view import LowestTrump, Shown, View, ViewFields

RULES = "podkidnoy"
FIRST_BOUT_LIMIT = 5
STALL_BOUTS = 60

# _CLOCKWISE[seats][out_mask][seat]: the seats still in, from `seat` on.
_CLOCKWISE = {
    seats: [
        [
            tuple(s % seats for s in range(seat, seat + seats) if not out >> s % seats & 1)
            for seat in range(seats)
        ]
        for out in range(1 << seats)
    ]
    for seats in SEAT_COUNTS
}
_ALL_CARDS = set(DECK)
_OR_TAKE, _OR_PASS = (TAKE,), (PASS,)


@dataclass(slots=True, init=False, repr=False, eq=False)
class Position:
    """All cards of one game, hidden ones too. Read its attributes; change it only by `play`.

    >>> position = Position(DECK, seats=2)
    >>> position.to_move, position.hand(0), position.trump_card
    (0, (6C, 6D, 6H, 6S, 7C, 7D), AS)
    >>> position.play(Move.parse("7C"))
    >>> position.legal_moves
    (7S, 8C, 8S, take)
    """

    seats: int
    stock: tuple[Card, ...]
    trump_card: Card
    lowest_trump: LowestTrump | None
    history: list[Event]
    outcome: Outcome | None
    to_move: int  # -1 once the game is over
    legal_moves: tuple[Move, ...]
    bout: int
    idle_bouts: int
    attacker: int
    defender: int
    limit: int
    attacks: tuple[Card, ...]
    defences: tuple[Card, ...]
    taken: bool
    _hands: list[int]  # sets of cards and of seats are bit masks
    _shown: list[Shown]
    _undealt: int
    _beaten_by: dict[Card, int]
    _discard: int
    _table: int
    _ranks: int  # all cards of the ranks on the table
    _passed: int
    _out: int
    _throwers: tuple[int, ...]  # who may throw in, in the order of asking

    def __init__(self, deck: Sequence[Card], seats: int = 2) -> None:
        if seats not in SEAT_COUNTS:
            raise ValueError(f"Durak is for 2, 3 or 4 players, not {seats}")
        if len(deck) != len(DECK) or set(deck) != _ALL_CARDS:
            raise NotationError(f"a deck holds each of the 36 cards once: {_deck_fault(deck)}")
        hands = [mask_of(deck[s * HAND_SIZE : (s + 1) * HAND_SIZE]) for s in range(seats)]
        shown = [(HAND_SIZE, 0, HAND_SIZE)] * seats
        lowest = None
        if trumps := cards_of(sum(hands) & SUIT_MASKS[deck[-1].suit]):
            lowest = LowestTrump(deck.index(trumps[0]) // HAND_SIZE, trumps[0])
            shown[lowest.seat] = HAND_SIZE, 1 << lowest.card, HAND_SIZE - 1
        self._set_cards(hands, shown, tuple(deck[seats * HAND_SIZE :]), deck[-1], lowest)
        self.bout = self.idle_bouts = self._discard = self._out = 0
        self._begin_bout(lowest.seat if lowest else 0)

    def _set_cards(
        self,
        hands: list[int],
        shown: list[Shown],
        stock: tuple[Card, ...],
        trump_card: Card,
        lowest_trump: LowestTrump | None,
    ) -> None:
        self.seats = len(hands)
        self.stock = stock
        self.trump_card = trump_card
        self.lowest_trump = lowest_trump
        self.history = []
        self.outcome = None
        self._hands = hands
        self._shown = shown
        self._undealt = _undealt_trumps(trump_card, lowest_trump)
        self._beaten_by = BEATEN_BY[trump_card.suit]

    @classmethod
    def sample(cls, view: View, rng: Random) -> "Position":
        """A full position that agrees with `view`, with the unseen cards dealt at random.

        >>> view = Position(DECK).view(0)
        >>> Position.sample(view, Random(1)).view(0) == view
        True
        """
        if view.to_move < 0:
            raise ValueError("the game is over: sample a view from before its end")
        unseen = list(view.unseen)
        rng.shuffle(unseen)
        sizes, known, dealt = zip(*view.shown, strict=True)
        hands = list(known)
        hands[view.seat] = view.hand_mask
        others = [seat for seat in range(view.seats) if seat != view.seat]
        if any(dealt[seat] for seat in others):
            # Showing the lowest trump told everybody that no lower one was dealt.
            undealt = _undealt_trumps(view.trump_card, view.lowest_trump)
            unseen.sort(key=lambda card: not undealt >> card & 1)
            for seat in others:
                hands[seat] |= mask_of(unseen.pop() for _ in range(dealt[seat]))
            rng.shuffle(unseen)
        for seat in others:
            missing = sizes[seat] - hands[seat].bit_count()
            hands[seat] |= mask_of(unseen.pop() for _ in range(missing))

        self = cls.__new__(cls)
        stock = (*unseen, view.trump_card) if view.stock_size else ()
        self._set_cards(hands, list(view.shown), stock, view.trump_card, view.lowest_trump)
        self._discard, self._out = view.discard_mask, view.out_mask
        self.bout, self.idle_bouts = view.bout - 1, view.idle_bouts
        self._begin_bout(view.attacker)
        self.limit, self.taken, self._passed = view.limit, view.taken, view.passed_mask
        self.attacks, self.defences = view.attacks, view.defences
        for card in view.attacks + view.defences:
            self._table |= 1 << card
            self._ranks |= 0xF << 4 * card.rank
        if view.attacks:
            self._ask_next()
        return self

    def copy(self) -> "Position":
        other = Position.__new__(Position)
        # Spelled out, because a search copies often and a loop over the fields is far slower.
        other.seats = self.seats
        other.stock = self.stock
        other.trump_card = self.trump_card
        other.lowest_trump = self.lowest_trump
        other.history = self.history.copy()
        other.outcome = self.outcome
        other.to_move = self.to_move
        other.legal_moves = self.legal_moves
        other.bout = self.bout
        other.idle_bouts = self.idle_bouts
        other.attacker = self.attacker
        other.defender = self.defender
        other.limit = self.limit
        other.attacks = self.attacks
        other.defences = self.defences
        other.taken = self.taken
        other._hands = self._hands.copy()
        other._shown = self._shown.copy()
        other._undealt = self._undealt
        other._beaten_by = self._beaten_by
        other._discard = self._discard
        other._table = self._table
        other._ranks = self._ranks
        other._passed = self._passed
        other._out = self._out
        other._throwers = self._throwers
        return other

    __copy__ = copy

    def hand(self, seat: int) -> tuple[Card, ...]:
        return cards_of(self._hands[seat])

    @property
    def discard(self) -> tuple[Card, ...]:
        return cards_of(self._discard)

    def is_out(self, seat: int) -> bool:
        return bool(self._out >> seat & 1)

    def view(self, seat: int, since: int = 0) -> View:
        """What `seat` may know, with the events from `history[since]` on."""
        return View._make(self.view_fields(seat, since))

    def view_fields(self, seat: int, since: int) -> ViewFields:
        """The only door from a position to a bot. A bare tuple is for the referee's speed."""
        return (
            seat,
            self.to_move,
            self.legal_moves if seat == self.to_move else (),
            self._hands[seat],
            self.trump_card,
            self.lowest_trump,
            len(self.stock),
            self._discard,
            self.bout,
            self.idle_bouts,
            self.attacker,
            self.defender,
            self.limit,
            self.attacks,
            self.defences,
            self.taken,
            self._passed,
            self._out,
            tuple(self._shown),
            self.history[since:],
        )

    def play(self, move: Move) -> None:
        """Makes the move of the seat `to_move`, and all that follows up to the next question."""
        seat = self.to_move
        if move not in self.legal_moves:
            raise IllegalMoveError(broken_rule(self.view(seat), move))
        self.history.append(MOVED[seat][move.index])
        mask = move.mask
        if mask:
            self._hands[seat] ^= mask
            self._table |= mask
            self._ranks |= move.rank_mask
            size, known, dealt = self._shown[seat]
            if dealt:
                dealt -= (mask & ~(known | self._undealt)).bit_count()
            if known:
                known ^= known & mask
            self._shown[seat] = size - len(move.cards), known, dealt if dealt > 0 else 0
            if seat == self.defender:
                self.defences += move.cards
                self._passed = 0
            else:
                self.attacks += move.cards
        elif move is TAKE:
            self.taken = True
            self._passed = 0
        else:
            self._passed |= 1 << seat
        self._ask_next()

    def forfeit(self, seat: int) -> None:
        """Ends the game with the loss of `seat`, which need not be the one to move."""
        if self.outcome or seat not in range(self.seats) or self.is_out(seat):
            raise IllegalMoveError(f"seat {seat} cannot forfeit: it is no longer in a game")
        self._finish(End.FORFEIT, (seat,))

    def _ask_next(self) -> None:
        attacks = self.attacks
        if not self.taken and len(self.defences) < len(attacks):
            self.to_move = seat = self.defender
            beating = self._beaten_by[attacks[len(self.defences)]]
            self.legal_moves = singles(self._hands[seat] & beating, _OR_TAKE)
            return
        if len(attacks) < self.limit:
            for seat in self._throwers:
                # Whether the seat holds a fitting card is hidden, so it must not matter here.
                if self._hands[seat] and not self._passed >> seat & 1:
                    self.to_move = seat
                    self.legal_moves = singles(self._hands[seat] & self._ranks, _OR_PASS)
                    return
        self._end_bout()

    def _begin_bout(self, attacker: int) -> None:
        order = _CLOCKWISE[self.seats][self._out][attacker]
        self.bout += 1
        self.to_move = self.attacker = attacker = order[0]
        self.defender = order[1]
        self._throwers = (attacker, *order[2:])
        most = HAND_SIZE if self.bout > 1 else FIRST_BOUT_LIMIT
        held = self._shown[order[1]][0]
        self.limit = held if held < most else most
        self.attacks = ()
        self.defences = ()
        self.taken = False
        self._table = 0
        self._ranks = 0
        self._passed = 0
        self.legal_moves = leads(self._hands[attacker], self.limit)

    def _end_bout(self) -> None:
        defender, hands = self.defender, self._hands
        count = len(self.attacks) + len(self.defences)
        if self.taken:
            hands[defender] |= self._table
            size, known, dealt = self._shown[defender]
            self._shown[defender] = size + count, known | self._table, dealt
            self.history.append(events.PICKED_UP[defender][count])
            self.idle_bouts += 1
        else:
            self._discard |= self._table
            self.history.append(events.DISCARDED[defender][count])
            self.idle_bouts = 0

        playing = (*self._throwers, defender)
        if self.stock:
            for seat in playing:
                if self._shown[seat][0] < HAND_SIZE and self.stock:
                    self._draw(seat)
        if 0 in hands:
            for seat in playing:
                if not hands[seat]:
                    self._out |= 1 << seat
                    self.history.append(events.WENT_OUT[seat])
                    self.idle_bouts = 0
            left = _CLOCKWISE[self.seats][self._out][0]
            if len(left) < 2:
                self.attacks = self.defences = ()
                self._finish(End.FOOL if left else End.DRAW, left or playing)
                return
        if self.idle_bouts == STALL_BOUTS:
            self.attacks = self.defences = ()
            self._finish(End.STALLED, playing)
        else:
            self._begin_bout((defender + 1) % self.seats if self.taken else defender)

    def _draw(self, seat: int) -> None:
        size, known, dealt = self._shown[seat]
        drawn, self.stock = self.stock[: HAND_SIZE - size], self.stock[HAND_SIZE - size :]
        self._hands[seat] |= mask_of(drawn)
        self.idle_bouts = 0
        if self.stock:
            self.history.append(events.DREW[seat][len(drawn)])
        else:
            known |= 1 << self.trump_card
            self.history.append(events.DREW_LAST[seat, len(drawn), self.trump_card])
        self._shown[seat] = size + len(drawn), known, dealt

    def _finish(self, end: End, losers: tuple[int, ...]) -> None:
        self.outcome = Outcome(end, tuple(sorted(losers)))
        self.to_move = -1
        self.legal_moves = ()


def _undealt_trumps(trump_card: Card, lowest: LowestTrump | None) -> int:
    """The mask of the trumps that everybody knows were not dealt to any hand."""
    trumps = SUIT_MASKS[trump_card.suit]
    return trumps & (1 << lowest.card) - 1 if lowest else trumps


def _deck_fault(deck: Sequence[Card]) -> str:
    missing = [card for card in DECK if card not in deck]
    lacks = f" and lacks {' '.join(map(str, missing))}" if missing else ""
    return f"this one has {len(deck)}{lacks}"
