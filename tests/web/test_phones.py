"""Neither the longest names nor large text make a phone scroll sideways."""

from datetime import UTC, datetime
from pprint import pformat

import pytest
from contests import DEAD, FIRST, LAST, add_files, add_team
from hosting import Arena
from ladders import play
from support import durak

from durak_ladder.arena.ladder import Ladder

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}
BOT, TEAM, TITLE = "W" * 39, "M" * 39, "W" * 80
PAGES = [
    *("/", "/?seats=4", "/bots/greedy", f"/bots/{BOT}0", f"/bots/{BOT}2"),
    *("/matches", f"/matches?bot={BOT}0", "/matches/3"),
    *("/final", "/final#reveal", "/final/entries/0", "/final/entries/2"),
    *("/take-part", "/about", "/rules", "/guide", "/guide/writing-a-bot", "/guide/commands"),
    *("/source/clients/java/", "/api/", f"/bots/{BOT}9", "/matches/x"),
]
# This finds what sticks out of the screen or its panel, unless a box scrolls or clips it.
STICKING_OUT = """() => [...document.body.querySelectorAll(":not(svg *)")].filter((element) => {
    const card = element.parentElement.closest(".panel, .figures > *, .notice, .invite, body");
    for (let box = element; box !== card.parentElement; box = box.parentElement) {
        const { overflowX, clipPath } = getComputedStyle(box);
        if (overflowX !== "visible" || clipPath !== "none") return false;
    }
    const contents = new Range();
    if (!element.children.length) contents.selectNodeContents(element);
    const right = (thing) => thing.getBoundingClientRect().right;
    return Math.max(right(element), right(contents)) > right(card) + 1;
}).map((element) => element.outerHTML.slice(0, 80))"""
SCROLLING = """(selector) => [...document.querySelectorAll(selector)]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    settings = {"title": TITLE, "about": "about.md", "sandbox": False, "seats": [2, 3, 4]}
    arena = Arena(tmp_path_factory.mktemp("phones"))
    (arena.data / "about.md").write_text(f"# {TITLE}\n{TITLE} [{TITLE}](/)\n- {TITLE}")
    with arena.without_search().store() as store:
        ladder = Ladder(store)
        for number, source in enumerate([FIRST, LAST, DEAD]):
            add_files(store, add_team(store, f"{TEAM}{number}"), f"{BOT}{number}", source)
        for rival in (f"{BOT}1", "greedy", f"{BOT}2"):
            play(ladder, f"{BOT}0", rival, resigner=rival if rival == f"{BOT}2" else None)
    arena.configure(closes_at=datetime.now(UTC), keep_free_mb=10**9, **settings)
    durak("final", "run", "--games", 36, "--places", 1, "--seats", 2, "--data", arena.data)
    durak("final", "publish", "--data", arena.data)
    with arena:
        yield arena


def test_no_page_scrolls_sideways(arena, open_page):
    page = open_page(arena.site, allow=["status of 40"], viewport=PHONE)
    faults = {}
    for path in PAGES:
        response = page.goto(arena.site + path)
        assert not response or response.ok == (path not in PAGES[-2:]), path
        # Only large text may make a plain table scroll in its panel.
        for size, still in [("100%", "html, .panel:not(.scroll)"), ("200%", "html")]:
            page.evaluate("(size) => document.documentElement.style.fontSize = size", size)
            if found := page.evaluate(STICKING_OUT) + page.evaluate(SCROLLING, still):
                faults[path, size] = found
    assert not faults, pformat(faults)


def test_the_fullest_navigation_leaves_the_screen_to_the_page(arena, open_page):
    page = open_page(arena.site, "/rules", viewport=PHONE)
    links = page.get_by_role("navigation", name="Site").get_by_role("link").all_inner_texts()
    assert links == ["Standings", "Play", "Final", "Matches", "About", "Take part", "My bots"]
    assert page.locator(".top").bounding_box()["height"] < 125
