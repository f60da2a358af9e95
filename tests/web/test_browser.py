"""The website and the replay file, in a real Chromium."""

import json
import re

import pytest
from contests import DEAD, HEURISTIC, LAST, add_teams
from hosting import Arena
from playwright.sync_api import expect
from support import EXAMPLES, durak, records, sdk_bot, wait_for

from durak_rules.records import Record

pytestmark = pytest.mark.slow


def face_up(page, seat):
    cards = page.locator(f'[data-seat="{seat}"] [data-card]')
    return set(cards.evaluate_all("cards => cards.map(card => card.dataset.card)"))


def check_hands(page, position, eyes):
    for seat in range(position.seats):
        hand = position.hand(seat)
        known = hand if eyes in (None, seat) else position.view(eyes).known_cards(seat)
        expect(page.locator(f'[data-seat="{seat}"] .face-down')).to_have_count(
            len(hand) - len(known)
        )
        assert face_up(page, seat) == set(map(str, known))


def check_viewer(page, game):
    last, counter = len(game.moves), page.locator("#counter")
    expect(counter).to_have_text(f"Move 0 of {last}")
    for eyes in (None, 0, 1):
        check_hands(page, next(game.positions()), eyes)
        page.keyboard.press("s")
    for _ in range(page.locator("#moves li").count() - 1):
        page.keyboard.press("ArrowRight")
    expect(counter).to_have_text(f"Move {last} of {last}")
    expect(page.locator(".role.loses")).to_have_count(len(game.outcome.losers))

    page.locator('#moves a[href$="move=3"]').click()
    expect(counter).to_have_text(f"Move 3 of {last}")

    middle, address = last // 2, page.url.replace("move=3", f"move={last // 2}&after&seat=1")
    page.goto("about:blank")
    page.goto(address)
    expect(counter).to_have_text(f"Move {middle} of {last}")
    check_hands(page, next(p for n, p in enumerate(game.positions()) if n == middle), eyes=1)


def test_an_author_uploads_a_bot_and_watches_one_of_its_games(sandbox, open_page, tmp_path):
    with Arena(tmp_path).without_search() as arena:
        page = open_page(f"{arena.site}/")
        page.get_by_role("link", name="My bots").click()
        page.get_by_label("Token").fill(arena.add_user("ann"))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_label("Program or archive").set_input_files(sdk_bot(tmp_path / "ace.py"))
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("row").filter(has_text="ace")).to_contain_text("playing")

        match = wait_for(lambda: [m.id for m in arena.matches("ace") if m.state == "finished"])[0]
        page.get_by_role("link", name="Standings").click()
        page.locator(".board tr", has_text="by ann").get_by_role("link").click()
        page.get_by_role("link", name=f"Match {match}", exact=True).click()
        page.locator(".game-list a").first.click()
        expect(page).to_have_url(re.compile(f"/matches/{match}/games/1$"))
        played = page.request.get(f"{arena.site}/api/matches/{match}/records").text()
        check_viewer(page, Record.parse(played.splitlines()[0]))
        page.close()


def test_a_replay_file_works_alone_and_shows_a_name_as_text(open_page, tmp_path):
    name, file, out = "</script><b>", tmp_path / "games.jsonl", tmp_path / "replay.html"
    line = json.dumps(records(EXAMPLES / "games.jsonl")[0] | {"players": [name, "b"]})
    file.write_text(line)
    durak("replay", file, "--html", out)
    page = open_page(out.as_uri())
    expect(page.locator('[data-seat="0"] .name')).to_have_text(name)
    check_viewer(page, Record.parse(line))


def check_show(page):
    """The places come from last to first, and the winner's only after a game of the top two."""
    places, game = page.locator("#places li:visible .team > bdi"), page.locator("#game")
    expect(page.locator("#opening")).to_contain_text("A clicker")
    expect(places).to_have_count(0)
    page.keyboard.press("PageDown")
    expect(places).to_have_count(2)
    assert page.evaluate("Boolean(document.fullscreenElement)")
    page.keyboard.press("PageDown")
    expect(page.locator("#between")).to_have_text(re.compile("^(GOOD|POOR) against (GOOD|POOR)$"))
    expect(page.locator("#caption")).not_to_contain_text("trump")  # It goes on from the deal.
    expect(page.locator("#legend")).to_contain_text("%")
    page.keyboard.press("PageDown")
    expect(page.locator("#caption")).to_contain_text("is the fool")
    for part in ("#between", "#felt", "#chances", "#caption"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for key, first in [("PageDown", "POOR"), ("PageDown", "GOOD"), ("PageUp", "POOR")]:
        page.keyboard.press(key)
        expect(places.first).to_have_text(first)
    page.reload()
    expect(places).to_have_count(3)
    expect(game).to_be_hidden()


def test_a_final_is_revealed_from_last_to_first_on_its_site_and_in_its_archive(
    open_page, tmp_path, sandbox
):
    arena = Arena(tmp_path, keep_free_mb=10**9, match_games=36, jobs=2)
    with arena.store() as store:
        add_teams(store, good=HEURISTIC, poor=LAST, dead=DEAD, gone=DEAD)
    for words in (
        ["run", "--games", 900, "--places", 1],
        ["publish"],
        ["export", tmp_path / "out"],
    ):
        durak("final", *words, "--data", arena.data)
    arena.prelude = "from durak_ladder.web.public import replays; replays.POLL_SECONDS = 0"
    with arena:
        early = open_page(arena.site, "/final/show#1")  # It has to wait for the picks.
        expect(early.locator("#places li:visible")).to_have_count(2)
        for folder, home in [
            (arena.site, "/final"),
            ((tmp_path / "out/site").as_uri(), "/index.html"),
        ]:
            page = open_page(folder, home)
            page.get_by_role("link", name="Show on a projector").click()
            check_show(page)
            page = open_page(folder, f"{home}#reveal")
            page.set_viewport_size({"width": 360, "height": 700})
            shown = page.locator("#places a:visible")
            expect(shown).to_have_count(0)
            expect(page.locator(".matrix")).to_be_hidden()
            for key, count in [("Space", 2), ("ArrowRight", 3), ("ArrowLeft", 2), ("PageDown", 3)]:
                page.keyboard.press(key)
                expect(shown).to_have_count(count)
            expect(shown.first).to_have_text("POOR")
            page.keyboard.press("Escape")
            expect(page.locator(".matrix")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            shown.first.click()
            expect(page.locator("h1")).to_have_text("GOOD")
            page.locator("tr", has_text="POOR").get_by_text("Match").first.click()
            expect(page.locator("#counter")).to_contain_text("Move 0 of")
            page.keyboard.press("End")
            expect(page.locator(".role.loses").first).to_be_visible()
            expect(page.locator("#legend li")).to_have_count(2 if folder == arena.site else 0)
