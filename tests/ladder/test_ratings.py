import json
import math
import random
from itertools import combinations
from pathlib import Path

import choix
import numpy as np
import pytest

from durak_ladder.ratings import intervals
from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_referee.errors import ArenaError

PUBLISHED = json.loads((Path(__file__).parents[1] / "examples/ratings.json").read_text())
ELO = 400 / math.log(10)
NAMES = ["a", "b", "c", "d", "e", "f"]


def duels(*wins):
    """Takes (winner, loser, games), and gives each game a deal of its own."""
    results = DealSums()
    for winner, loser, count in wins:
        results.add_deal([([winner, loser], [1])], count)
    return results


def collect(deals):
    results = DealSums()
    for deal in deals:
        results.add_deal(deal)
    return results


def random_games(seats, count, *, messy):
    """Messy games share losses, and may seat a bot twice."""
    rng = random.Random(seats)
    if not messy:
        return [(rng.sample(NAMES, seats), [0]) for _ in range(count)]
    return [
        (rng.choices(NAMES, k=seats), rng.sample(range(seats), rng.choice([1, 1, 2, seats])))
        for _ in range(count)
    ]


def random_deals(seats):
    games = random_games(seats, 300, messy=True)
    return [games[start : start + 1 + start % 4] for start in range(0, 300, 5)] * 2


def by_name(ratings):
    return {row.name: row for row in ratings.standings}


def ranges(standings):
    return [(row.rank, row.name, row.best_rank, row.worst_rank) for row in standings]


def test_the_baseball_season_gives_the_published_estimates_and_errors():
    season = PUBLISHED["baseball"]
    teams = season["teams"]
    wins = [(a, b, season["wins"][i][j]) for i, a in enumerate(teams) for j, b in enumerate(teams)]
    ratings = fit(duels(*wins), ("Baltimore", 0), prior=False)
    order = [ratings.names.index(team) for team in teams]
    errors = np.sqrt(ratings.model_covariance.diagonal()[order]) / ELO
    assert ratings.elo[order] / ELO == pytest.approx(season["estimates"], abs=5e-5)
    assert errors == pytest.approx(season["model_standard_errors"], abs=5e-5)
    assert np.sqrt(ratings.covariance.diagonal()[order]) / ELO == pytest.approx(errors, rel=0.1)
    assert [(row.name, row.games) for row in ratings.standings] == [(team, 78) for team in teams]


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("prior", [True, False])
def test_ratings_agree_with_choix(seats, prior):
    games = random_games(seats, 60, messy=False)
    # To choix, the loser is the one chosen. Its penalty is alpha times the sum of squares.
    choices = [(NAMES.index(names[0]), [NAMES.index(n) for n in names[1:]]) for names, _ in games]
    alpha = (ELO / 400) ** 2 / 2 if prior else 1e-9
    weakness = choix.opt_top1(len(NAMES), choices, alpha=alpha, tol=1e-10)
    ratings = fit(collect([game] for game in games), prior=prior)
    assert ratings.elo == pytest.approx(1500 - ELO * (weakness - weakness.mean()), abs=0.01)


@pytest.mark.parametrize("seats", [2, 4])
def test_the_covariance_equals_a_sandwich_summed_deal_by_deal(seats, monkeypatch):
    monkeypatch.setattr(intervals, "PADDING", 0)
    deals = random_deals(seats)
    ratings = fit(collect(deals), prior=False)
    information, residuals = np.zeros((6, 6)), np.zeros((len(deals), 6))
    for residual, deal in zip(residuals, deals, strict=True):
        for names, losers in deal:
            seated = np.eye(6)[[NAMES.index(name) for name in names]]
            chances = np.exp(-seated @ ratings.elo / ELO)
            expected = chances @ seated / chances.sum()
            residual += seated[losers].mean(axis=0) - expected
            information += np.diag(expected) - np.outer(expected, expected)
    bread = ELO * np.linalg.pinv(information, rcond=1e-9)
    assert residuals.sum(axis=0) == pytest.approx(0, abs=1e-6)
    assert ratings.covariance == pytest.approx(bread @ residuals.T @ residuals @ bread)


