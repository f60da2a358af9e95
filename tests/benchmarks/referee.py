"""How fast matches are played, and in how much memory."""

import statistics
import tempfile

import kaggle
from measure import against_baseline, largest_process, report, timed_match


def speed():
    with kaggle.installed() as python:
        rate, baseline, ratio = against_baseline("random", "random", "--deals", 10_000, runs=5)
        theirs = kaggle.decisions_a_second(python)
    report("baseline: bare gRPC", baseline, "round trips/s")
    report("random against random, 10,000 deals", rate, "decisions/s")
    report("  against the baseline", ratio, "times", at_least=90)
    report("kaggle-environments, on ConnectX: another game", theirs, "decisions/s")
    flags = ["--deals", 500, "--tables", 1, "--jobs", 1]
    rate, _, ratio = against_baseline("random", "random", *flags)
    report("one table and one job, 500 deals", rate, "decisions/s")
    report("  against the baseline", 100 * ratio, "%", at_least=70)
    runs = [timed_match("random", "random", "--deals", 1)[1] for _ in range(5)]
    report("a match of one deal", statistics.median(runs), "s", at_most=1.5)


def _recorded_match(bot, deals):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--deals", deals, "--record", f"{folder}/games.jsonl"]
        return largest_process("match", bot, bot, *flags)


def memory():
    for deals in (5000, 50_000):
        _, megabytes = _recorded_match("random", deals)
        report(f"largest process, {deals:,} deals with --record", megabytes, "MB", at_most=150)


def million():
    costs = []
    for games in (10_000, 100_000, 1_000_000):
        seconds, megabytes = _recorded_match("greedy", games // 2)
        report(f"{games:,} games with --record", 1e6 * seconds / games, "µs a game")
        report("  largest process", megabytes, "MB")
        costs.append((seconds / games, megabytes))
    for name, tenth, whole in zip(("time a game", "memory"), *costs[-2:], strict=True):
        report(f"{name}, a million against 100,000", whole / tenth, "times", at_most=1.25)
