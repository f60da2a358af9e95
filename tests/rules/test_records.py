import json
from dataclasses import replace

import pytest
from rules.helpers import EXAMPLE_IDS, EXAMPLES

from durak_rules import End, Outcome
from durak_rules.deals import deck_for, seed_hash
from durak_rules.records import Record, RecordError, Result, parse_result

GAME = json.loads(EXAMPLES[0])
every_example = pytest.mark.parametrize("line", EXAMPLES, ids=EXAMPLE_IDS)


def changed(**fields):
    """The first example game with other fields; None removes one."""
    return json.dumps({key: value for key, value in (GAME | fields).items() if value is not None})


def seeded():
    return Record(
        ("a", "б"),
        deck_for("secret", 3),
        (),
        Outcome(End.FORFEIT, (1,)),
        seed="secret",
        deal=3,
        leg=0,
        cause="resigned",
        seed_hash=seed_hash("secret"),
        match=7,
    )


@every_example
def test_the_example_games_verify(line):
    Record.parse(line).verify()


@every_example
def test_a_record_is_written_as_it_was_read_without_unknown_keys(line):
    fields = json.loads(line)
    del fields["note"]
    assert json.loads(Record.parse(line).to_json()) == fields


def test_the_referees_extra_keys_survive_a_round_trip():
    assert Record.parse(seeded().to_json()) == seeded()


def test_a_record_may_use_any_spelling_of_cards():
    deck = GAME["deck"].replace("T", "10").replace("H", "♥").lower()
    line = changed(deck=deck, moves=[move.lower() for move in GAME["moves"]])
    assert Record.parse(line) == Record.parse(EXAMPLES[0])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (EXAMPLES[0][:50], "not JSON"),
        ("[]", "one JSON object on each line"),
        ("[" * 200_000, "nested too deeply"),
        (changed(format=2), '"format" is 2'),
        (changed(rules="perevodnoy"), "only podkidnoy is known"),
        (changed(players=None), '"players" is missing'),
        (changed(players=["a"]), "2, 3 or 4 names"),
        (changed(players=["a", 1]), "2, 3 or 4 names"),
        (changed(losers=0), '"losers" must be a list'),
        (changed(losers=[]), "one or more different seats"),
        (changed(losers=[2]), "from 0 to 1"),
        (changed(losers=[0, 0]), "different seats"),
        (changed(losers=[True]), "different seats"),
        (changed(deck=None), '"deck" is missing'),
        (changed(deck="7H 5H"), "'5H' is not a card"),
        (changed(moves="7C"), '"moves" must be a list'),
        (changed(moves=["7C", 3]), "move 2 must be text"),
        (changed(moves=["7C", "7H 8H"]), "move 2: '7H 8H' is not a move"),
        (changed(end="won"), "one of fool, draw, stalled, forfeit"),
    ],
    ids=lambda text: text if len(text) < 45 else "",
)
def test_a_malformed_record_is_refused_with_the_reason(line, words):
    with pytest.raises(RecordError, match=words):
        Record.parse(line)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"deck": GAME["deck"][3:]}, "lacks JC"),
        ({"moves": ["7C", "6D"]}, r"move 2 \(6D\) is illegal: 6D does not beat 7C"),
        ({"moves": [*GAME["moves"], "pass"]}, "already over"),
        ({"moves": ["7C"]}, "seat 1 is still to move"),
        ({"losers": [1]}, r"losers \[0\], but the record says fool with \[1\]"),
        ({"end": "draw"}, "the moves end in fool"),
        ({"end": "forfeit"}, "the moves end in fool"),
        ({"moves": [], "end": "forfeit", "losers": [0, 1]}, "a forfeit has one loser"),
    ],
)
def test_a_record_that_the_rules_contradict_does_not_verify(fields, words):
    record = Record.parse(changed(**fields))
    with pytest.raises(RecordError, match=words):
        record.verify()


def test_a_forfeit_verifies_only_for_a_seat_that_is_still_in():
    game = next(record for record in map(Record.parse, EXAMPLES) if len(record.players) == 4)
    *_, last = replace(game, moves=game.moves[:-1]).positions()
    out = next(seat for seat in range(4) if last.is_out(seat))
    cut = replace(game, moves=game.moves[:-1], outcome=Outcome(End.FORFEIT, (last.to_move,)))
    cut.verify()
    with pytest.raises(RecordError, match="still in the game"):
        replace(cut, outcome=Outcome(End.FORFEIT, (out,))).verify()


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"deal": 4}, "not deal 4"), ({"seed": "other"}, "not the seed whose hash was published")],
)
def test_the_seed_must_match_the_deck_and_the_published_hash(fields, words):
    seeded().verify()
    with pytest.raises(RecordError, match=words):
        replace(seeded(), **fields).verify()


def test_a_result_needs_only_players_and_losers():
    line = '{"players": ["a", "b"], "losers": [1, 0]}'
    assert parse_result(line) == Result(("a", "b"), (0, 1))
    assert parse_result(seeded().to_json())[2] == seeded().deck
