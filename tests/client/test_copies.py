"""Public values equal their copies, as authors send them through multiprocessing."""

import copy
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from newer_referee import NEW, SEVEN, TAKE, turn

from durak_client import GameOver, Turn, wire
from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import DECK, MOVES, End, EventKind, Phase, Position
from durak_rules.deals import deck_for
from durak_rules.events import EVENTS


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def after(moves):
    position = Position(deck_for("copies", 0), 3)
    while moves and not position.outcome:
        position.play(position.legal_moves[0])
        moves -= 1
    return position


def a_turn(**changes):
    events = [{"kind": "EVENT_KIND_MOVED", "move": SEVEN}]
    return Turn(turn(events=events, **changes).SerializeToString())


END = after(10_000)
HASHABLE = {
    "cards": DECK,
    "moves": MOVES,
    "events": tuple(EVENTS),
    "enums": (*End, *EventKind, *Phase),
    "outcome": END.outcome,
    "unknown ending": wire.game_over(pb.GameOver(end=NEW, losers=[0]).SerializeToString())[2],
    "lowest trump": END.lowest_trump,
    "turn": a_turn(),
    "turn with an unknown move": a_turn(legal_moves=[{"kind": NEW}, TAKE]),
}
VALUES = HASHABLE | {
    "view": after(20).view(0),
    "game over": GameOver(1, 0, END.outcome, END.history[-5:], ""),
}


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_value_equals_its_copy(duplicate):
    assert [name for name, value in VALUES.items() if duplicate(value) != value] == []
    assert [name for name, value in HASHABLE.items() if hash(duplicate(value)) != hash(value)] == []


def test_values_come_back_equal_from_another_process():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(copy.deepcopy, VALUES).result() == VALUES


def test_other_turns_differ():
    assert a_turn() != a_turn(bout=10)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_copied_position_is_another_key_and_plays_on_alike(duplicate):
    position = duplicate(original := after(20))
    assert len({original, position}) == 2
    while not position.outcome:
        position.play(position.legal_moves[0])
    assert position.view(0) == END.view(0) != original.view(0)


def test_a_copied_turn_goes_on_with_the_same_random_numbers():
    original = a_turn(random_seed=5)
    first = original.rng.random()
    sent = pickled(original)
    assert sent.view == original.view
    assert sent.rng.random() == original.rng.random() != first
