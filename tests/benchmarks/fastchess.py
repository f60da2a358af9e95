"""Measures fastchess, the quickest referee that we know, as the yardstick for ours.

It referees chess, one game at a time over pipes, and sends an engine several lines for each move.
Build Disservin/fastchess outside this project, and also its mock engine `random_mover.cpp` with
`-O2`. Name the two programs in the variables FASTCHESS and FASTCHESS_ENGINE. The figures in
docs/performance.md are for its commit 74deac23.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from durak_ladder.executors.cores import cores

FLAGS = "-each tc=10+0.1 -rounds 500 -repeat -maxmoves 50 -pgnout file=g.pgn"


def programs():
    """Returns the referee and its engine, or None if the user has named neither."""
    paths = [os.environ.get(name, "") for name in ("FASTCHESS", "FASTCHESS_ENGINE")]
    if not any(paths):
        return None
    if not all(os.path.isfile(path) and os.access(path, os.X_OK) for path in paths):
        sys.exit(f"FASTCHESS and FASTCHESS_ENGINE must both name a program: see {__file__}")
    return list(map(os.path.abspath, paths))


def decisions_a_second(referee, engine):
    """Returns the plies that it played, over the time of its whole process."""
    engines = [word for name in "ab" for word in ("-engine", f"cmd={engine}", f"name={name}")]
    command = [referee, *engines, *FLAGS.split(), "-concurrency", str(cores())]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - started
        plies = re.findall(r'\[PlyCount "(\d+)"\]', Path(folder, "g.pgn").read_text())
    return sum(map(int, plies)) / seconds
