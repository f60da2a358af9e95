"""Measures how fast matches are played, and in how much memory.

docs/performance.md has the main figures, for Debian's Python. In `speed`, fastchess and our matches
take turns five times, and the figures are medians. A match's time is that of its whole process.

A decision of the C++ kit takes 2.8 µs of CPU time. Under `perf`, no function takes more than 4%:

    25%  the bots, which mostly parse protobuf
    18%  the dealer, the rules and shuffling
    17%  CPython in the workers: allocation, asyncio and start-up
    14%  the kernel, which mostly wakes gRPC's threads
    10%  writing turns
     9%  the rest of gRPC, and libc
     7%  the command: its start-up and its sums

With one table on lines, a decision of the C kit takes 30 µs. A third of that is the two switches
between processes, and another third is CPython. With one table on gRPC it takes 240 µs, nearly all
in grpcio's server, which passes each message through several threads.

Memory is the largest resident set of any one process, sampled five times a second. `memory` finds
56 MB for 5,000 deals of `random`, and 70 MB for 50,000. `million` finds 54 MB for 10,000 games of
`greedy`, and 62 MB for 100,000.
"""

import statistics
import tempfile

import fastchess
from kits import beginners_bot, built_kit
from measure import decisions_a_second, largest_process, report, timed_match


def speed():
    if not (peer := fastchess.programs()):
        print(f"To compare with fastchess, follow {fastchess.__file__}.")
    with tempfile.TemporaryDirectory() as scratch:
        matches = {
            "the C++ kit": (built_kit("cpp", scratch), "--deals", 20_000),
            "random": ("random", "--deals", 10_000),
            "the C kit": (built_kit("c", scratch), "--deals", 20_000),
            "the C kit, one table": (built_kit("c", scratch, one_table=True), "--deals", 2000),
            "Python on lines, one table": (beginners_bot(scratch), "--deals", 2000),
            "random, one table": ("random", "--deals", 200, "--tables", 1),
        }
        ours, theirs = {name: [] for name in matches}, []
        for _ in range(5):
            theirs += [fastchess.decisions_a_second(*peer)] if peer else []
            for name, words in matches.items():
                ours[name].append(decisions_a_second(*words))
    if peer:
        report("fastchess, on chess: another game", statistics.median(theirs), "decisions/s")
    for name, rates in ours.items():
        report(name, statistics.median(rates), "decisions/s")
        if peer:
            ratio = statistics.median(rates) / statistics.median(theirs)
            report("  against fastchess", ratio, "times", at_least=1)
    runs = [timed_match("greedy", "greedy", "--deals", 1)[1] for _ in range(11)]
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
