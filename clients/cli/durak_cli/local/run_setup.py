"""Turns the BOT arguments and the flags of a local run into the `MatchSpec` that is played."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from durak_cli.options import MAX_JOBS, RecordTo, Seed, TrustBots, number
from durak_cli.output.terminal import note
from durak_ladder.executors import open_executor
from durak_ladder.executors.base import Executor
from durak_ladder.locations import SETTINGS_FILE
from durak_referee.bots.arguments import open_bots
from durak_referee.bots.packing import left_out_notice
from durak_referee.spec import (
    ALL_BOTS,
    DEFAULT_TABLES,
    MAX_TABLES,
    BotSpec,
    MatchSpec,
    Sandbox,
    TimeControl,
)
from durak_referee.text import listed, one_line
from durak_rules.deals import new_seed

MAX_MS = 10**9
MoveTime = Annotated[
    int | None,
    number(f"The time added to a clock per move. Default: {TimeControl.move_ms}.", 0, MAX_MS, "MS"),
]
BankTime = Annotated[
    int | None,
    number(f"The most time that a clock holds. Default: {TimeControl.bank_ms}.", 1, MAX_MS, "MS"),
]


@dataclass(frozen=True)
class PlayFlags:
    """These flags say where games are played, and within which limits."""

    seed: Seed = None
    jobs: Annotated[
        int | None, number("The number of referee processes. Default: one per core.", 1, MAX_JOBS)
    ] = None
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
    ] = None
    insecure: Annotated[
        bool, Option("--insecure", help="Allow a cluster on other machines without TLS.")
    ] = False
    tables: Annotated[int, number("The most games at once per bot.", 1, MAX_TABLES)] = (
        DEFAULT_TABLES
    )
    move_time: MoveTime = None
    bank: BankTime = None
    sandbox: Annotated[
        bool, Option("--sandbox", help="Run all bots in the sandbox, as a ladder does.")
    ] = False
    no_sandbox: TrustBots = False
    limits: Annotated[
        Path | None,
        Option(metavar="FILE", help="Use the sandbox, with this arena.toml's limits and clock."),
    ] = None


@dataclass(frozen=True)
class RunFlags(PlayFlags):
    """These flags say how a match or a tournament is played, and what is kept of it."""

    record: RecordTo = None
    logs: Annotated[
        Path | None, Option(metavar="DIR", help="Write each bot's output to this folder.")
    ] = None
    no_mirror: Annotated[
        bool, Option("--no-mirror", help="Play each deal once, instead of once from each seat.")
    ] = False


def clock_with_flags(clock: TimeControl, bank: int | None, move_time: int | None) -> TimeControl:
    return TimeControl(bank or clock.bank_ms, clock.move_ms if move_time is None else move_time)


@contextmanager
def open_players(
    arguments: Sequence[str],
    no_sandbox: bool,
    staged: bool = False,
    keep_broken: bool = False,
    on_cluster: bool = False,
) -> Iterator[tuple[BotSpec, ...]]:
    """Opens the BOT arguments, and says which bots are sandboxed or run without some files."""
    with open_bots(arguments, staged, keep_broken, no_sandbox) as bots:
        if strangers := [one_line(bot.name) for bot in bots if bot.sandbox]:
            from durak_referee.doctor import require_sandbox  # This loads asyncio, which is slow.

            if not on_cluster:  # A cluster's workers check their own sandboxes.
                require_sandbox(bots)
            if on_cluster or not staged:
                note(f"In the sandbox, unless you add --no-sandbox: {listed(strangers)}")
        for bot in bots:
            if bot.left_out and bot.original:  # Only a bot that runs as a copy lacks those files.
                note(f"{one_line(bot.name)}: {left_out_notice(bot.left_out)}")
        yield bots


@contextmanager
def open_run(
    arguments: Sequence[str], deals: int, flags: PlayFlags, forfeit: bool = False, tcp: bool = False
) -> Iterator[MatchSpec]:
    """Yields a spec with all the bots of the run, from which the caller picks the line-ups."""
    clock, sandbox = TimeControl(), Sandbox() if flags.sandbox else None
    if path := flags.limits:
        from durak_ladder.settings import load_settings  # Its pydantic model is slow to build.

        settings = load_settings(path / SETTINGS_FILE if path.is_dir() else path)
        clock, sandbox = TimeControl(settings.bank_ms, settings.move_ms), settings.limits
    if flags.no_sandbox and sandbox:
        raise BadParameter("--sandbox and --limits use the sandbox: leave out --no-sandbox")
    staged = bool(sandbox or flags.cluster)
    with open_players(arguments, flags.no_sandbox, staged, forfeit, bool(flags.cluster)) as bots:
        yield MatchSpec(
            bots,
            flags.seed or new_seed(),
            range(deals),
            mirrored=not (isinstance(flags, RunFlags) and flags.no_mirror),
            tables=flags.tables,
            time_control=clock_with_flags(clock, flags.bank, flags.move_time),
            forfeit_no_start=forfeit,
            sandbox=sandbox,
            tcp=tcp,
            notes_of=ALL_BOTS,
        )


def executor_for(flags: PlayFlags, match: MatchSpec, bots: Sequence[BotSpec]) -> closing[Executor]:
    sandbox = next(filter(None, [match.sandbox, *(bot.sandbox for bot in bots)]), None)
    return closing(open_executor(flags.jobs, flags.cluster, sandbox, insecure=flags.insecure))
