"""`solve`: exact values, its budget, and what it refuses."""

import math
import pickle
from collections import Counter

import pytest
from rules.endgames import small_endgame, values_of_moves
from rules.helpers import midgame, play, playout

from durak_rules import DECK, Move, OutOfNodes, Position, solve
from durak_rules.position import STALL_BOUTS


def checked_score(position):
    values = values_of_moves(position)
    score, moves = solve(position)
    assert score == max(values.values())
    best = {move for move in values if values[move] == score}
    assert set(moves) <= best and len(moves) == (1 if score == 1 else len(best))
    return score


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_solver_agrees_with_brute_force(seats):
    scores = Counter(checked_score(small_endgame(seed, seats)) for seed in range(500))
    assert min(scores[0], scores[0.5], scores[1]) >= 5


@pytest.mark.parametrize("bouts_left", [1, 2, 3])
def test_the_solver_is_exact_on_the_brink_of_a_stall(bouts_left):
    changed = 0
    for seed in range(200):
        score = checked_score(small_endgame(seed, 2, STALL_BOUTS - bouts_left))
        changed += score != solve(small_endgame(seed, 2)).score
    assert changed


def test_the_same_hands_are_told_apart_by_the_bouts_left_before_a_stall():
    """A solver that remembered only the hands would take this for a win."""
    assert checked_score(midgame("7S 8D 9H TC", "8C TH", idle_bouts=STALL_BOUTS - 3)) == 0.5


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_two_seats_of_a_dealt_game_have_too_few_cards_to_stall(seats):
    counts = [
        position.idle_bouts + len(position.hand(position.attacker))
        for seed in range(20)
        for position in playout(seats, seed)
        if sum(map(position.is_out, range(seats))) == seats - 2
    ]
    assert counts and max(counts) <= len(DECK) < STALL_BOUTS


def test_a_node_is_one_move_tried():
    position = midgame("7C", "6C")  # The nodes are the lead, and the take that must follow.
    assert solve(position, budget=2) == (1, (Move.parse("7C"),))
    for budget in (0, 1):
        with pytest.raises(OutOfNodes):
            solve(position, budget)


@pytest.mark.parametrize("budget", [10**30, 1e6, math.inf])
def test_a_budget_may_be_as_large_as_one_likes(budget):
    assert solve(midgame("7C", "6C"), budget).score == 1


def test_solving_leaves_the_position_as_it_was():
    position = play(midgame("6C 7D 9H JS", "7C 8D TH 6S"), "6C")
    before = position.view(0), position.view(1)
    solution = solve(position)
    assert (position.view(0), position.view(1)) == before
    assert pickle.loads(pickle.dumps(solution)) == solution


@pytest.mark.parametrize(
    ("position", "budget", "error", "words"),
    [
        (Position(DECK), 9, ValueError, "no stock, and this one's size is 24"),
        (midgame("6C", "7C", "8C"), 9, ValueError, "two seats left, and this one has 3"),
        (play(midgame("7C", "6C"), "7C, take"), 9, ValueError, "the game is over"),
        (midgame("7C", "6C"), -1, ValueError, "0 nodes or more, not -1"),
        (midgame("7C", "6C").view(0), 9, TypeError, "takes a Position"),
        (None, 9, TypeError, "takes a Position"),
    ],
)
def test_the_solver_says_why_it_refuses(position, budget, error, words):
    with pytest.raises(error, match=words):
        solve(position, budget)
