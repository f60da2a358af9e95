"""What a bot pays for the failure of its process, and how it gets back into its games.

Each fault costs one game. Where several turns were open, the restarted bot is asked them one at a
time, to find the guilty one. Then it is on trial: it plays one game at a time until it has seen one
through. That tells a rare fault from a constant one within a few restarts, whatever the tables.
"""

from collections.abc import Iterable

from durak_referee.play.table import Seat, Table
from durak_referee.result import Fault


class Recovery:
    def __init__(self) -> None:
        self.strikes = 0
        """Its faults since it last saw a game through. With any, it gets one turn at a time."""
        self.unpaid: list[Fault] = []
        """Faults that no turn was to blame for. Each forfeits the next game that waits for it."""
        self.suspects: list[Seat] = []
        """Where it owed an answer when it failed, and has not yet been asked again."""
        self._sought: Fault | None = None
        self._trial: Table | None = None

    def count(self, had_started: bool) -> None:
        """To fail at a suspect turn is the fault that was sought, and no new one."""
        self._trial = None
        if self._sought and had_started:
            self._sought, self.suspects = None, []
        else:
            self.strikes += 1

    def search(self, fault: Fault, suspects: list[Seat]) -> None:
        self._sought, self.suspects = fault, suspects

    def next_seat(self, oldest: Table, waiting: Iterable[Seat]) -> Seat | None:
        """The one turn for a bot that owes none. Bots on trial all wait for the same table."""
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
        """Even if the bot answers this one too, failing must not be free."""
        fault = fault._replace(detail=f"{fault.detail}; no open turn made it happen again")
        if last_suspect.table.doomed:
            self.unpaid.append(fault)
        else:
            last_suspect.table.doomed = last_suspect, fault
