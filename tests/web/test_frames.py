"""The pictures that the viewer draws are true to the game."""

from dataclasses import replace
from itertools import pairwise

import pytest
from support import EXAMPLES

from durak_ladder.records.frames import frames_of
from durak_rules import End, Outcome
from durak_rules.records import Record

GAMES = [Record.parse(line) for line in (EXAMPLES / "games.jsonl").read_text().splitlines()]
NAMES = ["Ann", "Bob", "Cy", "Di"]


@pytest.fixture(params=GAMES, ids=lambda game: f"{len(game.players)}-{game.outcome.end}")
def game(request):
    return request.param


@pytest.fixture
def frames(game):
    return frames_of(game, NAMES[: len(game.players)])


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


def test_the_last_frame_has_nobody_to_move_even_after_a_forfeit(game, frames):
    cut = replace(game, moves=game.moves[:1], outcome=Outcome(End.FORFEIT, (0,)))
    assert frames[-1]["to_move"] == frames_of(cut, NAMES[: len(game.players)])[-1]["to_move"] == -1
