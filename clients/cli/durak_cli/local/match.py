"""`durak match` plays a fixed number of deals, or with --sprt until a test decides."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from durak_cli.local.run_setup import RunFlags, open_run
from durak_cli.local.runner import MatchRunner
from durak_cli.options import BOT, MAX_DEALS, Json, number
from durak_cli.output.match_report import say_match, say_verdict
from durak_cli.output.terminal import counted, note, say, say_json, say_table
from durak_ladder.local.duel import deal_losses, duel_match, opponents_for
from durak_ladder.local.rematches import Change, Rematches
from durak_ladder.ratings.sequential import BOUND, Duel, SequentialTest
from durak_referee.errors import RebuiltError
from durak_referee.spec import MatchSpec
from durak_referee.text import listed, one_line
from durak_rules import Outcome

DEFAULT_DEALS = 100
DEFAULT_SPRT_DEALS = 100_000
MAX_ELO = 1000
MOST_CHANGES_LISTED = 20


def match(
    bots: Annotated[list[str], BOT],
    flags: RunFlags,
    deals: Annotated[
        int | None, number("The deals to play. Default: 100, or 100,000 with --sprt.", 1, MAX_DEALS)
    ] = None,
    sprt: Annotated[
        str | None,
        Option(
            metavar="ELO0,ELO1",
            help="Stop once a test can tell whether the first bot leads by ELO0 or by ELO1.",
        ),
    ] = None,
    require_pass: Annotated[
        bool, Option("--require-pass", help="With --sprt, exit with 1 unless the test passes.")
    ] = False,
    decks: Annotated[
        Path | None,
        Option(metavar="FILE", help="Play this record file's games again, and say which changed."),
    ] = None,
    seats: Annotated[
        int | None,
        number("With --sprt, test two bots at a table of N, against further BOTs or greedy.", 2, 4),
    ] = None,
    tcp: Annotated[
        bool, Option("--tcp", help="Connect the bots by loopback TCP, instead of a Unix socket.")
    ] = False,
    json: Json = False,
) -> None:
    """Play two to four bots against each other, and say which is stronger."""
    if not 2 <= len(bots) <= 4:
        raise BadParameter(
            f"a match is for 2, 3 or 4 bots, not {len(bots)}. Try: durak match heuristic greedy"
        )
    if tcp and (flags.sandbox or flags.limits):
        raise BadParameter("the sandbox has no network: leave out --tcp or --sandbox")
    bounds = _parse_bounds(sprt) if sprt is not None else None
    if require_pass and not bounds:
        raise BadParameter("--require-pass needs a test to pass: add --sprt, such as --sprt 0,10")
    if decks and (bounds or flags.no_mirror):
        raise BadParameter("--decks plays the file's own games: leave out --sprt and --no-mirror")
    seats = seats or len(bots)
    bots = _with_opponents(bots, seats) if bounds else bots
    if not bounds and seats != len(bots):
        raise BadParameter(f"{len(bots)} bots fill {len(bots)} seats: --seats is for --sprt")
    deals = deals or (MAX_DEALS if decks else DEFAULT_SPRT_DEALS if bounds else DEFAULT_DEALS)
    with open_run(bots, deals, flags, tcp=tcp) as spec:
        again = _read_decks(decks, spec, flags) if decks else None
        first_match = duel_match(spec, seats) if bounds else again.match if again else spec
        stand_ins = spec.bots[1:2] if bounds and seats > 2 else ()
        runner = MatchRunner([first_match], flags, stand_ins, may_stop_early=bool(bounds))
        test = SequentialTest(*bounds, games_per_deal=len(first_match.legs)) if bounds else None
        try:
            if test:
                _play_until_decided(runner, test, seats, *spec.names[:2])
            else:
                with runner.deals() as played:
                    for _, games in played:
                        if again:
                            again.compare(games)
        except RebuiltError:
            if runner.tally.deals > 1 and not json:  # The games of the first build still count.
                say_match(runner.summary(spec.names), seats)
            raise
    summary = runner.summary(spec.names)
    if json:
        tested = {"sprt": {"verdict": test.verdict, "llr": test.llr}} if test else {}
        changed = {"changed": list(map(_change_json, sorted(again.changes)))} if again else {}
        say_json(summary | tested | changed)
    else:
        if again and again.are_losses:
            say(runner.totals())
        else:
            say_match(summary, seats)
        if test:
            _say_test(test, *spec.names[:2])
        elif again:  # The games may have been chosen for their results, so they give no verdict.
            _say_changes(sorted(again.changes), runner.tally.games, spec.names[0])
        else:
            say_verdict(summary, "--deals")
    runner.report_faults()
    if require_pass and test and test.verdict != "H1":
        raise Exit(1)


def _with_opponents(bots: list[str], seats: int) -> list[str]:
    if len(bots) > 2 and seats == 2:
        raise BadParameter(
            f"with --sprt at 2 seats, two bots play each other, and there are {len(bots)}: "
            "name only two, or test them against the others with --seats 3 or 4"
        )
    return bots[:2] + opponents_for(bots[2:], seats)


def _read_decks(file: Path, spec: MatchSpec, flags: RunFlags) -> Rematches:
    again = Rematches(file, spec)
    if flags.record and flags.record.exists() and file.exists() and flags.record.samefile(file):
        raise BadParameter("--record would overwrite the file of --decks: name another")
    if again.skipped:
        note(f"Left out, as their table has another size: {counted(again.skipped, 'game')}.")
    for bot, players in again.stand_ins.items():
        if players:
            note(one_line(f"{bot} takes the seat of {listed(list(players))}."))
    return again


def _change_json(change: Change) -> dict[str, object]:
    return change._asdict() | {"before": change.before.outcome.losers, "after": change.after.losers}


def _say_changes(changes: list[Change], games: int, first: str) -> None:
    def losers(players: Sequence[str], outcome: Outcome) -> str:
        names = sorted(players[seat] for seat in outcome.losers)
        return names[0] if len(names) == 1 else f"shared by {' and '.join(names)}"

    if not changes:
        say(f"No result changed in {counted(games, 'game')}.", style="bold")
        return
    seats = [(change, change.players.index(first)) for change in changes]
    gains = [change.after.score(seat) - change.before.outcome.score(seat) for change, seat in seats]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    say(
        f"The result changed in {len(changes):,} of {counted(games, 'game')}: {better:,} for the "
        f"better for {one_line(first)}, and {worse:,} for the worse.\n",
        style="bold",
    )
    rows = [
        (c.game, losers(c.before.players, c.before.outcome), losers(c.players, c.after))
        for c in changes
    ]
    say_table([">Game", "Loser in the file", "Loser now"], rows[:MOST_CHANGES_LISTED])
    if len(rows) > MOST_CHANGES_LISTED:
        say(f"--json lists the other {len(rows) - MOST_CHANGES_LISTED:,}.")


def _parse_bounds(text: str) -> tuple[float, float]:
    try:
        elo0, elo1 = map(float, text.split(","))
        if -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            return elo0, elo1
    except ValueError:
        pass
    raise BadParameter(
        f"write two Elo differences within ±{MAX_ELO}, the lower first, such as 0,10",
        param_hint="--sprt",
    )


def _play_until_decided(
    runner: MatchRunner, test: SequentialTest, seats: int, new: str, old: str
) -> None:
    duel = Duel(new, old, seats == 2, runner.tally.forfeit_stats)
    with runner.deals() as deals:
        for losses in deal_losses(deals, seats):
            test.add(losses, duel)
            runner.progress.status = f"LLR {test.llr:+.2f} (decides at ±{BOUND:.2f})"
            if test.verdict != "undecided":
                break


def _say_test(test: SequentialTest, new: str, old: str) -> None:
    new, old, low, high = one_line(new), one_line(old), f"{test.elo0:+g}", f"{test.elo1:+g}"
    deals = counted(test.deals.total(), "deal")
    say(f"Sequential test: LLR {test.llr:+.2f} after {deals}, with bounds of ±{BOUND:.2f}")
    words = {
        "H1": f"Passed (H1): {new} is at {high} Elo or more against {old}, rather than {low}.",
        "H0": f"Failed (H0): {new} is at {low} Elo or less against {old}, rather than {high}.",
        "undecided": "Undecided: the run reached its cap. Raise --deals, or widen --sprt.",
    }
    say(words[test.verdict], style="bold")
