"""Tests the audit on real bots and in simulation. `make bench ONLY=finals` runs more seeds."""

import json
import subprocess
import sys

import pytest
from contests import DICE, FIRST, GREEDY, LAST, SEARCH, add_files, add_teams
from hosting import Arena
from simulated import match_sums
from simulated_audits import BONUS, FRIENDS, Field
from support import write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.audit import collusion, copies
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.store.bots import versions
from durak_ladder.store.db import schema
from durak_ladder.store.matches import write_matches

# The search for copies starts a table for every bot, and `search` is slow.
FEW_PROBES = "report.PROBE_GAMES = {}"
NO_PROBES = "report.Audit.find_copies = lambda *_: ([], None)"


def audit(shortcut, *flags):
    """Runs `durak audit` after a line of Python, and returns what it prints."""
    imports = "from durak_ladder.contest.audit import report; from durak_cli.main import main"
    command = [sys.executable, "-c", f"{imports}; {shortcut}; main()", "audit", *map(str, flags)]
    return subprocess.check_output(command, text=True)


@pytest.mark.slow
def test_copies_are_found_by_their_files_and_by_their_play(tmp_path, sandbox):
    arena = Arena(tmp_path, jobs=2).without_search()
    own_dice = "import random\n" + FIRST.replace(
        "turn.legal_moves[0]", "random.choice(turn.legal_moves)"
    )
    with arena.store() as store:
        tokens = add_teams(store, thief=SEARCH, one=own_dice, two=own_dice, first=FIRST, last=LAST)
        add_files(store, tokens["last"], "spare", LAST)
    printed = json.loads(audit(FEW_PROBES.format(12), "--data", arena.data, "--json"))
    found = {tuple(group["bots"]): group for group in printed["copies"]}
    assert found.keys() == {("thief", "search"), ("one", "two")}
    [by_play], [by_files] = found["thief", "search"]["pairs"], found["one", "two"]["pairs"]
    assert by_play["same_moves"] == by_play["positions"] > 250 and not by_play["same_files"]
    assert by_files["same_files"] and by_files["same_moves"] < 0.8 * by_files["positions"]
    assert found["thief", "search"]["teams"] == ["THIEF", "house"]


def test_names_and_the_manifest_do_not_hide_the_same_files(tmp_path):
    for folder, program, source in [
        ("a", "x.py", FIRST),
        ("b", "src/y.py", FIRST),
        ("c", "x.py", LAST),
    ]:
        write_bot(tmp_path / folder / program, source)
        write_bot(tmp_path / folder / "bot.toml", f'run = "{program}"')
    one, renamed, other = (copies.file_digests(tmp_path / folder) for folder in "abc")
    assert one == renamed != other


@pytest.mark.slow
def test_helpers_on_a_ladder_are_named_with_their_shares(ladder, sandbox, request):
    add_teams(ladder.store, ann=FIRST, bob=LAST, cat=DICE, dan=GREEDY, eve=FIRST, fay=LAST)
    Ladder(ladder.store).remove("search")
    field = Field(6, 3, seed=1, bonus=BONUS)
    field.flagged(30_000)
    with ladder.changing() as db:
        playing = [version for version in versions.playing(db) if version.competes]
        for row in field.matches:
            lineup = [playing[row[4 * seat]] for seat in range(3)]
            summed = by_lineup.relabelled(row, [version.id for version in lineup])
            finished = schema.matches.update().values(state="finished", sums=summed)
            db.execute(finished.filter_by(id=write_matches.schedule(db, lineup, 60).id))
    url = request.getfixturevalue("postgres").url("postgres") if ladder.store.on_postgres else ""
    flags = ["--data", ladder.store.folder, "--db", url, "--seats", 3]
    found = json.loads(audit(NO_PROBES, *flags, "--games", 180, "--json"))
    [pair], [reach] = found["helpers"], found["reach"]
    assert (pair["bots"], pair["teams"], pair["seats"]) == (["ann", "bob"], ["ANN", "BOB"], 3)
    assert pair["expected"] - pair["lost"] == pytest.approx(0.067, abs=0.025)
    assert reach["games"] == 30_180 and 0.6 < reach["detectable"] < 0.65
    if not url:
        assert "ann@1 and bob@1" in audit(FEW_PROBES.format(1), *flags).split("Helpers")[1]


def test_two_friends_who_take_60_percent_in_place_of_67_are_found_and_nobody_else():
    flagged = [Field(8, 3, seed, BONUS).flagged(40_000) for seed in range(10)]
    assert flagged.count([FRIENDS]) >= 9


@pytest.mark.parametrize(
    ("bots", "seats", "games"), [(8, 3, 6000), (6, 4, 12_000), (40, 3, 20_000)]
)
def test_a_clean_field_is_flagged_at_most_one_time_in_twenty(bots, seats, games):
    fields = [Field(bots, seats, seed, styles=0.04) for seed in range(20)]
    assert sum(bool(field.flagged(games)) for field in fields) <= 1


def test_games_among_the_suspects_find_friends_whom_random_games_miss():
    assert Field(20, 3, 1, BONUS).flagged(45_000) == []
    assert Field(20, 3, 1, BONUS).flagged(9000, 36_000) == [FRIENDS]


def test_games_among_the_suspects_raise_no_false_alarms():
    assert not any(Field(8, 3, seed, styles=0.04).flagged(6000, 20_000) for seed in range(6))


def test_two_weak_bots_whose_styles_suit_each_other_are_not_flagged():
    """`random` and a bot that never throws in are such a pair: they lose 92% instead of 94%."""
    field = Field(8, 3, seed=1, bonus=0.28)
    field.elo[list(FRIENDS)] = 1000, 1250
    assert field.flagged(170_000) == []


def test_a_rivals_run_of_forfeits_makes_no_helpers():
    field = Field(6, 3, seed=1)
    field.flagged(6000)
    field.matches += [match_sums([0, 1, 2], [0, 0, 60], forfeits=[0, 0, 60])] * 10
    assert collusion.examine(field.matches, 3, field.pairs).flagged == []
