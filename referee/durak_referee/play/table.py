"""One game under way, and the seats at its table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from durak_referee.play.messages import GameOver, Turn
from durak_referee.result import Fault, Game
from durak_referee.spec import ONLY_LINEUP, LineupNumber, MatchSpec, Rematch
from durak_rules.cards import Card
from durak_rules.deals import deck_for, seating_for, turn_seeds
from durak_rules.moves import Move
from durak_rules.position import Position

LARGEST_ID = 2**32 - 1
SEEDS_AT_ONCE = 68  # This is two blocks of the hash, and enough for most games.


class Deal(NamedTuple):
    """Everything that is needed to set up one game."""

    seed: str
    number: int
    leg: int
    deck: Sequence[Card]
    seating: tuple[int, ...]
    game_id: int = 1
    opening: Sequence[Move] = ()
    """The moves of a record that are played before any bot is asked."""
    rematch: Rematch | None = None


def deals_of(spec: MatchSpec, leg: int) -> Iterator[Deal]:
    for deal in seeded_deals(
        spec.seed, spec.deals, len(spec.bots), leg, spec.mirrored, spec.lineup
    ):
        if not spec.rematches:
            yield deal
        elif leg < spec.games_of(deal.number):
            again = spec.rematches[deal.number][leg]
            yield deal._replace(deck=again.deck, seating=again.seating, rematch=again)


def seeded_deals(
    seed: str,
    numbers: range,
    seats: int,
    leg: int = 0,
    mirrored: bool = False,
    lineup: LineupNumber = ONLY_LINEUP,
) -> Iterator[Deal]:
    legs = seats if mirrored else 1
    for number in numbers:
        seating = seating_for(seed, number, leg, seats, mirrored)
        # Records are in the order of deals, then lineups, then legs.
        game_id = ((number * lineup.total + lineup.number) * legs + leg) % LARGEST_ID + 1
        yield Deal(seed, number, leg, deck_for(seed, number), seating, game_id)


class Table:
    def __init__(self, deal: Deal) -> None:
        self.deal, self.game_id = deal, deal.game_id
        self.position = Position(deal.deck, len(deal.seating))
        self.seats = [Seat(self, number, index) for number, index in enumerate(deal.seating)]
        self.pending_forfeit: tuple[Seat, Fault] | None = None
        """A forfeit that takes effect once the game's open turn is answered."""
        self.notes: dict[int, str] = {}
        """The bots' notes, by the index of their move's event in the history."""
        for seat in self.seats:
            seat.neighbour = self.seats[seat.number - 1]
        for move in deal.opening:
            self.seats[self.position.to_move].skip_turn()
            self.position.play(move)

    def game(self, fault: Fault | None) -> Game:
        deal, outcome, moves = self.deal, self.position.outcome, bytearray()
        assert outcome
        notes = {}
        for at, event in enumerate(self.position.history):
            if (move := event.move) is not None:
                moves.append(move.index)
                if self.notes and at in self.notes:
                    notes[len(moves)] = self.notes[at]
        played = deal.number, deal.leg, deal.seating, bytes(moves), outcome, fault
        return Game(*played, None, notes or None, deal.rematch)

    def clear(self) -> None:
        """Breaks the reference cycles, so that the game is freed without the garbage collector."""
        for seat in self.seats:
            seat.neighbour = None
        self.seats, self.pending_forfeit = [], None


class Seat:
    """A seat holds all that a move needs, because reaching another object means a cache miss."""

    def __init__(self, table: Table, number: int, bot_index: int) -> None:
        self.table, self.position, self.game_id = table, table.position, table.game_id
        self.number = number
        self.bot_index = bot_index
        self.neighbour: Seat | None = None
        self._seeds = b""
        self._turns_had = 0
        self._events_had = self._events_asked = 0

    def seat_to_move(self) -> "Seat":
        seat = self
        while seat.number != self.position.to_move and seat.neighbour is not None:
            seat = seat.neighbour
        return seat

    def fill(self, turn: Turn) -> None:
        """Fills in the seat's turn. Until `close_turn`, a restarted bot gets the same turn."""
        self.position.show(turn.view, self.number, self._events_had)
        self._events_asked = self._events_had + len(turn.view.events)
        turn.game_id, turn.random_seed = self.game_id, self._random_seed()

    def close_turn(self) -> None:
        self._turns_had += 1
        self._events_had = self._events_asked

    def skip_turn(self) -> None:
        self._events_asked = len(self.position.history)
        self.close_turn()

    def game_over(self, cause: str) -> GameOver:
        position = self.position
        assert position.outcome
        view = position.view(self.number, self._events_had)
        return GameOver(self.game_id, view, position.outcome, cause)

    def _random_seed(self) -> int:
        first = 4 * self._turns_had
        if first >= len(self._seeds):
            deal, count = self.table.deal, 2 * self._turns_had or SEEDS_AT_ONCE
            key, number, leg = (deal.rematch and deal.rematch.origin) or deal[:3]
            self._seeds = turn_seeds(key, number, leg, self.number, count)
        seeds = self._seeds
        seed = seeds[first + 3]
        return seed << 24 | seeds[first + 2] << 16 | seeds[first + 1] << 8 | seeds[first]
