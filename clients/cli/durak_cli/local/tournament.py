"""`durak tournament`."""

from contextlib import ExitStack
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import options
from durak_cli.local.field import RunFlags, limits_of, open_field
from durak_cli.local.playing import Playing
from durak_cli.output.standings import say_standings, standings_json
from durak_cli.output.terminal import counted, note, say, say_json
from durak_ladder.local.tournament import (
    MAX_LINEUPS,
    Scores,
    count_lineups,
    lineups,
    without_first,
)
from durak_ladder.local.tournament_folder import REPORT, STANDINGS, TournamentFolder
from durak_referee.errors import NoStartError
from durak_referee.spec import DEFAULT_TABLES, HOUSE_BOTS, MatchSpec, Sandbox
from durak_referee.text import one_line

DEFAULT_DEALS = 200
DEMO_DEALS = 30  # `search` is slow, and a first look should be quick


def tournament(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help=f"{options.BOT_HELP} Unset, the house bots."),
    ] = None,
    seats: options.Seats = 2,
    deals: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=options.MAX_DEALS,
            metavar="N",
            help=f"Deals for each line-up. Unset, {DEFAULT_DEALS}, or {DEMO_DEALS} with no BOT.",
        ),
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the line-ups that hold the first bot.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Keep the games, the standings and a report here. The same command resumes.",
        ),
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    insecure: options.InsecureCluster = False,
    tables: options.Tables = DEFAULT_TABLES,
    move_time: options.MoveTime = None,
    bank: options.BankTime = None,
    record: options.RecordTo = None,
    logs: options.LogsTo = None,
    sandbox: options.InSandbox = False,
    no_sandbox: options.TrustBots = False,
    limits: options.LimitsOf = None,
    no_mirror: options.NoMirror = False,
    forfeit: Annotated[
        bool, typer.Option("--forfeit", help="Go on if a bot cannot start: it loses its games.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Play a round robin or a gauntlet, and print Elo standings."""
    names = bots or list(HOUSE_BOTS)
    deals = deals or (DEFAULT_DEALS if bots else DEMO_DEALS)
    _check_size(len(names), seats, gauntlet)
    if out and record:
        raise typer.BadParameter("--out keeps the games in DIR/games.jsonl: leave out --record")
    terms = limits_of(limits, sandbox, bank, move_time)
    flags = RunFlags(
        seed, deals, no_mirror, tables, terms, cluster, forfeit=forfeit, no_sandbox=no_sandbox
    )
    with ExitStack() as stack:
        field = stack.enter_context(open_field(names, flags))
        folder = stack.enter_context(TournamentFolder(out).locked()) if out else None
        if folder:
            _settle(folder, field, flags, seats, gauntlet, logs)
            saved = zip(field.bots, folder.settings.bots, strict=True)
            as_saved = tuple(replace(bot, name=entrant.name) for bot, entrant in saved)
            field = replace(field, bots=as_saved, seed=folder.settings.seed)
        matches, scores = lineups(field, seats, gauntlet), Scores()
        if folder:
            folder.restore(matches, scores)
        kept, left = scores.games, without_first(matches, scores.deals)
        if kept and left:
            note(f"Resuming after {scores.deals:,} of {counted(len(matches) * deals, 'deal')}.")
        for name, count in (+scores.forfeits).items():
            note(f"{one_line(name)} forfeited {counted(count, 'game')} earlier.", style="yellow")
        playing = None
        if left:
            playing = Playing(
                left, jobs, record, logs, cluster=cluster, insecure=insecure, resumed=kept > 0
            )
            _play(playing, scores, folder)
        summary = playing.summary() if playing else "Nothing is left to play"
        if kept:
            summary += f", after {counted(kept, 'game')} played earlier"
        _conclude(field.seed, seats, scores, folder, summary, json)
    if playing:
        playing.report_trouble()


def _check_size(bots: int, seats: int, gauntlet: bool) -> None:
    if bots < seats:
        raise typer.BadParameter(f"name at least {seats} bots to fill a table, not {bots}")
    if (count := count_lineups(bots, seats, gauntlet)) > MAX_LINEUPS:
        raise typer.BadParameter(
            f"{bots:,} bots at {seats} seats make {count:,} line-ups, and the limit is "
            f"{MAX_LINEUPS:,}: name fewer bots{'' if gauntlet else ', or use --gauntlet'}"
        )


def _settle(
    folder: TournamentFolder,
    field: MatchSpec,
    flags: RunFlags,
    seats: int,
    gauntlet: bool,
    logs: Path | None,
) -> None:
    from durak_ladder.local.tournament_settings import Flags, TournamentSettings, entrant

    def is_output(path: Path) -> bool:
        is_log = logs and path.suffix == ".log" and path.parent.resolve() == logs.resolve()
        return bool(is_log) or folder.owns(path)

    clock, box = flags.limits.clock, flags.limits.sandbox or Sandbox()
    deciding = Flags(
        seats=seats,
        deals=flags.deals,
        gauntlet=gauntlet,
        no_mirror=flags.no_mirror,
        move_time=clock.move_ms,
        bank=clock.bank_ms,
        sandbox=bool(flags.limits.sandbox),
        memory_mb=box.memory_mb,
        processes=box.processes,
        scratch_mb=box.scratch_mb,
    )
    bots = [entrant(bot, is_output) for bot in field.bots]
    wanted = TournamentSettings(seed=field.seed, flags=deciding, bots=bots)
    folder.settle(wanted, any_seed=not flags.seed)


def _play(playing: Playing, scores: Scores, folder: TournamentFolder | None) -> None:
    try:
        with playing.deals() as played:
            for match, games in played:
                scores.add_deal([(g.players(match.names), g.outcome, g.part) for g in games])
                if folder:
                    folder.add_deal(match, games)
    except NoStartError:
        note("With --forfeit, a bot that cannot start loses its games, and the rest play on.")
        raise
    except (KeyboardInterrupt, SystemExit):
        if folder:
            note(f"The same command resumes from the games in {folder.path}.")
        raise


def _conclude(
    seed: str, seats: int, scores: Scores, folder: TournamentFolder | None, summary: str, json: bool
) -> None:
    from durak_ladder.ratings.fit import fit

    ratings = fit(scores.results)
    result = {"standings": standings_json(ratings), "seed": seed, "seats": seats}
    if folder:
        from durak_ladder.pages.standalone import report_page

        folder.write(STANDINGS, dumps(result, indent=2) + "\n")
        folder.write(REPORT, report_page(folder.settings, scores, ratings))
        note(f"Report: {folder.path / REPORT}")
    if json:
        say_json(result)
    else:
        say(f"{summary}\n")
        say_standings(ratings)
