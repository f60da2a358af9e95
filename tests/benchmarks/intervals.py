"""How often intervals and verdicts are right, in seeded simulations with dice in place of bots.

It takes about 20 minutes. Each part's docstring has the figures that it gives.
"""

import math
from functools import partial
from itertools import product

import numpy as np
from measure import report
from simulated import Simulated
from simulated_coverage import (
    coverage,
    export_runs,
    fit_coverage,
    ladder_coverage,
    luckiest_copy,
    match_coverage,
    match_runs,
    tournament_runs,
    try_out,
    wrong_verdicts,
)
from simulated_runs import FLAKY, Dice, sequential

EFFECTS = ["seat", "bot", "none", "unmirrored"]


def intervals(size=1.0):
    """`size` scales the number of runs. The targets hold only at the full size."""

    def runs(full):
        return math.ceil(size * full)

    _without_faults(runs)
    _local_runs_with_a_faulty_bot(runs)
    _ladders(runs)
    _owners(runs)
    _sequential_tests(runs)


def _report_coverage(name, share):
    report(name, 100 * share, "%", at_least=92)


def _without_faults(runs):
    """Measures how often the 95% interval holds the truth in 1,500 tournaments or 4,000 matches.

    A match's interval is for the Elo difference at two seats, and for the score at four. True
    ratings are normal, with `spread` as their standard deviation, and every line-up plays `deals`
    deals. Under `seat` and `bot`, 70% of a deal's games reuse the same luck, which is tied to the
    seat or to the bot. Under `none` the games are independent, and under `unmirrored` a deal is one
    game. The standard error is up to 0.7 points.

    interval  spread  seats  bots  deals  seat   bot    none   unmirrored
    rating    100     2      2     10     95.9%  96.3%  96.3%  98.5%
    rating    100     2      2     200    94.7%  95.1%  94.9%  96.3%
    rating    100     2      4     10     96.1%  95.6%  95.5%  96.1%
    rating    100     2      4     200    94.5%  95.0%  95.3%  95.0%
    rating    100     4      4     10     97.7%  96.2%  97.6%  98.9%
    rating    100     4      4     200    94.7%  94.9%  95.6%  95.2%
    rating    100     4      5     10     95.6%  95.1%  95.7%  96.8%
    rating    100     4      5     200    95.0%  94.5%  95.1%  95.1%
    rating    400     2      4     10     93.0%  92.9%  93.8%  91.0%
    rating    400     2      4     200    94.3%  94.2%  94.6%  93.9%
    match     100     2      2     10     96.5%  94.8%  95.7%  96.0%
    match     100     2      2     200    94.9%  94.8%  95.2%  94.5%
    match     100     4      4     10     97.2%  94.5%  95.8%  95.5%
    match     100     4      4     200    94.5%  95.2%  95.1%  95.3%
    match     400     2      2     10     92.2%  91.6%  91.5%  84.7%
    match     400     2      2     200    95.3%  94.7%  95.8%  93.9%

    With ten games in all, a board's intervals are on the wide side. With ten deals between bots
    that are many hundreds of Elo apart they miss too often, because a sweep cannot show how large
    the gap is, so those rows have no target. The ratings' two paddings were chosen on these runs.
    """

    def show(name, spread, deals, effect, share):
        target = None if (spread, deals) == (400, 10) else 92
        report(f"{name}, spread {spread}, {deals} deals, {effect}", 100 * share, "%", target)

    fields = [(100, 2, 2), (100, 2, 4), (100, 4, 4), (100, 4, 5), (400, 2, 4)]
    for (spread, seats, bots), deals, effect in product(fields, (10, 200), EFFECTS):
        share, _ = fit_coverage(seats, bots, deals, effect, runs(1500), spread)
        show(f"{bots} bots at {seats} seats", spread, deals, effect, share)
    matches = [(100, 2), (100, 4), (400, 2)]
    for (spread, seats), deals, effect in product(matches, (10, 200), EFFECTS):
        share = match_coverage(seats, deals, effect, runs(4000), spread)
        show(f"match at {seats} seats", spread, deals, effect, share)


def _local_runs_with_a_faulty_bot(runs):
    """Measures how often intervals hold the long-run value, if a bot forfeits 15% of its parts.

    The long-run value includes those forfeits. In an export, only the honest bots are judged.

    run                           seats  the faulty bot's parts  runs with a forfeit  all runs
    match, 100 deals              2      2                       99.4%                58.0%
    match, 100 deals              4      4                       99.8%                70.0%
    match, 400 deals              2      8                       100.0%               75.0%
    match, 1,200 deals            2      24                      98.4%                95.8%
    match, 300 deals              4      24                      97.4%                95.8%
    tournament of 2, 100 deals    2      2                       100.0%               58.1%
    tournament of 2, 1,200 deals  2      24                      98.4%                95.8%
    tournament of 6, 50 deals     2      10                      95.6%                93.1%
    tournament of 6, 25 deals     4      40                      96.0%                96.0%
    export of a ladder of 6       2      10 or more              95.5%                95.2%
    export of a ladder of 6       4      10 or more              94.5%                95.0%

    The last column is low where most runs never meet the fault: with two parts, 72% do not.
    """
    for name, results in {
        "match of 100 deals, 2 seats": match_runs(2, 100, 2, runs(2000)),
        "match of 100 deals, 4 seats": match_runs(4, 100, 2, runs(1000)),
        "match of 400 deals, 2 seats": match_runs(2, 400, 8, runs(1000)),
        "match of 1,200 deals, 2 seats": match_runs(2, 1200, 24, runs(500)),
        "match of 300 deals, 4 seats": match_runs(4, 300, 24, runs(500)),
        "tournament of 2, 100 deals": tournament_runs(2, 2, 100, 2, runs(2000)),
        "tournament of 2, 1,200 deals": tournament_runs(2, 2, 1200, 24, runs(500)),
        "tournament of 6, 50 deals, 2 seats": tournament_runs(6, 2, 50, 2, runs(400)),
        "tournament of 6, 25 deals, 4 seats": tournament_runs(6, 4, 25, 2, runs(400)),
        "export of a ladder, 2 seats": export_runs(2, runs(150)),
        "export of a ladder, 4 seats": export_runs(4, runs(150)),
    }.items():
        with_a_forfeit, in_all = coverage(results)
        _report_coverage(f"{name}, with a forfeit", with_a_forfeit)
        report("  in all runs", 100 * in_all, "%")


