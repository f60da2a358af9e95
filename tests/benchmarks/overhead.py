"""Measures what the sandbox and the database add to a ladder's matches.

docs/performance.md has the main figures. A ladder on SQLite schedules, sandboxes and stores 20
matches of 60 games among `random`, `greedy` and `heuristic`. The same matches are then played
without sandbox and database, at 690 games a second. Each figure is a median of seven such pairs.
Half of the added time is bubblewrap's own.

Most of such a match is the start of two Python processes. The sandbox's cost is nearly fixed, so
its share is larger with compiled bots, and smaller with bots that think.
"""

import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Thread

from measure import report
from support import wait_for

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.runner import Runner
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.executors.this_machine import LocalExecutor
from durak_ladder.settings import Settings
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import write_matches

MATCHES, ROUNDS = 20, 7
SETTINGS = Settings(seats=(2,), rest_margin=0, rest_games=10**9)


class Rationed:
    """Lets a ladder play so many matches, and remembers them."""

    def __init__(self, executor):
        self.executor, self.specs, self.futures, self.ration = executor, [], [], 0

    def __getattr__(self, name):
        return getattr(self.executor, name)

    @property
    def slots(self):
        return self.executor.slots if len(self.specs) < self.ration else 0

    def submit(self, spec, spare):
        self.specs.append(spec)
        self.futures.append(self.executor.submit(spec, spare=spare))
        return self.futures[-1]


def on_the_ladder(ladder, rationed):
    """Seconds from scheduling the first match to storing the last."""
    started = time.perf_counter()
    rationed.specs, rationed.futures, rationed.ration = [], [], MATCHES
    ladder.news.set()
    wait_for(lambda: len(rationed.futures) >= MATCHES)
    assert not any(game.fault for future in rationed.futures for game in future.result().games)
    while True:
        with ladder.store.read() as db:
            if not write_matches.unfinished(db, but=set()):
                return time.perf_counter() - started
        time.sleep(0.005)


def bare(executor, specs):
    started = time.perf_counter()
    for future in [executor.submit(replace(spec, sandbox=None)) for spec in specs]:
        future.result()
    return time.perf_counter() - started


def overhead():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(Path(folder), create=True)) as store,
        closing(LocalExecutor()) as executor,
    ):
        ladder, rationed = Ladder(store), Rationed(executor)
        ladder.open_boards(SETTINGS.provisional_games, SETTINGS.seats)
        ladder.remove("search")  # its thinking would hide any overhead
        runner = Runner(ladder, SETTINGS, rationed, Intake(ladder, SETTINGS))
        Thread(target=runner.run, daemon=True).start()
        on_the_ladder(ladder, rationed)  # starts the referees
        pairs = []
        for _ in range(ROUNDS):
            seconds = on_the_ladder(ladder, rationed), bare(executor, rationed.specs)
            assert all(spec.sandbox and len(spec.deals) == 60 for spec in rationed.specs)
            pairs.append([60 * len(rationed.specs) / s for s in seconds])
    report("on the ladder", statistics.median(pair[0] for pair in pairs), "games/s")
    report("without sandbox and store", statistics.median(pair[1] for pair in pairs), "games/s")
    added = statistics.median(100 * (b / a - 1) for a, b in pairs)
    report("  time that they add", added, "%", at_most=25)
