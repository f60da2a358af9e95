"""A game in progress. Only this module moves cards by the rules."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeAlias

from durak_rules import bits, cards, moves, sampling
from durak_rules.bits import Mask
from durak_rules.cards import DECK, HAND_SIZE, Card, NotationError
from durak_rules.events import (
    DISCARDED,
    DREW,
    DREW_LAST,
    MOVED,
    PICKED_UP,
    SEAT_COUNTS,
    WENT_OUT,
    End,
    Event,
    Outcome,
)
from durak_rules.illegal import IllegalMoveError, broken_rule
from durak_rules.moves import PASS, TAKE, Move
from durak_rules.view import LowestTrump, Shown, View, lowest_trump

RULES = "podkidnoy"
FIRST_BOUT_LIMIT = 5
STALL_BOUTS = 60

Earlier: TypeAlias = "tuple[Earlier, list[Event], int] | None"
"""The shared start of a history: its own earlier part, a list of events, and how many count."""

_WHOLE_DECK = set(DECK)
_OR_TAKE, _OR_PASS = (TAKE,), (PASS,)
_OUTCOMES = {
    end: [Outcome(end, tuple([s for s in range(4) if losers >> s & 1])) for losers in range(16)]
    for end in End
}


class Position:
    """Holds all cards of one game, including the hidden ones. Change it only by `play`.

    >>> position = Position(DECK, seats=2)
    >>> position.to_move, position.hand(0), position.trump_card
    (0, (6C, 6D, 6H, 6S, 7C, 7D), AS)
    >>> position.play(Move.parse("7C"))
    >>> position.legal_moves
    (7S, 8C, 8S, take)
    """

    seats: int
    stock_size: int
    trump_card: Card
    outcome: Outcome | None
    to_move: int  # It is -1 once the game is over.
    legal_moves: tuple[Move, ...]
    bout: int
    idle_bouts: int
    attacker: int
    defender: int
    limit: int
    attacks: tuple[Card, ...]
    defences: tuple[Card, ...]
    taken: bool
    _stock: tuple[Card, ...]  # Its last `stock_size` cards are yet to be drawn.
    _events: list[Event]  # The history is `_earlier`, followed by these.
    _earlier: Earlier
    _hands: list[Mask]  # There are always four, whatever the number of seats.
    _lowest_seat: int
    _lowest_card: int  # See `View.lowest_card`.
    _dealt: list[int]  # See `Shown.dealt`.
    _known: Mask  # Everybody saw these cards go into a hand.
    _undealt: Mask
    _trumps: Mask
    _discard: Mask
    _table: Mask
    _ranks: Mask  # These are all cards of the ranks on the table.
    _passed: Mask  # The bits of this mask and the next stand for seats.
    _out: Mask

    def __init__(self, deck: Sequence[Card], seats: int = 2) -> None:
        self._clear(seats)
        if len(deck) != len(DECK) or set(deck) != _WHOLE_DECK:
            raise NotationError(f"a deck holds each of the 36 cards once: {_deck_fault(deck)}")
        for seat in range(self.seats):
            self._hands[seat] = cards.mask_of(deck[seat * HAND_SIZE : (seat + 1) * HAND_SIZE])
            self._dealt[seat] = HAND_SIZE
        self.stock = tuple(deck[self.seats * HAND_SIZE :])
        leader = lowest = 0
        if trumps := cards.same_suit(deck[-1]) & ~cards.mask_of(self.stock):
            lowest = bits.lowest(trumps)
            self._known = bits.only(lowest)
            while not self._hands[leader] & self._known:
                leader += 1
            self._dealt[leader] -= 1
        self._set_trumps(deck[-1], leader, lowest)
        self._begin_bout(leader)

    @classmethod
    def sample(cls, view: View, rng: Random) -> "Position":
        """Returns a position that agrees with `view`, with the unseen cards dealt at random.

        >>> view = Position(DECK).view(0)
        >>> Position.sample(view, Random(1)).view(0) == view
        True
        """
        if view.to_move < 0:
            raise ValueError("the game is over: sample a view from before its end")
        hands, stock = sampling.hands_and_stock(view, rng)
        position = cls.__new__(cls)
        position.__setstate__((view, hands, stock, [], None))
        return position

    def copy(self) -> "Position":
        other = Position.__new__(Position)
        # Each field is spelled out, because a search copies often and a loop is far slower.
        other.seats = self.seats
        other.stock_size = self.stock_size
        other.trump_card = self.trump_card
        other._stock = self._stock
        other._events = []
        other._earlier = self._earlier
        if self._events:
            other._earlier = self._earlier, self._events, len(self._events)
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
        other._hands = self._hands[:]
        other._lowest_seat = self._lowest_seat
        other._lowest_card = self._lowest_card
        other._dealt = self._dealt[:]
        other._known = self._known
        other._undealt = self._undealt
        other._trumps = self._trumps
        other._discard = self._discard
        other._table = self._table
        other._ranks = self._ranks
        other._passed = self._passed
        other._out = self._out
        return other

    def hand(self, seat: int) -> tuple[Card, ...]:
        return cards.cards_of(self.hand_mask(seat))

    def hand_mask(self, seat: int) -> Mask:
        return self._hands[self._checked(seat)]

    @property
    def lowest_trump(self) -> LowestTrump | None:
        return lowest_trump(self._lowest_seat, self._lowest_card)

    @property
    def stock(self) -> tuple[Card, ...]:
        if len(self._stock) > self.stock_size:
            self._stock = self._stock[len(self._stock) - self.stock_size :]
        return self._stock

    @stock.setter
    def stock(self, stock: tuple[Card, ...]) -> None:
        self._stock, self.stock_size = tuple(stock), len(stock)

    @property
    def history(self) -> list[Event]:
        """Lists the events so far. A copy shares its original's list until this is first read."""
        if self._earlier:
            parts = [self._events]
            while self._earlier:
                self._earlier, events, count = self._earlier
                parts.append(events[:count])
            self._events = [event for part in reversed(parts) for event in part]
        return self._events

    @property
    def discard(self) -> tuple[Card, ...]:
        return cards.cards_of(self._discard)

    def is_out(self, seat: int) -> bool:
        return 0 <= seat < self.seats and self._out & bits.only(seat) != 0

    def view(self, seat: int, since: int = 0) -> View:
        """Returns what `seat` may know, with the events from `history[since]` on."""
        view = View.__new__(View)
        view.shown = (Shown.__new__(Shown), Shown.__new__(Shown))
        for _ in range(2, self.seats):
            view.shown += (Shown.__new__(Shown),)
        self.show(view, seat, since)
        return view

    def show(self, view: View, seat: int, since: int) -> None:
        """Fills an existing view. This method alone decides what a seat may know."""
        view.seat = seat
        view.to_move = self.to_move
        view.legal_moves = self.legal_moves if seat == self.to_move else ()
        view.hand_mask = self.hand_mask(seat)
        view.trump_card = self.trump_card
        view.lowest_seat = self._lowest_seat
        view.lowest_card = self._lowest_card
        view.stock_size = self.stock_size
        view.discard_mask = self._discard
        view.bout = self.bout
        view.idle_bouts = self.idle_bouts
        view.attacker = self.attacker
        view.defender = self.defender
        view.limit = self.limit
        view.attacks = self.attacks
        view.defences = self.defences
        view.taken = self.taken
        for other in range(self.seats):
            shown = view.shown[other]
            shown.size = bits.count(self._hands[other])
            shown.known = self._hands[other] & self._known
            shown.dealt = self._dealt[other]
            shown.has_passed = self._passed >> other & 1 == 1
            shown.is_out = self._out >> other & 1 == 1
        view.events = self.history[since:] if self._earlier else self._events[since:]

    def play(self, move: Move) -> None:
        """Makes a move for the seat `to_move`, and plays on until a seat must decide again."""
        for legal in self.legal_moves:
            if legal is move:
                self._make(legal)
                return
        raise IllegalMoveError(broken_rule(self.view(self.to_move), move))

    def forfeit(self, seat: int) -> None:
        """Ends the game with the loss of `seat`, which need not be the one to move."""
        if self.outcome or not 0 <= seat < self.seats or self.is_out(seat):
            raise IllegalMoveError(f"seat {seat} cannot forfeit: it is no longer in a game")
        self._finish(End.FORFEIT, bits.only(seat))

    def _make(self, move: Move) -> None:
        seat, moved = self.to_move, MOVED[self.to_move]
        self._events.append(moved[move.index])
        if move.mask:
            self._hands[seat] ^= move.mask
            self._table |= move.mask
            self._ranks |= move.rank_mask
            if self._dealt[seat]:
                maybe_dealt = bits.count(move.mask & ~(self._known | self._undealt))
                self._dealt[seat] = max(0, self._dealt[seat] - maybe_dealt)
            self._known &= ~move.mask
            if seat == self.defender:
                self.defences += move.cards
                self._passed = 0
            else:
                self.attacks += move.cards
        elif move is TAKE:
            self.taken = True
            self._passed = 0
        else:
            self._passed |= bits.only(seat)
        self._ask_next()

    def _ask_next(self) -> None:
        if not self.taken and len(self.defences) < len(self.attacks):
            self.to_move = self.defender
            beating = cards.beating(self.attacks[len(self.defences)], self._trumps)
            self.legal_moves = moves.singles(self._hands[self.defender] & beating, _OR_TAKE)
            return
        if len(self.attacks) < self.limit:
            for step in range(self.seats):
                seat = (self.attacker + step) % self.seats
                # Whether the seat holds a fitting card is hidden, so it must not matter here.
                if seat != self.defender and self._hands[seat] and not self._passed >> seat & 1:
                    self.to_move = seat
                    self.legal_moves = moves.singles(self._hands[seat] & self._ranks, _OR_PASS)
                    return
        self._end_bout()

    def _begin_bout(self, attacker: int) -> None:
        self.bout += 1
        self.to_move = self.attacker = self._first_in(attacker)
        self.defender = self._first_in(self.attacker + 1)
        most = HAND_SIZE if self.bout > 1 else FIRST_BOUT_LIMIT
        self.limit = min(most, bits.count(self._hands[self.defender]))
        self.taken = False
        self._table = self._ranks = self._passed = 0
        self.legal_moves = moves.leads(self._hands[self.attacker], self.limit)

    def _end_bout(self) -> None:
        defender, count = self.defender, len(self.attacks) + len(self.defences)
        self.attacks = self.defences = ()
        if self.taken:
            self._hands[defender] |= self._table
            self._known |= self._table
            self._events.append(PICKED_UP[defender][count])
            self.idle_bouts += 1
        else:
            self._discard |= self._table
            self._events.append(DISCARDED[defender][count])
            self.idle_bouts = 0

        everybody = bits.only(self.seats) - 1
        playing = everybody & ~self._out
        for step in range(self.seats):
            if (seat := (self.attacker + step) % self.seats) != defender:
                self._draw_or_go_out(seat)
        self._draw_or_go_out(defender)

        left = everybody & ~self._out
        if bits.count(left) < 2:
            self._finish(End.FOOL if left else End.DRAW, left or playing)
        elif self.idle_bouts == STALL_BOUTS:
            self._finish(End.STALLED, playing)
        else:
            self._begin_bout(defender + 1 if self.taken else defender)

    def _draw_or_go_out(self, seat: int) -> None:
        count = min(HAND_SIZE - bits.count(self._hands[seat]), self.stock_size)
        if count > 0:
            for _ in range(count):
                self._hands[seat] |= bits.only(self._stock[-self.stock_size])
                self.stock_size -= 1
            self.idle_bouts = 0
            if self.stock_size:
                self._events.append(DREW[seat][count])
            else:
                self._known |= bits.only(self.trump_card)
                self._events.append(DREW_LAST[seat, count, self.trump_card])
        elif not self._hands[seat] and not self.is_out(seat):
            self._out |= bits.only(seat)
            self._events.append(WENT_OUT[seat])
            self.idle_bouts = 0

    def _finish(self, end: End, losers: Mask) -> None:
        self.outcome = _OUTCOMES[end][losers]
        self.to_move = -1
        self.legal_moves = ()

    def _first_in(self, seat: int) -> int:
        """Returns the first seat that has not gone out, clockwise from `seat`."""
        while self._out >> seat % self.seats & 1:
            seat += 1
        return seat % self.seats

    def _checked(self, seat: int) -> int:
        """Checks a caller's seat, because compiled code does not check indexes into `_hands`."""
        if not -self.seats <= seat < self.seats:
            raise IndexError(f"there is no seat {seat}: the seats are 0 to {self.seats - 1}")
        return seat if seat >= 0 else seat + self.seats

    def _clear(self, seats: int) -> None:
        if seats not in SEAT_COUNTS:
            raise ValueError(f"Durak is for 2, 3 or 4 players, not {seats}")
        self.seats = seats
        self._events, self._earlier, self.outcome = [], None, None
        self.attacks = self.defences = ()
        self.bout = self.idle_bouts = 0
        self._hands = [0] * 4
        self._dealt = [0] * 4
        self._known = self._discard = self._table = self._ranks = self._passed = self._out = 0

    def _set_trumps(self, trump_card: Card, lowest_seat: int, lowest_card: int) -> None:
        self.trump_card, self._lowest_seat, self._lowest_card = trump_card, lowest_seat, lowest_card
        self._undealt = sampling.undealt_trumps(trump_card, lowest_card)
        self._trumps = cards.same_suit(trump_card)

    def __copy__(self) -> "Position":
        return self.copy()

    def __getstate__(self) -> tuple[Any, ...]:
        """Returns a view for all that is public, followed by what is hidden."""
        hands = [self._hands[seat] for seat in range(self.seats)]
        return self.view(0, len(self.history)), hands, self.stock, self.history, self.outcome

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        view: View = state[0]
        self._clear(len(view.shown))
        _, hands, self.stock, self._events, self.outcome = state
        self._set_trumps(view.trump_card, view.lowest_seat, view.lowest_card)
        for seat, shown in enumerate(view.shown):
            self._hands[seat], self._dealt[seat] = hands[seat], shown.dealt
            self._known |= shown.known
            self._passed |= shown.has_passed << seat
            self._out |= shown.is_out << seat
        self._discard, self.bout, self.idle_bouts = view.discard_mask, view.bout, view.idle_bouts
        self.attacker, self.defender = self._checked(view.attacker), self._checked(view.defender)
        self.limit, self.taken = view.limit, view.taken
        self.attacks, self.defences = view.attacks, view.defences
        for card in view.attacks + view.defences:
            self._table |= bits.only(card)
            self._ranks |= cards.same_rank(card)
        if self.outcome:
            self.to_move, self.legal_moves = -1, ()
        elif self.attacks:
            self._ask_next()
        else:
            self.to_move = self.attacker
            self.legal_moves = moves.leads(self._hands[self.attacker], self.limit)


def _deck_fault(deck: Sequence[Card]) -> str:
    missing = [card for card in DECK if card not in deck]
    lacks = f" and lacks {' '.join(map(str, missing))}" if missing else ""
    return f"this one has {len(deck)}{lacks}"
