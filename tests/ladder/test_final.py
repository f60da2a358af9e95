"""Plays real finals through the commands, and resumes, amends, exports and verifies them."""

import csv
import gzip
import io
import json
import shutil
import subprocess
from collections import Counter
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest
from clusters import Cluster
from contests import DEAD, DICE, FIRST, GREEDY, HEURISTIC, LAST, add_files, add_team, add_teams
from hosting import Arena
from support import DURAK, durak, durak_json, wait_for

from durak_ladder.contest.final import publishing, verifying
from durak_ladder.contest.final.plan import canonical, sha256
from durak_ladder.contest.final.results import UNSEALED
from durak_ladder.store.matches import finals
from durak_ladder.store.people import users
from durak_referee.errors import ArenaError

PAGES = [
    "/final",
    "/final/entries/0",
    "/final/matches/1/games/2",
    "/api/final",
    "/api/final/records",
]


def final(arena, *words, **options):
    return durak("final", *words, "--data", arena.data, **options)


def results(arena, *words):
    return durak_json("final", *(words or ["results"]), "--data", arena.data)


def ranks(found):
    return [(row["team"], row["best_rank"], row["worst_rank"]) for row in found["standings"]]


def get(arena, path):
    return httpx.get(arena.site + path, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def played(tmp_path_factory, sandbox):
    """Plays and exports a final. Its ladder plays nothing, because no disk has that much room."""
    closed = datetime.now(UTC) - timedelta(minutes=1)
    settings = {"closes_at": closed, "title": "<Cup>", "keep_free_mb": 10**9, "jobs": 2}
    arena = Arena(tmp_path_factory.mktemp("final"), match_games=36, memory_mb=900, **settings)
    with arena.store() as store:
        tokens = add_teams(store, best=DICE, worst=LAST, dead=DEAD)
        add_files(store, tokens["best"], "best", HEURISTIC, qualified=False)
        add_files(store, tokens["worst"], "worst", DEAD, qualified=False)
        add_team(store, "R&D/1", "=Secret One", "Secret Two")
        with store.write() as db:
            staff = users.add_user(db, "staff", reference=True)
        add_files(store, staff, "mark", GREEDY)
    run = final(arena, "run", "--games", 2000, "--json")
    final(arena, "export", arena.data.parent / "export")
    site = arena.data.parent / "export/site"
    return SimpleNamespace(arena=arena, told=run.stderr, results=json.loads(run.stdout), site=site)


@pytest.fixture
def copy(played, tmp_path):
    arena = Arena(tmp_path)
    shutil.copytree(played.arena.data, arena.data, dirs_exist_ok=True)
    return arena


def test_late_qualifiers_count_a_dead_entry_forfeits_and_an_easy_final_ends_early(played):
    found = played.results
    assert ranks(found) == [("BEST", 1, 1), ("WORST", 2, 2), ("DEAD", 3, 3)]
    best, worst, dead = found["standings"]
    assert (best["version"], worst["version"], best["forfeits"]) == (2, 1, 0)
    assert dead["forfeits"] == dead["games"] == 2 * found["plan"]["opening_games"]
    assert not dead["started"]
    assert [(row["name"], row["rank"]) for row in found["references"]] == [("mark", None)]
    assert found["settled"] and found["games"] < 1000
    assert found["plan"]["limits"]["memory_mb"] == 900 and found["plan"]["limits"]["sandbox"]
    for words in ("Forecast: 2,000 games take", "Precision: about ±", found["commitment"]):
        assert words in played.told
    assert found["plan"]["seed"] not in played.told


def test_a_second_run_plays_nothing_and_another_final_needs_a_visible_discard(played, copy):
    assert results(copy, "run") == played.results
    assert "frozen with --games 2000" in final(copy, "run", "--games", 99, status=1).stderr
    final(copy, "discard")
    assert "there is no final" in final(copy, "publish", status=1).stderr
    again = results(copy, "run", "--games", 8)
    assert again["plan"]["discarded"] == [played.results["commitment"]]
    assert again["plan"]["seed"] != played.results["plan"]["seed"]


def test_nothing_shows_until_it_is_published_and_then_only_an_amendment_changes_it(played, copy):
    with copy:
        assert [get(copy, page).status_code for page in PAGES] == [404] * len(PAGES)
        assert get(copy, "/api/matches").json() == {"matches": []}
        assert "final" not in get(copy, "/metrics").text + copy.log.replace(str(copy.data), "")
        assert "See the results" not in get(copy, "/").text
        assert played.results["digest"] in final(copy, "publish").stdout
        assert "See the results" in get(copy, "/").text
        published = [get(copy, page).raise_for_status().content for page in PAGES]
        assert json.loads(published[3]) == played.results
        assert published[4] == (played.site / "games.jsonl.gz").read_bytes()
        assert b"&lt;Cup&gt;" in published[0]
        for page in ("/final/entries/9", "/final/matches/999/games/1", "/final/matches/1/games/99"):
            assert get(copy, page).status_code == 404
    durak("remove", "best", "--data", copy.data)
    durak("user", "disable", "worst", "--data", copy.data)
    assert "is published, and stays" in final(copy, "discard", status=1).stderr
    copy.configure(title="Another", keep_free_mb=10**9)
    with copy:
        assert [get(copy, page).content for page in PAGES] == published
        final(copy, "disqualify", "best", "--reason", "<b>copied</b>")
        amended = get(copy, "/api/final").json()
        assert "is disqualified: <bdi>&lt;b&gt;copied" in get(copy, "/final").text
        assert get(copy, PAGES[4]).content == published[4]
    assert ranks(amended) == [("WORST", 1, 1), ("DEAD", 2, 2), ("BEST", None, None)]
    assert amended["original_standings"] == played.results["standings"]
    assert amended["digest"] == played.results["digest"]
    assert amended["standings"][0]["elo"] == played.results["standings"][1]["elo"]
    (copy.data / "amended.json").write_text(json.dumps(amended, indent=1))
    verifying.verify(copy.data / "amended.json", played.site / "games.jsonl.gz", None)

    final(copy, "reinstate", "BEST", "--reason", "It was a mistake")
    undone = results(copy)
    assert undone["standings"] == played.results["standings"] and len(undone["amendments"]) == 2
    durak("backup", copy.data.parent / "backup", "--data", copy.data)
    durak("final", "export", copy.data.parent / "out", "--data", copy.data.parent / "backup")
    assert (copy.data.parent / "out/teams/BEST/bot/bot.py").read_text() == HEURISTIC


def test_the_export_has_a_row_for_each_member_and_a_site_that_names_none(played):
    printed = final(played.arena, "results", "--csv").stdout
    export = played.site.parent
    assert (export / "grades.csv").read_bytes() == printed.encode("utf_8_sig")
    rows = [
        (r["team"], r["name"], r["rank"], r["note"]) for r in csv.DictReader(io.StringIO(printed))
    ]
    assert rows == [
        ("BEST", "Member of BEST", "1", ""),
        ("WORST", "Member of WORST", "2", ""),
        ("DEAD", "Member of DEAD", "3", "did not start"),
        ("R&D/1", "'=Secret One", "", "no entry"),
        ("R&D/1", "Secret Two", "", "no entry"),
    ]
    assert "a private excuse" in (export / "teams/DEAD/forfeits.log").read_text()
    files = [path for path in played.site.rglob("*") if path.is_file()]
    public = b"".join(
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    )
    assert not [w for w in (b"Member of", b"Secret", b"example.org", b"excuse") if w in public]
    assert "is not empty" in final(played.arena, "export", export, status=1).stderr


def resealed(found):
    sealed = {key: value for key, value in found.items() if key not in UNSEALED}
    found["digest"] = sha256(canonical(sealed))


def reseeded(found, _):
    found["plan"]["seed"] = "another"
    found["commitment"] = sha256(canonical(found["plan"]))
    resealed(found)


def without_a_match(found, games):
    del games[-found["matches"].pop()["games"] :]
    found["records_sha256"] = sha256("".join(f"{game}\n" for game in games))
    resealed(found)


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda r, g: r["standings"].reverse(), "the results' digest"),
        (lambda r, g: (r["standings"].reverse(), resealed(r)), "the standings"),
        (lambda r, g: (r["standings"][0].update(elo=9.0), resealed(r)), "the standings"),
        (lambda r, g: (r["matches"][0].update(losses=[0, 1]), resealed(r)), "a match's result"),
        (lambda r, g: (r["plan"].update(seed="another"), resealed(r)), "the plan's commitment"),
        (reseeded, "line 1: not game 1 of match 1"),
        (without_a_match, "the number of games"),
        (
            lambda r, g: r["amendments"].append(
                {"at": r["finished"], "team": "BEST", "disqualified": True, "reason": "x"}
            ),
            "the amended standings",
        ),
        (lambda r, g: g.pop(), "ends in match"),
        (lambda r, g: g.append(g[0]), "the final ends before this game"),
        (lambda r, g: g.insert(0, g.pop(0).replace(": ", ":")), "the hash of the games"),
        (lambda r, g: r["matches"][0].update(entries=[0, 99]), "does not hold a final's results"),
        (lambda r, g: r.clear(), "does not hold a final's results"),
    ],
)
def test_forged_results_do_not_verify(played, tmp_path, forge, message):
    found = json.loads((played.site / "results.json").read_text())
    games = gzip.decompress((played.site / "games.jsonl.gz").read_bytes()).decode().splitlines()
    forge(found, games)
    (tmp_path / "results").write_text(json.dumps(found))
    (tmp_path / "games").write_text("\r\n".join(games))
    with pytest.raises(ArenaError, match=message):
        verifying.verify(tmp_path / "results", tmp_path / "games", None)


