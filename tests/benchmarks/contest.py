"""How well the final and the audit judge in simulation, and a real final of 200 teams."""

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
