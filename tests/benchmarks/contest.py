"""Measures how well the final and the audit judge in simulation, and times a real final.

docs/performance.md has the main figures.

The simulated finals use the real stages and fit, with dice in place of bots. There are 500 seeded
fields of 40 teams at two seats, whose true ratings have a standard deviation of 150 Elo and follow
the model exactly. A place is right if it goes to the team that truly holds it. A budget of 20,000
games uses 19,200 on average. One of 50,000 uses 43,300 and gets 94% of the top five right, where a
round robin gets 76%, or 91% with eight times the games. At three and four seats it gets 94% and 95%
right, over 100 fields. With either budget, 99.9% of the ranges of ranks hold the true rank. They
are that cautious because a rival must be 2.5 standard errors away, so that true ties are not split.

The audit gets such fields at three seats, in random line-ups. Two friends take 60% of their table's
losses in place of 67%. Every other pair has a small bonus of its own, about as large as among real
bots: a standard deviation of 0.04 in log odds. Among 8 bots, 6,000 games find the friends 16% of
the time. Among 40, the ladder's 20,000 games and `--games 100000` find them 68% of the time. In
every case, at most 0.8% of the fields without friends are flagged.

The real final's bots are sandboxed. From their qualifying games, it was forecast to take 153 to
250 s. Its median interval is ±102 Elo, against a forecast of ±96. The audit of those bots takes
60 s, and the export 3 s.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean

from contests import HEURISTIC, add_files, add_team
from hosting import Arena
from measure import DURAK, report
from simulated_audits import BONUS, FRIENDS, Field
from simulated_finals import field, judged, mean_of, round_robin, staged

FINALS = 500


def contest():
    _stages()
    _helpers()
    _large_final()


def _stages():
    fields = [(field(40, seed), seed) for seed in range(FINALS)]
    for games in (20_000, 50_000):
        ours = mean_of(judged(elo, staged(elo, games, seed)) for elo, seed in fields)
        same, eightfold = (
            mean_of(judged(elo, round_robin(elo, times * games, seed)) for elo, seed in fields)
            for times in (1, 8)
        )
        report(f"top five right, round robin of {games:,}", 100 * same.right, "%")
        report("  of eight times as many", bar := round(100 * eightfold.right, 2), "%")
        report("  staged", 100 * ours.right, "%", at_least=bar)
        report("  its games, on average", ours.games, "")
        report("  its ranges that hold the true rank", 100 * ours.covered, "%", at_least=90)
        report("  in the top five", 100 * ours.prizes_covered, "%", at_least=90)
    for seats in (3, 4):
        ours = mean_of(judged(elo, staged(elo, 50_000, s, seats)) for elo, s in fields[:100])
        report(f"top five right, staged, 50,000 at {seats} seats", 100 * ours.right, "%")
        report("  its ranges that hold the true rank", 100 * ours.covered, "%", at_least=90)


def _helpers():
    for bots, games, more, runs in [
        (8, 6000, 0, 400),
        (8, 30_000, 0, 400),
        (40, 20_000, 0, 400),
        (40, 20_000, 100_000, 40),
        (40, 20_000, 200_000, 40),
    ]:
        seeds = range(runs)
        found = mean(FRIENDS in Field(bots, 3, s, BONUS, 0.04).flagged(games, more) for s in seeds)
        alarms = mean(bool(Field(bots, 3, s, styles=0.04).flagged(games, more)) for s in seeds)
        report(f"friends found: {bots} bots, {games:,} + {more:,} games", 100 * found, "%")
        report("  clean fields flagged", 100 * alarms, "%", at_most=5)


def _large_final():
    slips = "choose(t) if t.random_seed % 250 >= {} else t.legal_moves[0]"
    with tempfile.TemporaryDirectory() as scratch:
        arena = Arena(Path(scratch), match_games=60, jobs=0)
        with arena.store() as store:
            for team in range(200):
                source = HEURISTIC.replace("run(choose)", f"run(lambda t: {slips.format(team)})")
                add_files(store, add_team(store, f"team {team}"), f"bot{team}", source, False)

        def timed(*words):
            started = time.perf_counter()
            output = subprocess.check_output([DURAK, *map(str, words), "--data", arena.data])
            return output, time.perf_counter() - started

        timed("final", "run", "--games", 400)  # qualifies them, which times them too
        timed("final", "discard")
        run = ["final", "run", "--games", 20_000, "--places", 5, "--json"]
        forecast = json.loads(timed(*run, "--forecast")[0])["forecast"]
        output, seconds = timed(*run)
        results = json.loads(output)
        assert len(results["standings"]) == 200
        report(f"200 teams, {results['games']:,} games", seconds, "s")
        report("  forecast, from", forecast["least_seconds"], "s")
        report("  to", forecast["most_seconds"], "s")
        margins = sorted(row["high"] - row["elo"] for row in results["standings"])
        report("  median margin", margins[100], "Elo")
        report("  forecast", forecast["margin"], "Elo")
        report("  audit", timed("audit")[1], "s")
        report("  export", timed("final", "export", Path(scratch, "out"))[1], "s")
