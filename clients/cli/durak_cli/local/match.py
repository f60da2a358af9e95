"""`durak match`.

`durak match --sprt`: its bounds, its live ratio and its verdict.
"""

from typing import Annotated

import typer

from durak_cli import options
from durak_cli.local.field import RunFlags, limits_of, open_field
from durak_cli.local.match_report import MatchReport
from durak_cli.local.playing import Playing
from durak_cli.output.terminal import counted, say, say_json
from durak_ladder.local.duel import deal_losses, duel_match, opponents_for
from durak_ladder.ratings.sprt import BOUND, Duel, SequentialTest
from durak_referee.errors import RebuiltError
from durak_referee.spec import DEFAULT_TABLES
from durak_referee.text import one_line

DEFAULT_DEALS = 100


def match(
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT BOT [BOT [BOT]]", help=options.BOT_HELP)
    ],
    deals: Annotated[
        int | None,
        typer.Option(
            min=1, max=options.MAX_DEALS, metavar="N", help="Unset, 100, or 100,000 with --sprt."
        ),
    ] = None,
    sprt: Annotated[
        str | None,
        typer.Option(
            metavar="ELO0,ELO1",
            help="Play until a sequential test decides whether the first bot beats the second.",
        ),
    ] = None,
    seats: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=4,
            metavar="N",
            help="With --sprt: the two take turns here, against the further BOTs or greedy.",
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
    tcp: Annotated[
        bool, typer.Option("--tcp", help="Have bots connect over loopback TCP, not a Unix socket.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Play two to four bots against each other, and say which is stronger."""
    if not 2 <= len(bots) <= 4:
        raise typer.BadParameter(
            f"a match is for 2, 3 or 4 bots, not {len(bots)}. Try: durak match heuristic greedy"
        )
    if tcp and (sandbox or limits):
        raise typer.BadParameter("the sandbox has no network: leave out --tcp or --sandbox")
    bounds = parse_bounds(sprt) if sprt is not None else None
    seats = seats or len(bots)
    if bounds and len(bots) - 2 <= (seats - 1 if seats > 2 else 0):
        bots = bots[:2] + opponents_for(bots[2:], seats)
    elif seats != len(bots):
        raise typer.BadParameter(f"{len(bots)} bots fill {len(bots)} seats: --seats is for --sprt")
    deals = deals or (DEFAULT_CAP if bounds else DEFAULT_DEALS)
    terms = limits_of(limits, sandbox, bank, move_time)
    flags = RunFlags(seed, deals, no_mirror, tables, terms, cluster, tcp, no_sandbox=no_sandbox)
    with open_field(bots, flags) as field:
        spec = duel_match(field, seats) if bounds else field
        stand_in = field.bots[1] if bounds and seats > 2 else None
        playing = Playing([spec], jobs, record, logs, stand_in, bool(bounds), cluster, insecure)
        test = SequentialTest(*bounds, games_per_deal=len(spec.legs)) if bounds else None
        try:
            _play(playing, test, seats, field.names)
        except RebuiltError:
            if playing.tally.deals > 1 and not json:  # what the first build played still counts
                MatchReport(field, seats, playing).say(with_verdict=False)
            raise
    report = MatchReport(field, seats, playing)
    if json:
        tested = {"sprt": {"verdict": test.verdict, "llr": test.llr}} if test else {}
        say_json(report.as_json() | tested)
    else:
        report.say(with_verdict=not test)
        if test:
            say_verdict(test, *field.names[:2])
    playing.report_trouble()


def _play(playing: Playing, test: SequentialTest | None, seats: int, names: list[str]) -> None:
    if test:
        play_until_decided(playing, test, seats, *names[:2])
    else:
        with playing.deals() as played:
            for _ in played:
                pass


DEFAULT_CAP = 100_000
MAX_ELO = 1000


def parse_bounds(text: str) -> tuple[float, float]:
    try:
        elo0, elo1 = map(float, text.split(","))
        if -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            return elo0, elo1
    except ValueError:
        pass
    raise typer.BadParameter(
        f"write two Elo differences within ±{MAX_ELO}, the lower first, such as 0,10",
        param_hint="--sprt",
    )


def play_until_decided(
    playing: Playing, test: SequentialTest, seats: int, new: str, old: str
) -> None:
    duel = Duel(new, old, seats == 2, playing.tally.bunches)
    with playing.deals() as deals:
        for losses in deal_losses(deals, seats):
            test.add(losses, duel)
            playing.progress.status = f"LLR {test.llr:+.2f} (decides at ±{BOUND:.2f})"
            if test.verdict != "undecided":
                break


def say_verdict(test: SequentialTest, new: str, old: str) -> None:
    new, old, low, high = one_line(new), one_line(old), f"{test.elo0:+g}", f"{test.elo1:+g}"
    deals = counted(test.deals.total(), "deal")
    say(f"Sequential test: LLR {test.llr:+.2f} after {deals}, with bounds of ±{BOUND:.2f}")
    words = {
        "H1": f"Passed (H1): {new} is at {high} Elo or more against {old}, rather than {low}.",
        "H0": f"Failed (H0): {new} is at {low} Elo or less against {old}, rather than {high}.",
        "undecided": "Undecided: the run reached its cap. Raise --deals, or widen --sprt.",
    }
    say(words[test.verdict], style="bold")
