"""Measures the ladder of `big_ladder.py`, with its million games at one table size.

docs/performance.md has the main figures, as ranges over these. Times are medians of 21.

                                           2 seats  3 seats  4 seats
    store a match, refit and choose, ms    40       33       39
    standings over gRPC during play, ms    11       10       10
    the whole database, bytes a game       88       161      146

The games are random play, which makes the longest games. The bots print nothing, but logs would add
little, as they are capped for each version and not for each game.
"""

import statistics
import tempfile
import time
from pathlib import Path

import big_ladder
from hosting import Arena
from ladders import result_of, schedule
from measure import report

from durak_ladder.arena.scheduling.scheduler import Scheduler
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.read_bots import side_of
from durak_protocol.v1 import ladder_pb2 as pb

RUNS = 21


def median_ms(action):
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def scale():
    """All the games are at one table size at a time, which is the hardest case."""
    for seats in (2, 3, 4):
        with tempfile.TemporaryDirectory() as folder:
            _one_size(Arena(Path(folder), "--no-sandbox", seats=[seats]), seats)


def _one_size(arena, seats):
    ladder = big_ladder.build(arena.data, [seats])
    scheduler = Scheduler(Settings(seats=(seats,), rest_margin=0, rest_games=10**9))

    names = [f"bot-{number}" for number in range(seats)]
    fixtures = [schedule(ladder, names, big_ladder.GAMES) for _ in range(RUNS)]
    played = [(fixture, result_of(fixture)) for fixture in fixtures]

    def refit_and_choose():
        ladder.finish([played.pop()])
        with ladder.store.read() as db:
            sides = {version.id: side_of(version) for version in versions.playing(db)}
        assert scheduler.choose(ladder.boards, sides, [])

    report(
        f"{seats} seats: store a match, refit and choose",
        median_ms(refit_and_choose),
        "ms",
        at_most=200,
    )
    ladder.store.close()
    size = sum(file.stat().st_size for file in arena.data.glob("ladder.db*"))
    games = big_ladder.MATCHES * big_ladder.GAMES
    report(f"{seats} seats: the whole database, for each game", size / games, "bytes", at_most=200)
    with arena:
        request = pb.GetStandingsRequest(seats=seats)
        assert len(arena.stub.GetStandings(request).standings) == big_ladder.BOTS
        answer = median_ms(lambda: arena.stub.GetStandings(request))
        report(f"{seats} seats: standings over gRPC", answer, "ms", at_most=100)
