"""`durak match` plays a fixed number of deals, or with --sprt until a test decides."""

from typing import Annotated

from typer import BadParameter, Option

from durak_cli.local.match_report import MatchReport
from durak_cli.local.run_setup import RunFlags, open_run
from durak_cli.local.runner import MatchRunner
from durak_cli.options import BOT, MAX_DEALS, Json, number
from durak_cli.output.terminal import counted, say, say_json
from durak_ladder.local.duel import deal_losses, duel_match, opponents_for
from durak_ladder.ratings.sequential import BOUND, Duel, SequentialTest
from durak_referee.errors import RebuiltError
from durak_referee.text import one_line

DEFAULT_DEALS = 100
DEFAULT_SPRT_DEALS = 100_000
MAX_ELO = 1000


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
    seats = seats or len(bots)
    if bounds and len(bots) - 2 <= (seats - 1 if seats > 2 else 0):
        bots = bots[:2] + opponents_for(bots[2:], seats)
    elif seats != len(bots):
        raise BadParameter(f"{len(bots)} bots fill {len(bots)} seats: --seats is for --sprt")
    deals = deals or (DEFAULT_SPRT_DEALS if bounds else DEFAULT_DEALS)
    with open_run(bots, deals, flags, tcp=tcp) as spec:
        first_match = duel_match(spec, seats) if bounds else spec
        stand_in = spec.bots[1] if bounds and seats > 2 else None
        runner = MatchRunner([first_match], flags, stand_in, may_stop_early=bool(bounds))
        test = SequentialTest(*bounds, games_per_deal=len(first_match.legs)) if bounds else None
        try:
            if test:
                _play_until_decided(runner, test, seats, *spec.names[:2])
            else:
                with runner.deals() as played:
                    for _ in played:
                        pass
        except RebuiltError:
            if runner.tally.deals > 1 and not json:  # The games of the first build still count.
                MatchReport(spec, seats, runner).say(with_verdict=False)
            raise
    report = MatchReport(spec, seats, runner)
    if json:
        tested = {"sprt": {"verdict": test.verdict, "llr": test.llr}} if test else {}
        say_json(report.as_json() | tested)
    else:
        report.say(with_verdict=not test)
        if test:
            _say_verdict(test, *spec.names[:2])
    runner.report_faults()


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


def _say_verdict(test: SequentialTest, new: str, old: str) -> None:
    new, old, low, high = one_line(new), one_line(old), f"{test.elo0:+g}", f"{test.elo1:+g}"
    deals = counted(test.deals.total(), "deal")
    say(f"Sequential test: LLR {test.llr:+.2f} after {deals}, with bounds of ±{BOUND:.2f}")
    words = {
        "H1": f"Passed (H1): {new} is at {high} Elo or more against {old}, rather than {low}.",
        "H0": f"Failed (H0): {new} is at {low} Elo or less against {old}, rather than {high}.",
        "undecided": "Undecided: the run reached its cap. Raise --deals, or widen --sprt.",
    }
    say(words[test.verdict], style="bold")
