"""The training environment, its encoder, and the example of docs/training.md."""

import hashlib
import re
import runpy
import subprocess
import sys
from dataclasses import replace
from random import Random
from textwrap import dedent

import numpy as np
import pytest
from pettingzoo import test as zoo
from support import TESTS, durak, durak_json, write_bot

from durak_client.training import MOVES, OBSERVATION_SIZE, action_mask, encode, encode_batch
from durak_client.training.env import DurakEnv
from durak_client.training.rows import Rows
from durak_rules import DECK, TAKE, IllegalMoveError, Move, Position
from durak_rules.cards import format_cards
from durak_rules.records import Record

every_table = pytest.mark.parametrize("seats", [2, 3, 4])
WITHOUT_THE_EXTRA = "import sys; sys.modules.update(pettingzoo=None, gymnasium=None)\n"


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=150, **options
    )


def random_game(env, seed):
    """Yields before each move."""
    env.reset(seed=seed)
    rng = Random(seed)
    while not env.position.outcome:
        yield
        env.step(rng.choice(env.position.legal_moves).index)


@every_table
# A finished game has no legal move.
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
def test_pettingzoo_accepts_the_api_and_the_seeding(seats):
    env = DurakEnv(seats)
    for seat, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seat)
    zoo.api_test(env)
    zoo.seed_test(lambda: DurakEnv(seats))


def test_a_seed_fixes_a_series_of_different_deals():
    env, stocks = DurakEnv(), []
    for seed in (0, None, 1, 0, None):
        env.reset(seed=seed)
        stocks.append(env.position.stock)
    assert len(set(stocks)) == 3 and stocks[:2] == stocks[3:]


@every_table
def test_hidden_cards_do_not_change_an_observation(seats):
    env, rng, redealt = DurakEnv(seats), Random(1), 0
    for _ in random_game(env, seed=seats):
        for seat, agent in enumerate(env.agents):
            seen, view = env.observe(agent), env.position.view(seat)
            other = Position.sample(view, rng)
            redealt += any(other.hand(s) != env.position.hand(s) for s in range(seats))
            assert env.observation_space(agent).contains(seen)
            assert np.array_equal(seen["observation"], encode(other.view(seat)))
            assert tuple(MOVES[i] for i in np.flatnonzero(seen["action_mask"])) == view.legal_moves
    assert redealt > 20


@every_table
def test_the_fool_pays_what_the_others_gain(seats):
    env, rewards = DurakEnv(seats), {}
    for _ in random_game(env, seed=1):
        assert not any(env.rewards.values())
    [fool] = env.position.outcome.losers
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards.pop(f"player_{fool}") == pytest.approx(1 / seats - 1)
    assert list(rewards.values()) == pytest.approx([1 / seats] * (seats - 1))
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)


def test_the_layout_is_the_documented_one():
    position = Position(DECK)
    position.play(Move.parse("6C 6D 6H"))
    position.play(Move.parse("8C"))
    seen = encode(position.view(1))
    rows = [
        format_cards(DECK[i] for i in np.flatnonzero(row)) for row in seen[:504].reshape(14, 36)
    ]
    assert seen.shape == (OBSERVATION_SIZE,) == (547,)
    assert rows[:4] == ["7H 7S 8D 8H 8S", format_cards(DECK[3::4]), "AS", "6S"]
    assert rows[4:9] == ["6C 6D 6H", "8C", "6D 6H", "6D", ""]
    assert rows[9:] == [format_cards(DECK[4:6] + DECK[12:35]), "", "6S", "", ""]
    assert seen[504:513] == pytest.approx([1, 5 / 36, 1, 0, 1, 0, 0, 0, 5 / 6])
    assert seen[513:522] == pytest.approx([1, 3 / 36, 0, 1, 0, 0, 0, 1, 2 / 6])
    assert seen[522:] == pytest.approx([0] * 18 + [0, 1, 0, 0, 5 / 6, 24 / 36, 0])


