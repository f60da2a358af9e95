"""Measures a board of 5,000 versions, 300 of which are playing.

docs/performance.md has the main figure. Each version played 10 matches when it was new: against its
contemporaries in one run, and against versions of any time in another. Times are medians of 21, on
one thread as in the server. The ranges here cover both runs at each table size.

Refitting and choosing a match after a version retires takes 158 to 196 ms. An upload's write during
a refit takes 7 to 12 ms, and the process peaks at 137 to 153 MB. With all three boards this large,
a match takes 236 ms and the process 178 MB. A change of who plays then refits all three in 328 ms,
and the first fit after a start takes 1.9 s.
"""

import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from threading import Event, Thread

from ladders import result_of
from measure import report
from simulated import GAMES, history, match_sums

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.scheduler import Scheduler
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.read_bots import side_of
from durak_ladder.store.db import schema
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import write_matches
from durak_ladder.store.people import users

VERSIONS, PLAYING, RUNS = 5000, 300, 21


def long_lived():
    """The targets are for one board. A change of who plays refits all three."""
    for seats in (2, 3, 4):
        run(f"{seats} seats, against contemporaries", [seats], contemporaries=True)
        run(f"{seats} seats, against versions of any time", [seats], contemporaries=False)
    run("all three boards, against contemporaries", [2, 3, 4], contemporaries=True)


def run(title, sizes, contemporaries):
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder), sizes, contemporaries)
        # In a process of its own, so that the memory is the ladder's alone.
        command = [sys.executable, __file__, folder, str(sizes[-1])]
        as_served = {"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ)
        figures = subprocess.check_output(command, env=as_served)
    print(title)
    for name, value, unit, most in json.loads(figures):
        report(f"  {name}", value, unit, at_most=most if len(sizes) == 1 else None)


def build(folder, sizes, contemporaries):
    """Writes the rows that ratings are made of, and no moves."""
    played = []
    for seats in sizes:
        more, field = history(seats, VERSIONS, PLAYING, contemporaries=contemporaries)
        played += more
    with closing(Store(folder, create=True)) as store, Ladder(store).changing() as db:
        house = versions.playing(db)
        anchor = versions.find_version(db, "greedy").id
        ids = {1: anchor, anchor: 1}  # the history's anchor is its first version
        for version in house:
            if version.id != anchor:
                versions.remove(db, version.bot_id)
        for number in range(len(house) + 1, VERSIONS + 1):
            user = users.authenticate(db, users.add_user(db, f"user-{number}"))
            bot = {"id": number, "name": f"bot-{number}", "key": f"bot-{number}"}
            db.execute(schema.bots.insert(), bot | {"owner_id": user.id})
            version = {"id": number, "bot_id": number, "number": 1, "digest": "", "run": []}
            version |= {"size": 0, "status": "qualified", "current": number in field}
            db.execute(schema.versions.insert(), version)
        rows, entries = [], []
        for match_id, (drawn, losses) in enumerate(played, 1):
            lost = {ids.get(v, v): loss for v, loss in zip(drawn, losses, strict=True)}
            lineup, losses = zip(*sorted(lost.items()), strict=True)
            rows.append({"id": match_id, "seats": len(lineup), "sums": match_sums(lineup, losses)})
            entries += [
                {"match_id": match_id, "place": place, "version_id": version}
                for place, version in enumerate(lineup)
            ]
        alike = {"state": "finished", "games": GAMES, "seed": ""}
        db.execute(schema.matches.insert().values(alike), rows)
        db.execute(schema.entries.insert(), entries)


def measure(folder, seats):
    ladder = Ladder(Store(folder))
    scheduler = Scheduler(Settings(seats=(seats,), rest_margin=0, rest_games=10**9))
    start_up = timed(ladder.refit)
    gc.freeze()  # as the server does once it is open

    def choose():
        with ladder.store.read() as db:
            playing = {version.id: version for version in versions.playing(db)}
        sides = {key: side_of(version) for key, version in playing.items()}
        return [playing[key] for key in scheduler.choose(ladder.boards, sides, [])]

    def after_a_match():
        lineup = choose()
        with ladder.changing() as db:
            fixture = write_matches.schedule(db, lineup, GAMES)
        played = [(fixture, result_of(fixture))]
        return timed(lambda: (ladder.finish(played), choose()))

    def after_retiring():
        version = choose()[-1]  # never the anchor, whose id is the lowest
        owner = users.User(version.owner_id, version.owner)
        ladder.retire(owner, version.name)
        spent = timed(lambda: (ladder.refit(), choose()))
        ladder.activate(owner, version.name, 1)
        ladder.refit()
        return spent

    match, retiring = ([case() for _ in range(RUNS)] for case in (after_a_match, after_retiring))
    waits = uploads_during(lambda: [after_a_match() for _ in range(RUNS)], ladder)
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return [
        ("store a match, refit and choose", statistics.median(match), "ms", 300),
        ("  the slowest", max(match), "ms", None),
        ("refit and choose after a version retires", statistics.median(retiring), "ms", 300),
        ("an upload's write meanwhile", statistics.median(waits), "ms", None),
        ("  the slowest", max(waits), "ms", None),
        ("the first fit", start_up, "ms", None),
        ("the process's peak memory", int(status["VmHWM"].split()[0]) * 1024 / 1e6, "MB", 200),
    ]


def uploads_during(action, ladder):
    over, waits = Event(), []
    with ladder.changing() as db:
        user = users.authenticate(db, users.add_user(db, "uploader"))

    def upload():
        with ladder.changing() as db:
            files = versions.Upload("upload", str(len(waits)), [], 0)
            versions.add_version(db, user, files, versions.Quota(1, 1))

    def keep_uploading():
        while not over.wait(0.05):
            waits.append(timed(upload))

    thread = Thread(target=keep_uploading)
    thread.start()
    try:
        action()
    finally:
        over.set()
        thread.join()
    return waits


def timed(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]))))
