"""Compares today's speed with that of the last release, which is installed for the run.

The two take turns, three times, or 21 times for one deal. A ratio is the median of those within a
pair. Each plays with its own kits. A ladder plays sandboxed matches of 60 games among `random`,
`greedy` and `heuristic`, and its figure counts from the end of its 4th match to that of its 44th.

    Python on lines, one table     9.5 times as fast (target 10)
    the C kit, one table          13.9
    the C kit                      4.2
    random                         1.27
    the C++ kit                    1.13 (target 1.25)
    one deal of greedy             1.54
    a ladder                       1.74
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kits import beginners_bot, built_kit
from measure import DURAK, decisions_a_second, report, timed_match

RELEASE = "9bb03dd"
ROOT = Path(__file__).parents[2]
ENDLESS_LADDER = "seats = [2]\nrest_margin = 0\nrest_games = 1000000000\n"


def release():
    with tempfile.TemporaryDirectory() as scratch:
        _run("git", "clone", "--no-checkout", ROOT, clone := Path(scratch, "release"))
        _run("git", "-C", clone, "checkout", RELEASE)
        _run("make", "-C", clone, "setup", f"PYTHON={sys._base_executable}")
        old, beginner = str(clone / ".venv/bin/durak"), beginners_bot(scratch)
        homes = {durak: tempfile.mkdtemp(dir=scratch) for durak in (old, DURAK)}

        def match(bot, deals):
            return lambda durak: decisions_a_second(bot, "--deals", deals, durak=durak)

        def kit(language, deals, **options):
            built = {d: built_kit(language, home, d, **options) for d, home in homes.items()}
            return lambda durak: match(built[durak], deals)(durak)

        def one_deal(durak):
            return 1 / timed_match("greedy", "greedy", "--deals", 1, durak=durak)[1]

        _assert_same_games(old, beginner, scratch)
        for name, unit, measure, pairs, at_least in [
            ("Python on lines, one table", "decisions/s", match(beginner, 1000), 3, 10),
            ("the C kit, one table", "decisions/s", kit("c", 1000, one_table=True), 3, 10),
            ("the C kit", "decisions/s", kit("c", 10_000), 3, 2.5),
            ("random", "decisions/s", match("random", 10_000), 3, 1.25),
            ("the C++ kit", "decisions/s", kit("cpp", 20_000), 3, 1.25),
            ("one deal of greedy", "matches/s", one_deal, 21, 1.5),
            ("a ladder", "games/s", _ladder, 3, 1.5),
        ]:
            rates = [(measure(old), measure(DURAK)) for _ in range(pairs)]
            report(name, statistics.median(now for _, now in rates), unit)
            ratio = statistics.median(now / then for then, now in rates)
            report(f"  against {RELEASE}", ratio, "times", at_least=at_least)


def _assert_same_games(old, line_bot, scratch):
    games, path = [], Path(scratch, "games.jsonl")
    for durak in (old, DURAK):
        flags = ["--deals", 20, "--seed", 1, "--bank", 600_000, "--record", path]
        timed_match(line_bot, "search", *flags, durak=durak)
        games.append([json.loads(line)["moves"] for line in path.read_text().splitlines()])
    assert games[0] == games[1], "the two versions play different games"


def _ladder(durak):
    with tempfile.TemporaryDirectory() as data:
        Path(data, "arena.toml").write_text(ENDLESS_LADDER)
        _run(durak, "user", "add", "me", "--data", data)
        _run(durak, "remove", "search", "--data", data)  # Its thinking would be most of the time.
        command = [durak, "serve", "--data", data, "--port", "0", "--web-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
            try:
                ends = (time.perf_counter() for line in server.stdout if b" is over" in line)
                times = [next(ends) for _ in range(44)]
            finally:
                server.terminate()
                server.communicate()
    return 40 * 60 / (times[43] - times[3])


def _run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
