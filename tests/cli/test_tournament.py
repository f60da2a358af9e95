"""`durak tournament`: its line-ups, its folder, and how it resumes."""

import json
import os
import shutil
import signal
import subprocess
from collections import Counter
from itertools import combinations

import pytest
from cli.helpers import ONE_GAME
from support import DURAK, durak, durak_json, records, sdk_bot, wait_for, write_bot

from durak_ladder.local.tournament import Scores, count_lineups, lineups
from durak_ladder.local.tournament_folder import TournamentFolder
from durak_ladder.local.tournament_settings import Flags, TournamentSettings, entrant
from durak_referee.bots.arguments import house_bot, open_bots
from durak_referee.errors import ArenaError
from durak_referee.spec import HOUSE_BOTS, MatchSpec
from durak_rules import End, Outcome

CUP = ["tournament", "random", "greedy", "heuristic", "--gauntlet", "--deals", 30]
RESULTS = ["games.jsonl", "standings.json", "report.html"]


def settings_of(bots=(), seed="1"):
    switches = {"gauntlet": False, "no_mirror": False, "sandbox": False}
    flags = Flags(seats=2, deals=200, move_time=100, bank=1000, **switches)
    return TournamentSettings(seed=seed, flags=flags, bots=bots)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in RESULTS}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    printed = durak_json(*CUP, "--seed", 1, "--out", folder)
    assert printed == json.loads((folder / "standings.json").read_text())
    return folder


@pytest.fixture
def cup(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "cup")


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("gauntlet", [False, True])
def test_line_ups_are_balanced_and_share_no_deal(seats, gauntlet):
    bots = tuple(map(house_bot, "abcdef"))
    matches = lineups(MatchSpec(bots, "1", range(3)), seats, gauntlet)
    assert [d for m in matches for d in m.deals] == [*range(3 * count_lineups(6, seats, gauntlet))]
    assert all(bots[0] in match.bots for match in matches) == gauntlet
    for size in (1, 2):
        met = Counter(group for match in matches for group in combinations(match.bots, size))
        assert len({met[group] for group in combinations(bots[gauntlet:], size)}) == 1


def test_the_crosstable_counts_only_the_losses_of_the_two_bots():
    scores = Scores()
    scores.add_deal([("abc", Outcome(End.FOOL, (seat,)), None) for seat in (0, 1, 1, 1, 2)])
    assert scores.between("a", "b") == (0.75, 5)
    assert scores.between("a", "a") is None


def test_too_many_line_ups_are_refused_with_the_limit():
    assert "5,000" in durak("tournament", *["greedy"] * 500, "--seats", 4, status=2).stderr


def test_a_torn_tail_is_cut_and_played_again_with_the_saved_seed(cup, finished):
    lines = (cup / "games.jsonl").read_text().splitlines(keepends=True)
    (cup / "games.jsonl").write_text("".join(lines[:115]) + lines[115][:40])
    done = durak(*CUP, "--out", cup, "--jobs", 1, "--tables", 3)
    assert "Resuming after 55 of 60 deals" in done.stderr
    assert contents(cup) == contents(finished)
    assert all("random" in game["players"] for game in records(cup / "games.jsonl"))


def test_games_that_an_editor_saved_are_all_kept(cup, finished):
    lines = (cup / "games.jsonl").read_text().splitlines()
    (cup / "games.jsonl").write_bytes("\r\n\r\n".join(lines[:110]).encode("utf-16"))
    assert "Resuming after 55 of 60 deals" in durak(*CUP, "--out", cup, "--jobs", 1).stderr
    assert contents(cup) == contents(finished)


