"""The pictures that the viewer draws are true to the game."""

import json
import subprocess
from itertools import pairwise

import pytest
from support import EXAMPLES, need_tool

from durak_ladder.pages.rendering import STATIC
from durak_ladder.records.frames import frames_of
from durak_rules.records import Record

GAMES = [Record.parse(line) for line in (EXAMPLES / "games.jsonl").read_text().splitlines()]
NAMES = ["Ann", "Bob", "Cy", "Di"]


@pytest.fixture(params=GAMES, ids=lambda game: f"{len(game.players)}-{game.outcome.end}")
def game(request):
    return request.param


@pytest.fixture(scope="module")
def drawn():
    """Returns the frames that table.js makes of each game."""
    sent = [frames_of(game, NAMES[: len(game.players)]) for game in GAMES]
    script = (STATIC / "table.js").read_text()
    script += "console.log(JSON.stringify(SENT.map((sent) => addFrames([], sent))))"
    known = f"const SENT = {json.dumps(sent)}, matchMedia = () => new EventTarget();"
    node = need_tool("node", "apt install nodejs")
    return json.loads(subprocess.check_output([node], input=(known + script).encode()))


@pytest.fixture
def frames(game, drawn):
    return drawn[GAMES.index(game)]


def table(frame):
    return f"{frame['attacks']} {frame['defences']}".split()


def test_every_frame_has_each_of_the_36_cards_once(game, frames):
    deck = list(map(str, game.deck))
    for frame in frames:
        seen = " ".join([*frame["hands"], *table(frame), frame["discard"]]).split()
        assert sorted(seen + deck[36 - frame["stock"] :]) == sorted(deck), frame


def test_every_move_has_a_frame_in_which_its_cards_reach_the_table(game, frames):
    numbers = [frame["move"] for frame in frames]
    assert numbers == sorted(numbers) and set(numbers) == set(range(len(game.moves) + 1))
    for number, move in enumerate(game.moves, 1):
        at, cards = numbers.index(number), set(map(str, move.cards))
        before, frame = frames[at - 1], frames[at]
        assert set(frame["played"].split()) == cards
        assert set(table(frame)) == set(table(before)) | cards
        assert cards <= set(before["hands"][before["to_move"]].split())
        assert NAMES[before["to_move"]] in frame["text"]


def test_a_known_card_is_in_its_hand_and_has_been_shown(game, frames):
    shown = {str(game.deck[-1]), *frames[0]["text"].replace(",", " ").split()}
    for frame in frames:
        shown.update(table(frame))
        for hand, known in zip(frame["hands"], frame["known"], strict=True):
            assert set(known.split()) <= set(hand.split()) & shown, frame


def test_cards_that_were_picked_up_are_known(frames):
    for before, frame in pairwise(frames):
        if before["taken"] and frame["settled"]:
            assert set(table(before)) <= set(frame["known"][before["defender"]].split())


def test_each_count_is_that_of_its_hand(frames):
    for frame in frames:
        assert frame["sizes"] == [len(hand.split()) for hand in frame["hands"]]
