"""The replay viewer's controls and commentary, in a real Chromium."""

import re
from unittest import mock

import pytest
from hosting import Arena
from ladders import add_bot, play
from playwright.sync_api import expect
from support import durak, durak_json

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.matches import write_matches
from durak_rules import TAKE, Position, Record
from durak_rules.deals import deck_for

pytestmark = pytest.mark.slow

LONG = "W" * 39
# This finds where each control is, at each step of the game.
BOXES = """() => [...document.querySelectorAll("#moves li")].map(() => {
  document.querySelector("#forward").click();
  const controls = [...document.querySelectorAll(".controls button, #scrub, #eyes, #mistake")];
  return JSON.stringify(controls.map((control) => control.getBoundingClientRect()));
})"""


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("viewer"), keep_free_mb=10**9)
    with arena.store() as store, mock.patch.object(write_matches, "new_seed", lambda: "viewer"):
        ladder = Ladder(store)
        ladder.open_boards(12, [2])
        for name in ("ace", "bee"):
            add_bot(ladder, name, name)
        play(ladder, "ace", "bee", games=36)
    with arena:
        yield arena


@pytest.fixture(scope="module")
def heaped(tmp_path_factory):
    """Returns a game of four, in which seat 1 takes whenever it can, and its page's address."""
    deck, moves = deck_for("heap", 0), []
    position = Position(deck, 4)
    while not position.outcome:
        legal = position.legal_moves
        moves.append(TAKE if position.to_move == 1 and TAKE in legal else legal[0])
        position.play(moves[-1])
    game = Record(tuple(LONG + end for end in "abcd"), tuple(deck), tuple(moves), position.outcome)
    folder = tmp_path_factory.mktemp("heap")
    (folder / "game.jsonl").write_text(game.to_json())
    durak("replay", folder / "game.jsonl", "--html", folder / "page.html")
    return game, (folder / "page.html").as_uri()


def test_the_keys_step_and_play_wherever_the_focus_is(open_page, arena):
    page = open_page(arena.site, "/matches/1/games/1")
    page.select_option("#eyes", "0")
    for control in ("#eyes", "#speed", "#last", "#scrub", "#theme"):
        page.focus(control)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#counter")).to_contain_text("Move 1 of")
        page.keyboard.press("ArrowLeft")
        assert page.locator("#rivals .face-down").count() >= 5
        assert [page.input_value(menu) for menu in ("#eyes", "#speed")] == ["0", "800"]
    page.focus("#scrub")
    for is_playing in ("true", "false"):
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_attribute("aria-pressed", is_playing)


def test_space_presses_a_button_and_the_skip_link_keeps_the_address(open_page, arena):
    page = open_page(arena.site, "/matches/1/games/1#move=3&seat=1")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#move=3&seat=1")
    page.focus("#first")
    page.keyboard.press("Space")
    expect(page.locator("#counter")).to_contain_text("Move 0 of")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


@pytest.mark.parametrize(("width", "height"), [(360, 640), (640, 360)])
def test_a_phone_shows_the_table_the_seats_and_a_mistake_together(open_page, arena, width, height):
    page = open_page(arena.site, "/matches/1/games/2", viewport={"width": width, "height": height})
    page.get_by_role("button", name="Next mistake").click()
    page.evaluate("byId('felt').scrollIntoView()")
    for part in ("#felt", "#eyes", "#verdict"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#verdict").evaluate(
        "words => words.scrollHeight <= words.clientHeight + 1"
    )


@pytest.mark.parametrize("width", [360, 1280])
def test_the_controls_never_move(open_page, heaped, width):
    game, address = heaped
    assert any(len(position.attacks) == 6 for position in game.positions())
    page = open_page(address, viewport={"width": width, "height": 800}, reduced_motion="reduce")
    assert len(set(page.evaluate(BOXES))) == 1


def test_four_seats_and_a_heap_of_cards_are_all_in_sight_on_a_phone(open_page, heaped):
    game, address = heaped
    sizes = [len(position.hand(1)) for position in game.positions()]
    move = next(move for move, size in enumerate(sizes) if size >= 22)
    page = open_page(address, f"#move={move}&after", viewport={"width": 360, "height": 640})
    for seat in (None, 0, 1):
        for part in ("#felt", ".controls"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator('[data-seat="1"] .count')).to_have_text(f"{sizes[move]} cards")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        # No card covers the rank or the suit of another.
        corners = page.locator('[data-seat="1"] [data-card]').evaluate_all("""cards => {
          for (const card of cards) card.style.pointerEvents = "auto";
          return cards.map((card) => {
            const { x, y, width } = card.getBoundingClientRect();
            const above = document.elementFromPoint(x + 0.23 * width, y + 0.45 * width);
            return above.closest(".card") === card && width;
          });
        }""")
        assert min(corners) >= 40 and (seat == 0 or len(corners) == sizes[move])
        page.keyboard.press("s")


def test_next_keeps_the_filter_and_the_player_and_back_leaves_the_game(open_page, arena):
    page = open_page(arena.site, "/matches/1?loser=0")
    links = page.locator(".game-list a")
    listed = links.evaluate_all("links => links.map(link => link.href)")
    assert 1 < len(listed) < 36
    links.first.click()
    page.select_option("#eyes", label="what bee@1 knew")
    for address in listed[1:6]:
        for line in (2, 3):
            page.locator("#moves a").nth(line).click()
        page.get_by_role("link", name="Next").click()
        expect(page).to_have_url(re.compile(f"^{re.escape(address)}#"))
        expect(page.locator("#eyes :checked")).to_have_text("what bee@1 knew")
    page.go_back()
    page.go_back()
    assert page.url.partition("#")[0] == listed[: min(6, len(listed))][-3]
    page.get_by_role("link", name="match 1").click()
    expect(page).to_have_url(re.compile(r"/matches/1\?loser=0$"))


def test_a_replay_marks_the_mistakes_of_durak_analyse(open_page, arena, tmp_path):
    page, file = open_page(arena.site, "/matches/1/games/2"), tmp_path / "games.jsonl"
    file.write_text(page.request.get(f"{arena.site}/api/matches/1/records").text())
    mistakes = durak_json("analyse", file, "--game", 2)["mistakes"]
    players = Record.parse(file.read_text().splitlines()[1]).players
    expect(page.locator("#moves .mistake .number")).to_have_text([str(m["move"]) for m in mistakes])
    expect(page.locator("#chances path")).to_have_count(2)
    expect(page.locator("#chances circle")).to_have_count(len(mistakes))

    for mistake in mistakes:
        page.get_by_role("button", name="Next mistake").click()
        expect(page.locator("#counter")).to_contain_text(f"Move {mistake['move']} of")
        kind, who = "proven" if mistake["proven"] else "likely", players[mistake["seat"]]
        expect(page.locator("#verdict")).to_contain_text(f"A {kind} mistake by {who}:")
        marked = page.locator(".card.better").evaluate_all("c => c.map(card => card.dataset.card)")
        cards = set(mistake["better"].split()) - {"take", "pass", *mistake["played"].split()}
        assert set(marked) == cards
    page.keyboard.press("s")  # Seat 0 must not see its rival's better moves.
    expect(page.locator("#moves .mistake")).to_have_count(sum(not m["seat"] for m in mistakes))
    expect(page.locator("#chances path")).to_have_count(1)  # Nor may it see the rival's chances.
    expect(page.locator("#legend li")).to_have_count(1)
    expect(page.locator("#commentary")).to_contain_text("by what this seat could know")
