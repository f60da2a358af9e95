"""The house bots, played in-process: a `View` has the attributes that they read of a `Turn`."""

import json
from statistics import mean

import pytest
from rules.helpers import EXAMPLES, deal, midgame, play

from durak_client.house import greedy, heuristic
from durak_rules import Position
from durak_rules.deals import deck_for
from durak_rules.records import Record

GREEDY_GAMES = [line for line in EXAMPLES if "greedy in every seat" in json.loads(line)["note"]]


def play_out(deck, bots):
    position, moves = Position(deck, len(bots)), []
    while not position.outcome:
        moves.append(bots[position.to_move].choose(position.view(position.to_move)))
        position.play(moves[-1])
    return tuple(moves), position.outcome


def score_against_greedy(bot, seats, deals, seed="house"):
    scores = []
    for number in range(deals):
        for seat in range(seats):
            bots = [bot if other == seat else greedy for other in range(seats)]
            _, outcome = play_out(deck_for(seed, number), bots)
            scores.append(outcome.score(seat))
    return mean(scores)


def test_greedy_reproduces_its_example_games():
    records = [Record.parse(line) for line in GREEDY_GAMES]
    assert {len(record.players) for record in records} == {2, 3, 4}
    for record in records:
        bots = [greedy] * len(record.players)
        assert play_out(record.deck, bots) == (record.moves, record.outcome)


# Equal players would score 1/2, 2/3 and 3/4.
@pytest.mark.parametrize(
    ("seats", "deals", "floor"), [(2, 300, 0.58), (3, 150, 0.71), (4, 200, 0.77)]
)
def test_heuristic_outscores_greedy(seats, deals, floor):
    assert score_against_greedy(heuristic, seats, deals) > floor


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_heuristic_finishes_games_against_itself_without_stalling(seats):
    ends = {play_out(deck_for("self", number), [heuristic] * seats)[1].end for number in range(30)}
    assert ends <= {"fool", "draw"}


@pytest.mark.parametrize(
    ("moves", "choice"),
    [
        pytest.param("", "7C", id="leads its cheapest plain card"),
        pytest.param("7C", "8C", id="beats in suit"),
        pytest.param("7C, 8C", "pass", id="throws in no trump"),
        pytest.param("AH", "take", id="takes one card to save a trump"),
        pytest.param("7S", "take", id="takes a trump that it could beat"),
    ],
)
def test_heuristic_gathers_trumps_early(moves, choice):
    position = play(deal("7C 7S 9D TD JD AH", "8C 9S TC JC QC KC"), moves)
    assert str(heuristic.choose(position.view(position.to_move))) == choice


@pytest.mark.parametrize(
    ("cards", "moves", "choice"),
    [
        pytest.param(("7C 9D", "8C 6D"), "", "9D", id="leads what cannot be beaten in suit"),
        pytest.param(("6C 8D", "8C 9C"), "6C", "9C", id="beats with a rank the attacker lacks"),
        pytest.param(("6C 6S", "8C 9C"), "6C, 8C", "6S", id="throws in a trump"),
    ],
)
def test_heuristic_counts_cards_once_the_stock_is_gone(cards, moves, choice):
    position = play(midgame(*cards), moves)
    assert str(heuristic.choose(position.view(position.to_move))) == choice
