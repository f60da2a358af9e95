"""The SDK ignores what it can do without, and guesses at nothing."""

import sys

import pytest
from newer_referee import NEW, SEVEN, TAKE, play, turn
from support import sdk_bot

from durak_client import Turn, wire
from durak_protocol.v1 import referee_pb2 as pb

FORMS = ["run(choose)", "run_batch(lambda turns: map(choose, turns))"]
FIX = "upgrade durak-arena"


def bot(tmp_path, *parts, **named):
    return [sys.executable, sdk_bot(tmp_path / "bot.py", *parts, **named)]


def read(message):
    return Turn(message.SerializeToString())


@pytest.mark.parametrize(
    ("welcome", "cause"), [({"rules": "perevodnoy"}, "'perevodnoy'"), ({"seats": 6}, "6 players")]
)
def test_a_bot_stops_at_rules_that_it_does_not_know(tmp_path, welcome, cause):
    done, answers = play(bot(tmp_path), [turn()], **welcome)
    [message] = done.stderr.splitlines()
    assert (done.returncode, answers) == (1, [])
    assert cause in message and FIX in message


@pytest.mark.parametrize("run", FORMS)
def test_unknown_moves_are_left_out_and_the_others_keep_their_index(tmp_path, run):
    new = [{"kind": NEW}, {"kind": NEW, "cards": ["CARD_6D"]}, SEVEN | {"cards": [NEW]}]
    offers = [[*new, SEVEN, TAKE], [SEVEN, new[0], TAKE], new]
    turns = [turn(id=n, legal_moves=moves) for n, moves in enumerate(offers)]
    body = "print(turn.view.legal_moves); return TAKE"
    done, (first, second, third) = play(bot(tmp_path, body, run=run), turns)
    assert done.returncode == 0 and done.stdout == "(7C, take)\n" * 2
    assert (first.move_index, second.move_index) == (4, 2)
    assert "a move that this SDK does not know" in third.resign
    assert done.stderr.count("Leaving out legal moves") == 1


def test_an_unknown_phase_resigns_only_that_game(tmp_path):
    done, answers = play(bot(tmp_path, "print(turn.phase)"), [turn(phase=NEW), turn(id=2)])
    assert (done.returncode, done.stdout) == (0, "defend\n")
    assert "a phase that this SDK does not know: " + FIX in answers[0].resign
    assert answers[1].HasField("move_index")


def test_an_unknown_ending_still_gives_the_score(tmp_path):
    over = "def over(game): print(game.outcome.end, game.outcome.end.name, game.score)"
    command = bot(tmp_path, before=over, run="run(choose, on_game_over=over)")
    ended = [{"seat": 1, "end": NEW, "losers": [0, 1]}, {"end": "END_FOOL", "losers": [1]}]
    done, answers = play(command, [turn()], ended)
    assert (done.stdout, done.stderr) == ("unknown UNKNOWN 0.5\nfool FOOL 1.0\n", "")
    assert len(answers) == 1


@pytest.mark.parametrize("card", [8, 60, 152])  # a two, a joker, and one that takes two bytes
def test_an_unknown_card_is_never_dropped_or_taken_for_another(card):
    for attribute, fields in [
        ("hand", {"hand": [card]}),
        ("view", {"hand": [card]}),
        ("trump", {"trump_card": card}),
        ("trump_card", {"trump_card": card}),
        ("discard", {"discard": [card]}),
        ("attacks", {"attacks": [card]}),
        ("defences", {"defences": [card]}),
        ("lowest_trump", {"lowest_trump": {"card": card}}),
        ("unseen", {"players": [{"known_cards": [card]}, {}]}),
    ]:
        with pytest.raises(ValueError, match=f"a card that this SDK does not know: {FIX}"):
            getattr(read(turn(**fields)), attribute)


def test_events_with_anything_unknown_are_left_out():
    moves = [{"kind": NEW}, SEVEN | {"cards": [NEW]}, SEVEN]
    events = [{"kind": NEW}, {"kind": "EVENT_KIND_DREW", "count": 1, "card": NEW}]
    events += [{"kind": "EVENT_KIND_MOVED", "move": move} for move in moves]
    assert [str(event.move) for event in read(turn(events=events)).events] == ["7C"]


def test_a_new_field_that_differs_in_every_event_does_not_fill_the_memory(monkeypatch):
    remembered = wire._EVENTS
    monkeypatch.setattr(wire, "MOST_REMEMBERED", most := len(remembered) + 10)
    out = pb.Event(kind="EVENT_KIND_WENT_OUT").SerializeToString()
    stamped = [pb.Event.FromString(out + b"\xf8\x07" + bytes([time])) for time in range(50)]
    assert len(read(turn(events=stamped)).events) == 50
    assert len(remembered) == most
