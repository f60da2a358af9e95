"""One bot as the dealer sees it: the news that waits for it, and the answers that it owes."""

from collections.abc import Iterator

from durak_referee.play.messages import GameOver, Turn
from durak_referee.play.recovery import Recovery
from durak_referee.play.table import Seat
from durak_referee.result import Fault

# A batch holds no more endings than this, as a rival's forfeits can end thousands at once.
MOST_GAMES_OVER = 1024


class Player:
    def __init__(self) -> None:
        self.tables = 0
        """How many games the bot plays at once. It is 0 until the bot's first hello."""
        self.waiting: list[Seat] = []
        """The seats whose turns have not yet been sent to the bot."""
        self.asked: list[Seat | int] = []
        """Entry `id - 1` holds a turn's seat until it is answered, and then its game's id."""
        self.owed = 0
        self._settled = 0  # No turn up to this id is still owed.
        self.games_over: list[GameOver] = []
        self.repeated_answers = 0  # Only the bot's current process counts here.
        self.recovery = Recovery()
        self.given_up: Fault | None = None
        """The bot's last fault, once it has used up its restarts."""

    def has_news(self) -> bool:
        return bool(self.waiting or self.games_over)

    def ask(self, seats: list[Seat]) -> Iterator[Turn]:
        """Yields a turn for each seat. It is always the same object, changed in place."""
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
        """Marks a turn as answered, and returns its seat, or None if it was not owed."""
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
        """Returns the seats of all unanswered turns, once the bot's process has gone."""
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
        """Queues the unanswered turns again, for the bot's next process."""
        self.waiting += self.take_owed()