def test_the_order_of_deals_games_and_seats_does_not_matter():
    deals = random_deals(4)
    turned = [
        [(names[::-1], [3 - seat for seat in losers]) for names, losers in deal[::-1]]
        for deal in deals[::-1]
    ]
    one, other = fit(collect(deals)), fit(collect(turned))
    assert one.elo == pytest.approx(other.elo)
    assert one.covariance == pytest.approx(other.covariance)
    assert ranges(one.standings) == ranges(other.standings)


def test_a_count_stands_for_that_many_deals():
    deals, counted = random_deals(3), DealSums()
    for deal in deals:
        counted.add_deal(deal, count=3)
    assert fit(counted).covariance == pytest.approx(fit(collect(deals * 3)).covariance)


@pytest.mark.parametrize("columns", [1, 7])
def test_the_size_of_a_batch_does_not_matter(columns, monkeypatch):
    results = collect(random_deals(3))
    whole = fit(results)
    monkeypatch.setattr(intervals, "BATCH_COLUMNS", columns)
    assert fit(results).covariance == pytest.approx(whole.covariance)


def test_greedy_is_1500_where_it_plays_unless_another_anchor_is_named():
    results = duels(("a", "greedy", 30), ("greedy", "a", 10))
    greedy, named = by_name(fit(results))["greedy"], by_name(fit(results, ("a", 2000)))["a"]
    assert (greedy.low, greedy.elo, greedy.high) == (1500, 1500, 1500)
    assert (named.low, named.elo, named.high) == (2000, 2000, 2000)


def test_without_greedy_ratings_and_intervals_are_relative_to_the_mean():
    results = duels(("a", "b", 30), ("b", "a", 10))
    (a, b), anchored = fit(results).standings, fit(results, ("b", 0)).standings[0]
    assert a.elo + b.elo == pytest.approx(3000)
    assert a.high - a.low == pytest.approx((anchored.high - anchored.low) / 2)


@pytest.mark.parametrize(
    ("anchor", "message"), [(("z", 0), "'z' played no game.*a, b"), (("a", math.nan), "finite")]
)
def test_a_bad_anchor_is_refused(anchor, message):
    with pytest.raises(ArenaError, match=message):
        fit(duels(("a", "b", 1)), anchor)


def test_no_results_give_an_empty_board():
    ratings = fit(DealSums(), prior=False)
    assert ratings.standings == ratings.groups == []


def test_an_unbeaten_bot_gets_a_finite_rating_that_grows_with_its_wins():
    one, some, many = (by_name(fit(duels(("a", "greedy", n))))["a"] for n in (1, 50, 10**8))
    assert 1500 < one.elo < some.elo < many.elo < many.high < 6000
    assert one.low < 1500 < some.low
    assert many.high - many.low > 200


def test_a_long_chain_of_lopsided_results_converges():
    pairs = [(f"{n:02}", f"{n + 1:02}") for n in range(30)]
    results = duels(*((a, b, 10**6) for a, b in pairs), *((b, a, 1) for a, b in pairs))
    assert np.diff(fit(results, prior=False).elo) == pytest.approx(-2400, abs=0.01)


@pytest.mark.parametrize(
    ("wins", "cause"),
    [
        (["ab", "ba", "ca"], "c never lost to"),
        (["ab", "ba", "ac"], "c never beat"),
        (["ab", "ba", "cd", "dc", "ca"], "c, d never lost to"),
        (["ab", "ba", "cd", "dc"], "c, d never met a, b"),
    ],
)
def test_without_the_prior_a_fit_with_no_maximum_names_the_cause(wins, cause):
    with pytest.raises(ArenaError, match=f": {cause}.*Keep the prior"):
        fit(duels(*((a, b, 2) for a, b in wins)), prior=False)


