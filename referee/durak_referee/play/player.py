"""One bot as the dealer sees it: what it is to be told, and what it owes."""

from collections.abc import Iterator

from durak_referee.play.news import GameOver, Turn
from durak_referee.play.recovery import Recovery
from durak_referee.play.table import Seat
from durak_referee.result import Fault

# A rival's forfeits can end thousands of games at a stroke.
MOST_GAMES_OVER = 1024


class Player:
    def __init__(self) -> None:
        self.tables = 0
        """How many games it takes at once; 0 until its first hello."""
        self.waiting: list[Seat] = []
        """The seats whose turns it is yet to be given."""
        self.asked: list[Seat | int] = []
        """Turn ids count these, from 1: the seat while an answer is owed, then the game's id."""
        self.owed = 0
        self._settled = 0  # none of so many first turns is owed
        self.games_over: list[GameOver] = []
        self.repeated_answers = 0
        """By its present process."""
        self.recovery = Recovery()
        self.given_up: Fault | None = None
        """Set once it has used up its restarts."""

    @property
    def has_news(self) -> bool:
        return bool(self.waiting or self.games_over)

    def ask(self, seats: list[Seat]) -> Iterator[Turn]:
        """Yields one turn, changed in place for each seat."""
        turn = Turn(0, 0, 0, seats[0].position.view(seats[0].number))
        for seat in seats:
            self._ask(seat, turn)
            yield turn

    def _ask(self, seat: Seat, turn: Turn) -> None:
        self.asked.append(seat)
        self.owed += 1
        turn.id = len(self.asked)
        seat.fill(turn)

    def settle(self, turn_id: int) -> Seat | None:
        """The seat of a turn that it owed until now."""
        if not 0 < turn_id <= len(self.asked):
            return None
        entry = self.asked[turn_id - 1]
        if not isinstance(entry, Seat):
            return None
        seat = entry
        self.asked[turn_id - 1] = seat.game_id
        self.owed -= 1
        return seat

    def take_owed(self) -> list[Seat]:
        """Its process is gone, and with it all that it was asked."""
        ids = range(self._settled + 1, len(self.asked) + 1)
        self._settled, self.repeated_answers = len(self.asked), 0
        return [seat for turn_id in ids if (seat := self.settle(turn_id))]

    def take_waiting(self) -> list[Seat]:
        waiting, self.waiting = self.waiting, []
        return waiting

    def take_games_over(self) -> list[GameOver]:
        taken = self.games_over[:MOST_GAMES_OVER]
        del self.games_over[:MOST_GAMES_OVER]
        return taken

    def take_back_turns(self) -> None:
        """Has the turns that it owes given again, to its next process."""
        self.waiting += self.take_owed()