def test_anybody_can_verify_the_results_against_the_announced_commitment(played):
    files = [played.site / "results.json", played.site / "games.jsonl.gz"]
    said = durak("final", "verify", *files, "--commitment", played.results["commitment"]).stdout
    assert f"follow from {played.results['games']} games" in said
    assert "another final" in durak("final", "verify", *files, "--commitment", 1, status=1).stderr


@pytest.mark.slow
def test_a_final_that_cannot_be_played_says_why_and_freezes_nothing(tmp_path, sandbox):
    arena = Arena(tmp_path, closes_at=datetime.now(UTC) + timedelta(days=1))
    with arena.store() as store:
        add_teams(store, one=FIRST)
        assert "needs two teams" in final(arena, "run", "--early", status=1).stderr
        add_teams(store, two=LAST)
    assert "entries are open until" in final(arena, "run", status=1).stderr
    assert "at least --games 4" in final(arena, "run", "--early", "--games", 3, status=1).stderr
    assert "not at 3" in final(arena, "run", "--early", "--seats", 3, status=1).stderr
    final(arena, "run", "--games", 9, "--hours", 1, status=2)
    final(arena, "run", "--hours", "nan", status=2)
    assert results(arena, "run", "--forecast")["forecast"]["games"] == 2000
    with arena.db() as db:
        assert finals.find(db, "") is None


