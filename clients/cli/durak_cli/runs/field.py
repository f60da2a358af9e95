"""The field of a run: all its bots, under the flags that `match` and `tournament` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from durak_referee.bots.arguments import open_bots
from durak_referee.spec import MatchSpec, Sandbox, TimeControl
from durak_rules.deals import new_seed


class RunFlags(NamedTuple):
    seed: str | None
    deals: int
    no_mirror: bool
    tables: int
    move_time: int
    bank: int
    sandbox: bool
    cluster: str | None
    tcp: bool = False

    @property
    def plays_copies(self) -> bool:
        return self.sandbox or bool(self.cluster)


@contextmanager
def open_field(bots: Sequence[str], flags: RunFlags) -> Iterator[MatchSpec]:
    with open_bots(bots, staged=flags.plays_copies) as found:
        yield MatchSpec(
            found,
            flags.seed or new_seed(),
            range(flags.deals),
            mirrored=not flags.no_mirror,
            tables=flags.tables,
            time_control=TimeControl(flags.bank, flags.move_time),
            sandbox=Sandbox() if flags.sandbox else None,
            tcp=flags.tcp,
        )