def _ladders(runs):
    """Measures how often honest bots' intervals hold on a ladder with the default settings.

    They are judged when all bots first have a rank, and when the honest ones have settled to ± 20.
    True ratings have a standard deviation of 100 Elo. The faulty bot forfeits 15% of its matches
    whole, and is never benched. The standard error is about 1 point.

    bots  seats  one faulty: ranked  settled  none faulty: ranked  settled
    6     2      95.2%               96.5%    93.3%                94.8%
    6     3      95.7%               94.3%    94.0%                94.5%
    6     4      95.0%               95.2%    96.0%                94.7%
    20    2      95.4%               93.3%    93.9%                94.7%
    20    3      96.1%               93.5%    95.6%                93.9%
    20    4      96.0%               95.4%    96.5%                96.4%
    """
    for (bots, full), seats, faults in product([(6, 150), (20, 40)], (2, 3, 4), (0.15, 0)):
        ranked, settled = ladder_coverage(seats, bots, runs(full), faults)
        faulty = "one" if faults else "none"
        _report_coverage(f"ladder of {bots} at {seats} seats, {faulty} faulty, ranked", ranked)
        _report_coverage("  settled", settled)


def _owners(runs):
    """Measures how many Elo above the truth an owner can get, at two seats among six other bots.

    Each try plays 600 games. A cell is the mean of 60 ladders, with two standard errors.

    the owner                                                              ranked   at rest
    goes back to the luckiest of 30 copies                                 −1 ± 3   −2 ± 2
    the same, if its earlier games counted                                 +26 ± 2  +13 ± 2
    starts afresh until a first rank is 25 Elo too high, at most 30 times  +15 ± 4  +9 ± 3

    The last row is the trick that remains: an owner can drop an unlucky rating and stop at a lucky
    one. An owner who lets each of 30 tries settle can keep about the margin of 20 Elo.
    """
    for name, gains_of, target in [
        ("going back to the luckiest of 30", partial(_going_back, afresh=True), 10),
        ("the same, if its earlier games counted", partial(_going_back, afresh=False), None),
        ("starting afresh until lucky", _starting_again, None),
    ]:
        gains = np.array([gains_of(seed) for seed in range(runs(60))])
        for title, column in zip((f"{name}, ranked", "  at rest"), gains.T, strict=True):
            error = 2 * column.std() / len(column) ** 0.5
            report(title, column.mean(), f"± {error:.0f} Elo", at_most=target)


def _going_back(seed, afresh):
    ladder, luckiest = luckiest_copy(seed, copies=30)
    if afresh:
        ladder.fresh_after[luckiest] = ladder.matches
    return try_out(ladder, luckiest), try_out(ladder, luckiest, settled=True)


def _starting_again(seed):
    ladder = Simulated(2, 6, seed)
    ladder.play_until()
    for _ in range(30):
        ladder.fresh_after[7] = ladder.matches
        if (gain := try_out(ladder, 7)) > 25:
            break
    return gain, try_out(ladder, 7, settled=True)


def _sequential_tests(runs):
    """Measures how often a sequential test gives the wrong verdict.

    With bounds of 0 and 30 and deals that favour some seats, it errs at two seats in 3.7% of runs
    if the truth is 0, and in 2.8% if it is 30. At four seats it errs in 3.4% and 3.9%.

    With bounds of 0 and 50, it wrongly passes a bot that forfeits 15% of its parts in 2% of the
    runs that have a forfeit. It does so in about half of all runs, as it often decides before one.
    """
    for seats, truth in product((2, 4), (0, 30)):
        share = wrong_verdicts(seats, truth, runs(1000))
        report(f"wrong verdicts at {seats} seats, truth {truth}", 100 * share, "%", at_most=6)
    for others in ("", "ab"):
        seats = len(others) + 1 if others else 2
        # At this chance to lose a game that it plays, the faulty bot loses its even share in all.
        chance = (1 / seats - 0.15) / 0.85
        lead = 400 * math.log10((1 - chance) / chance / (seats - 1))
        elo = {FLAKY: 1500 + lead, "old": 1500} | dict.fromkeys(others, 1500)
        tests = (sequential(Dice(elo, 2, seed), 0, 50) for seed in range(runs(200)))
        with_a_forfeit, in_all = coverage(
            (bool(tally.bots[FLAKY].forfeits), test.verdict == "H1") for test, tally in tests
        )
        report(f"faulty bot passed at {seats} seats, with a forfeit", 100 * with_a_forfeit, "%")
        report("  in all runs", 100 * in_all, "%")
