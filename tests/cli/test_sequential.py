"""`durak match --sprt`, and the command that a report gives to show a forfeit."""

import shlex

import pytest
from cli.helpers import ONE_START
from support import durak, durak_json, records, sdk_bot


def test_a_seed_fixes_the_verdict_whatever_the_jobs():
    def run(jobs):
        flags = ["--sprt", "0,30", "--seed", "s", "--jobs", jobs]
        result = durak_json("match", "heuristic", "greedy", *flags)
        assert result["bots"][0]["think_median_ms"] > 0
        return result["sprt"], result["deals"], result["decisions"]

    assert (first := run(1)) == run(3)
    assert first[0]["verdict"] == "H1"


def test_a_capped_run_is_undecided():
    assert (
        "Undecided"
        in durak("match", "greedy", "greedy", "--sprt=-1,1", "--deals", 30, "--jobs", 1).stdout
    )


@pytest.mark.slow
def test_identical_bots_fail():
    assert "Failed (H0)" in durak("match", "greedy", "greedy", "--sprt", "0,10", "--jobs", 1).stdout


@pytest.mark.slow
def test_at_a_larger_table_both_bots_get_the_same_deals_seats_and_opponents(tmp_path):
    path, flags = tmp_path / "games.jsonl", ["--sprt", "0,100", "--seats", 3, "--seed", 1]
    flags += ["--jobs", 1]
    result = durak_json("match", "heuristic", "random", *flags, "--record", path)
    assert result["sprt"]["verdict"] == "H1" and result["games"] == 6 * result["deals"]
    new, old = (
        [
            (game["deck"], [player.replace(name, "it") for player in game["players"]])
            for game in records(path)
            if name in game["players"]
        ]
        for name in ("heuristic", "random")
    )
    assert new == old and len(new) == 3 * result["deals"]


@pytest.mark.parametrize("flags", [["--sprt", "10,0"], ["--sprt", "nan,1"], ["--seats", "3"]])
def test_wrong_bounds_are_wrong_usage(flags):
    assert "--sprt" in durak("match", "greedy", "greedy", *flags, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("record", [False, True])
def test_the_report_gives_a_command_that_shows_a_forfeit(tmp_path, record):
    bot = sdk_bot(tmp_path / "my bot.py", "assert turn.game_id != 3")
    flags = ["--record", tmp_path / "all games.jsonl"] if record else []
    report = durak("match", bot, "greedy", "--deals", 4, *ONE_START, *flags).stderr
    command = shlex.split(report.split("To see one: durak ")[1].splitlines()[0])
    assert "my bot forfeits" in durak(*command).stdout