@pytest.mark.slow
def test_after_kill_9_it_resumes_with_nothing_lost_or_doubled(ladder, sandbox, request, tmp_path):
    add_teams(ladder.store, one=GREEDY, two=f"{GREEDY}# the same play\n", three=LAST)
    url = request.getfixturevalue("postgres").url("postgres") if ladder.store.on_postgres else ""
    where = ["--data", ladder.store.folder, "--db", url]
    command = ["final", "run", "--games", 180, *where]

    def stored():
        with ladder.store.read() as db:
            return finals.played(db, "")

    with subprocess.Popen([*DURAK, *map(str, command)], stderr=subprocess.DEVNULL) as run:
        wait_for(lambda: len(stored()) >= 2)
        try:
            with pytest.raises(ArenaError, match="is being played"):
                publishing.discard(ladder, "")
        finally:
            run.kill()
    before = stored()
    assert durak_json("status", *where)["final"]["state"] == "interrupted"
    assert "is not over" in durak("final", "publish", *where, status=1).stderr
    ladder.remove("one")
    found = durak_json(*command)
    assert set(map(repr, before)) < set(map(repr, stored()))
    assert [match["number"] for match in found["matches"]] == list(range(1, len(stored()) + 1))
    durak("final", "publish", *where)
    durak("final", "disqualify", "three", "--reason", "a test", *where)
    durak("final", "export", tmp_path / "out", *where)
    files = tmp_path / "out/site/results.json", tmp_path / "out/site/games.jsonl.gz"
    assert verifying.verify(*files, found["commitment"]).games == found["games"] <= 180
    lines = gzip.decompress(files[1].read_bytes()).splitlines()
    decks = Counter(json.loads(line)["deck"] for line in lines)
    assert set(decks.values()) == {1}


@pytest.mark.slow
@pytest.mark.parametrize("seats", [3, 4])
def test_a_small_field_fills_its_tables_beside_a_running_server(tmp_path, sandbox, seats):
    arena = Arena(tmp_path, seats=[seats]).without_search()
    with arena.store() as store:
        add_teams(store, good=HEURISTIC, dead=DEAD, poor=LAST)
    with arena:
        found = results(arena, "run", "--games", 1000)
    assert ranks(found) == [("GOOD", 1, 1), ("POOR", 2, 2), ("DEAD", 3, 3)]
    assert {row["name"] for row in found["references"]} == {"greedy", "heuristic"}


@pytest.mark.slow
def test_a_budget_of_time_ends_it_on_a_cluster_too(tmp_path, sandbox):
    arena = Arena(tmp_path)
    with arena.store() as store:
        add_teams(store, one=GREEDY, two=GREEDY, three=GREEDY)
    with Cluster(tmp_path) as cluster:
        cluster.add_worker("worker")
        found = results(arena, "run", "--hours", 0.001, "--cluster", cluster.address)
    assert cluster.log("worker").count("Received the files") == 1
    assert not found["settled"] and all(row["games"] for row in found["standings"])


@pytest.mark.slow
def test_lost_files_are_no_loss_and_a_disqualification_lets_it_go_on(tmp_path, sandbox):
    arena = Arena(tmp_path)
    with arena.store() as store:
        add_teams(store, good=HEURISTIC, poor=LAST)
        lost = add_files(store, add_team(store, "LOST"), "lost", FIRST)
    shutil.rmtree(arena.data / "bots" / lost.digest)
    said = final(arena, "run", "--games", 600, status=1).stderr
    assert "the files of lost@1 are missing" in said and "the same command resumes" in said
    final(arena, "disqualify", "lost", "--reason", "Its files are gone")
    found = results(arena, "run")
    assert ranks(found) == [("GOOD", 1, 1), ("POOR", 2, 2), ("LOST", None, None)]
    assert not any(row["forfeits"] for row in found["standings"])
    assert "files of LOST are missing" in final(arena, "export", tmp_path / "out").stderr
