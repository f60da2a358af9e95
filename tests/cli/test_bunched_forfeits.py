"""Tests the commands with real bots that fail in whole parts, and with clean sweeps."""

import pytest
from support import durak, durak_json, records

# Each process takes the next number. Those that are named in its arguments resign every game.
FLAKY = """
import itertools, os, sys
from durak_client import run
from durak_client.house.heuristic import choose

for start in itertools.count():
    try:
        os.mkdir(os.path.join(sys.argv[1], str(start)))
        break
    except FileExistsError:
        pass
run((lambda turn: 1 / 0) if str(start) in sys.argv[2:] else choose)
"""


@pytest.fixture
def flaky(tmp_path):
    def bot(*failing):
        (tmp_path / "starts").mkdir()
        (tmp_path / "flaky.py").write_text(FLAKY)
        return " ".join(map(str, [f"flaky={tmp_path}/flaky.py", tmp_path / "starts", *failing]))

    return bot


@pytest.mark.parametrize("failing", [[1], [0, 1]], ids=["one part", "both parts"])
def test_a_match_of_two_parts_gives_no_verdict_and_nor_does_its_record(flaky, tmp_path, failing):
    file = tmp_path / "games.jsonl"
    done = durak("match", flaky(*failing), "greedy", "--jobs", 2, "--record", file)
    assert "No verdict: flaky forfeited" in done.stdout and "stronger" not in done.stdout
    assert all(("part" in game) == (game["end"] == "forfeit") for game in records(file))
    rows = durak_json("rate", file)["standings"]
    assert [(row["best_rank"], row["worst_rank"]) for row in rows] == [(1, 2), (1, 2)]


def test_a_tournament_its_folder_and_its_record_give_one_board(flaky, tmp_path):
    cup = tmp_path / "cup"
    command = ["tournament", flaky(0), "greedy", "random", "--deals", 30, "--out", cup]
    rows = durak_json(*command)["standings"]
    assert rows == durak_json(*command)["standings"]
    assert rows == durak_json("rate", cup / "games.jsonl")["standings"]
    [row] = [row for row in rows if row["name"] == "flaky"]
    assert row["best_rank"] == 1 and row["high"] > 1700
    assert "started too few times" in (cup / "report.html").read_text()


def test_the_sequential_test_does_not_fail_a_bot_for_one_failed_start(flaky):
    flags = ["--sprt", "0,30", "--deals", 100, "--jobs", 2]
    assert durak_json("match", flaky(0), "greedy", *flags)["sprt"]["verdict"] == "undecided"


def test_a_clean_sweep_has_no_far_end():
    flags = ["heuristic", "random", "--deals", 2, "--seed", 1]
    elo = durak_json("match", *flags)["elo"]
    assert elo["high"] is None and elo["low"] < elo["diff"]
