"""Measures `durak tune` against a grid, and its search against other optimisers.

`tune` plays real games with tests/bots/tunable.py, whose best values are drawn anew for each trial.
A pick's loss is its known rate of random moves, in Elo by the slope that one long match measures.
The grid's cells also share their deals, and the better of two spacings counts.

`optimisers` simulates games, as it needs millions. Two candidates' results on one deal correlate
there as they do for that bot in real games. Each landscape costs a random setting 200 Elo, and is
round, tilted, pointed or lopsided. It needs `pip install cmaes optuna`.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from statistics import correlation, mean

import numpy as np
from measure import DURAK, report, timed_match

from durak_ladder.executors.this_machine import LocalExecutor
from durak_ladder.local.parallel import Run
from durak_ladder.local.tuning import spsa
from durak_ladder.local.tuning.tuner import CANDIDATES, Budget
from durak_ladder.ratings import ELO_PER_LOG
from durak_ladder.ratings.sums.losses import twelfths_lost
from durak_referee.bots.arguments import open_bots
from durak_referee.spec import MatchSpec
from durak_rules import read_records

BOT = Path(__file__).parents[1] / "bots/tunable.py"
sys.path.append(str(BOT.parent))
from tunable import blunder_rate  # noqa: E402

GAMES, TRIALS = 10_000, 8
LUCK = 1.3
"""In a simulated game, this is the spread of the deal's worth, in log odds."""


