import asyncio
from contextlib import closing
from itertools import count

import pytest
from ladders import play
from visiting import visitor

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.db.database import Store
from durak_ladder.web import cache


@pytest.fixture
def ladder(tmp_path):
    with closing(Store(tmp_path, create=True)) as store:
        ladder = Ladder(store)
        ladder.open_boards(1, [2])
        yield ladder


def reading(ladder):
    """A function that asks for some keys at once. Each page is the number of its build."""
    pages, builds = cache.PageCache(ladder), count(1)

    async def read(keys):
        found = (pages.get(key, lambda db: str(next(builds))) for key in keys)
        return list(map(int, await asyncio.gather(*found)))

    return lambda keys: asyncio.run(read(keys))


def test_a_lone_reader_gets_a_new_page_once_the_ladder_has_changed(ladder):
    read = reading(ladder)
    assert read("a") == read("a") == [1]
    play(ladder, "greedy", "random")
    assert read("a") == [2]


def test_a_crowds_pages_lag_the_play_briefly_but_never_the_organiser(ladder, monkeypatch):
    now, read = [0.0], reading(ladder)
    monkeypatch.setattr(cache, "monotonic", lambda: now[0])
    assert read("aaa") == [1, 1, 1]
    match = play(ladder, "greedy", "random")
    assert read("aaa") == [1, 1, 1]
    now[0] += cache.STALE_SECONDS
    assert read("aaa") == [2, 2, 2]
    ladder.void(match.id, "a test")
    assert read("aaa") == [3, 3, 3]
    ladder.remove("random")
    assert read("aaa") == [4, 4, 4]


def test_a_long_queue_is_answered_in_order(ladder):
    keys = range(1, 3 * cache.BATCH)
    assert reading(ladder)(keys) == list(keys)


def test_the_pages_that_were_read_longest_ago_make_room(ladder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2)
    assert reading(ladder)("abacab") == [1, 2, 1, 3, 1, 4]


def test_a_reader_who_leaves_holds_up_nobody(ladder):
    async def read():
        pages = cache.PageCache(ladder)
        first, second = (asyncio.create_task(pages.get(key, lambda db: "page")) for key in "ab")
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
    assert "not rated: a test" in get("/matches/1", kept).text


def test_a_browser_keeps_scripts_briefly_and_private_pages_never(ladder):
    get = visitor(ladder)
    assert get("/static/live.js").headers["cache-control"] == "max-age=300"
    assert get("/static/missing.js").status_code == 404
    assert get("/me").headers["cache-control"] == "no-store"
    assert "etag" not in get("/me").headers