def test_groups_that_never_met_are_flagged_and_not_ranked_against_each_other():
    ratings = fit(duels(("a", "b", 10**5), ("b", "c", 10**5), ("x", "y", 50), ("y", "x", 50)))
    assert ratings.groups == [["a", "b", "c"], ["x", "y"]]
    rows = by_name(ratings)
    assert (rows["a"].best_rank, rows["a"].worst_rank) == (1, 3)
    assert (rows["x"].best_rank, rows["x"].worst_rank) == (1, 5)


def test_one_deal_between_two_busy_groups_leaves_their_gap_uncertain():
    results = duels(*((a, b, 5000) for a, b in ["ab", "ba", "xy", "yx"]))
    results.add_deal([(["a", "x"], [0]), (["x", "a"], [0])])
    rows = by_name(fit(results, ("a", 0)))
    assert rows["b"].high < 10
    assert rows["x"].high > 300


def test_a_shared_loss_counts_by_its_share():
    results = DealSums()
    results.add_deal([(["a", "b", "c"], [0, 1])], 2)
    results.add_deal([(["a", "b", "c"], [0, 1, 2])], 3)
    results.add_deal([(["a", "b", "c"], [0])], 2)
    # The losses are 4, 2 and 1.
    step = ELO * math.log(2)
    assert fit(results, ("a", 0), prior=False).elo == pytest.approx([0, step, 2 * step])


def test_a_bot_in_two_seats_has_two_chances_to_lose_in_one_game():
    ratings = fit(collect([(["a", "b", "a"], [seat])] for seat in range(3)), prior=False)
    assert ratings.elo == pytest.approx([1500, 1500])
    assert ratings.games == [3, 3]


def test_repeating_the_games_of_a_deal_adds_no_certainty():
    games = random_games(2, 600, messy=False)
    once, repeated = (fit(collect([game] * times for game in games)) for times in (1, 5))
    assert repeated.covariance.diagonal() == pytest.approx(once.covariance.diagonal(), rel=0.05)


def test_identical_bots_in_mirrored_deals_keep_an_open_interval():
    ratings = fit(collect([[(["greedy", "twin"], [0]), (["twin", "greedy"], [0])]] * 10))
    assert ranges(ratings.standings) == [(1, "greedy", 1, 2), (2, "twin", 1, 2)]
    assert ratings.standings[1].high > 1550


def test_rank_ranges_follow_the_significant_differences():
    wins = [(a, b, 52 if a + b == "bc" else 90) for a, b in combinations("abcd", 2)]
    ratings = fit(duels(*wins, *((b, a, 100 - count) for a, b, count in wins)))
    assert ranges(ratings.standings) == [
        (1, "a", 1, 1), (2, "b", 2, 3), (3, "c", 2, 3), (4, "d", 4, 4),
    ]  # fmt: skip
    assert ranges(ratings.ranked(["d", "c"])) == [(1, "c", 1, 1), (2, "d", 2, 2)]
    assert ratings.ranked(["c"])[0].low == by_name(ratings)["c"].low
    assert ratings.ranked([]) == []
    with pytest.raises(ArenaError, match="cannot rank z"):
        ratings.ranked(["a", "z"])


def test_bots_whose_intervals_overlap_can_still_be_told_apart():
    wins = [("a", "b", 600), ("b", "a", 400), ("b", "greedy", 2), ("greedy", "b", 2)]
    a, b = fit(duels(*wins)).ranked(["a", "b"])
    assert a.low < b.elo
    assert (a.worst_rank, b.best_rank) == (1, 2)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ((["a", "b", "c"], [0]), "own board"),
        ((["a"], [0]), "at least 2"),
        *(((["a", "b"], losers), "losers must") for losers in ([], [2], [-1], [0, 0])),
    ],
)
def test_a_malformed_deal_is_refused_whole(game, cause):
    results = duels(("a", "b", 1))
    with pytest.raises(ValueError, match=cause):
        results.add_deal([(["a", "b"], [0]), game])
    assert fit(results).games == [1, 1]
