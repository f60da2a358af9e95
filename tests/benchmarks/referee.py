"""Measures how fast matches are played, and in how much memory.

docs/performance.md has the main figures. The Python that gave them was built without profile-guided
optimisation. `speed` times each match with its start-up, and takes the median of five matches. With
one game at a time it takes the median of three, which comes to 102% of the baseline.

A decision of `random` takes 8 to 9 µs of CPU time in all: half in the referee's workers, and two
fifths in the bots. Under `perf`, no compiled function takes more than 3%. These are the shares over
all processes of the match of 10,000 deals:

    43%  CPython: the bots' own code, allocation and start-up
    24%  the kernel, gRPC and libc
    12%  the dealer, tables and players
     8%  the rules
     5%  writing turns
     5%  the SDK's reader
     3%  shuffling and the rest

Memory is the largest resident set of any one process, sampled five times a second. `memory` finds
57 MB for 5,000 deals of `random`, and 63 MB for 50,000. On the Xeon, `million` finds 640 µs a game
and 54 MB for 10,000 games of `greedy`, and 520 µs and 58 MB for 100,000.
"""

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
