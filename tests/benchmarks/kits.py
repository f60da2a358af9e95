"""Plays each starter kit against itself. They all play like `greedy`, so the games are the same.

docs/performance.md has the figures, which are medians of three matches. Start-up lasts from the
start of the process until it is ready for a turn, and is a median of five.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import DURAK, decisions_a_second, report

from durak_ladder.project.kits import Language
from durak_referee.bots.arguments import open_bots
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec

BEGINNER = """\
import sys

for line in sys.stdin:
    word, *pairs = line.split()
    if word == "turn":
        keys = dict(pair.split("=") for pair in pairs)
        print(keys["legal"].split(",")[0], flush=True)
"""


def built_kit(language, parent, durak=DURAK, one_table=False):
    folder = Path(parent, f"{language}-{int(one_table)}")
    subprocess.run([durak, "new", folder, "--lang", language], check=True, capture_output=True)
    built = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    with (folder / "bot.toml").open("a") as manifest:
        manifest.write("tables = 1\n" if one_table else "")
    return folder


def beginners_bot(parent):
    """Writes a Python program that reads every key of a line, and plays one game at a time."""
    (folder := Path(parent, "beginner")).mkdir()
    (folder / "bot.py").write_text(BEGINNER)
    (folder / "bot.toml").write_text('run = "bot.py"\nprotocol = "lines"\ntables = 1\n')
    return folder


def kits():
    for language in Language:
        with tempfile.TemporaryDirectory() as scratch:
            folder = built_kit(language, scratch)
            rates = [decisions_a_second(folder, "--deals", 20_000) for _ in range(3)]
            report(f"{language}: 20,000 deals", statistics.median(rates), "decisions/s")
            with open_bots([str(folder), str(folder)]) as bots:
                spec = MatchSpec(bots, "start", range(1), mirrored=False)
                starts = [play_match(spec).bots[0].start_seconds for _ in range(5)]
            report("  its start", 1000 * statistics.median(starts), "ms")