def grid_pick(levels, best, seed, games):
    steps = [(n + 0.5) / levels for n in range(levels)]
    cells = list(product(steps, [round(20 * step) for step in steps], "xy", steps))
    with open_bots([f"{BOT} --best {best}", "greedy"]) as (bot, greedy):
        flags = [[f"--{key}={v}" for key, v in zip("abcd", cell, strict=True)] for cell in cells]
        first, *others = (replace(bot, run=(*bot.run, *each)) for each in flags)
        match = MatchSpec((first, greedy), seed, range(games // len(cells)), mirrored=False)
        lost = [0] * len(cells)
        with closing(LocalExecutor()) as executor:
            for number, (_, played) in enumerate(Run([match], executor, stand_ins=others)):
                lost[number % len(cells)] += twelfths_lost(played)[0]
    return cells[lost.index(min(lost))]


def tune():
    slope = -timed_match(f"{BOT} --c x", "greedy", "--deals", 20_000)[0]["elo"]["diff"] / 0.05
    losses, seconds = {"middle": [], "tune": [], 3: [], 4: []}, []
    for trial in range(TRIALS):
        rng = Random(trial)
        best = f"{rng.uniform(0.1, 0.9):.2f},{rng.randint(2, 18)},{rng.uniform(0.1, 0.9):.2f}"
        ranges = f"{BOT} --best {best} --a {{0.0..1.0}} --b {{0..20}} --c {{x,y}} --d {{0.0..1.0}}"
        flags = ["--against", "greedy", "--games", str(GAMES), "--seed", str(trial), "--json"]
        started = time.perf_counter()
        said = subprocess.check_output([DURAK, "tune", ranges, *flags], stderr=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - started)
        picks = {"middle": (0.5, 10, "x", 0.5), "tune": json.loads(said)["values"]}
        picks |= {levels: grid_pick(levels, best, str(trial), 4 * GAMES) for levels in (3, 4)}
        for name, pick in picks.items():
            losses[name].append(slope * blunder_rate(*pick, best))
    grid = min(mean(losses[3]), mean(losses[4]))
    report("the middle of the ranges is below the best by", mean(losses["middle"]), "Elo")
    report(f"a grid's pick after {4 * GAMES:,} games", grid, "Elo")
    report(f"tune's pick after {GAMES:,}", mean(losses["tune"]), "Elo", at_most=round(grid, 2))
    report("one tuning takes", mean(seconds), "s")


class Landscape:
    """A simulated bot. Its point has one axis for each number, and three for each choice."""

    def __init__(self, numbers, choices, shape, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.numbers, self.choices, self.shape = numbers, choices, shape
        self.axes = numbers + 3 * choices
        self.best = rng.uniform(0.1, 0.9, numbers)
        self.weights = rng.exponential(1, numbers) * (rng.random(numbers) < 0.8) + 0.01
        costs = rng.exponential(0.03, (choices, 3))
        self.costs = costs - costs.min(axis=1, keepdims=True)
        tilt = rng.normal(0, 0.5 / numbers**0.5, (numbers, numbers))
        self.tilt, self.scale = np.eye(numbers) + tilt * (shape == "tilted"), 1
        self.scale = 200 / mean(self.loss(rng.random(self.axes)) for _ in range(100))

    def loss(self, point):
        off = self.tilt @ (np.asarray(point[: self.numbers]) - self.best)
        shapes = {"pointed": 0.3 * abs(off), "lopsided": np.where(off > 0, 3, 0.3) * off**2}
        chosen = np.reshape(point[self.numbers :], (-1, 3)).argmax(axis=1)
        costs = self.costs[range(self.choices), chosen].sum()
        return self.scale * (self.weights @ shapes.get(self.shape, off**2) + costs)

    def results(self, points, games):
        # Luck flattens the odds, so strength is stretched to keep an Elo worth about an Elo.
        odds = [[LUCK * (100 - self.loss(point)) / ELO_PER_LOG] for point in points]
        luck = self.rng.normal(0, LUCK, games) + self.rng.logistic(size=(len(points), games))
        return odds + luck > 0


def by_spsa(bot, budget):
    centres, rng = [[0.5] * bot.axes], Random(0)
    for number in range(budget.rounds):
        offsets = spsa.offsets(bot.axes, number / budget.rounds, rng)
        scores = bot.results([spsa.moved(centres[-1], o) for o in offsets], budget.deals).mean(
            axis=1
        )
        centres.append(spsa.next_centre(centres[-1], offsets, scores.tolist(), budget.rounds))
    return spsa.best_guess(centres[1:])


def by_cma(bot, budget):
    """Its population and first step are the best of those that were tried."""
    from cmaes import CMA

    bounds, size, centres = np.array([[0, 1]] * bot.axes), 2 * CANDIDATES, []
    search = CMA(np.full(bot.axes, 0.5), 0.25, bounds, seed=1, population_size=size)
    for _ in range(budget.rounds // 2):
        points = [search.ask() for _ in range(size)]
        search.tell(list(zip(points, -bot.results(points, budget.deals).mean(axis=1), strict=True)))
        centres.append(search.mean.copy())
    return spsa.best_guess(centres)


def by_tpe(bot, budget):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, tried = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1)), []
    for _ in range(budget.rounds):
        trials, points = [study.ask() for _ in range(CANDIDATES)], []
        for trial in trials:
            numbers = [trial.suggest_float(f"x{n}", 0, 1) for n in range(bot.numbers)]
            chosen = [trial.suggest_categorical(f"c{n}", range(3)) for n in range(bot.choices)]
            points.append([*numbers, *np.eye(3)[chosen].ravel()])
        scores = bot.results(points, budget.deals).mean(axis=1)
        for trial, point, gain in zip(trials, points, scores - scores.mean(), strict=True):
            study.tell(trial, -gain)
            tried.append((-gain, point))
    return np.mean([point for _, point in sorted(tried)[: len(tried) // 10]], axis=0)


def real_correlation():
    with tempfile.TemporaryDirectory() as folder:
        results = []
        for flag in ("--a 0.4", "--b 12"):
            path, flags = Path(folder, "games.jsonl"), ["--deals", 4000, "--seed", 1, "--no-mirror"]
            timed_match(f"it={BOT} {flag}", "greedy", *flags, "--record", path)
            results.append([g.outcome.score(g.players.index("it")) for g in read_records(path)])
    return correlation(*results)


def optimisers():
    bot = Landscape(3, 1, "round", 0)
    simulated = np.corrcoef(bot.results([[0.5] * bot.axes] * 2, 100_000))[0, 1]
    report("the correlation of two candidates' results: real", real_correlation(), "")
    report("  simulated", simulated, "")
    shapes = ["round", "tilted", "pointed", "lopsided"]
    for numbers, choices, games in (3, 1, 20_000), (17, 3, 20_000), (17, 3, 125_000):
        print(f"{numbers + choices} parameters and {games:,} games: the pick is below the best by")
        for name, search, count in (
            ("SPSA", by_spsa, 40),
            ("CMA-ES", by_cma, 40),
            ("TPE", by_tpe, 8),
        ):
            if search is not by_tpe or games == 20_000:  # TPE takes minutes.
                bots = [Landscape(numbers, choices, s, n) for s in shapes for n in range(count)]
                losses = [bot.loss(search(bot, Budget.of(games, 1))) for bot in bots]
                error = 1.96 * np.std(losses) / len(losses) ** 0.5
                report(f"  {name}", mean(losses), f"± {error:.1f} Elo")
