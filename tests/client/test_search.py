"""The `search` house bot: its solver, its budgets, and whole games."""

from collections import Counter
from random import Random
from statistics import mean

import pytest
from rules.helpers import midgame, play, playout
from support import durak_json, records

from durak_client.house import greedy, search
from durak_client.house.search.endgame import OutOfNodes, best_moves
from durak_client.house.search.evaluation import expected_score
from durak_rules import DECK, Position
from durak_rules.cards import format_cards
from durak_rules.deals import deck_for

PLENTY = 10**6


class LocalTurn:
    """A `Turn` without the referee."""

    def __init__(self, position, seed=0):
        self.view, self.rng = position.view(position.to_move), Random(seed)

    def sample(self):
        return Position.sample(self.view, self.rng)

    def __getattr__(self, name):
        return getattr(self.view, name)


@pytest.fixture
def calls(monkeypatch):
    """Lists each `Position.play` as "play", and each sample as "sample"."""
    log = []

    def logged(name, method):
        return lambda *arguments: log.append(name) or method(*arguments)

    monkeypatch.setattr(Position, "play", logged("play", Position.play))
    monkeypatch.setattr(LocalTurn, "sample", logged("sample", LocalTurn.sample))
    return log


def brute_force(position, move, seat):
    """Plain minimax over every line, with no pruning, ordering or memory."""
    position = position.copy()
    position.play(move)
    if position.outcome:
        return position.outcome.score(seat)
    best = max if position.to_move == seat else min
    return best(brute_force(position, reply, seat) for reply in position.legal_moves)


def small_endgame(seed, seats):
    """Two hands from a few ranks, so that throw-ins abound, a few random moves on."""
    rng = Random(f"{seats}/{seed}")
    cards = rng.sample(DECK[: rng.choice([8, 12, 20])], rng.randint(3, 6))
    cut = rng.randint(1, len(cards) - 1)
    hands, (first, second) = [""] * seats, rng.sample(range(seats), 2)
    hands[first], hands[second] = format_cards(cards[:cut]), format_cards(cards[cut:])
    position = midgame(*hands, attacker=first)
    for _ in range(rng.randint(0, 3)):
        later = position.copy()
        later.play(rng.choice(later.legal_moves))
        position = position if later.outcome else later
    return position


def values_of_moves(position):
    return {move: brute_force(position, move, position.to_move) for move in position.legal_moves}


def choices(seats, games, every):
    """Some of the positions of random games in which there is a choice."""
    found = [
        position.copy()
        for game in range(games)
        for position in playout(seats, game)
        if len(position.legal_moves) > 1
    ]
    return found[::every]


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_solver_agrees_with_brute_force(seats):
    results = Counter()
    for seed in range(500):
        position = small_endgame(seed, seats)
        values = values_of_moves(position)
        value = max(values.values())
        best = {move for move in values if values[move] == value}
        found = best_moves(position, PLENTY)
        if value == 1:
            assert len(found) == 1 and found[0] in best, seed
        else:
            assert set(found) == best, seed
        results[value] += 1
    assert min(results[0], results[0.5], results[1]) >= 5


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_search_plays_small_endgames_perfectly(seats):
    mattered = 0
    for seed in range(200):
        position = small_endgame(seed, seats)
        values = values_of_moves(position)
        if len(set(values.values())) > 1:
            assert values[search.choose(LocalTurn(position))] == max(values.values()), seed
            mattered += 1
    assert mattered >= 15


def test_the_solver_needs_exactly_the_nodes_that_it_plays(calls):
    position = midgame("6C 7D 9H JS", "7C 8D TH 6S")
    moves = best_moves(position, PLENTY)
    needed = calls.count("play")
    assert best_moves(position, needed) == moves
    with pytest.raises(OutOfNodes):
        best_moves(position, needed - 1)


def test_an_endgame_too_big_to_solve_is_left_to_playouts():
    position = midgame(format_cards(DECK[::3]), format_cards(DECK[1::3]))
    with pytest.raises(OutOfNodes):
        best_moves(position, search.SOLVER_NODES)
    assert search.choose(LocalTurn(position)) in position.legal_moves


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_no_sample_is_begun_once_the_budget_is_spent(seats, calls):
    positions = choices(seats, games=2, every=9)
    assert {bool(position.stock) for position in positions} == {True, False}
    for position in positions:
        budget = search.BOUT_NODES if position.stock else search.ENDGAME_NODES
        calls.clear()
        search.choose(LocalTurn(position))
        solving, *samples = [part.count("play") for part in "".join(calls).split("sample")[1:]]
        assert solving <= (0 if position.stock else search.SOLVER_NODES)
        assert sum(samples[:-1]) < budget


def test_a_forced_move_costs_nothing(calls):
    position = play(midgame("AS 6C", "7C 8C"), "AS")
    calls.clear()
    assert str(search.choose(LocalTurn(position))) == "take"
    assert not calls


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_turn_gets_the_same_move_whatever_was_asked_before(seats):
    positions = choices(seats, games=1, every=7)
    forwards = [search.choose(LocalTurn(position)) for position in positions]
    backwards = [search.choose(LocalTurn(position)) for position in reversed(positions)]
    assert len(forwards) > 5 and forwards == backwards[::-1]


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_evaluation_shares_out_one_loss(seats):
    for position in playout(seats, 1):
        if position.outcome or not position.attacks:
            losses = [1 - expected_score(position, seat) for seat in range(seats)]
            assert min(losses) >= 0 and sum(losses) == pytest.approx(1)


def test_the_evaluation_prefers_trumps_and_few_cards_at_the_end():
    assert expected_score(midgame("6S 7S 8C", "6D 7D 8H", attacker=1), 0) > 0.7
    assert expected_score(midgame("9C 9D", "6C 7D 8H TH JC QD"), 0) > 0.8


def test_search_outscores_greedy_even_on_a_small_budget(monkeypatch):
    for budget in ("BOUT_NODES", "ENDGAME_NODES", "SOLVER_NODES"):
        monkeypatch.setattr(search, budget, 200)
    scores = []
    for game in range(30):
        position, seat = Position(deck_for("search", game // 2)), game % 2
        while not position.outcome:
            bot = search if position.to_move == seat else greedy
            position.play(bot.choose(LocalTurn(position, len(position.history))))
        scores.append(position.outcome.score(seat))
    assert mean(scores) > 0.6


@pytest.mark.parametrize("rivals", [["greedy", "heuristic"], ["greedy", "heuristic", "search"]])
def test_search_plays_larger_tables_without_a_forfeit(rivals):
    result = durak_json("match", "search", *rivals, "--deals", 1, "--no-mirror", "--seed", "search")
    assert result["games"] == 1
    assert not any(bot["forfeits"] for bot in result["bots"])


def test_a_seed_fixes_its_games_at_any_jobs_and_tables(tmp_path):
    games = []
    for jobs, tables in [(1, 1), (2, 256)]:
        path = tmp_path / f"{jobs}.jsonl"
        flags = ["--no-mirror", "--jobs", jobs, "--tables", tables, "--record", path]
        durak_json("match", "search", "greedy", "--deals", 2, "--seed", "search", *flags)
        games.append(sorted(records(path), key=lambda game: (game["deal"], game["leg"])))
    assert games[0] == games[1]
    assert len(games[0]) == 2 and all(game["end"] != "forfeit" for game in games[0])
