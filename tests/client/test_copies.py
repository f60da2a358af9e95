"""Public values equal their copies, as authors send them through multiprocessing."""

import copy
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from newer_referee import NEW, SEVEN, TAKE, turn
from support import EXAMPLES

from durak_client import GameOver, Turn, wire
from durak_client.house import champion
from durak_client.training import options
from durak_client.training.batch import DurakBatch
from durak_client.training.env import DurakEnv
from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import (
    DECK,
    MOVES,
    End,
    EventKind,
    IllegalMoveError,
    NotationError,
    OutOfNodes,
    Phase,
    Position,
    RecordError,
    read_records,
)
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


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_a_copied_batch_plays_on_alike_and_leaves_its_original_alone(duplicate):
    def played(batch, step):
        for _ in range(150):  # Some games end, and the next deals begin.
            step = batch.step(step.masks.argmax(axis=1))
        return [array.tolist() for array in step]

    batch = DurakBatch(3, seed=1)
    assert duplicate(batch).reset().masks.tolist() == (step := batch.reset()).masks.tolist()
    assert played(duplicate(batch), duplicate(step)) == played(batch, step)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_the_other_public_classes_can_be_copied(duplicate):
    (env := DurakEnv(3)).reset(seed=1)
    assert duplicate(env).position.view(0) == env.position.view(0)
    view = after(20).view(after(20).to_move)
    assert duplicate(champion.NETWORK).choose(view) is champion.choose(view)
    assert duplicate(options([view])).actions.tolist() == options([view]).actions.tolist()
    assert duplicate(record := next(read_records(EXAMPLES / "games.jsonl"))) == record
    for kind in (IllegalMoveError, NotationError, OutOfNodes, RecordError):
        assert repr(duplicate(kind("why"))) == repr(kind("why"))
