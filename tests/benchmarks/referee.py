"""How fast matches are played, and in how much memory."""

import statistics
import tempfile

from measure import against_baseline, largest_process, report, timed_match


def speed():
    rate, baseline, ratio = against_baseline("random", "random", "--deals", 5000)
    report("baseline: bare gRPC", baseline, "round trips/s")
    report("random against random, 5,000 deals", rate, "decisions/s")
    report("  against the baseline", ratio, "times", at_least=15)
    runs = [timed_match("random", "random", "--deals", 1)[1] for _ in range(5)]
    report("a match of one deal", statistics.median(runs), "s", at_most=1.5)


def memory():
    for deals in (5000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--deals", deals, "--record", f"{folder}/games.jsonl"]
            _, megabytes = largest_process("match", "random", "random", *flags)
        report(f"largest process, {deals:,} deals with --record", megabytes, "MB", at_most=150)
