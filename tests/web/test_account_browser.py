"""An author's own pages, in a real Chromium."""

import re

import httpx
import pytest
from contests import FIRST, LAST, add_files
from hosting import Arena
from ladders import add_bot, play
from playwright.sync_api import expect
from support import sdk_bot, write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import users

pytestmark = pytest.mark.slow

LONG = "W" * 40
PHONE = {"viewport": {"width": 360, "height": 700}}
REFUSALS = ("status of 4",)


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    settings = {"invite_code": "Sesame", "provisional_games": 0, "uploads_per_hour": 3}
    arena = Arena(tmp_path_factory.mktemp("account"), sandbox=False, **settings)
    with arena.store() as store:
        ladder = Ladder(store)
        add_bot(ladder, LONG, LONG)
        for resigner in (LONG, LONG, LONG, None):
            play(ladder, LONG, "greedy", games=6, resigner=resigner)
        with store.write() as db:
            arena.benched = users.replace_token(db, LONG)
    with arena:
        yield arena


@pytest.fixture
def sign_in(arena, open_page):
    def signed_in(token, **options):
        page = open_page(arena.site, "/me", **options)
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        return page

    return signed_in


def add_author(arena, name, **bots):
    token = arena.add_user(name)
    with arena.store() as store:
        for bot, source in bots.items():
            add_files(store, token, bot, source)
    return token


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def click_twice(page, path, button):
    """Acts like a slow network: the server gets the first click, but its reply never comes."""
    sent = []

    def hold_first(route):
        sent.append(route.request)
        if len(sent) > 1:
            return route.continue_()
        headers = route.request.all_headers()
        options = {"content": route.request.post_data_buffer, "headers": headers}
        assert httpx.post(route.request.url, trust_env=False, **options).status_code == 303
        return route.abort("aborted")

    # A copy is not refreshed, so the button is still there however long the second click takes.
    page.locator("[data-live]").evaluate_all(
        "regions => regions.forEach((region) => region.replaceWith(region.cloneNode(true)))"
    )
    page.route(f"**{path}", hold_first)
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name=button).click()
    press(page, button)
    assert len(sent) == 2


def choose_file(page, path):
    page.get_by_label("Program or archive").set_input_files(path)


def notice(page):
    return page.locator(".notice.good")


def test_a_double_click_joins_and_the_token_survives_slips(arena, open_page):
    clipboard = ["clipboard-read", "clipboard-write"]
    page = open_page(arena.site, "/me", allow=REFUSALS, permissions=clipboard, **PHONE)
    page.get_by_label("Your name").fill("ann")
    page.get_by_label("Invite code").fill("Sesam")
    press(page, "Join")
    expect(page.get_by_label("Your name")).to_have_value("ann")
    page.get_by_label("Invite code").fill("Sesame")
    click_twice(page, "/me/join", "Join")
    shown = page.locator("#token")
    token = shown.inner_text()
    with arena.db() as db:
        assert users.authenticate(db, token).name == "ann"
    page.reload()
    page.get_by_role("link", name="Upload a bot").click()
    page.go_back()
    expect(shown).to_have_text(token)
    expect(shown).to_be_in_viewport(ratio=1)
    assert shown.evaluate("code => code.scrollWidth <= code.clientWidth")

    for without_tls in (False, True):
        page.evaluate("() => (window.board = navigator.clipboard).writeText('')")
        if without_tls:
            page.evaluate("() => { delete Navigator.prototype.clipboard; }")
        page.get_by_role("button", name="Copy").click()
        expect(page.locator("#copied")).to_have_text("Copied.")
        assert page.evaluate("board.readText()").strip() == token
    page.go_back()  # This is where the form was refused.
    page.get_by_role("link", name="My token").click()
    expect(shown).to_have_text(token)


