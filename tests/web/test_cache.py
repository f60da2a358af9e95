import asyncio
import threading
from contextlib import closing

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.database import Store
from durak_ladder.web import cache


def test_a_page_is_rebuilt_when_the_ladder_changes_unless_readers_are_queueing(
    tmp_path, monkeypatch
):
    now, builds, gate = [0.0], [], threading.Event()
    monkeypatch.setattr(cache, "monotonic", lambda: now[0])

    def build(db):
        builds.append(db)
        return str(len(builds))

    async def read(ladder):
        pages = cache.PageCache(ladder)
        assert [await pages.get("board", build) for _ in range(2)] == [b"1", b"1"]
        ladder.open_boards(1, [2])
        assert await pages.get("board", build) == b"2"

        ladder.open_boards(2, [2])
        held_up = [pages.get(n, lambda db: str(gate.wait(60))) for n in range(cache.CROWD)]
        crowd = asyncio.gather(*held_up)
        await asyncio.sleep(0)
        assert await pages.get("board", build) == b"2"
        now[0] += cache.STALE_SECONDS
        gate.set()
        assert await pages.get("board", build) == b"3"
        await crowd

    with closing(Store(tmp_path, create=True)) as store:
        asyncio.run(read(Ladder(store)))
