"""`DurakBatch`: the same games as `DurakEnv`, many at once."""

import numpy as np
import pytest

from durak_client.training import action_mask, encode
from durak_client.training.batch import DurakBatch
from durak_client.training.env import DurakEnv
from durak_rules import TAKE, IllegalMoveError, Position
from durak_rules.deals import deck_for


def random_actions(masks, rng):
    return (masks * rng.uniform(1, 2, masks.shape)).argmax(axis=1)


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


def env_at(deal, seats, seed):
    env = DurakEnv(seats)
    env.reset(seed=seed)
    for _ in range(deal):
        env.reset()
    return env


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_each_row_plays_like_an_environment_on_its_deals(seats):
    games, rng = 6, np.random.default_rng(seats)
    batch, deals = DurakBatch(games, seats, seed=7), list(range(games))
    envs = [env_at(deal, seats, 7) for deal in deals]
    step = batch.reset()
    assert not step.rewards.any() and not step.done.any()
    while min(deals) < 2 * games:
        actions = random_actions(step.masks, rng)
        step = batch.step(actions)
        for row in range(games):
            envs[row].step(actions[row])
            assert list(step.rewards[row]) == list(envs[row].rewards.values())
            assert step.done[row] == all(envs[row].terminations.values())
            if step.done[row]:
                deals[row] += games
                envs[row] = env_at(deals[row], seats, 7)
            env, seat = envs[row], step.to_move[row]
            seen, view = env.last()[0], env.position.view(seat)
            assert env.agent_selection == f"player_{seat}"
            rows = step.observations[row], step.masks[row]
            assert same(rows, (seen["observation"], seen["action_mask"]))
            assert same(rows, (encode(view), action_mask(view)))


@pytest.mark.parametrize("games", [1, 5])
def test_the_arrays_have_the_documented_shapes_and_types(games):
    batch = DurakBatch(np.int64(games), seats=3)
    first = batch.reset()
    for step in first, batch.step(first.masks.argmax(axis=1)):
        assert [(array.shape, array.dtype) for array in step] == [
            ((games, 547), np.float32),
            ((games, 137), np.int8),
            ((games,), np.int64),
            ((games, 3), np.float64),
            ((games,), bool),
        ]


def test_views_are_those_of_the_rows_whether_named_by_number_or_by_a_mask():
    batch = DurakBatch(3, seed=1)
    batch.step(batch.reset().masks.argmax(axis=1))
    expected = [(p := batch.position(row)).view(p.to_move, len(p.history)) for row in (0, 2)]
    assert batch.views([0, 2]) == batch.views(np.array([True, False, True])) == expected
    assert batch.views([]) == []
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        batch.views([3])


def test_a_seed_fixes_the_deals_and_a_reset_goes_on_to_the_next():
    batch = DurakBatch(3, seed="text")
    stocks = []
    for _ in range(2):
        batch.step(batch.reset().masks.argmax(axis=1))
        stocks += [batch.position(game).stock for game in range(3)]
    assert stocks == [Position(deck_for("text", deal)).stock for deal in range(6)]
    assert same(DurakBatch(3, seed=0).reset(), DurakBatch(3, seed="0").reset())
    assert not same(DurakBatch(3).reset(), DurakBatch(3).reset())


def test_what_a_batch_returns_belongs_to_the_caller():
    kept, spoiled, rng = DurakBatch(4, seed=1), DurakBatch(4, seed=1), np.random.default_rng(1)
    steps, copies, step = [kept.reset()], [], spoiled.reset()
    for _ in range(200):
        copies.append([array.copy() for array in step])
        actions = random_actions(step.masks, rng)
        for array in step:
            array.fill(0)
        spoiled.position(0).forfeit(0)
        step = spoiled.step(actions)
        steps.append(kept.step(actions))
    assert any(step.done.any() for step in steps) and all(map(same, steps, copies))


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        tuple,
        lambda actions: actions.astype(np.uint8),
        lambda actions: actions.astype(np.uint64),
        lambda actions: actions.astype(">i2"),
        lambda actions: actions.astype(object),
        lambda actions: actions.repeat(2)[::2],
        lambda actions: actions[::-1].copy()[::-1],
        lambda actions: [np.uint64(actions[0]), *actions[1:].tolist()],
    ],
)
def test_actions_may_be_any_sequence_of_whole_numbers(form):
    batch, twin = DurakBatch(5, seed=1), DurakBatch(5, seed=1)
    batch.reset()
    actions = twin.reset().masks.argmax(axis=1)
    assert same(batch.step(form(actions)), twin.step(actions))


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda good: good[:2], ValueError, r"shape \(3,\), not \(2,\)"),
        (lambda good: [good], ValueError, r"shape \(3,\), not \(1, 3\)"),
        (lambda good: None, ValueError, r"shape \(3,\), not \(\)"),
        (lambda good: np.array(good, float), ValueError, r"game 0: .* whole number .*\.0"),
        (lambda good: np.ones(3, bool), ValueError, "game 0: .* not True"),
        (lambda good: [*good[:2], 1.5], ValueError, r"game 2: .* not 1\.5"),
        (lambda good: [*good[:2], -1], ValueError, "game 2: .* from 0 to 136, .* not -1"),
        (lambda good: [*good[:2], 137], ValueError, "game 2: .* not 137"),
        (lambda good: [*good[:2], good[2] + 256], ValueError, "game 2: .* from 0 to 136"),
        (lambda good: [*good[:2], 2**70], ValueError, "game 2: .* from 0 to 136"),
        (lambda good: [*good[:2], [1, 2]], ValueError, r"game 2: .* not \[1, 2\]"),
        (lambda good: [*good[:2], TAKE], ValueError, r"game 2: .* move\.index, not take"),
        (lambda good: [*good[:2], TAKE.index], IllegalMoveError, "game 2, action 135: .* the lead"),
    ],
)
def test_a_bad_action_is_named_and_changes_no_game(spoil, error, message):
    batch, twin = DurakBatch(3, seed=1), DurakBatch(3, seed=1)
    batch.reset()
    good = twin.reset().masks.argmax(axis=1).tolist()
    with pytest.raises(error, match=message):
        batch.step(spoil(good))
    assert same(batch.step(good), twin.step(good))


def test_other_mistakes_are_named():
    for games in (0, -1, 10**12, 2.0, True, None):
        with pytest.raises(ValueError, match="games is a whole number from 1 to 1,000,000"):
            DurakBatch(games)
    for seats in (1, 5, 2.0, "2"):
        with pytest.raises(ValueError, match="2, 3 or 4"):
            DurakBatch(2, seats)
    with pytest.raises(ValueError, match="seed is a whole number"):
        DurakBatch(2, seed=np.random.default_rng(1))
    batch = DurakBatch(2)
    with pytest.raises(RuntimeError, match="call reset"):
        batch.step([0, 0])
    with pytest.raises(RuntimeError, match="call reset"):
        batch.position(0)
    batch.reset()
    with pytest.raises(IndexError, match="the games are 0 to 1"):
        batch.position(2)


def test_a_step_that_was_interrupted_asks_for_a_reset(monkeypatch):
    def interrupt(seed, deal):
        raise KeyboardInterrupt

    batch = DurakBatch(2, seed=1)
    step = batch.reset()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("durak_client.training.games.deck_for", interrupt)
        while True:
            step = batch.step(step.masks.argmax(axis=1))
    with pytest.raises(RuntimeError, match="call reset"):
        batch.step(step.masks.argmax(axis=1))
    assert batch.reset().masks.any(axis=1).all()
