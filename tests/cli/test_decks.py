"""`durak match --decks`, and the filters with which `analyse` and `rerun` study its games."""

import json

import pytest
from support import durak, durak_json, records, sdk_bot


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    path = tmp_path_factory.mktemp("decks") / "games.jsonl"
    durak("match", "random", "heuristic", "--deals", 30, "--seed", "decks", "--record", path)
    return path


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("bots", [("heuristic", "random"), ("a=random", "b=heuristic")])
def test_the_same_bots_play_the_same_games_under_any_names(games, tmp_path, bots):
    found = durak_json("match", *bots, "--decks", games, "--record", tmp_path / "again.jsonl")
    assert (found["deals"], found["games"], found["changed"]) == (30, 60, [])
    for old, new in zip(records(games), records(tmp_path / "again.jsonl"), strict=True):
        assert old | {"players": 0} == new | {"players": 0}


def test_it_lists_the_games_that_another_bot_ends_differently(games, tmp_path):
    lost = [g for g in records(games) if [g["players"][s] for s in g["losers"]] == ["random"]]
    for game in lost[::2]:
        del game["seed"]
    path, again = write(tmp_path / "lost.jsonl", lost), tmp_path / "again.jsonl"
    done = durak("match", "heuristic", "champion", "--decks", path, "--record", again, "--json")
    assert "champion takes the seat of random" in done.stderr
    wanted = [
        {"game": n, "players": new["players"], "before": old["losers"], "after": new["losers"]}
        for n, (old, new) in enumerate(zip(lost, records(again), strict=True), 1)
        if old["losers"] != new["losers"]
    ]
    assert json.loads(done.stdout)["changed"] == wanted != []
    assert [game["deck"] for game in records(again)] == [game["deck"] for game in lost]
    durak("verify", again)
    said = durak("match", "heuristic", "new=heuristic", "--decks", path, "--deals", 5).stdout
    assert "0 for the better for heuristic" in said and "Elo" not in said


def test_no_process_sees_a_deck_twice(games, tmp_path):
    path = write(tmp_path / "twice.jsonl", records(games)[:4] * 2)
    body = """
        if turn.game_id not in games:
            assert turn.trump_card not in games.values()
            games[turn.game_id] = turn.trump_card
    """
    assert len({game["deck"][-2:] for game in records(path)}) == 2
    bot = sdk_bot(tmp_path / "bot.py", body, before="games = {}")
    found = durak_json("match", bot, "heuristic", "--decks", path)
    assert (found["deals"], found["games"], found["bots"][0]["forfeits"]) == (2, 8, 0)


def test_wrong_uses_are_refused_and_lose_nothing(games):
    before = games.read_bytes()
    for words, status, why in [
        (["greedy"], 1, "has no game of 3 players"),
        (["--record", games], 2, "would overwrite the file of --decks"),
        (["--sprt", "0,10"], 2, "leave out --sprt"),
        (["--require-pass"], 2, "needs a test to pass"),
    ]:
        assert (
            why
            in durak("match", "greedy", "random", *words, "--decks", games, status=status).stderr
        )
    assert games.read_bytes() == before


def test_require_pass_fails_unless_the_test_passes():
    flags = ["--sprt", "0,100", "--require-pass", "--seed", 1]
    assert "Passed" in durak("match", "greedy", "random", *flags).stdout
    assert "Failed" in durak("match", "random", "greedy", *flags, status=1).stdout
    assert "Undecided" in durak("match", "greedy", "random", *flags, "--deals", 1, status=1).stdout
    refusal = durak("match", "greedy", "random", "random", *flags, "--seats", 2, status=2).stderr
    assert "name only two" in refusal


def test_analyse_and_rerun_choose_the_games_that_replay_lists(tmp_path):
    games, flags = tmp_path / "games.jsonl", ["--loser", "heuristic", "--ending", "fool"]
    durak("match", "greedy", "heuristic", "--deals", 10, "--seed", "decks", "--record", games)
    listed = [int(row.split()[0]) for row in durak("replay", games, *flags).stdout.splitlines()[1:]]
    assert 1 < len(listed) < 10
    assert durak_json("analyse", games, *flags, "--estimate", 0)["games"] == len(listed)
    said = durak("rerun", games, "new=heuristic", *flags).stdout
    assert [
        int(line.split()[1][:-1]) for line in said.splitlines() if line[:5] == "Game "
    ] == listed
    assert f"differs in 0 of {len(listed)} games" in said
    assert (
        "No game matches" in durak("rerun", games, "greedy", "--ending", "stalled", status=1).stderr
    )
    assert "leave out the filters" in durak("analyse", games, *flags, "--game", 1, status=2).stderr
