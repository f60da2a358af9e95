"""`durak tournament` plays every line-up of some bots, and can resume from a folder."""

from contextlib import ExitStack
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from durak_cli.local.run_setup import RunFlags, open_run
from durak_cli.local.runner import MatchRunner
from durak_cli.options import MAX_DEALS, Bots, Json, number
from durak_cli.output.standings import say_standings, standings_json
from durak_cli.output.terminal import counted, note, say, say_json
from durak_ladder.local.run_folder import REPORT
from durak_ladder.local.tournament import MAX_LINEUPS, Scores, count_lineups, lineups, without_first
from durak_ladder.local.tournament_folder import STANDINGS, TournamentFolder
from durak_ladder.ratings.fit import fit
from durak_referee.errors import NoStartError
from durak_referee.spec import HOUSE_BOTS, MatchSpec, Sandbox
from durak_referee.text import one_line

DEFAULT_DEALS = 200
DEMO_DEALS = 30  # `search` is slow, and a first look should be quick.


def tournament(
    flags: RunFlags,
    bots: Bots = None,
    seats: Annotated[int, number("The players at a table.", 2, 4)] = 2,
    deals: Annotated[
        int | None, number("The deals per line-up. Default: 200, or 30 with no BOT.", 1, MAX_DEALS)
    ] = None,
    gauntlet: Annotated[
        bool, Option("--gauntlet", help="Play only the line-ups that include the first bot.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep the games and a report here. The same command resumes."),
    ] = None,
    forfeit: Annotated[
        bool, Option("--forfeit", help="Go on if a bot cannot start: it loses its games.")
    ] = False,
    json: Json = False,
) -> None:
    """Play a round robin, by default of the house bots, and print Elo standings."""
    names = bots or list(HOUSE_BOTS)
    deals = deals or (DEFAULT_DEALS if bots else DEMO_DEALS)
    _check_size(len(names), seats, gauntlet)
    if out and flags.record:
        raise BadParameter("--out keeps the games in DIR/games.jsonl: leave out --record")
    with ExitStack() as stack:
        spec = stack.enter_context(open_run(names, deals, flags, forfeit))
        folder = stack.enter_context(TournamentFolder(out).locked()) if out else None
        if folder:
            _save_or_check_settings(folder, spec, flags, seats, gauntlet)
            saved = zip(spec.bots, folder.settings.bots, strict=True)
            as_saved = tuple(replace(bot, name=entrant.name) for bot, entrant in saved)
            spec = replace(spec, bots=as_saved, seed=folder.settings.seed)
        matches, scores = lineups(spec, seats, gauntlet), Scores()
        if folder:
            folder.restore(matches, scores)
        kept, left = scores.games, without_first(matches, scores.deals)
        if kept and left:
            note(f"Resuming after {scores.deals:,} of {counted(len(matches) * deals, 'deal')}.")
        for name, count in (+scores.forfeits).items():
            note(f"{one_line(name)} forfeited {counted(count, 'game')} earlier.", style="yellow")
        runner = MatchRunner(left, flags, resumed=kept > 0) if left else None
        if runner:
            _play(runner, scores, folder)
        summary = runner.totals() if runner else "Nothing is left to play"
        if kept:
            summary += f", after {counted(kept, 'game')} played earlier"
        _report_standings(spec.seed, seats, scores, folder, summary, json)
    if runner:
        runner.report_faults()


def _check_size(bots: int, seats: int, gauntlet: bool) -> None:
    if bots < seats:
        raise BadParameter(f"name at least {seats} bots to fill a table, not {bots}")
    if (count := count_lineups(bots, seats, gauntlet)) > MAX_LINEUPS:
        raise BadParameter(
            f"{bots:,} bots at {seats} seats make {count:,} line-ups, and the limit is "
            f"{MAX_LINEUPS:,}: name fewer bots{'' if gauntlet else ', or use --gauntlet'}"
        )


def _save_or_check_settings(
    folder: TournamentFolder, spec: MatchSpec, flags: RunFlags, seats: int, gauntlet: bool
) -> None:
    # These pydantic models are slow to build, and only --out needs them.
    from durak_ladder.local.tournament_settings import Flags, TournamentSettings, entrant

    def is_output(path: Path) -> bool:
        logs = flags.logs
        is_log = logs and path.suffix == ".log" and path.parent.resolve() == logs.resolve()
        return bool(is_log) or folder.owns(path)

    clock, limits = spec.time_control, spec.sandbox or Sandbox()
    assert clock
    deciding = Flags(
        seats=seats,
        deals=len(spec.deals),
        gauntlet=gauntlet,
        no_mirror=flags.no_mirror,
        move_time=clock.move_ms,
        bank=clock.bank_ms,
        sandbox=bool(spec.sandbox),
        memory_mb=limits.memory_mb,
        processes=limits.processes,
        scratch_mb=limits.scratch_mb,
    )
    bots = [entrant(bot, is_output) for bot in spec.bots]
    wanted = TournamentSettings(seed=spec.seed, flags=deciding, bots=bots)
    folder.settle(wanted, any_seed=not flags.seed)


def _play(runner: MatchRunner, scores: Scores, folder: TournamentFolder | None) -> None:
    try:
        with runner.deals() as played:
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


def _report_standings(
    seed: str, seats: int, scores: Scores, folder: TournamentFolder | None, summary: str, json: bool
) -> None:
    ratings = fit(scores.results)
    result = {"standings": standings_json(ratings), "seed": seed, "seats": seats}
    if folder:
        from durak_ladder.pages.standalone import report_page  # Jinja is slow to load.

        folder.write(STANDINGS, dumps(result, indent=2) + "\n")
        folder.write(REPORT, report_page(folder.settings, scores, ratings))
        note(f"Report: {folder.path / REPORT}")
    if json:
        say_json(result)
    else:
        say(f"{summary}\n")
        say_standings(ratings)