def test_a_changed_import_is_named_unless_the_folder_never_listed_it(tmp_path):
    def settings():
        with open_bots([str(sdk_bot(tmp_path / "bot.py", before="import helper"))]) as (bot,):
            return settings_of([entrant(bot, lambda path: False)])

    (tmp_path / "helper.py").write_text("depth = 1")
    before = settings()
    saved = json.loads(before.to_json())
    del saved["bots"][0]["imports"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    (tmp_path / "helper.py").write_text("depth = 2")
    assert list(settings().changes_since(before)) == ["bot has changed: helper.py differs"]
    assert not list(settings().changes_since(TournamentSettings.read(tmp_path / "old.json")))


def test_changed_settings_are_named_and_nothing_is_touched(cup, finished):
    error = durak(*CUP, "--out", cup, "--seed", 2, "--no-mirror", status=1).stderr
    assert "--seed was 1, and is now 2" in error and "--no-mirror was off" in error
    assert contents(cup) == contents(finished)


def test_each_kind_of_bot_is_known_by_its_content(tmp_path, monkeypatch):
    def settings():
        with open_bots(["greedy", "a.py", "b", "env c.py --model=weights"]) as bots:
            return settings_of([entrant(bot, folder.owns) for bot in bots])

    monkeypatch.chdir(tmp_path)
    folder, files = TournamentFolder(tmp_path / "b"), ["a.py", "b/bot.py", "weights"]
    for name in files:
        sdk_bot(tmp_path / name)
    (tmp_path / "b/bot.toml").write_text('run = "bot.py"')
    before = settings()
    (tmp_path / "b/games.jsonl").write_text("ours")
    assert not list(settings().changes_since(before))
    for name in files:
        sdk_bot(tmp_path / name, "pass")
    monkeypatch.setitem(HOUSE_BOTS, "greedy", 2)
    assert list(settings().changes_since(before)) == [
        "greedy has changed: it was revision 1 of the house bot, "
        "and is now revision 2 of the house bot",
        "a has changed: a.py differs",
        "b has changed: bot.py differs",
        "c has changed: weights differs",
    ]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("games.jsonl", "mine", "is in the way"),
        ("report.html", None, "not a plain file"),
        ("tournament.json", "[]", "does not hold a tournament's settings"),
        ("tournament.json", '{"format": 2}', "upgrade"),
    ],
)
def test_a_folder_with_other_things_in_the_way_is_refused(tmp_path, name, text, words):
    (tmp_path / name).write_text(text) if text else (tmp_path / name).mkdir()
    with pytest.raises(ArenaError, match=words), TournamentFolder(tmp_path).locked() as folder:
        folder.settle(settings_of(), any_seed=True)
    assert os.listdir(tmp_path) == [name]


SAVED = {
    "format": 1,
    "seed": "caf\udce9",
    "flags": {
        "seats": 2,
        "deals": 200,
        "gauntlet": False,
        "no-mirror": False,
        "move-time": 100,
        "bank": 1000,
        "sandbox": False,
        "memory-mb": 1024,
        "processes": 128,
        "scratch-mb": 64,
    },
    "bots": [
        {"name": "é", "revision": None, "run": ["\udce9"], "files": {"\udce9": "0"}, "imports": {}}
    ],
}


def read_edited(tmp_path, old, new):
    assert old in json.dumps(SAVED)
    (tmp_path / "tournament.json").write_text(json.dumps(SAVED).replace(old, new))
    return TournamentSettings.read(tmp_path / "tournament.json")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("200", "200.0"),
        ("false", "0"),
        ('"seats"', '"later": 1, "seats"'),
        ('"seed"', '"later": 1, "seed"'),
        (', "imports": {}', ""),
        (', "memory-mb": 1024, "processes": 128, "scratch-mb": 64', ""),
    ],
)
def test_saved_settings_keep_their_form_also_with_names_that_are_not_utf8(tmp_path, old, new):
    assert read_edited(tmp_path, old, new).to_json() == json.dumps(SAVED, indent=2) + "\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("200", '"200"', "flags.deals must be written without quotes"),
        ("200", "0.5", "flags.deals must be a whole number, not 0.5"),
        ("false", "null", "flags.gauntlet must be true or false"),
        ("no-mirror", "no_mirror", "needs flags.no-mirror"),
        ('"run": [', '"run": [3, ', "bots.0.run.0 must be text in quotes, not 3"),
        ('"imports"', '"more"', "there is no setting bots.0.more"),
    ],
)
def test_a_fault_in_saved_settings_is_named(tmp_path, old, new, words):
    with pytest.raises(ArenaError, match=f"tournament.json:? {words}.*another folder with --out"):
        read_edited(tmp_path, old, new)


def test_settings_may_change_until_there_are_games(tmp_path):
    folder = TournamentFolder(tmp_path)
    for seed in "12":
        folder.settle(settings_of(seed=seed), any_seed=False)
    assert TournamentSettings.read(tmp_path / "tournament.json").seed == "2"