def digest_of_games(seats):
    """Hashes what every seat sees and gets in 20 games, through names of the first release."""
    env, digest = DurakEnv(seats), hashlib.sha256()
    for seed in range(20):
        env.reset(seed=seed)
        rng = Random(seed)
        while True:
            for view in map(env.position.view, range(seats)):
                digest.update(encode(view).tobytes() + action_mask(view).tobytes())
            if env.position.outcome:
                break
            # Seed 0 takes and passes when it can, which stalls a game of three.
            legal = env.position.legal_moves
            env.step((rng.choice(legal) if seed else legal[-1]).index)
        digest.update(repr(env.rewards).encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(
    ("seats", "released"),
    [(2, "fb67f4a05e079ba8"), (3, "02ae23aa3e1b0d96"), (4, "0d44318edf0d392e")],
)
def test_observations_masks_and_rewards_are_those_of_release_144e118(seats, released):
    assert digest_of_games(seats) == released


def test_a_batch_of_views_encodes_like_each_alone():
    views = [
        env.position.view(seat)
        for env in map(DurakEnv, (4, 2, 3))
        for _ in random_game(env, seed=1)
        for seat in (0, 1)
    ]
    observations, masks = encode_batch(iter(views))
    assert np.array_equal(observations, [encode(view) for view in views])
    assert np.array_equal(masks, [action_mask(view) for view in views])
    assert (observations.dtype, masks.dtype) == (np.float32, np.int8)
    assert [array.shape for array in encode_batch([])] == [(0, 547), (0, 137)]
    with pytest.raises(TypeError, match="list of turns"):
        encode_batch(views[0])
    with pytest.raises(TypeError, match="NoneType cannot be encoded"):
        encode_batch([views[0], None])


def test_the_encoder_writes_nothing_outside_a_row():
    view = Position(DECK).view(0)
    for row in (-1, 2):
        with pytest.raises(IndexError, match="no row"):
            Rows(2).write(row, view)
    with pytest.raises(TypeError, match="made once"):
        Rows(2).__init__(1)
    crowded = replace(view, shown=view.shown * 50)
    observations, _ = encode_batch([view, crowded])
    assert np.array_equal(observations[0], encode(view))
    assert list(observations[1, 504:540:9]) == [1, 1, 1, 1]


def test_mistakes_are_named_and_change_nothing():
    with pytest.raises(ValueError, match="2, 3 or 4"):
        DurakEnv(5)
    with pytest.raises(ValueError, match="render_mode"):
        DurakEnv(render_mode="rgb_array")
    env = DurakEnv(render_mode="ansi")
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(0)
    env.reset(seed=1)
    before = env.render()
    for action in (-1, 137, 1.5, None, TAKE):
        with pytest.raises(ValueError, match="from 0 to 136"):
            env.step(action)
    with pytest.raises(IllegalMoveError, match="has the lead"):
        env.step(TAKE.index)
    with pytest.raises(TypeError, match=r"position\.view"):
        encode(env.position)
    assert env.render() == before and f"> {env.agent_selection}:" in before


def test_only_the_environment_needs_the_extra():
    done = python(
        "-c",
        WITHOUT_THE_EXTRA + "import durak_client\n"
        "print({'numpy', 'durak_client.training'} & set(sys.modules))\n"
        "from durak_client.training.batch import DurakBatch\n"
        "print(DurakBatch(2).reset().observations.size)\n"
        "import durak_client.training.env",
    )
    assert done.stdout.split() == ["set()", str(2 * OBSERVATION_SIZE)]
    assert "needs the [training] extra" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("seats", [3, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 4))])
def test_turns_from_the_referee_encode_like_views_alone_and_in_batches(seats, tmp_path):
    bot = write_bot(
        tmp_path / "spy.py",
        WITHOUT_THE_EXTRA
        + dedent(f"""
        import os
        from durak_client import run_batch
        from durak_client.training import action_mask, encode, encode_batch

        def choose_all(turns):
            with open({str(tmp_path)!r} + f"/{{os.getpid()}}.seen", "a") as file:
                for turn, *rows in zip(turns, *encode_batch(turns), strict=True):
                    for seen, mask in rows, (encode(turn), action_mask(turn)):
                        print(seen.tobytes().hex(), mask.tobytes().hex(), file=file)
            return [turn.rng.choice(turn.legal_moves) for turn in turns]

        run_batch(choose_all)
        """),
    )
    games = tmp_path / "games.jsonl"
    durak("match", *[bot] * seats, "--deals", 3, "--no-mirror", "--seed", 1, "--record", games)
    views = [
        position.view(position.to_move)
        for line in games.read_text().splitlines()
        for position in Record.parse(line).positions()
        if not position.outcome
    ]
    expected = [f"{encode(v).tobytes().hex()} {action_mask(v).tobytes().hex()}" for v in views]
    seen = [line for file in tmp_path.glob("*.seen") for line in file.read_text().splitlines()]
    assert len(seen) > 100 and sorted(seen) == sorted(2 * expected)


def write_examples(folder):
    """Writes the manual's files, and returns its text."""
    page = (TESTS.parent / "docs" / "training.md").read_text()
    for name, source in re.findall(r"^```python\n# (\S+)\n(.*?)^```", page, re.M | re.S):
        (folder / name).write_text(source)
    return page


def test_the_episode_of_the_manual_rewards_every_agent(tmp_path, capsys):
    write_examples(tmp_path)
    runpy.run_path(tmp_path / "episode.py")
    rewards = dict(map(str.split, capsys.readouterr().out.splitlines()))
    assert len(rewards) == 3 and sum(map(float, rewards.values())) == pytest.approx(0)


def test_the_manuals_own_model_needs_no_extra_and_plays_as_a_bot(tmp_path):
    write_examples(tmp_path)
    trained = python("-c", WITHOUT_THE_EXTRA + (tmp_path / "learn.py").read_text(), cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    bot = durak_json("match", tmp_path / "bot.py", "random", "--deals", 100, "--seed", 1)["bots"][0]
    assert bot["forfeits"] == 0 and bot["score"] > 0.7
