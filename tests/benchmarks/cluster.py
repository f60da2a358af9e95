"""Measures what a cluster costs, and how many workers one server can feed.

docs/performance.md has the main figures. For the cost, `heuristic` plays `greedy` in sandboxed
matches of 60 games, in turn locally and on a scheduler with a worker for each of the same cores.
On the Xeon, the medians of five such pairs are 130 and 119 games a second. The ratio within a pair
ranges from 83% to 96% between runs.

The server's own pace is measured on the ladder of `big_ladder.py`, with 64 slots and an executor
that answers at once. That pace times the length of a match is the number of cores that it can feed.
A match lasts under a second among the quick house bots, and 11 s at 3 ms a move.
"""

import statistics
import tempfile
import time
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from threading import Thread

import big_ladder
from clusters import Cluster
from ladders import random_games
from measure import report

from durak_ladder.arena.scheduling.runner import Runner
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.executors import open_executor
from durak_ladder.executors.cores import cores
from durak_ladder.settings import Settings
from durak_referee.bots.arguments import house_bot
from durak_referee.result import BotReport, MatchResult
from durak_referee.spec import MatchSpec, Sandbox

GAMES = 60


def games_a_second(executor, matches):
    bots = (house_bot("heuristic"), house_bot("greedy"))
    specs = [
        MatchSpec(bots, str(n), range(GAMES), mirrored=False, sandbox=Sandbox())
        for n in range(matches)
    ]
    started = time.perf_counter()
    games = [game for f in [executor.submit(spec) for spec in specs] for game in f.result().games]
    assert not any(game.fault for game in games)
    return len(games) / (time.perf_counter() - started)


def against_local():
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        for number in range(cores()):
            cluster.add_worker(f"worker{number}")
        with (
            closing(open_executor(None, None, Sandbox())) as local,
            closing(open_executor(None, cluster.address, Sandbox())) as remote,
        ):
            games_a_second(local, cores())  # starts its referees, as the survey did on the cluster
            pairs = [[games_a_second(e, 6 * cores()) for e in (local, remote)] for _ in range(5)]
    report("local executor", statistics.median(pair[0] for pair in pairs), "games/s")
    report("cluster on the same cores", statistics.median(pair[1] for pair in pairs), "games/s")
    report("  against local", statistics.median(100 * b / a for a, b in pairs), "%", at_least=90)


class Instant:
    """Answers at once with games played before, so that only the server's own work is timed."""

    slots = 64

    def __init__(self):
        self.games = {seats: random_games("instant", seats, GAMES) for seats in (2, 3, 4)}
        self.submitted = 0

    def submit(self, spec, spare):
        self.submitted += 1
        future, seats = Future(), len(spec.bots)
        future.set_result(MatchResult(self.games[seats], [BotReport()] * seats))
        return future


def results_a_second(ladder):
    settings, executor = Settings(rest_margin=0, rest_games=10**9), Instant()
    runner = Runner(ladder, settings, executor, Intake(ladder, settings))
    thread = Thread(target=runner.run, daemon=True)
    thread.start()
    time.sleep(2)
    before, started = executor.submitted, time.perf_counter()
    time.sleep(15)
    rate = (executor.submitted - before) / (time.perf_counter() - started)
    executor.slots = 0
    time.sleep(3)  # it stores the last results, and then has nothing to do
    report("one server schedules and stores, with 64 slots", rate, "matches/s")


def cluster():
    against_local()
    with tempfile.TemporaryDirectory() as folder:
        results_a_second(big_ladder.build(Path(folder), [2, 3, 4]))