@pytest.mark.slow
def test_a_finished_tournament_is_shown_again_and_a_damaged_one_is_refused(cup, finished):
    assert "Nothing is left to play" in durak(*CUP, "--out", cup).stdout
    assert contents(cup) == contents(finished)
    lines = (cup / "games.jsonl").read_text().splitlines(keepends=True)
    (cup / "games.jsonl").write_text("".join(lines[:6] + lines[7:]))
    assert "line 7: not this tournament's" in durak(*CUP, "--out", cup, status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tournament_ends_as_an_unbroken_one(tmp_path, stop):
    gate, broken, whole = tmp_path / "gate", tmp_path / "broken", tmp_path / "whole"
    bot = sdk_bot(tmp_path / "<b>.py", f"while not os.path.exists({str(gate)!r}): time.sleep(0.05)")
    command = ["tournament", "random", "greedy", bot, "--deals", 30, "--bank", 100_000]
    command += ["--jobs", 1]
    games = broken / "games.jsonl"
    with subprocess.Popen([*DURAK, *map(str, command), "--out", broken]) as first:
        try:
            wait_for(lambda: games.exists() and games.read_text().count("\n") == 60)
            assert "is running" in durak(*command, "--out", broken, status=1).stderr
        finally:
            first.send_signal(stop)
    gate.touch()
    assert "Resuming after 30 of 90" in durak(*command, "--out", broken).stderr
    durak(*command, "--out", whole, "--seed", records(games)[0]["seed"])
    assert contents(broken) == contents(whole)
    assert "<bdi>&lt;b&gt;</bdi>" in (whole / "report.html").read_text()


@pytest.mark.slow
def test_with_forfeit_it_goes_on_without_those_that_cannot_start(tmp_path):
    dead = write_bot(tmp_path / "dead.py", "raise SystemExit(3)")
    torn = write_bot(tmp_path / "torn.zip", "no archive")
    command = ["tournament", "greedy", "random", dead, "--deals", 3, "--out", tmp_path / "cup"]
    command += ["--jobs", 1]
    assert "With --forfeit" in durak(*command, status=1).stderr
    done = durak(*command, "--forfeit")
    assert "dead forfeited 12 games: did not start" in done.stderr and "restart" not in done.stderr
    done = durak("tournament", "greedy", torn, "--deals", 3, "--forfeit", "--out", tmp_path / "two")
    assert "torn forfeited 6 games: did not start" in done.stderr
    assert "cannot find" in durak("tournament", "greedy", "typo.py", "--forfeit", status=1).stderr


@pytest.mark.slow
def test_a_ladders_limits_are_used_and_kept_with_the_games(tmp_path, sandbox):
    write_bot(tmp_path / "data/arena.toml", "scratch_mb = 1\nbank_ms = 7000\nmove_ms = 50")
    bot = sdk_bot(tmp_path / "hoarder.py", before="open('/tmp/x', 'wb').write(bytes(2_000_000))")
    command = ["tournament", bot, "greedy", "--deals", 1, "--forfeit", "--move-time", 0]
    command += ["--jobs", 1, "--out", tmp_path / "cup"]
    assert "hoarder forfeited 2 games" in durak(*command, "--limits", tmp_path / "data").stderr
    flags = json.loads((tmp_path / "cup/tournament.json").read_text())["flags"]
    assert (flags["bank"], flags["move-time"], flags["sandbox"]) == (7000, 0, True)
    refusal = durak(*command, "--sandbox", "--bank", 7000, status=1).stderr
    assert "the limit scratch_mb was 1, and is now 64" in refusal
    assert "forfeited" not in durak("match", bot, "greedy", *ONE_GAME, "--sandbox").stderr


@pytest.mark.slow
def test_variants_are_named_by_what_differs_and_a_folder_with_numbers_resumes(tmp_path):
    sdk_bot(tmp_path / "bot.py", "return turn.legal_moves[int(sys.argv[2])]")
    command = ["tournament", "bot.py --take 0", "bot.py --take -1", "--deals", 30, "--out", "cup"]
    command += ["--jobs", 1]
    first = durak_json(*command, cwd=tmp_path)["standings"]
    assert [row["name"] for row in first] == ["bot --take 0", "bot --take -1"]
    done = durak("rerun", "cup/games.jsonl", "bot.py --take -1", cwd=tmp_path)
    assert "(bot --take -1)" in done.stderr and "No move differs" in done.stdout

    # This makes the folder as an interrupted run of release 144e118 left it.
    for file in (tmp_path / "cup").glob("*.json*"):
        text = file.read_text().replace("bot --take 0", "bot").replace("bot --take -1", "bot#2")
        file.write_text("".join(text.splitlines(True)[: 55 if file.stem == "games" else None]))
    resumed = durak_json(*command, cwd=tmp_path)["standings"]
    assert resumed == [first[0] | {"name": "bot"}, first[1] | {"name": "bot#2"}]
