"""Each starter kit against itself. They all play `greedy`, so the games are the same."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import DURAK, against_baseline, report

from durak_cli.commands.new import Language
from durak_referee.bots import open_bots
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec

COMPILED = ("go", "rust", "cpp")


def measure_kit(name, folder):
    rate, _, ratio = against_baseline(
        folder, folder, "--deals", 5000, runs=5 if name in COMPILED else 1
    )
    report(f"{name}: 5,000 deals", rate, "decisions/s")
    report("  against the baseline", ratio, "times", at_least=45 if name in COMPILED else None)
    with open_bots([str(folder), str(folder)]) as bots:
        spec = MatchSpec(bots, "start", range(1), mirrored=False)
        starts = [play_match(spec).bots[0].start_seconds for _ in range(5)]
    report("  from its start to its hello", 1000 * statistics.median(starts), "ms")


def kits():
    for language in Language:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, language)
            subprocess.run(
                [DURAK, "new", folder, "--lang", language], check=True, capture_output=True
            )
            built = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
            if built.returncode:
                print(f"{language}: not measured, as it does not build:\n{built.stderr[-300:]}")
            else:
                measure_kit(language, folder)
