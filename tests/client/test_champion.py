"""The champion, and the network that it shares with trained bots. These run interpreted too."""

import hashlib
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
import pytest
from rules.endgames import small_endgame, values_of_moves

from durak_client import Turn
from durak_client.house import champion, heuristic
from durak_client.training import Network, best_rows, layers, options
from durak_client.training.features import FEATURES, WIDTH
from durak_rules import DECK, MOVES, Card, Position
from durak_rules.deals import deck_for


def views_of_random_games(count):
    views, rng = [], Random(1)
    for deal in range(count):
        position = Position(deck_for("views", deal), 2 + deal % 3)
        while not position.outcome:
            views.append(position.view(position.to_move))
            position.play(rng.choice(position.legal_moves))
    return views


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def test_the_features_stay_as_users_weights_know_them():
    found = options(views_of_random_games(6))
    assert found.features.max() < FEATURES and not found.features[:, -1].any()
    assert digest(found.features.tobytes()) == "f4b9dcb52b008db1"


def test_a_seed_gives_the_same_games_on_every_machine():
    """If this fails after new weights or rules of play, raise the revision in HOUSE_BOTS."""
    moves = bytearray()
    for seats in (2, 3, 4):
        position = Position(deck_for("champion", seats), seats)
        while not position.outcome:
            position.play(move := champion.choose(Turn.of(position)))
            moves.append(move.index)
    assert digest(moves) == "4c6fc1d777f08f22"


@pytest.mark.parametrize("spread", [100, 30_000], ids=["usual weights", "overflowing weights"])
def test_compiled_arithmetic_equals_numpys(spread):
    rng = np.random.default_rng(1)
    weights = [rng.integers(-spread, spread, shape, np.int16) for shape in Network.SHAPES]
    weights[0][0] = 0
    features = options(views_of_random_games(2)).features
    layers.forward(features, *weights, expected := np.empty((len(features), 2), np.int16))
    assert (Network(weights).outputs(features) == expected).all() and expected.std() > 10


def test_renaming_the_suits_changes_no_value():
    deck = deck_for("suits", 0)
    values = []
    for suits in ((0, 1, 2, 3), (2, 0, 3, 1)):
        position = Position([Card(card // 4 * 4 + suits[card % 4]) for card in deck], 3)
        outputs = champion.NETWORK.outputs(options([position.view(position.to_move)]).features)
        values.append(sorted(outputs.tolist()))
    assert values[0] == values[1] and len(values[0]) == 6


def test_a_batch_of_views_gets_the_moves_that_each_gets_alone():
    views = [view for view in views_of_random_games(2) if view.stock_size]
    found = options(views)
    rows = best_rows(found, champion.NETWORK.outputs(found.features)[:, 0])
    assert [MOVES[action] for action in found.actions[rows]] == list(map(champion.choose, views))


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_it_plays_small_endgames_as_well_as_brute_force(seats):
    for seed in range(60):
        values = values_of_moves(position := small_endgame(seed, seats))
        assert values[champion.choose(Turn.of(position))] == max(values.values())


@pytest.mark.parametrize(("seats", "floor"), [(2, 0.8), (3, 0.82), (4, 0.85)])
def test_the_champion_outscores_heuristic(seats, floor):
    scores = []
    for game in range(120):
        position, seat = Position(deck_for("house", game // seats), seats), game % seats
        while not position.outcome:
            bot = champion if position.to_move == seat else heuristic
            position.play(bot.choose(Turn.of(position)))
        scores.append(position.outcome.score(seat))
    assert mean(scores) > floor


def test_the_weights_are_small_and_survive_a_save(tmp_path):
    assert Path(champion.__file__).with_suffix(".npz").stat().st_size < 3_000_000
    champion.NETWORK.save(tmp_path / "weights.npz")
    features = options([Position(DECK).view(0)]).features
    loaded = Network.load(tmp_path / "weights.npz")
    assert (loaded.outputs(features) == champion.NETWORK.outputs(features)).all()


def test_wrong_weights_and_inputs_are_refused(tmp_path):
    (path := tmp_path / "weights.npz").write_text("version 1 of a pointer to a large file")
    with pytest.raises(ValueError, match=r"weights\.npz is damaged"):
        Network.load(path)
    with pytest.raises(ValueError, match="int16 arrays with the shapes"):
        Network([np.zeros(shape, np.float32) for shape in Network.SHAPES])
    for features in (np.full((1, WIDTH), FEATURES), np.ones((1, 5)), np.ones(WIDTH)):
        with pytest.raises(ValueError, match="features that options"):
            champion.NETWORK.outputs(features)
