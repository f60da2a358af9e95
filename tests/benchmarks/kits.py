"""Plays each starter kit against itself. They all play like `greedy`, so the games are the same.

docs/performance.md has the main figures. They are medians of five matches for Rust and C++, and of
three for the others. `greedy` plays shorter games than `random`, so dealing and start-up weigh more
than in the `speed` benchmark. Start-up lasts from the start of the process to its `Hello`, and is a
median of five.

As multiples of the baseline, Python makes 68, Go 121, Rust 169, Node 77, Java 24 and C++ 203. The
C kit plays through the bridge, which needs about 6 µs to write a turn's line. It makes 31 times the
baseline, on a host whose baseline was 3,200.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import DURAK, against_baseline, report

from durak_ladder.project.kits import Language
from durak_referee.bots.arguments import open_bots
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec

FASTEST = ("rust", "cpp")


def measure_kit(name, folder):
    runs = 5 if name in FASTEST else 3
    rate, _, ratio = against_baseline(folder, folder, "--deals", 20_000, runs=runs)
    report(f"{name}: 20,000 deals", rate, "decisions/s")
    report("  against the baseline", ratio, "times")
    with open_bots([str(folder), str(folder)]) as bots:
        spec = MatchSpec(bots, "start", range(1), mirrored=False)
        starts = [play_match(spec).bots[0].start_seconds for _ in range(5)]
    report("  from its start to its hello", 1000 * statistics.median(starts), "ms")
    return ratio


def ratio_of(language):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, language)
        subprocess.run([DURAK, "new", folder, "--lang", language], check=True, capture_output=True)
        built = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
        if built.returncode:
            print(f"{language}: not measured, as it does not build:\n{built.stderr[-300:]}")
            return 0
        return measure_kit(language, folder)


def kits():
    ratios = {language: ratio_of(language) for language in Language if language != "c"}
    best = max(ratios[name] for name in FASTEST)
    report("the faster of Rust and C++, against the baseline", best, "times", at_least=135)


def lines():
    report("C through the bridge, against the baseline", ratio_of("c"), "times", at_least=20)
