"""Measures how long a quick bot and the organiser wait while slow bots hold the ladder.

docs/performance.md has the main figure. The sandboxed ladder has one slot, which is held by a bot
that sleeps 0.28 s on each move. Times are from one run. Just after three slow uploads have filled
the spare slots, a trivial Python bot plays 10.7 s after its upload. The slow match stops 0.2 s
after `durak remove` ends.
"""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from hosting import Arena
from measure import DURAK, report
from support import durak, sdk_bot, wait_for

SLOW = "time.sleep(0.28)"  # just within the wall clock
DEFAULTS = {"seats": [2, 3, 4], "match_games": 60, "provisional_games": 600, "rest_games": 20_000}


def waiting():
    with tempfile.TemporaryDirectory() as folder, Arena(Path(folder), **DEFAULTS) as arena:

        def upload(name, body=""):
            return arena.upload(arena.add_user(name), sdk_bot(Path(folder, f"{name}.py"), body))

        def seconds_to_qualify(name):
            started = time.perf_counter()
            upload(name)
            wait_for(lambda: arena.version(name).state == "playing")
            return time.perf_counter() - started

        upload("sleeper", SLOW)
        wait_for(lambda: "sleeper@1) is scheduled" in arena.log, 600)
        report("qualify beside a slow match", seconds_to_qualify("first"), "s", at_most=15)
        for number in range(3):
            upload(f"slow{number}", SLOW)
        seconds = seconds_to_qualify("second")
        report("the same, just after three slow uploads", seconds, "s", at_most=15)
        durak("remove", "sleeper", "--data", arena.data)
        started = time.perf_counter()
        wait_for(lambda: "is stopped" in arena.log)
        report("stop a removed bot's match", time.perf_counter() - started, "s", at_most=3)


def challenge():
    """Times the whole command. Both bots are quick Python programs, in the sandbox."""
    with tempfile.TemporaryDirectory() as folder, Arena(Path(folder)).without_search() as arena:
        ann, bot = arena.add_user("ann"), sdk_bot(Path(folder, "mine.py"))
        arena.qualify(arena.add_user("bob"), sdk_bot(Path(folder, "rival.py"), "pass"))
        wait_for(lambda: all(row["rank"] for row in arena.board().values()))
        command, times = [DURAK, "challenge", "--server", arena.server, "--token", ann], []
        for _ in range(5):
            started = time.perf_counter()
            subprocess.run([*command, bot, "rival"], check=True, capture_output=True)
            times.append(time.perf_counter() - started)
        report("a challenge of 100 games on an idle ladder", median(times), "s", at_most=10)
