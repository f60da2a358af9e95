"""The field of a run: all its bots, and the flags that `match` and `tournament` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import typer

from durak_cli.output.terminal import note
from durak_ladder.locations import SETTINGS_FILE
from durak_referee.bots.arguments import open_bots
from durak_referee.bots.packing import left_out_notice
from durak_referee.spec import BotSpec, MatchSpec, Sandbox, TimeControl
from durak_referee.text import listed, one_line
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
    no_sandbox: bool = False


@contextmanager
def open_players(
    arguments: Sequence[str],
    no_sandbox: bool,
    staged: bool = False,
    keep_broken: bool = False,
    on_cluster: bool = False,
) -> Iterator[tuple[BotSpec, ...]]:
    """Opens the BOTs of a command, and tells the user which of them it does not run as they are."""
    with open_bots(arguments, staged, keep_broken, no_sandbox) as bots:
        if strangers := [one_line(bot.name) for bot in bots if bot.sandbox]:
            from durak_referee.doctor import require_sandbox

            if not on_cluster:  # whose workers are asked instead
                require_sandbox(bots)
            if on_cluster or not staged:
                note(f"In the sandbox, unless you add --no-sandbox: {listed(strangers)}")
        for bot in bots:
            if bot.left_out and bot.original:  # as only a copy lacks them
                note(f"{one_line(bot.name)}: {left_out_notice(bot.left_out)}")
        yield bots


@contextmanager
def open_field(bots: Sequence[str], flags: RunFlags) -> Iterator[MatchSpec]:
    if flags.no_sandbox and flags.limits.sandbox:
        raise typer.BadParameter("--sandbox and --limits use the sandbox: leave out --no-sandbox")
    staged = bool(flags.limits.sandbox or flags.cluster)
    with open_players(bots, flags.no_sandbox, staged, flags.forfeit, bool(flags.cluster)) as found:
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
