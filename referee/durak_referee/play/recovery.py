"""Decides which game a bot loses when its process fails, and how it gets back into the others.

Each fault costs one game. A bot that owed one answer forfeits that game, and a bot that owed none
forfeits the next game in which it is to move. If it owed several, the restarted bot is asked those
turns one at a time, to find the guilty one. Failing there again does not use up a restart.

The bot is then on trial: it plays one game at a time until it finishes one, which gives back all
its restarts. So a rare fault costs only the games in which it strikes, and a bot that always fails
has lost all games of its leg after at most five processes.
"""

from collections.abc import Iterable

from durak_referee.play.table import Seat, Table
from durak_referee.result import Fault


class Recovery:
    def __init__(self) -> None:
        self.strikes = 0
        """The faults since the bot last finished a game. With any, it gets one turn at a time."""
        self.unpaid: list[Fault] = []
        """The faults that no turn was to blame for. Each forfeits the bot's next waiting game."""
        self.suspects: list[Seat] = []
        """The seats that owed an answer when the bot failed, and have not been asked again."""
        self._sought: Fault | None = None
        self._trial: Table | None = None

    def count(self, had_started: bool) -> None:
        """Counts a fault, unless the bot has only repeated the last one at a suspect turn."""
        self._trial = None
        if self._sought and had_started:
            self._sought, self.suspects = None, []
        else:
            self.strikes += 1

    def search(self, fault: Fault, suspects: list[Seat]) -> None:
        self._sought, self.suspects = fault, suspects

    def next_seat(self, oldest: Table, waiting: Iterable[Seat]) -> Seat | None:
        """Chooses the next turn of a bot that owes none. All bots on trial play at `oldest`."""
        if self._sought and self.suspects:
            seat = self.suspects.pop(0)
            if not self.suspects:
                self._charge(seat, self._sought)
            return seat
        self._sought = None
        for seat in waiting:
            if seat.table is oldest:
                self._trial = oldest
                return seat
        return None

    def saw_through(self, table: Table) -> None:
        if table is self._trial:
            self.strikes, self._trial = 0, None

    def _charge(self, last_suspect: Seat, fault: Fault) -> None:
        """Forfeits the last suspect's game even if the bot answers, or failing would be free."""
        fault = fault._replace(
            detail=f"{fault.detail}; this did not recur when its turns were asked again"
        )
        if last_suspect.table.pending_forfeit:
            self.unpaid.append(fault)
        else:
            last_suspect.table.pending_forfeit = last_suspect, fault
