"""Compares today's compiled core with an all-interpreted release, which is installed for the run.

The two take turns: five times, or three for the long measurements and 21 for one deal. Figures are
medians, and a ratio is the median of those within a pair. Ratios depend on the processor, so the
last column has them for the Xeon. docs/performance.md has today's figures for the starred rows.

                                      today      release   ratio  Xeon
    random, 10,000 deals              10.8 s     23.2 s    0.43   0.36
    one table and one job, 100 deals  15.9 s     19.2 s    0.89   0.94
    one deal                          1.1 s      1.2 s     0.97   0.99
    search against greedy, CPU time   8.9 s      41.7 s    0.21   0.15
    make demo, 360 games against 180  12.7 s     25.5 s    0.49   0.35
    playouts, steps a second          *          382,000   4.0    4.7
    tree walk, steps a second         1,990,000  380,000   5.5    6.3
    DurakBatch against DurakEnv       *          26,600    38     39

Over half of a playout's time is the loop's own bytecode. The time of `search` includes about 2 s
for start-up, the referee and the rival. Without a compiler, 2,000 deals of `random` take 2.6 times
as long as in the release.
"""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import cpu_seconds, report

RELEASE = "144e118"
ROOT = Path(__file__).parents[2]
PAIRS = 5


def release():
    with tempfile.TemporaryDirectory() as scratch:
        old = _set_up(RELEASE, Path(scratch, "old"))
        _run(old, ".venv/bin/pip", "install", "-c", "constraints.txt", "-e", ".[training]")
        _matches(old)
        _loops(old)
        _search(old)
        _demo(old)
        slow = _set_up("HEAD", Path(scratch, "interpreted"))
        assert _run(slow, ".venv/bin/durak", "--version").endswith("(interpreted)\n")
        seconds = partial(_match, flags=["--deals", 2000])
        _compare("interpreted, 2,000 deals", "s", old, seconds, slow, at_most=3)


def _matches(old):
    _compare("random, 10,000 deals", "s", old, partial(_match, flags=["--deals", 10_000]), pairs=3)
    one_table = partial(_match, flags=["--deals", 100, "--tables", 1, "--jobs", 1])
    _compare("one table and one job, 100 deals", "s", old, one_table, at_most=1)
    _compare("one deal", "s", old, partial(_match, flags=["--deals", 1]), pairs=21, at_most=1)


def _loops(old):
    for name in ("playouts", "tree"):
        assert _loop(old, name)[1] == _loop(ROOT, name)[1], "the two walk different games"
        _compare(name, "steps/s", old, lambda root, name=name: _loop(root, name)[0], at_least=5)

    def training(root):
        return _loop(root, "environment" if root == old else "batch")[0]

    _compare("DurakBatch against DurakEnv", "steps/s", old, training, at_least=40)


def _search(old):
    moves = set()

    def seconds(root):
        with tempfile.TemporaryDirectory() as folder:
            path, before = Path(folder, "games.jsonl"), cpu_seconds()
            _match(root, ["--deals", 50, "--bank", 600_000, "--record", path], "search", "greedy")
            moves.add(tuple(str(json.loads(line)["moves"]) for line in path.open()))
            return cpu_seconds() - before

    _compare("search against greedy, 50 deals", "s of CPU", old, seconds, pairs=3, at_most=0.2)
    assert len(moves) == 1, "search plays other moves than it did"


def _demo(old):
    games = {}

    def seconds(root):
        began = time.perf_counter()
        games[root] = int(re.search(r"(\d+) games", _run(root, "make", "demo"))[1])
        return time.perf_counter() - began

    _compare("make demo", "s", old, seconds, pairs=3, at_most=0.5)
    report("  its games", games[ROOT], "games", at_least=games[old] + 1)


def _compare(name, unit, old, measure, new=ROOT, pairs=PAIRS, **target):
    """Measures the two installs in turns, because a shared machine's speed drifts."""
    theirs, ours = zip(*[(measure(old), measure(new)) for _ in range(pairs)], strict=True)
    report(name, statistics.median(ours), unit)
    report(f"  {RELEASE}", statistics.median(theirs), unit)
    ratios = [now / then for now, then in zip(ours, theirs, strict=True)]
    report("  against it", statistics.median(ratios), "times", **target)


def _match(root, flags, first="random", second="random"):
    began = time.perf_counter()
    output = _run(root, ".venv/bin/durak", "match", first, second, "--seed", 1, "--json", *flags)
    seconds = time.perf_counter() - began
    assert not any(bot["forfeits"] for bot in json.loads(output)["bots"])
    return seconds


def _loop(root, name):
    output = _run(root, ".venv/bin/python", "-I", Path(__file__).with_name("loops.py"), name)
    return [float(word) for word in output.split()]


def _set_up(commit, folder):
    """Installs a commit without compiling it, as the release could not be compiled."""
    _run(ROOT, "git", "clone", "--no-checkout", ROOT, folder)
    _run(folder, "git", "checkout", commit)
    _run(folder, "make", "setup", DURAK_INTERPRETED="1")
    return folder


def _run(root, *command, **variables):
    words, env = list(map(str, command)), os.environ | variables
    done = subprocess.run(words, cwd=root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
