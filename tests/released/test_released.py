"""Opens what earlier releases wrote, using only public commands, routes and calls."""

import csv
import gzip
import importlib
import json
import shutil
from itertools import groupby
from pathlib import Path

import grpc
import httpx
import pytest
from hosting import Arena, bearer
from support import durak, durak_json, records, wait_for

from durak_protocol.v1 import ladder_pb2 as pb
from durak_rules import MOVES, Move
from durak_rules.deals import deck_for

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/moves.txt"))
SEASONS = sorted(path.parent.name for path in HERE.glob("*/season"))
# This difference is intended: that release showed all removed bots and their versions alike.
RENAMED = {
    "144e118": {'"name": "(removed)"': '"name": "(removed 4)"', '"(removed)"': '"(removed 4)@1"'}
}


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return HERE / request.param


def saved(release, name):
    data = (release / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    for old, new in RENAMED.get(release.name, {}).items():
        text = text.replace(old, new)
    return lines_of(text) if ".jsonl" in name else json.loads(text)


def lines_of(text):
    return list(map(json.loads, text.splitlines()))


def untied(board):
    """A ladder promises no order among equal ratings, so put those in order of name."""
    rows = []
    for _, group in groupby(board["standings"], lambda row: row["elo"]):
        tied = list(group)
        ranks = [row["rank"] for row in tied]
        if None not in ranks:
            tied.sort(key=lambda row: row["name"])
        rows += [row | {"rank": rank} for row, rank in zip(tied, ranks, strict=True)]
    return board | {"standings": rows}


def without_the_champion(board):
    """An earlier release's ladder gains this house bot, which has no games yet."""
    newcomer = {"name": "champion", "owner": "house", "games": 0}
    rows = [row for row in board["standings"] if not newcomer.items() <= row.items()]
    return board | {"standings": rows}


def assert_same(new, old, where=""):
    """A later version may add keys, and must keep all else."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        if "provisional_games" in old:
            new, old = untied(without_the_champion(new)), untied(old)
        for key in old:
            assert_same(new[key], old[key], f"{where}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_same(*pair, f"{where}/{index}")
    else:
        assert (new, type(new)) == (old, type(old)), where


def test_the_releases_are_found():
    assert "144e118" in RELEASES and "9bb03dd" in SEASONS


def test_every_move_keeps_its_index(release):
    lines = (release / "moves.txt").read_text().splitlines()
    assert [f"{index} {move}" for index, move in enumerate(MOVES)] == lines
    assert [Move.parse(line.partition(" ")[2]).index for line in lines] == list(range(137))


def test_the_public_names_can_still_be_imported(release):
    for name, exports in saved(release, "names.json").items():
        module = importlib.import_module(name)
        assert set(exports) <= {each for each in module.__all__ if hasattr(module, each)}, name
    # The manual names these too.
    for name in ("random", "greedy", "heuristic", "search"):
        assert callable(importlib.import_module(f"durak_client.house.{name}").choose)
    for name in ("playouts", "evaluation", "endgame"):
        importlib.import_module(f"durak_client.house.search.{name}")


def test_a_record_file_verifies_and_gives_the_same_standings(release):
    file, printed = release / "games.jsonl", saved(release, "games.json")
    games = records(file)
    assert (
        printed["verify"].split()[0] == durak("verify", file).stdout.split()[0] == f"{len(games)}"
    )
    for game in games:
        assert " ".join(map(str, deck_for(game["seed"], game["deal"]))) == game["deck"]
    boards = [durak_json("rate", file, "--seats", seats) for seats in (2, 3, 4)]
    assert_same(boards, printed["rate"])


@pytest.mark.parametrize("state", ["interrupted", "finished"])
def test_a_tournament_ends_with_the_same_games_and_standings(release, tmp_path, state):
    folder = shutil.copytree(release / "tournament", tmp_path / "tournament")
    printed = saved(release, "tournament/printed.json")
    # A game that is played anew would lose this mark.
    kept = [game | {"note": "kept"} for game in records(folder / state / "games.jsonl")]
    (folder / state / "games.jsonl").write_text("".join(f"{json.dumps(g)}\n" for g in kept))

    assert_same(durak_json(*printed["command"], "--out", state, cwd=folder), printed["result"])
    games = records(folder / state / "games.jsonl")
    assert_same(games, saved(release, "tournament/finished/games.jsonl"))
    assert kept and games[: len(kept)] == kept


@pytest.fixture(scope="module")
def printed(release):
    return saved(release, "ladder.json")


def arena_on_a_copy(release, folder):
    arena = Arena(folder)
    shutil.copytree(release / "data", arena.data, dirs_exist_ok=True)
    return arena


def idle(arena):
    """Keeps the ladder from playing, by asking for more free room than any disk has."""
    with (arena.data / "arena.toml").open("a") as settings:
        settings.write("keep_free_mb = 1_000_000_000\nsandbox = false\n")
    return arena


@pytest.fixture(scope="module")
def arena(release, tmp_path_factory):
    with idle(arena_on_a_copy(release, tmp_path_factory.mktemp("released"))) as arena:
        yield arena


@pytest.fixture(scope="module")
def site(arena):
    with httpx.Client(base_url=arena.site, trust_env=False, timeout=60) as client:
        yield lambda route: client.get(route).raise_for_status()


def test_a_ladder_gives_the_same_standings_versions_and_matches(arena, site, printed):
    assert_same({route: site(route).json() for route in printed["api"]}, printed["api"])
    for command, old in printed["commands"].items():
        done = arena.durak(*command.split(), "--json", token=printed["tokens"]["author"])
        assert_same(json.loads(done.stdout), old, command)


def test_a_ladder_keeps_every_game_and_the_cause_of_every_forfeit(release, arena, site, printed):
    old = saved(release, "ladder-games.jsonl.gz")
    over = sorted(match.id for match in arena.matches() if match.state != "scheduled")
    assert_same(lines_of("".join(site(f"/api/matches/{id}/records").text for id in over)), old)
    export = durak("export", "--data", arena.data).stdout
    rated = [game for game in old if game["match"] in printed["exported matches"]]
    assert_same(lines_of(export), rated)
    assert durak("verify", "-", input=export).stdout.startswith(f"{len(rated)} games verified")


def test_a_ladder_keeps_its_logs(arena, printed):
    def log(bot, owner, **which):
        token = bearer(printed["tokens"][owner])
        text = arena.stub.GetLog(pb.GetLogRequest(bot=bot, **which), metadata=token).text
        return text and text.removesuffix("\n") + "\n"  # `durak log` ends its last line.

    logs = {
        bot: {
            "owner": (owner := old["owner"]),
            "qualifying": log(bot, owner, qualifying=True),
            "matches": {match: log(bot, owner, match=int(match)) for match in old["matches"]},
        }
        for bot, old in printed["logs"].items()
    }
    assert logs and logs == printed["logs"]


def user_of(arena, token):
    try:
        return arena.stub.WhoAmI(pb.WhoAmIRequest(), metadata=bearer(token)).user
    except grpc.RpcError as refusal:
        return refusal.code()


def test_a_ladder_takes_and_refuses_the_same_tokens(arena, printed):
    tokens, refused = printed["tokens"], printed["refused tokens"]
    assert {user_of(arena, token): token for token in tokens.values()} == tokens
    assert {user_of(arena, token) for token in refused} == {grpc.StatusCode.UNAUTHENTICATED}


@pytest.mark.slow
def test_a_void_leads_to_the_same_ratings(release, printed, tmp_path):
    data, old = shutil.copytree(release / "data", tmp_path / "data"), printed["after a void"]
    durak("void", old["match"], "--data", data)
    boards = [durak_json("standings", "--seats", seats, "--data", data) for seats in (2, 3, 4)]
    assert_same(boards, old["boards"])


def test_a_ladder_plays_on_with_its_bots_and_knows_their_files(release, printed, tmp_path, sandbox):
    matches = printed["api"]["/api/matches?limit=200"]["matches"]
    [stopped] = [match for match in matches if match["state"] == "scheduled"]
    [*_, first] = printed["api"]["/api/bots/steady"]["versions"]
    with arena_on_a_copy(release, tmp_path) as arena:
        [match] = wait_for(
            lambda: [m for m in arena.matches() if (m.id, m.state) == (stopped["id"], "finished")]
        )
        file = release / "data/bots" / first["digest"] / "bot.py"
        again = arena.upload(printed["tokens"]["author"], file, "steady")
    assert match.seed_hash == stopped["seed_hash"]
    assert {entry.forfeits for entry in match.entries if entry.name == "Новичок"} == {0}
    assert (again.number, again.digest) == (1, first["digest"])


@pytest.fixture(scope="module", params=SEASONS)
def season(request):
    return HERE / request.param / "season"


@pytest.fixture(scope="module")
def contest(season, tmp_path_factory):
    with idle(arena_on_a_copy(season, tmp_path_factory.mktemp("season"))) as arena:
        yield arena


def download(arena, route):
    return httpx.get(arena.site + route, trust_env=False, timeout=60).raise_for_status()


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_season_keeps_its_members_tokens_and_entries(season, contest):
    printed = saved(season, "printed.json")
    teams = {row["name"]: row["team"] for row in rows_of((season / "grades.csv").read_text())}
    for member, token in printed["tokens"].items():
        assert user_of(contest, token) == teams.get(member, member).removeprefix("'")
        entry = contest.stub.GetEntry(pb.GetEntryRequest(), metadata=bearer(token)).entry
        assert entry.split() == printed["entries"][member], member
    refusals = {user_of(contest, token) for token in printed["refused tokens"]}
    assert refusals == {grpc.StatusCode.UNAUTHENTICATED}
    api = {route: download(contest, route).json() for route in printed["api"]}
    assert_same(api, printed["api"])


def test_a_published_final_keeps_its_results_games_and_amendment(season, contest):
    results = saved(season, "results.json")
    assert_same(download(contest, "/api/final").json(), results)
    games = download(contest, "/api/final/records").content
    assert gzip.decompress(games) == gzip.decompress((season / "games.jsonl.gz").read_bytes())
    assert results["amendments"][0]["reason"] in download(contest, "/final").text


def test_a_published_final_verifies(season):
    files = season / "results.json", season / "games.jsonl.gz"
    results = saved(season, "results.json")
    done = durak("final", "verify", *files, "--commitment", results["commitment"])
    assert results["digest"] in done.stdout


def test_a_season_keeps_its_history_grades_and_roster(season, tmp_path):
    copy = shutil.copytree(season, tmp_path / "season")
    data = ("--data", copy / "data")
    assert_same(durak_json("history", *data)["history"], saved(season, "printed.json")["history"])
    grades = rows_of(durak("final", "results", "--csv", *data).stdout)
    assert_same(grades, rows_of((season / "grades.csv").read_text()))
    added = rows_of(durak("user", "import", copy / "roster.csv", *data).stdout)
    assert [row["name"] for row in added] == ["Student 3"]  # That member had been dropped.


def test_a_line_bot_plays_on(season, tmp_path, sandbox):
    def played():
        return [match for match in arena.matches("liner") if match.state == "finished"]

    with arena_on_a_copy(season, tmp_path) as arena:
        [old] = played()
        durak("void", old.id, "--data", arena.data)
        [new] = wait_for(played)
    assert new.id > old.id
    assert [entry.forfeits for entry in new.entries if entry.name == "liner"] == [0]
