"""Shows the result of `durak match`, as a table or as JSON."""

from durak_cli.local.runner import MatchRunner
from durak_cli.output.standings import end_json, interval_text, too_few_parts
from durak_cli.output.terminal import say, say_table
from durak_ladder.ratings.match_intervals import Estimate, elo_difference, mean_score
from durak_referee.spec import MatchSpec
from durak_referee.text import one_line


class MatchReport:
    def __init__(self, spec: MatchSpec, seats: int, runner: MatchRunner) -> None:
        self._seed, self._seats, self._runner = spec.seed, seats, runner
        self._bots = {bot.name: runner.tally.bots[bot.name] for bot in spec.bots}
        legs = seats if spec.mirrored else 1
        bunches = runner.tally.forfeit_stats()
        self._unsure = [name for name, its in bunches.items() if its.too_few]
        self._scores = {
            name: mean_score(bot.deal_scores, legs, seats, name, bunches)
            for name, bot in self._bots.items()
        }
        name, first = next(iter(self._bots.items()))
        self._elo = elo_difference(first.deal_scores, legs, name, bunches) if seats == 2 else None

    def as_json(self) -> dict[str, object]:
        tally = self._runner.tally
        result: dict[str, object] = {
            "deals": tally.deals,
            "games": tally.games,
            "decisions": tally.decisions,
            "seconds": round(self._runner.seconds, 3),
            "seed": self._seed,
            "bots": [self._bot_json(name) for name in self._bots],
        }
        if self._elo:
            low, high = end_json(self._elo.low), end_json(self._elo.high)
            result["elo"] = {"diff": self._elo.value, "low": low, "high": high}
        return result

    def _bot_json(self, name: str) -> dict[str, object]:
        score, forfeits = self._scores[name], self._bots[name].forfeits
        median, worst = self._think_ms(name)
        return {
            "name": name,
            "score": score.value,
            "low": score.low,
            "high": score.high,
            "forfeits": forfeits.total(),
            "causes": {cause.value: count for cause, count in forfeits.items()},
            "think_median_ms": round(median, 4),
            "think_worst_ms": round(worst, 4),
        }

    def say(self, with_verdict: bool) -> None:
        say(f"{self._runner.summary()}\n")
        say_table(
            ["Bot", ">Score", ">95% interval", ">Think: median", ">worst", ">Forfeits"],
            [
                [
                    *(name, f"{score.value:.1%}", f"{score.low:.1%} to {score.high:.1%}"),
                    *(f"{ms:,.{2 if ms < 10 else 0}f} ms" for ms in self._think_ms(name)),
                    self._forfeits(name),
                ]
                for name, score in self._scores.items()
            ],
        )
        say()
        if self._elo:
            self._say_elo(self._elo)
        else:
            say(f"Equal bots would each score {1 - 1 / self._seats:.1%}.")
        if with_verdict:
            say(self._verdict(), style="bold")

    def _say_elo(self, elo: Estimate) -> None:
        first, second = map(one_line, self._bots)
        interval = interval_text(elo.low, elo.high, "+.0f")
        say(f"Elo of {first} minus {second}: {elo.value:+.0f} (95% interval {interval})")

    def _verdict(self) -> str:
        if self._unsure:
            return (
                f"No verdict: {too_few_parts(self._unsure)} "
                "Mend the fault, or use --sprt, which plays on until it can tell."
            )
        scores = self._scores
        leader, *others = sorted(scores, key=lambda name: -scores[name].value)
        if self._elo:
            if self._elo.low <= 0 <= self._elo.high:
                return "Too close to call: these games cannot tell them apart. Try more --deals."
            return f"{one_line(leader)} is stronger."
        if all(scores[leader].low > scores[other].high for other in others):
            return f"{one_line(leader)} is the strongest."
        return "First place is too close to call. Try more --deals."

    def _think_ms(self, name: str) -> tuple[float, float]:
        think = self._runner.reports[name].think_time
        return 1000 * think.median, 1000 * think.worst

    def _forfeits(self, name: str) -> str:
        forfeits = self._bots[name].forfeits
        return f"{forfeits.total():,}" + (f" ({', '.join(map(str, forfeits))})" if forfeits else "")
