import json
from random import Random

import pytest
from support import EXAMPLES

from durak_ladder.ratings.sprt import Losses, SequentialTest, log_likelihood_ratio

PAIRS = [Losses(2 - won, won) for won in (0, 0.5, 1, 1.5, 2)]


@pytest.mark.parametrize(
    "case", json.loads((EXAMPLES / "ratings.json").read_text())["sprt"]["cases"]
)
def test_the_ratio_matches_the_published_figures(case):
    deals = dict(zip(PAIRS, case["counts"], strict=True))
    llr = log_likelihood_ratio(deals, case["elo0"], case["elo1"])
    assert llr == pytest.approx(case["llr"], abs=1e-4)


def verdict(draw, elo1, seats=2):
    test = SequentialTest(0, elo1, seats)
    for _ in range(100_000):
        test.add(draw())
        if test.verdict != "undecided":
            break
    return test.verdict


@pytest.mark.parametrize(
    ("always", "expected"),
    [(Losses(1, 1), "H0"), (Losses(0, 2), "H1"), (Losses(2, 0), "H0")],
    ids=["identical bots", "a clean sweep", "no game won"],
)
def test_it_ends_when_every_deal_goes_the_same_way(always, expected):
    assert verdict(lambda: always, elo1=10) == expected


@pytest.mark.slow
@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize(("true_elo", "wrong"), [(0, "H1"), (30, "H0")])
def test_it_errs_about_one_time_in_twenty(seats, true_elo, wrong):
    rng, odds = Random(f"{seats} {true_elo}"), 10 ** (true_elo / 400)

    def draw():
        if seats == 2:
            share = odds / (1 + odds)
            # The deal favours one seat, which is the new bot's in one leg only.
            luck = rng.uniform(-0.4, 0.4)
            won = sum(rng.random() < share + side * luck for side in (1, -1))
            return Losses(2 - won, won)
        chances = [rng.uniform(0, 0.5) for _ in range(seats)]
        return Losses(
            sum(rng.random() < chance / odds for chance in chances),
            sum(rng.random() < chance for chance in chances),
        )

    rate = sum(verdict(draw, 30, seats) == wrong for _ in range(1000)) / 1000
    print(f"error rate {rate:.1%}")
    assert 0.02 <= rate <= 0.06
