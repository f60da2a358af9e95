import gzip
import json
import math
import os
import subprocess
import sys
from random import Random

import pytest
from support import EXAMPLES, durak, durak_json, records

DECK = records(EXAMPLES / "games.jsonl")[0]["deck"]
# The cap comes on top of the libraries and their buffers, whose size depends on the machine.
CAPPED = """
import resource, sys, chardet, numpy, psutil
from durak_cli import main
from durak_cli.records import rate
numpy.linalg.inv(numpy.eye(300))
chardet.detect(b"{}")
cap = psutil.Process().memory_info().vms + int(sys.argv.pop(1)) * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
main.main()
"""


def win(winner, loser, **fields):
    return json.dumps({"players": [winner, loser], "losers": [1], **fields}) + "\n"


def test_the_baseball_season_gets_its_published_ratings():
    season = json.loads((EXAMPLES / "ratings.json").read_text())["baseball"]
    teams = season["teams"]
    games = "".join(
        win(winner, loser) * count
        for winner, row in zip(teams, season["wins"], strict=True)
        for loser, count in zip(teams, row, strict=True)
    )
    board = durak_json("rate", "-", "--anchor", "Baltimore=0", "--no-prior", input=games)
    assert [row["name"] for row in board["standings"]] == teams
    assert [row["elo"] for row in board["standings"]] == pytest.approx(
        [estimate * 400 / math.log(10) for estimate in season["estimates"]], abs=0.02
    )


def test_an_anchor_is_found_as_other_commands_find_a_name():
    games = win("Zoë@1", "v3@1") + win("v3@2", "Zoë@1")
    rows = durak_json("rate", "-", "--anchor", "ZOE\u0308=7", input=games)["standings"]
    assert {row["name"]: row["elo"] for row in rows}["Zoë@1"] == 7
    refused = durak("rate", "-", "--anchor", "v3=0", input=games, status=1)
    assert "several bots. Choose one of: v3@1, v3@2" in refused.stderr


def test_every_anchor_is_fixed():
    games = win("a", "b") + win("b", "a") + win("b", "c") + win("c", "b")
    done = durak("rate", "-", "--anchor", "a=1000", "--anchor", "c=1200", "--no-prior", input=games)
    rows = [line.split()[1:4] for line in done.stdout.splitlines()[1:4]]
    assert [row[:2] for row in rows] == [["c", "1200"], ["b", "1100"], ["a", "1000"]]
    assert [row[2] == "anchor" for row in rows] == [True, False, True]


def test_every_table_size_that_is_named_gets_a_board_but_not_in_one_json_object():
    games = win("a", "b") + win("a", "b", players=["x", "y", "zed"])
    flags = ["rate", "-", "--seats", 3, "--seats", 2]
    three, two = durak(*flags, input=games).stdout.split("2 seats")
    assert "zed" in three and " a " in two
    assert "once for each" in durak(*flags, "--json", input=games, status=2).stderr


def test_deals_that_lack_legs_are_counted_on_standard_error(tmp_path):
    file = tmp_path / "games.jsonl"
    durak("match", "random", "greedy", "--deals", 10, "--seed", 1, "--jobs", 1, "--record", file)
    games = records(file)

    def warning(kept):
        done = durak("rate", "-", "--json", input="\n".join(map(json.dumps, kept)))
        assert sum(row["games"] for row in json.loads(done.stdout)["standings"]) == 2 * len(kept)
        return done.stderr

    assert warning(games) == ""
    assert "every seat: 9 mirrored deals" in warning(games[:2] + games[2::2])
    assert "every seat: 10 mirrored deals" in warning(games[::2])


def test_games_are_rated_however_they_were_saved(tmp_path):
    text = win("Zoë", "greedy") * 2 + "\n" + win(" Zoe\u0308 ", "greedy ")
    text += win("greedy", "Zoë", losers=[1.0], format="1")
    text = text.replace("players", "Players").replace("\n", "\r\n")
    file = tmp_path / "my old games.gz"
    file.write_bytes(gzip.compress(text.encode("utf-16")))
    rows = durak_json("rate", file, "--no-prior")["standings"]
    assert [(row["name"], row["games"], round(row["elo"])) for row in rows] == [
        ("Zoë", 4, round(1500 + 400 * math.log10(3))),
        ("greedy", 4, 1500),
    ]


def test_escapes_in_names_stay_text_in_the_board_and_in_warnings():
    done = durak("rate", "-", input=win("\x1b[2Ja", "[red]b") + win("c\nd", "e"))
    assert "never met" in done.stderr
    for output in (done.stdout, done.stderr):
        assert "\x1b" not in output
        assert all(name in output for name in ("\\x1b[2Ja", "[red]b", "c\\nd"))


@pytest.mark.parametrize(
    ("games", "cause"),
    [
        (win("a", "b") + "\n" + win("a", "b", losers=[2]), 'line 3: "losers" must list'),
        (
            "".join(win(f"a{n}", f"b{n}") for n in range(20_000)),
            "line 501: over the limit of 1,000 different names",
        ),
        (
            "".join(win(f"a{n}", "b", deck=DECK) for n in range(100)),
            "one deck is over the limit of 100 different names",
        ),
    ],
    ids=["wrong line", "too many names", "too many names in a deal"],
)
def test_games_that_cannot_be_rated_are_refused_with_the_cause(games, cause):
    done = durak("rate", "-", input=games, status=1)
    assert cause in done.stderr
    assert not done.stdout


def crowded_decks(rng):
    for _ in range(400):
        deck, names = " ".join(rng.sample(DECK.split(), 36)), rng.sample(range(100), 100)
        yield from (win(f"b{names[n]}", f"b{names[n + 1]}", deck=deck) for n in range(0, 100, 2))


def many_lineups(rng):
    for _ in range(30_000):
        yield json.dumps({"players": [f"b{n}" for n in rng.sample(range(200), 4)], "losers": [0]})
        yield "\n"


def rate_within(megabytes, games):
    command = [sys.executable, "-c", CAPPED, str(megabytes), "rate", "-", "--json"]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    options = {"capture_output": True, "text": True, "timeout": 100}
    return subprocess.run(command, input="".join(games), env=env, **options)


@pytest.mark.parametrize(("games", "bots"), [(crowded_decks, 100), (many_lineups, 200)])
def test_memory_follows_the_size_of_the_file(games, bots):
    done = rate_within(40, games(Random(1)))
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["standings"]) == bots


def test_running_out_of_memory_is_a_plain_error():
    done = rate_within(35, (win(f"b{n}", f"b{n + 1}") for n in range(999)))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: there is not enough memory to rate")


def test_a_missing_file_is_named(tmp_path):
    file = tmp_path / "nowhere.jsonl"
    assert f"cannot read {file}: No such file" in durak("rate", file, status=1).stderr
