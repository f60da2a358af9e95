import asyncio
import tracemalloc
from itertools import count
from threading import Event

import pytest
from ladders import play
from visiting import new_ladder, visitor

from durak_ladder.arena.ladder import Ladder
from durak_ladder.web import cache


@pytest.fixture
def ladder(tmp_path):
    with new_ladder(tmp_path) as ladder:
        yield ladder


@pytest.fixture
def read(ladder):
    """Returns a function that asks for some keys at once. Each page is the number of its build."""
    pages, builds = cache.PageCache(ladder), count(1)

    async def read(keys):
        found = (pages.get(key, lambda db: str(next(builds))) for key in keys)
        return list(map(int, await asyncio.gather(*found)))

    with asyncio.Runner() as runner:
        yield lambda keys: runner.run(read(keys))


def test_a_lone_reader_gets_a_new_page_once_the_ladder_has_changed(ladder, read):
    assert read("a") == read("a") == [1]
    play(ladder, "greedy", "random")
    assert read("a") == [2]


def test_a_crowds_pages_lag_the_play_briefly_but_never_the_organiser(ladder, read, monkeypatch):
    now, crowd, organiser = [0.0], "a" * cache.CROWD, Ladder(ladder.store)
    monkeypatch.setattr(cache, "monotonic", lambda: now[0])
    assert set(read(crowd)) == {1}
    match = play(ladder, "greedy", "random")
    assert set(read(crowd)) == {1}
    now[0] += cache.STALE_SECONDS
    assert min(read(crowd)) > 1
    [played] = read("a")
    organiser.void(match.id, "a test")
    assert min(read(crowd)) > played
    [voided] = read("a")
    organiser.remove("random")
    assert min(read(crowd)) > voided


def test_a_kept_page_waits_for_no_build_and_an_outdated_one_for_few(ladder):
    pages, go_on, built = cache.PageCache(ladder), Event(), []

    async def get(key):
        def build(db):
            assert go_on.wait(60)
            built.append(key)
            return str(key)

        return await pages.get(key, build)

    async def visit():
        go_on.set()
        await get("outdated")
        ladder.remove("random")
        await get("kept")
        go_on.clear()
        built.clear()
        waiting = asyncio.gather(*map(get, [*range(5 * cache.BATCH), "outdated"]))
        await asyncio.sleep(0)
        assert await get("kept") == b"kept" and not built
        go_on.set()
        await waiting

    asyncio.run(visit())
    assert built.index("outdated") <= 2 * cache.BATCH and len(built) == 5 * cache.BATCH + 1


def test_a_reader_never_shares_a_check_that_began_before_a_change(ladder, monkeypatch):
    pages, has_read, go_on = cache.PageCache(ladder), Event(), Event()
    read_progress = pages._read_progress

    def slowly():
        progress = read_progress()
        has_read.set()
        assert go_on.wait(60)
        return progress

    async def visit():
        await pages.get("a", lambda db: "old")
        monkeypatch.setattr(pages, "_read_progress", slowly)
        early = asyncio.create_task(pages.get("a", lambda db: "new"))
        await asyncio.to_thread(has_read.wait, 60)
        ladder.remove("random")
        late = asyncio.create_task(pages.get("a", lambda db: "new"))
        await asyncio.sleep(0)
        go_on.set()
        return await early, await late

    assert asyncio.run(visit()) == (b"old", b"new")


def test_a_long_queue_is_answered_in_order(read):
    keys = range(1, 3 * cache.BATCH)
    assert read(keys) == list(keys)


def test_the_pages_that_were_read_longest_ago_make_room(request, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2)
    read = request.getfixturevalue("read")
    assert [read(key)[0] for key in "abacab"] == [1, 2, 1, 3, 1, 4]


def test_long_addresses_of_small_pages_do_not_fill_the_memory(read):
    read("a")
    tracemalloc.start()
    try:
        for number in range(20):
            read([f"{number:060000}"])
        assert tracemalloc.get_traced_memory()[0] < 600_000
    finally:
        tracemalloc.stop()


def test_a_reader_who_leaves_holds_up_nobody(ladder):
    async def read():
        pages = cache.PageCache(ladder)
        first, second = (asyncio.create_task(pages.get(key, lambda db: "page")) for key in "aa")
        await asyncio.sleep(0)
        first.cancel()
        return await asyncio.wait_for(second, 60)

    assert asyncio.run(read()) == b"page"


def test_a_browser_keeps_a_public_page_until_it_changes(ladder):
    get, match = visitor(ladder), play(ladder, "greedy", "random")
    first = get("/matches/1")
    assert first.headers["cache-control"] == "no-cache"
    kept = {"If-None-Match": f"W/{first.headers['etag']}"}  # as a proxy that compresses has it
    play(ladder, "greedy", "heuristic")
    again = get("/matches/1", kept)
    assert (again.status_code, again.content) == (304, b"")
    ladder.void(match.id, "a test")
    assert "not rated: A test" in get("/matches/1", kept).text


def test_a_browser_keeps_scripts_briefly_and_private_pages_never(ladder):
    get = visitor(ladder)
    assert get("/static/live.js").headers["cache-control"] == "max-age=300"
    assert get("/static/missing.js").status_code == 404
    assert get("/me").headers["cache-control"] == "no-store"
    assert "etag" not in get("/me").headers
