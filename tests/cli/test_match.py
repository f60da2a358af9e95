"""`durak match`: its games, its report, and the end of its bots."""

import signal
import subprocess
from collections import Counter

import pytest
from cli.helpers import ONE_GAME, ONE_START
from support import DURAK, durak, durak_json, is_running, records, sdk_bot, wait_for


@pytest.mark.slow
def test_one_seed_gives_the_same_games_at_any_jobs_and_tables(tmp_path):
    def games(seed, *flags):
        path = tmp_path / "games.jsonl"
        durak(
            "match", "random", "heuristic", "--deals", 52, "--seed", seed, "--record", path, *flags
        )
        return records(path)

    expected = games("7", "--jobs", 1, "--tables", 2)
    assert games("7", "--jobs", 4, "--tcp") == expected
    assert "104 games verified" in durak("verify", tmp_path / "games.jsonl").stdout
    others = {game["deck"] for game in games("8", *ONE_START)}
    assert not others & {game["deck"] for game in expected}


def test_each_leg_has_its_own_processes_and_each_bot_gets_each_seat(tmp_path):
    body = f"open({str(tmp_path)!r} + f'/pid-{{os.getpid()}}', 'a').close()"
    bot, path = sdk_bot(tmp_path / "me.py", body), tmp_path / "games.jsonl"
    result = durak_json(
        "match", bot, "greedy", "random", "--deals", 2, "--jobs", 1, "--record", path
    )
    assert len(list(tmp_path.glob("pid-*"))) == 3
    games = records(path)
    assert len({(game["deck"], game["players"].index("me")) for game in games}) == 6
    assert len({game["deck"] for game in games}) == 2
    assert result["decisions"] == sum(len(game["moves"]) for game in games)
    lost = Counter()
    for game in games:
        lost.update({game["players"][seat]: 1 / len(game["losers"]) for seat in game["losers"]})
    scores = {name: 1 - lost[name] / 6 for name in ("me", "greedy", "random")}
    assert {bot["name"]: bot["score"] for bot in result["bots"]} == pytest.approx(scores)
    assert "elo" not in result and len(result["seed"]) == 64


def test_without_mirroring_each_game_has_its_own_deal_and_seats_are_balanced(tmp_path):
    path = tmp_path / "games.jsonl"
    durak("match", *["greedy"] * 4, "--deals", 12, "--no-mirror", "--record", path)
    games = records(path)
    assert len({game["deck"] for game in games}) == 12
    seated = Counter(pair for game in games for pair in enumerate(game["players"]))
    assert len(seated) == 16 and set(seated.values()) == {3}


def test_a_match_says_who_is_stronger_or_that_it_is_too_close():
    clear = durak("match", "random", "greedy", "--deals", 30, "--seed", "words", *ONE_START)
    assert "greedy is stronger" in clear.stdout and "Seed: words" in clear.stderr
    close = durak("match", "greedy", "greedy", "--deals", 30, "--jobs", 1).stdout
    assert "Too close to call" in close and "greedy#2" in close


def test_a_tournament_rates_its_bots_as_its_records_do(tmp_path):
    path, bots = tmp_path / "games.jsonl", ["random", "greedy", "heuristic"]
    result = durak_json(
        "tournament", *bots, "--deals", 60, "--seed", 1, "--jobs", 1, "--record", path
    )
    assert [row["name"] for row in result["standings"]] == bots[::-1]
    assert result["standings"][1]["elo"] == 1500
    assert durak_json("rate", path)["standings"] == result["standings"]
    assert len({game["deck"] for game in records(path)}) == 180


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("match greedy", "2, 3 or 4 bots"),
        ("match greedy greedy --deals 0", "Invalid value for '--deals'"),
        ("tournament greedy random --seats 3", "at least 3 bots"),
        ("referee greedy greedy --seats 2", "none of 2 seats open"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, words):
    assert words in durak(*arguments.split(), status=2).stderr


def test_a_record_file_that_cannot_be_written_is_refused_before_the_games(tmp_path):
    done = durak("match", "greedy", "greedy", "--record", tmp_path, status=1)
    assert "cannot write" in done.stderr and "Seed" not in done.stderr


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_bot_and_no_child_of_one_outlives_a_match(tmp_path, ending):
    before = f"""
    import signal
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "100"])
    daemon = subprocess.check_output("sleep 100 >/dev/null & echo $!", shell=True,
                                     start_new_session=True)
    for pid in (os.getpid(), child.pid, int(daemon)):
        open({str(tmp_path)!r} + f"/pid-{{pid}}", "w").close()
    """
    bot = sdk_bot(tmp_path / "bot.py", before=before, run="run(choose); time.sleep(100)")
    path = tmp_path / "games.jsonl"
    command = ["match", bot, "random", "--deals", "1000000" if ending else "2", "--record", path]
    with subprocess.Popen(
        [*DURAK, *command, "--jobs", "2", "--tables", "8"], stderr=subprocess.PIPE
    ) as match:
        wait_for(lambda: path.exists() and path.stat().st_size)
        if ending:
            match.send_signal(ending)
        match.wait()
        pids = [int(file.name[4:]) for file in tmp_path.glob("pid-*")]
        if ending is signal.SIGKILL:
            wait_for(lambda: not any(map(is_running, pids)))
        assert len(pids) == 6 and not any(map(is_running, pids))
        assert b"Traceback" not in match.stderr.read()
    assert match.returncode == {None: 0, 2: 130, 15: 143, 9: -9}[ending]
    assert "verified" in durak("verify", path).stdout


def test_a_users_own_champion_keeps_its_name_and_is_not_taken_for_the_house_bot(tmp_path):
    def names(*bots):
        return [bot["name"] for bot in durak_json("match", *bots, *ONE_GAME, cwd=tmp_path)["bots"]]

    assert names("champion=random", "greedy") == ["champion", "greedy"]
    sdk_bot(tmp_path / "champion.py")
    assert names("champion.py", "champion") == [f"{tmp_path.name}/champion", "champion"]
    durak("new", tmp_path / "champion")
    sdk_bot(tmp_path / "champion/bot.py", "open('played', 'w')")
    assert names("champion", "greedy") == ["champion", "greedy"]
    assert (tmp_path / "champion/played").exists()
