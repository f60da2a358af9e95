"""Compares a board's fit with the plain dense fit of the same games."""

import numpy as np
import pytest
from simulated import ANCHOR, history, listing_of, match_sums

from durak_ladder.arena.boards.board import Board, Ledger
from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.sums.by_deal import DealSums


def board_of(matches, playing, before=None):
    ledger = Ledger(len(matches[0][0]))
    ledger.add({n: match_sums(*match) for n, match in enumerate(matches, 1)})
    return Board(ledger, listing_of(playing, provisional_games=1), before)


def dense_fit(matches):
    results = DealSums()
    for lineup, losses in matches:
        for seat, count in enumerate(losses):
            results.add_deal([([str(version) for version in lineup], [seat])], count)
    return fit(results, (str(ANCHOR), 1500))


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_small_ladder_is_rated_exactly_from_any_start(seats):
    matches, playing = history(seats, versions=30, playing=8, matches_each=4)
    dense, unrelated = dense_fit(matches), board_of(*history(seats, 40, 8, seed=1))
    for before in (None, unrelated):
        rows = board_of(matches, playing, before).rows()
        for wanted in dense.standings:
            row = rows[int(wanted.name)]
            assert (row.elo, row.elo + row.margin, row.games) == pytest.approx(
                (wanted.elo, wanted.high, wanted.games), abs=0.001
            )
        for wanted in dense.ranked(map(str, playing)):
            row = rows[int(wanted.name)]
            assert row[-3:] == (wanted.rank, wanted.best_rank, wanted.worst_rank)


@pytest.mark.parametrize("contemporaries", [True, False])
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_folding_the_retired_keeps_elo_and_barely_moves_margins(seats, contemporaries, monkeypatch):
    monkeypatch.setattr("durak_ladder.ratings.fit.KEPT", 40)
    matches, playing = history(seats, versions=400, playing=30, contemporaries=contemporaries)
    board = board_of(matches, playing)
    assert len(board.exact) == 40
    for wanted in dense_fit(matches).standings:
        elo, margin = board.rating_of(version := int(wanted.name))
        assert elo == pytest.approx(wanted.elo, abs=0.01)
        within = 0.03 if version in playing else 0.1
        assert margin == pytest.approx(wanted.high - wanted.elo, rel=within, abs=0.001)


def test_a_ledger_grows_with_its_line_ups_and_not_with_its_matches():
    ledger = Ledger(2)
    for number in range(1, 101):
        ledger.add({number: match_sums([1, 2 + number % 2], [20, 40])})
        board = Board(ledger, listing_of([1, 2, 3]))
        assert (board.games_of((1, 2)), board.games_of((2, 3))) == (number // 2 * 60, 0)
    assert len(ledger.sums.totals().games) <= 4


def test_versions_that_never_met_are_not_ranked_against_each_other():
    rows = board_of([([1, 2], [10**5, 0]), ([3, 4], [50, 50])], [1, 2, 3, 4, 5]).rows()
    assert [(rows[v].best_rank, rows[v].worst_rank) for v in (1, 2, 3)] == [(2, 4), (1, 3), (1, 4)]
    assert (rows[5].games, rows[5].rank) == (0, None)


def test_until_the_anchor_plays_the_mean_is_1500():
    board = board_of([([2, 3], [45, 15])], [1, 2, 3])
    (idle, _), (low, _), (high, _) = map(board.rating_of, (1, 2, 3))
    assert (idle, low + high) == pytest.approx((1500, 3000)) and high - low > 150


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_forfeits_in_bulk_cost_in_full_and_count_as_little_evidence(seats):
    lineup, even, last = list(range(1, seats + 1)), np.full(seats, 60 // seats), np.eye(seats)[-1]

    def rating(losses_and_forfeits):
        return board_of([(lineup, *pair) for pair in losses_and_forfeits], lineup).rating_of(seats)

    # All three have the same losses. In the last two, a fifth of the games are forfeited.
    plain = rating([(4 * even + 60 * last, 0 * last)] * 4)
    spread = rating([(4 * even + 60 * last, 60 * last)] * 4)
    bunched = rating([(even, 0 * last)] * 16 + [(60 * last, 60 * last)] * 4)
    assert spread == plain
    assert bunched[0] == pytest.approx(plain[0], abs=0.1) and plain[0] < 1450
    assert bunched[1] > 2 * plain[1]
