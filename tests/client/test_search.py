"""The `search` house bot: its moves, its budgets, and whole games."""

import importlib
import json
import re
from pathlib import Path
from random import Random
from statistics import mean

import pytest
from client.search_games import LocalTurn, summary_of_game
from rules.endgames import small_endgame, values_of_moves
from rules.helpers import midgame, play, playout
from support import durak_json, records

from durak_client.house import greedy, search
from durak_client.house.search.endgame import best_moves
from durak_client.house.search.evaluation import expected_score
from durak_client.house.search.playouts import cheapest_first, play_out
from durak_rules import DECK, EventKind, OutOfNodes, Position
from durak_rules.cards import format_cards
from durak_rules.deals import deck_for

RELEASED = Path(__file__).with_name("search_games.jsonl").read_text().splitlines()


@pytest.fixture
def work(monkeypatch):
    """Lists the samples, the solver's calls with their budgets, and playouts with their lengths."""
    log = []
    sample = LocalTurn.sample

    def logged_sample(turn):
        log.append(("sample", 0))
        return sample(turn)

    def logged_solver(position, budget):
        log.append(("solver", budget))
        return best_moves(position, budget)

    def logged_playout(position, move, rng):
        result = play_out(position, move, rng)
        log.append(("playout", moves_made(position)))
        return result

    monkeypatch.setattr(LocalTurn, "sample", logged_sample)
    monkeypatch.setattr(search, "best_moves", logged_solver)
    monkeypatch.setattr(search, "play_out", logged_playout)
    return log


def moves_made(position):
    return sum(event.kind is EventKind.MOVED for event in position.history)


def choices(seats, games, every):
    """Some of the positions of random games in which there is a choice."""
    found = [
        position.copy()
        for game in range(games)
        for position in playout(seats, game)
        if len(position.legal_moves) > 1
    ]
    return found[::every]


@pytest.mark.parametrize("line", RELEASED, ids=range(len(RELEASED)))
def test_search_plays_and_spends_as_the_first_release_did(line):
    released = json.loads(line)
    assert summary_of_game(released["seats"], released["deal"]) == released


def test_a_copy_of_the_four_files_plays_the_same(tmp_path, monkeypatch):
    (copy := tmp_path / "my_search").mkdir()
    for path in Path(search.__file__).parent.glob("*.py"):
        text = path.read_text().replace(search.__name__, copy.name)
        assert not re.search(r"durak_\w+\.", text), "only what the packages export is public"
        (copy / path.name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    choose = importlib.import_module(copy.name).choose
    positions = choices(seats=2, games=1, every=7)
    assert len(list(copy.glob("*.py"))) == 4 and len(positions) > 5
    for position in positions:
        assert choose(LocalTurn(position)) is search.choose(LocalTurn(position))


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


def test_an_endgame_too_big_to_solve_is_left_to_playouts():
    position = midgame(format_cards(DECK[::3]), format_cards(DECK[1::3]))
    with pytest.raises(OutOfNodes):
        best_moves(position, search.SOLVER_NODES)
    assert search.choose(LocalTurn(position)) in position.legal_moves


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_no_sample_is_begun_once_the_budget_is_spent(seats, work):
    positions = choices(seats, games=2, every=9)
    assert {bool(position.stock) for position in positions} == {True, False}
    for position in positions:
        budget = search.BOUT_NODES if position.stock else search.ENDGAME_NODES
        solvable = not position.stock and sum(map(position.is_out, range(seats))) == seats - 2
        work.clear()
        search.choose(LocalTurn(position))
        assert [n for kind, n in work if kind == "solver"] == [search.SOLVER_NODES] * solvable
        spent = 0
        for kind, nodes in work:
            assert kind != "sample" or spent < budget
            spent += nodes if kind == "playout" else 0
        assert spent >= budget or (solvable and not spent)


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_playout_counts_each_move_as_a_node(seats):
    for position in choices(seats, games=2, every=3):
        before = moves_made(position)
        _, nodes = play_out(position, position.legal_moves[0], Random(0))
        assert nodes == moves_made(position) - before


def test_the_cheapest_moves_are_plain_then_low_then_many():
    position = midgame("6S 7C 7D 7S AH", "8C 8D 9C 9D")
    order = "7C 7D, 7C, 7D, AH, 6S, 7C 7D 7S, 7C 7S, 7D 7S, 7S"
    assert ", ".join(map(str, cheapest_first(position))) == order


def test_a_forced_move_costs_nothing(work):
    position = play(midgame("AS 6C", "7C 8C"), "AS")
    assert str(search.choose(LocalTurn(position))) == "take"
    assert not work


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
