"""`durak match`."""

from typing import Annotated

import typer

from durak_cli import options
from durak_cli.playing import Playing
from durak_cli.terminal import say, say_json, say_table
from durak_ladder.ratings.paired import Estimate, elo_difference, mean_score
from durak_referee.bots import open_bots
from durak_referee.spec import DEFAULT_TABLES, MatchSpec, Sandbox, TimeControl
from durak_referee.text import one_line
from durak_rules.deals import new_seed


def match(
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT BOT [BOT [BOT]]", help=options.BOT_HELP)
    ],
    deals: Annotated[
        int, typer.Option(min=1, max=options.MAX_DEALS, metavar="N", help="Deals to play.")
    ] = 100,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    tables: options.Tables = DEFAULT_TABLES,
    move_time: options.MoveTime = TimeControl.move_ms,
    bank: options.Bank = TimeControl.bank_ms,
    record: options.RecordTo = None,
    logs: options.LogsTo = None,
    sandbox: options.InSandbox = False,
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
    if tcp and sandbox:
        raise typer.BadParameter("the sandbox has no network: leave out --tcp or --sandbox")
    with open_bots(bots, staged=sandbox) as found:
        spec = MatchSpec(
            found,
            seed or new_seed(),
            range(deals),
            mirrored=not no_mirror,
            tables=tables,
            sandbox=Sandbox() if sandbox else None,
            time_control=TimeControl(bank, move_time),
            tcp=tcp,
        )
        playing = Playing([spec], jobs, record, logs)
        with playing.deals() as played:
            for _ in played:
                pass
    report = _Report(spec, playing)
    if json:
        say_json(report.as_json())
    else:
        report.say()
    playing.report_trouble()


class _Report:
    def __init__(self, spec: MatchSpec, playing: Playing) -> None:
        self.spec, self.playing = spec, playing
        self.bots = {bot.name: playing.tally.bots[bot.name] for bot in spec.bots}
        legs, seats = len(spec.legs), len(spec.bots)
        self.scores = {
            name: mean_score(bot.deal_scores, legs, seats) for name, bot in self.bots.items()
        }
        first = self.bots[spec.bots[0].name]
        self.elo = elo_difference(first.deal_scores, legs) if seats == 2 else None

    def as_json(self) -> dict[str, object]:
        tally = self.playing.tally
        result: dict[str, object] = {
            "deals": tally.deals,
            "games": tally.games,
            "decisions": tally.decisions,
            "seconds": round(self.playing.seconds, 3),
            "seed": self.spec.seed,
            "bots": [
                {
                    "name": name,
                    "score": self.scores[name].value,
                    "low": self.scores[name].low,
                    "high": self.scores[name].high,
                    "forfeits": bot.forfeits.total(),
                    "causes": bot.forfeits,
                }
                for name, bot in self.bots.items()
            ],
        }
        if self.elo:
            result["elo"] = {"diff": self.elo.value, "low": self.elo.low, "high": self.elo.high}
        return result

    def say(self) -> None:
        say(f"{self.playing.summary()}\n")
        say_table(
            ["Bot", ">Score", ">95% interval", ">Forfeits"],
            [
                [name, f"{s.value:.1%}", f"{s.low:.1%} to {s.high:.1%}", self._forfeits(name)]
                for name, s in self.scores.items()
            ],
        )
        say()
        if self.elo:
            self._say_elo(self.elo)
        else:
            self._say_leader()

    def _say_elo(self, elo: Estimate) -> None:
        first, second = map(one_line, self.bots)
        interval = f"{elo.low:+.0f} to {elo.high:+.0f}"
        # After a clean sweep the games set no far bound.
        if (score := next(iter(self.scores.values())).value) in (0, 1):
            interval = f"{elo.low:+.0f} or more" if score else f"{elo.high:+.0f} or less"
        say(f"Elo of {first} minus {second}: {elo.value:+.0f} (95% interval {interval})")
        if elo.low <= 0 <= elo.high:
            say("Too close to call: these games cannot tell them apart. Try more --deals.", "bold")
        else:
            say(f"{first if elo.low > 0 else second} is stronger.", "bold")

    def _say_leader(self) -> None:
        say(f"Equal bots would each score {1 - 1 / len(self.bots):.1%}.")
        leader, *others = sorted(self.scores, key=lambda name: -self.scores[name].value)
        if all(self.scores[leader].low > self.scores[other].high for other in others):
            say(f"{one_line(leader)} is the strongest.", "bold")
        else:
            say("First place is too close to call. Try more --deals.", "bold")

    def _forfeits(self, name: str) -> str:
        forfeits = self.bots[name].forfeits
        return f"{forfeits.total():,}" + (f" ({', '.join(forfeits)})" if forfeits else "")
