"""The sharing of slot time, in simulated time."""

from collections import Counter, namedtuple
from random import Random

import pytest

from durak_ladder.arena.scheduling.shares import Shares
from durak_referee.result import BotReport

Version = namedtuple("Version", "id owner_id name is_house competes", defaults=["bot", False, True])
HOUSE = [Version(n, 0, name, True, False) for n, name in ((101, "greedy"), (102, "random"))]


def one_slot(paces, matches, shares=None):
    """Every upload always needs games. Gives each owner's seconds, and how often pairs met."""
    shares, rng = shares or Shares(60), Random(1)
    able, needs = [*paces, *HOUSE], {2: {version.id for version in paces}}
    used, met = Counter(), Counter()
    for _ in range(matches):
        shares.catch_up(paces)
        fair = shares.within_share(able, needs, [])
        first = rng.choice([version for version in fair if version in paces])
        rival = rng.choice([v for v in fair if v.owner_id != first.owner_id])
        met[frozenset([first.id, rival.id])] += 1
        for version in (first, rival):
            seconds = paces.get(version, 0.1)
            shares.charge(version, seconds)
            shares.note_pace(version, BotReport(awaited_seconds=seconds), 60)
            used[version.owner_id] += seconds
    return used, met


def test_owners_get_equal_time_however_slow_or_many_their_bots_are():
    paces = {Version(1, 1): 540, Version(2, 2): 1} | {Version(n, 3): 5 for n in (3, 4, 5)}
    used, _ = one_slot(paces, 15_000)
    assert [used[1], used[3]] == pytest.approx([used[2]] * 2, rel=0.1)


def test_slow_bots_still_meet_each_other():
    _, met = one_slot({Version(n, n): 100 + 20 * n for n in range(1, 7)}, 600)
    assert all(met[frozenset([a, b])] for a in range(1, 7) for b in range(1, a))


def test_a_newcomer_has_saved_up_no_time():
    shares, old, new = Shares(60), Version(1, 1), Version(2, 2)
    one_slot({old: 5}, 1000, shares)
    used, _ = one_slot({old: 5, new: 5}, 50, shares)
    assert used[1] > 0.7 * used[2]


def test_a_slow_match_under_way_counts_against_the_slow_bot_alone():
    shares, slow, quick = Shares(60), Version(1, 1), Version(2, 2)
    shares.note_pace(slow, BotReport(awaited_seconds=54), games=6)
    able, under_way = [slow, quick, *HOUSE], [([slow, quick], 300.0)]
    assert shares.within_share(able, {2: {1, 2}}, under_way) == [quick, *HOUSE]
    assert shares.quick(able, under_way, 10) == [quick, *HOUSE]


def test_an_overrun_counts_against_all_at_the_table_but_a_house_bot_of_known_pace():
    shares, sly, other = Shares(60), Version(1, 1), Version(2, 2)
    untried = Version(103, 0, "search", True)
    shares.note_pace(HOUSE[1], BotReport(awaited_seconds=0.1), games=60)
    under_way = [([sly, untried, *HOUSE], 11.0)]
    assert shares.quick([sly, other, untried, *HOUSE], under_way, 10) == [other, *HOUSE]


def test_no_upload_sits_out_for_a_house_bot():
    shares, upload = Shares(60), Version(1, 1)
    shares.charge(upload, 500)
    assert upload in shares.within_share([upload, *HOUSE], {2: {1, 101, 102}}, [])


def test_a_table_is_filled_even_by_those_who_are_ahead():
    shares, able = Shares(60), [Version(n, n) for n in (1, 2, 3, 4)]
    for version in able[1:]:
        shares.charge(version, 100 * version.id)
    assert shares.within_share(able, {3: {1}}, []) == able[:3]


def test_a_challenge_counts_in_its_owners_share_unless_nobody_else_waits():
    shares, ann, bob = Shares(60), Version(1, 1), Version(2, 2)
    shares.challengers = {1}
    shares.charge_owner(1, 300)
    used, _ = one_slot({ann: 5, bob: 5}, 50, shares)
    assert (used[1], shares.lead_of_owner(1)) == (0, pytest.approx(300 - used[2], abs=5))
    shares.catch_up(HOUSE)
    assert shares.lead_of_owner(1) == 0
