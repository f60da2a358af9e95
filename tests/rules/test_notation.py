import pickle

import pytest
from rules.helpers import midgame, play

from durak_rules import DECK, MOVES, Card, IllegalMoveError, Move, NotationError


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("7h", "7H"),
        ("10H", "TH"),
        ("7♥", "7H"),
        ("10♠\ufe0f", "TS"),
        (" q♣ ", "QC"),
        ("A♦", "AD"),
        ("7s 7♣", "7C 7S"),
        ("7H,7D", "7D 7H"),
        ("TAKE", "take"),
        (" Pass\n", "pass"),
    ],
)
def test_input_has_many_spellings_and_output_has_one(text, written):
    assert str(Move.parse(text)) == written


def test_every_card_and_move_reads_back_as_itself():
    assert tuple(Card.parse(f"{card}") for card in DECK) == DECK
    assert tuple(Move.parse(f"{move}") for move in MOVES) == MOVES


def test_a_move_survives_pickling_as_the_same_object():
    assert all(pickle.loads(pickle.dumps(move)) is move for move in MOVES)


@pytest.mark.parametrize(
    "text", ["", "7", "5H", "1H", "7X", "H7", "7H7C", "7H 8H", "7H 7H", "fold"]
)
def test_malformed_text_is_a_notation_error(text):
    with pytest.raises(NotationError) as caught:
        Move.parse(text)
    assert not isinstance(caught.value, IllegalMoveError)


@pytest.mark.parametrize(
    ("moves", "move", "words"),
    [
        ("", "AC", "seat 0 does not hold AC; it holds 7C 7D 7H 9D"),
        ("", "pass", "seat 0 has the lead"),
        ("", "take", "seat 0 has the lead"),
        ("", "7C 7D 7H", "the limit of this bout is 2"),
        ("7C", "pass", "must beat 7C or take"),
        ("7C 7D", "8C 8H", "one card at a time, starting with 7C"),
        ("7C 7D, 8C", "8H", "8H does not beat 7D"),
        ("7C, 8C", "take", "only the defender can take"),
        ("7C, 8C", "7D 7H", "throw-ins come one card at a time"),
        ("7C, 8C", "9D", "must match a rank on the table (7C 8C)"),
        ("7C, 8C, 7H, 8H", "7D", "the game is already over"),
    ],
)
def test_an_illegal_move_is_explained_and_changes_nothing(moves, move, words):
    position = play(midgame("7C 7D 7H 9D", "8C 8H"), moves)
    before = position.view(0), position.view(1)
    with pytest.raises(IllegalMoveError) as caught:
        position.play(Move.parse(move))
    assert words in str(caught.value)
    assert not isinstance(caught.value, NotationError)
    assert (position.view(0), position.view(1)) == before


@pytest.mark.parametrize("thing", ["6C", None, 0, Card.parse("6C")])
def test_only_a_move_can_be_played(thing):
    with pytest.raises(IllegalMoveError, match="is not a Move"):
        midgame("6C", "7C").play(thing)