def test_a_second_bot_py_is_edited_retired_and_brought_back(arena, sign_in, tmp_path):
    add_author(arena, "first", bot=LAST)
    page, gate = sign_in(arena.add_user("bob"), allow=REFUSALS), tmp_path / "gate"
    choose_file(page, original := write_bot(tmp_path / "bot.py", FIRST))
    press(page, "Upload")
    expect(page.get_by_role("row").filter(has_text="bot-bob@1")).to_contain_text("playing")

    waits = f"while not os.path.exists({str(gate)!r}): time.sleep(0.05)"
    choose_file(page, sdk_bot(tmp_path / "edited.py", before=waits))
    press(page, "Upload")
    expect(notice(page)).to_have_text("Uploaded bot-bob@2.")
    expect(page.locator("main")).to_contain_text("bot-bob@2 takes over from bot-bob@1")
    click_twice(page, "/me/change", "Retire")
    expect(notice(page)).to_have_text("bot-bob@1 is retired.")
    expect(page.locator("main")).to_contain_text("bot-bob@2 plays once it has qualified.")
    gate.touch()
    expect(page.get_by_role("row").filter(has_text="bot-bob@2")).to_contain_text("playing")
    expect(page.locator("main")).not_to_contain_text("once it has qualified")

    choose_file(page, original)
    press(page, "Upload")
    expect(notice(page)).to_contain_text("It plays again, in place of bot-bob@2.")

    choose_file(page, original)
    page.get_by_label("Name").fill("one too many")
    press(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text("3 uploads an hour")
    expect(page.get_by_label("Name")).to_have_value("one too many")
    expect(page.get_by_label("It is")).to_have_value("")


def test_the_upload_form_follows_the_file_and_the_typed_name(arena, sign_in, tmp_path):
    page = sign_in(add_author(arena, "cy", **{"bot-cy": FIRST, "ace": FIRST, "king": LAST}))
    target, name = page.get_by_label("It is"), page.get_by_label("Name")
    expect(target).to_have_value("king")
    for file, bot in [("bot.py", "bot-cy"), ("Ace.py", "ace")]:
        choose_file(page, write_bot(tmp_path / file, LAST))
        expect(target).to_have_value(bot)
    name.fill("jack")
    expect(target).to_have_value("")
    target.select_option("king")
    expect(name).to_have_value("")
    choose_file(page, write_bot(tmp_path / "ace.py", LAST))
    expect(target).to_have_value("king")


def test_a_replaced_token_is_explained_and_a_stale_page_signs_out(arena, sign_in):
    page = sign_in(arena.add_user("di"))
    stale = page.context.new_page()
    stale.goto(page.url)
    with arena.store() as store, store.write() as db:
        token = users.replace_token(db, "di")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("the organiser has replaced")
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")
    press(stale, "Sign out")
    page.reload()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_benched_bots_logs_lead_to_its_forfeits(arena, sign_in):
    page = sign_in(arena.benched)
    page.get_by_role("link", name="Logs").click()
    first = page.get_by_role("navigation", name="Logs").get_by_role("link").first
    expect(first).to_have_text(re.compile(r"Match 3\s+6 forfeits\s+against greedy"))
    expect(first).to_have_attribute("aria-current", "true")
    page.get_by_role("link", name="game 6").click()
    expect(page).to_have_url(re.compile("/matches/3/games/6"))


def test_no_page_scrolls_sideways_with_a_long_name_and_large_text(arena, sign_in):
    page = sign_in(arena.benched, allow=REFUSALS, **PHONE)

    def check(path):
        page.goto(arena.site + path)
        for size in ("100%", "200%"):
            page.evaluate("size => document.documentElement.style.fontSize = size", size)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, (path, size)

    for path in ("/me", "/me/welcome", f"/me/logs/{LONG}", f"/bots/{LONG}?version=9"):
        check(path)
    page.context.clear_cookies()
    check("/me")


def test_a_challenge_leads_from_a_bots_page_to_a_replay_with_my_notes(arena, sign_in, tmp_path):
    page = sign_in(arena.add_user("challenger"), **PHONE)
    page.goto(f"{arena.site}/bots/heuristic")
    page.get_by_role("link", name="Challenge").click()
    bot = sdk_bot(tmp_path / "mine.py", "turn.note('<img src=x> ' + 'W' * 99)")
    page.get_by_label("Program or archive").set_input_files(bot)
    page.get_by_label("Games").fill("2")
    press(page, "Challenge")
    expect(page.get_by_role("link", name="Download the records")).to_be_visible()
    page.get_by_role("link", name="My bots").click()
    page.get_by_role("link", name="mine against heuristic").click()
    page.get_by_role("link", name="Game 2").click()
    notes = page.locator("#moves .note")
    expect(notes.first).to_have_text("<img src=x> " + "W" * 99)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    page.get_by_label("Show").select_option(label="what heuristic knew")
    expect(notes).to_have_count(0)
