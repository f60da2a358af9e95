"""A friendly in a real Chromium."""

import re
import socket
from datetime import datetime, timedelta

import pytest
from contests import GREEDY, add_files, add_team
from guests import seeded
from hosting import Arena
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

# At two seats the visitor leads, with 6S 7H 7S 9S QH KS against 8C 8D 9H TD JH AH. Spades trump.
SEED = "pair-2"
LONG = "W" * 40
PHONE = {"has_touch": True, "is_mobile": True}
COUNTS_FLIGHTS = """() => {
  const animate = Element.prototype.animate;
  window.flights = [];
  Element.prototype.animate = function (frames, options) {
    if (frames[0].translate !== "0px 0px") flights.push(this.dataset.card);
    return animate.call(this, frames, options);
  };
}"""
SKIPS_PAUSES = "() => { const wait = setTimeout; window.setTimeout = (then) => wait(then, 10); }"
# With this, each reading of the table's clock is 200 s later than the one before.
LATE = (
    "import itertools; from durak_ladder.web.play import friendly; "
    "friendly.monotonic = itertools.count(0, 200).__next__"
)


@pytest.fixture(scope="module")
def arena(tmp_path_factory, sandbox):
    arena = Arena(
        tmp_path_factory.mktemp("play"), keep_free_mb=10**9, play_games=30, play_games_each=30
    )
    with arena.store() as store:
        add_files(store, add_team(store, "Long"), LONG, GREEDY)
    arena.prelude = seeded(SEED)
    with arena:
        yield arena


def deal(open_page, arena, *bots, **context):
    page = open_page(arena.site, "/play", **context)
    for menu, bot in zip(page.get_by_role("combobox").all(), bots, strict=False):
        menu.select_option(bot)
    page.get_by_role("button", name="Deal").click()
    wait_for_turn(page)
    page.evaluate(COUNTS_FLIGHTS)
    return page


def wait_for_turn(page):
    page.wait_for_selector(".legal, .choices [aria-disabled=false], #rematch:visible")


def cards(page, where):
    found = page.locator(f"{where} [data-card]")
    return found.evaluate_all("cards => cards.map(card => card.dataset.card)")


def test_a_whole_game_by_mouse_and_keys_with_a_reload_a_replay_and_a_rematch(open_page, arena):
    page = deal(open_page, arena, "greedy")
    first = page.url
    assert cards(page, "#near .legal") == ["7H", "QH", "6S", "7S", "9S", "KS"]
    assert not cards(page, "#rivals") and page.locator("#rivals .face-down").count() == 6
    page.get_by_role("button", name="Pass").click(force=True)
    expect(page.locator("#prompt")).to_contain_text("You have the lead, and a lead is one or more")

    page.get_by_role("button", name="7 of hearts").click()
    expect(page.locator("#prompt")).to_contain_text(re.compile("Press Lead to play 7♥"))
    for name in ("7 of spades", "Lead 2 cards"):
        page.get_by_role("button", name=name).click()
    expect(page.locator("#moves")).to_contain_text(re.compile("You lead 7♥. 7♠"))
    assert {"7H", "7S"} <= set(page.evaluate("flights"))
    wait_for_turn(page)
    page.get_by_role("button", name="queen of hearts").click()
    expect(page.locator("#prompt")).to_contain_text("A throw-in must match a rank on the table")

    table, moves = cards(page, "#felt"), page.inner_text("#moves")
    page.reload()
    wait_for_turn(page)
    assert (cards(page, "#felt"), page.inner_text("#moves")) == (table, moves)

    page.evaluate(SKIPS_PAUSES)
    page.emulate_media(reduced_motion="reduce")  # The game is quicker without animations.
    while not page.locator("#rematch").is_visible():
        if page.locator(".legal").count():
            while not page.locator(".legal:focus").count():
                page.keyboard.press("ArrowRight")
            page.keyboard.press("Enter")
            if page.locator("#near [aria-pressed=true]").count():
                page.keyboard.press("l")
        else:
            page.keyboard.press("t" if page.locator("#take").is_enabled() else "p")
        wait_for_turn(page)
    expect(page.locator("#prompt")).to_contain_text(re.compile("the fool|share the loss"))

    page.get_by_role("link", name="Replay").click()
    expect(page.locator("#legend")).to_contain_text("visitor")
    assert cards(page, "#rivals") == ["8C", "8D", "9H", "TD", "JH", "AH"]
    page.go_back()
    page.get_by_role("button", name="Rematch").click()
    expect(page.locator("#prompt")).to_contain_text("Lead a card")
    assert page.url != first


