"""Measures the website of a large ladder that is playing, with 50 readers.

docs/performance.md has the main figures. The ladder of `big_ladder.py`, with its games spread over
the three table sizes, plays sandboxed matches on every core. For 25 s, readers on the same machine
ask for random pages of seven kinds, and time each to its last byte.

Readers who pause get 26 pages a second, with a 99th percentile of 176 ms, while 75 matches are
played. Readers who never pause spend nearly all their time on pages that are not cached, as four of
the seven kinds have too many addresses for that. Those pages would take 100 ms only if the site
built 500 of them a second.

The site is one Python process, and the matches leave it about two thirds of a core. Under py-spy,
it spends 50% on building pages, 27% on HTTP and the event loop, 13% on the ladder, and 7% on
checking that cached pages are current. About half of the building is queries, and the dearest page
is a bot's.
"""

import asyncio
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import big_ladder
from hosting import Arena
from measure import report

READERS, SECONDS = 50, 25
PAGES = {
    "standings": lambda rng: f"/?seats={rng.randint(2, 4)}&page={rng.randint(1, 4)}",
    "bot": lambda rng: f"/bots/bot-{rng.randrange(190)}?seats={rng.randint(2, 4)}",
    "matches": lambda rng: f"/matches?before={rng.randint(99, big_ladder.MATCHES)}",
    "match": lambda rng: f"/matches/{rng.randint(1, big_ladder.MATCHES)}",
    "replay": lambda rng: (
        f"/matches/{rng.randint(1, big_ladder.MATCHES)}/games/{rng.randint(1, 60)}"
    ),
    "take part": lambda rng: "/take-part",
    "API standings": lambda rng: f"/api/standings?seats={rng.randint(2, 4)}",
}


async def _reader(port, rng, pause, times):
    """Speaks bare HTTP, as a full client would take the cores from the server."""
    replies, requests = await asyncio.open_connection("127.0.0.1", port)
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        await asyncio.sleep(rng.uniform(0, 2 * pause))
        kind, started = rng.choice(list(PAGES)), time.perf_counter()
        requests.write(f"GET {PAGES[kind](rng)} HTTP/1.1\r\nHost: arena\r\n\r\n".encode())
        head = await replies.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await replies.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        times[kind].append(1000 * (time.perf_counter() - started))
    requests.close()


async def _read(port, pause):
    times = defaultdict(list)
    await asyncio.gather(*(_reader(port, Random(n), pause, times) for n in range(READERS)))
    return times


def measure_pages(arena):
    port = int(arena.site.rpartition(":")[2])
    for pause in (2, 0):
        played = arena.log.count("is over")
        times = asyncio.run(_read(port, pause))
        print(f"each reader pauses {pause} s on average between pages")
        everything = [ms for kind in times.values() for ms in kind]
        for kind in PAGES:
            report(f"  {kind}: median", statistics.median(times[kind]), "ms", at_most=100)
        report("  all pages: median", statistics.median(everything), "ms", at_most=100)
        worst = statistics.quantiles(everything, n=100)[-1]
        report("  all pages: 99th percentile", worst, "ms", at_most=500)
        report("  pages", len(everything) / SECONDS, "a second")
        report("  matches played meanwhile", arena.log.count("is over") - played, "", at_least=1)


def busy_arena(folder):
    settings = {"match_games": 60, "rest_margin": 0, "rest_games": 10**9, "jobs": 0}
    return Arena(Path(folder), seats=[2, 3, 4], **settings)


def website():
    with tempfile.TemporaryDirectory() as folder:
        arena = busy_arena(folder)
        big_ladder.build(arena.data, [2, 3, 4]).store.close()
        with arena:
            measure_pages(arena)
