"""The field of a run: all its bots, under the flags that `match` and `tournament` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from durak_ladder.locations import SETTINGS_FILE
from durak_referee.bots.arguments import open_bots
from durak_referee.spec import MatchSpec, Sandbox, TimeControl
from durak_rules.deals import new_seed


class Limits(NamedTuple):
    clock: TimeControl
    sandbox: Sandbox | None


def limits_of(ladder: Path | None, sandbox: bool, bank: int | None, move: int | None) -> Limits:
    """`ladder` is its settings file or its data folder. The clock's flags override it."""
    clock, box = TimeControl(), Sandbox() if sandbox else None
    if ladder:
        from durak_ladder.settings import load_settings

        settings = load_settings(ladder / SETTINGS_FILE if ladder.is_dir() else ladder)
        clock, box = TimeControl(settings.bank_ms, settings.move_ms), settings.limits
    return Limits(with_flags(clock, bank, move), box)


def with_flags(clock: TimeControl, bank: int | None, move: int | None) -> TimeControl:
    return TimeControl(bank or clock.bank_ms, clock.move_ms if move is None else move)


class RunFlags(NamedTuple):
    seed: str | None
    deals: int
    no_mirror: bool
    tables: int
    limits: Limits
    cluster: str | None
    tcp: bool = False
    forfeit: bool = False

    @property
    def plays_copies(self) -> bool:
        return bool(self.limits.sandbox or self.cluster)


@contextmanager
def open_field(bots: Sequence[str], flags: RunFlags) -> Iterator[MatchSpec]:
    with open_bots(bots, staged=flags.plays_copies, keep_broken=flags.forfeit) as found:
        yield MatchSpec(
            found,
            flags.seed or new_seed(),
            range(flags.deals),
            mirrored=not flags.no_mirror,
            tables=flags.tables,
            time_control=flags.limits.clock,
            forfeit_no_start=flags.forfeit,
            sandbox=flags.limits.sandbox,
            tcp=flags.tcp,
        )
