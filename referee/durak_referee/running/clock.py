"""The clocks that limit a bot's thinking time."""

from durak_referee.result import Cause, Fault
from durak_referee.spec import TimeControl

# Time spent waiting for a core is given back, up to this share of the time that was charged. So a
# bot that only ever waits still runs out in the end. With the sandbox's generous wall clock, a bot
# does not lose on time as long as it gets about a thirtieth of a core.
MOST_REFUNDED = 0.9
WALL_GENEROSITY = 3
# A restarted bot has at least this share of its bank. That lets the new process warm up, and is too
# little to be worth the game that a restart costs.
LEAST_AFTER_RESTART = 0.1


def budget_ms(control: TimeControl, left_ms: int) -> int:
    """Returns the time that a bot can spend on every turn, at any number of tables.

    That is less than a turn earns, because messages take time too. If they take more than is left
    over, the bank falls, and the budget with it, until the two are in balance.
    """
    steady = min(control.move_ms * 9 // 10, control.bank_ms // 3)
    return min(steady, steady * 2 * left_ms // control.bank_ms)


UNTIMED_BUDGET_MS = budget_ms(TimeControl(), TimeControl.bank_ms)


class Bank:
    """The seconds that a bot has in hand."""

    def __init__(self, control: TimeControl, scale: int = 1) -> None:
        self.size = self.left = self._at_last_answer = control.bank_ms * scale / 1000
        self.per_move = control.move_ms * scale / 1000

    def add(self, seconds: float) -> None:
        self.left = min(self.size, self.left + seconds)

    def earn(self, turns: int) -> None:
        self.add(turns * self.per_move)
        self._at_last_answer = self.left

    def rewind(self, least_share: float) -> None:
        self.left = max(self.left, self._at_last_answer, least_share * self.size)

    def fault(self, name: str) -> Fault | None:
        if self.left >= 0:
            return None
        amounts = f"a bank of {self.size:g} s, plus {self.per_move * 1000:g} ms a move"
        return Fault(Cause.TIMEOUT, f"its {name} ran out ({amounts})")


class Clock:
    """Counts the time for which the bot owes an answer, less its waits for a free core."""

    def __init__(self, control: TimeControl) -> None:
        self._wall = Bank(control)
        self._refundable = 0.0

    @property
    def left_ms(self) -> int:
        return max(1, int(self._wall.left * 1000))

    def run(self, seconds: float) -> None:
        self._wall.left -= seconds
        # The kernel reports a wait only when it is over, so a refund may come a little late.
        self._refundable = min(1.0, self._refundable + seconds * MOST_REFUNDED)

    def refund(self, queued: float) -> None:
        seconds = min(queued, self._refundable)
        self._refundable -= seconds
        self._wall.add(seconds)

    def spend_cpu(self, seconds: float) -> None:
        """Only a `CpuClock` counts this."""

    def answered(self, turns: int) -> None:
        self._wall.earn(turns)

    def rewind(self, least_share: float = 0.0) -> None:
        """Gives back the time since the last answer, and fills the bank to at least this share."""
        self._wall.rewind(least_share)

    def fault(self) -> Fault | None:
        return self._wall.fault("clock")


class CpuClock(Clock):
    """Counts CPU time, on and off the bot's turn. A generous wall clock catches sleepers."""

    def __init__(self, control: TimeControl) -> None:
        super().__init__(control)
        self._cpu, self._wall = Bank(control), Bank(control, WALL_GENEROSITY)

    @property
    def left_ms(self) -> int:
        return min(super().left_ms, max(1, int(self._cpu.left * 1000)))

    def spend_cpu(self, seconds: float) -> None:
        self._cpu.left -= seconds

    def answered(self, turns: int) -> None:
        self._wall.earn(turns)
        self._cpu.earn(turns)

    def rewind(self, least_share: float = 0.0) -> None:
        super().rewind(least_share)
        self._cpu.rewind(least_share)

    def fault(self) -> Fault | None:
        return self._cpu.fault("CPU time") or self._wall.fault("wall clock")
