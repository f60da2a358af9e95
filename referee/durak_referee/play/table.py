"""One game under way, and who sits at it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from durak_referee.play.news import GameOver, Turn
from durak_referee.result import Fault, Game
from durak_referee.spec import ONLY_LINEUP, LineupNumber
from durak_rules.cards import Card
from durak_rules.deals import deck_for, seating_for, turn_seeds
from durak_rules.moves import Move
from durak_rules.position import Position

LARGEST_ID = 2**32 - 1
SEEDS_AT_ONCE = 68  # two blocks of the hash, and enough for most games


class Deal(NamedTuple):
    """All that sets one game apart."""

    seed: str
    number: int
    leg: int
    deck: Sequence[Card]
    seating: tuple[int, ...]
    game_id: int = 1
    opening: Sequence[Move] = ()
    """Moves of a record, which are made before anybody is asked."""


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
        game_id = ((number * lineup.of + lineup.number) * legs + leg) % LARGEST_ID + 1
        yield Deal(seed, number, leg, deck_for(seed, number), seating, game_id)


class Table:
    def __init__(self, deal: Deal) -> None:
        self.deal, self.game_id = deal, deal.game_id
        self.position = Position(deal.deck, len(deal.seating))
        self.seats = [Seat(self, number, place) for number, place in enumerate(deal.seating)]
        self.doomed: tuple[Seat, Fault] | None = None
        """A forfeit that takes effect once the outstanding turn is answered."""
        for seat in self.seats:
            seat.neighbour = self.seats[seat.number - 1]
        for move in deal.opening:
            self.seats[self.position.to_move].skip_turn()
            self.position.play(move)

    def game(self, fault: Fault | None) -> Game:
        deal, outcome, moves = self.deal, self.position.outcome, bytearray()
        assert outcome
        for event in self.position.history:
            if (move := event.move) is not None:
                moves.append(move.index)
        return Game(deal.number, deal.leg, deal.seating, bytes(moves), outcome, fault)

    def clear(self) -> None:
        """Frees the game at once, without the cycle collector."""
        for seat in self.seats:
            seat.neighbour = None
        self.seats, self.doomed = [], None


class Seat:
    """It holds all that a move needs, as each further object is a wait for memory."""

    def __init__(self, table: Table, number: int, place: int) -> None:
        self.table, self.position, self.game_id = table, table.position, table.game_id
        self.number = number
        self.place = place
        """Who sits here, as an index into the leg's players."""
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
        """The same again until `close_turn`, for a bot that never saw it through."""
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
            self._seeds = turn_seeds(deal.seed, deal.number, deal.leg, self.number, count)
        seeds = self._seeds
        seed = seeds[first + 3]
        return seed << 24 | seeds[first + 2] << 16 | seeds[first + 1] << 8 | seeds[first]
