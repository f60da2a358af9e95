"""A page that updates itself says so when it cannot, and catches up afterwards."""

from datetime import UTC, datetime
from functools import partial

import pytest
from hosting import Arena
from playwright.sync_api import Route, expect

pytestmark = pytest.mark.slow

NOON = datetime(2030, 5, 17, 12, tzinfo=UTC)
POLL_MS, PATIENCE_MS = 5000, 15_000


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("live"), keep_free_mb=10**9) as arena:
        yield arena


@pytest.fixture
def page(arena, open_page):
    """Loads the standings at noon, by a clock that only the test moves."""
    page = open_page(arena.site, "/rules", allow=["Failed to load resource"], timezone_id="UTC")
    page.clock.install(time=NOON.timestamp() - 3600)
    page.clock.pause_at(NOON)
    page.goto(arena.site)
    expect_live(page)
    return page


def expect_live(page):
    expect(page.locator("#stale")).to_be_empty()
    expect(page.get_by_text("rated live")).to_be_visible()


def expect_stale(page, since):
    expect(page.locator("#stale")).to_contain_text("Out of date")
    expect(page.locator("#stale")).to_be_in_viewport()
    expect(page.locator("#stale time")).to_contain_text(since)
    expect(page.get_by_text("rated live")).to_be_hidden()
    expect(page.get_by_role("link", name="greedy").first).to_be_visible()


def test_the_standings_are_marked_stale_until_a_stopped_server_is_back(arena, page):
    arena.__exit__()
    page.clock.fast_forward("10:00")
    expect_stale(page, since="12:00")

    arena.flags = ("--web-port", arena.site.rpartition(":")[2])
    arena.without_search().start()
    page.clock.run_for(POLL_MS)
    expect_live(page)
    expect(page.get_by_role("link", name="search")).to_have_count(0)

    page.context.set_offline(True)
    page.mouse.wheel(0, 2000)
    page.clock.fast_forward("10:00")
    expect_stale(page, since="12:10")


def test_a_proxys_own_page_or_no_answer_at_all_makes_a_page_stale(arena, page):
    for status in (200, 404, 502):
        back_soon = partial(Route.fulfill, status=status, content_type="text/html", body="Soon")
        page.route(f"{arena.site}/", lambda route, _, send=back_soon: send(route), times=1)
        page.clock.run_for(POLL_MS)
        expect_stale(page, since="12:00")
        page.clock.run_for(POLL_MS)
        expect_live(page)

    page.route(f"{arena.site}/", lambda route: None)
    page.clock.run_for(POLL_MS + PATIENCE_MS)
    expect_stale(page, since="12:00")