@pytest.mark.parametrize(("width", "height"), [(360, 640), (640, 360)])
def test_four_seats_fit_a_phone_and_nothing_flies_if_so_preferred(open_page, arena, width, height):
    phone = PHONE | {"viewport": {"width": width, "height": height}, "reduced_motion": "reduce"}
    page = deal(open_page, arena, LONG, LONG, "heuristic", **phone)
    expect(page.locator("#caption")).to_contain_text(LONG)
    for part in ("#felt", "#prompt", "#during"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    told = page.locator("#moves li").count()
    page.locator(".choices [aria-disabled=false]").tap()
    expect(page.locator("#moves li").nth(told)).to_contain_text("You")
    assert page.evaluate("flights") == []

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Give up").tap()
    expect(page.locator("#prompt")).to_have_text("You gave up.")


def test_the_house_bots_are_levels_and_a_hint_names_the_champions_move(open_page, arena):
    lobby = open_page(arena.site, "/play")
    levels = lobby.locator("select").first.locator("optgroup[label='House bots'] option")
    expect(levels).to_contain_text(["Very easy: random", "Easy: greedy", "Medium: heuristic"])
    page = deal(open_page, arena, "greedy")
    for ask in (page.get_by_role("button", name="Hint").click, lambda: page.keyboard.press("h")):
        ask()
        expect(page.locator("#prompt")).to_contain_text("The champion would play")
        page.reload()
        wait_for_turn(page)


@pytest.mark.parametrize("then", ["abort", "hang"])
def test_a_move_outlasts_a_lost_answer(open_page, arena, then):
    page = deal(open_page, arena, "greedy", allow=["ERR_"])
    page.route(
        "**/move?*", lambda route: (route.fetch(), then == "abort" and route.abort()), times=1
    )
    page.get_by_role("button", name="queen of hearts").click()
    expect(page.locator("#prompt")).to_contain_text("does not answer")
    wait_for_turn(page)
    assert cards(page, "#bout") == ["QH", "AH"]


def after_a_move(open_page, arena):
    """Returns a table whose clock stands still, with the first card led and beaten."""
    page = deal(open_page, arena, "greedy")
    page.clock.install()
    page.reload()
    wait_for_turn(page)
    page.clock.pause_at(datetime.now() + timedelta(minutes=1))
    page.get_by_role("button", name="queen of hearts").click()
    expect(page.locator("#prompt")).to_contain_text("pass")
    return page


def test_the_second_click_of_a_double_click_does_nothing_and_a_bouts_end_stays(open_page, arena):
    page = after_a_move(open_page, arena)
    page.clock.run_for(500)
    page.get_by_role("button", name="Pass").click(force=True)
    page.clock.run_for(200)
    expect(page.get_by_role("button", name="Pass")).to_be_enabled()
    assert cards(page, "#bout") == ["QH", "AH"]

    page.get_by_role("button", name="Pass").click()
    expect(page.locator("#caption")).to_contain_text("beats off the attack")
    page.clock.run_for(800)
    expect(page.locator("#caption")).to_contain_text("beats off the attack")
    page.clock.resume()
    expect(page.locator("#caption")).to_contain_text("greedy leads")


def test_a_double_click_leads_one_of_a_pair_and_a_second_tab_follows(open_page, arena):
    page = deal(open_page, arena, "greedy")
    tab = page.context.new_page()
    tab.goto(page.url)
    wait_for_turn(tab)
    expect(tab.locator(".known")).to_be_hidden()
    page.get_by_role("button", name="7 of spades").evaluate("card => (card.click(), card.click())")
    expect(tab.locator("#caption")).to_have_text("greedy takes")
    wait_for_turn(tab)
    tab.get_by_role("button", name="Pass").click()
    expect(page.locator("#rivals [data-card='7S']")).to_be_visible()
    expect(page.locator(".known")).to_contain_text("everybody saw it take")
    expect(page.locator(".known")).to_be_visible()


def test_an_idle_visitor_is_warned_and_a_restart_offers_a_rematch(open_page, tmp_path, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arena = Arena(tmp_path, "--web-port", port, keep_free_mb=10**9, play_idle_seconds=600)
    arena.prelude = f"{seeded(SEED)}; {LATE}"
    with arena:
        page = deal(open_page, arena, "heuristic", allow=["ERR_"])
        expect(page.get_by_role("alert")).to_contain_text("Move soon, or you lose on time")
        expect(page).to_have_title(re.compile(r"Move within \d+ s"))
        arena.process.kill()
    with arena:
        expect(page.locator("#prompt")).to_contain_text("The arena was restarted")
        expect(page.get_by_role("alert")).to_be_hidden()
        page.get_by_role("button", name="Rematch").click()
        expect(page.locator("#prompt")).to_contain_text("Lead a card")
        expect(page.locator("#rivals .name")).to_have_text("heuristic")
        page.close()
