"""Plays named finals and pass marks with real bots, and simulates the verdicts."""

import csv
import io
import json
import subprocess
from datetime import UTC, datetime, timedelta, timezone

import httpx
import pytest
from contests import DEAD, FIRST, HEURISTIC, LAST, add_files, add_teams
from hosting import Arena
from simulated_finals import verdict_shares
from support import DURAK, durak, durak_json, wait_for, write_bot

from durak_ladder.contest.final import verifying
from durak_ladder.contest.final.plan import canonical, sha256
from durak_ladder.contest.final.results import UNSEALED
from durak_ladder.store.matches import finals
from durak_referee.errors import ArenaError


@pytest.mark.parametrize(("mark", "size"), [(0.5, 60), (0.5, 12), (0.75, 60), (0.9, 36)])
@pytest.mark.parametrize(("points", "right"), [(3, "yes"), (-3, "no")])
def test_three_points_from_the_mark_the_verdict_is_right(mark, size, points, right):
    shares, _ = verdict_shares(mark + points / 100, mark, size, teams=500)
    assert shares[right] >= 0.98 and shares[right] + shares["close"] == 1


@pytest.mark.parametrize("crashes", [0.05, 0.15, 0.3, 0.5])
def test_a_lucky_run_between_crashes_passes_nobody(crashes):
    assert verdict_shares(0.47, crashes=crashes)[0]["yes"] <= 0.01


def test_a_team_at_the_mark_is_close_and_a_clear_one_is_decided_early():
    assert verdict_shares(0.5)[0]["close"] >= 0.95
    assert verdict_shares(0.8)[1] < 1100


@pytest.mark.slow
def test_a_term_has_checkpoints_and_a_final_with_verdicts_and_grades(tmp_path, sandbox):
    closes_at = (datetime.now(UTC) + timedelta(days=9)).astimezone(timezone(timedelta(hours=8)))
    arena = Arena(tmp_path, closes_at=closes_at, keep_free_mb=10**9, jobs=2, match_games=60)

    def run(*words, **options):
        return durak(*words, "--data", arena.data, **options)

    def get(path):
        return httpx.get(arena.site + path, trust_env=False, timeout=60)

    roster = "Team,Name,Number,note,=Lab\nOlws,Mira,007,x,=1\nFoxes,Omar,8,,\nIdle,Ines,9,,"
    printed = run("user", "import", write_bot(tmp_path / "class.csv", roster)).stdout
    owls, foxes, _ = (row["token"] for row in csv.DictReader(io.StringIO(printed)))
    arena.add_user("ta", staff=True)
    with arena.without_search().store() as store:
        add_files(store, owls, "owl", HEURISTIC)
        add_files(store, foxes, "fox", LAST)
        for wrong, words in [("owl", "a team's bot"), ("nobody", "no bot nobody")]:
            assert words in run("final", "run", "--name", "x", "--pass", wrong, status=1).stderr
        run("final", "run", "--name", "x", "--pass", "greedy:0.55", status=2)
        assert "cannot be a final's name" in run("final", "run", "--name", "", status=1).stderr
        run("final", "run", "--name", "trial", "--games", 8)
        run("final", "run", "--name", "Mid-term", "--games", 8)
        add_files(store, foxes, "fox", DEAD)
    run("final", "publish", "--name", "mid-term")
    run("final", "discard", "--name", "trial")
    assert "one of these: mid-term" in run("final", "results", status=1).stderr
    run("user", "rename", "Olws", "Owls")
    until = (closes_at + timedelta(days=1)).isoformat(timespec="seconds")
    run("user", "extend", "Owls", "--until", until[:16], status=2)
    run("user", "extend", "Owls", "--until", until)
    assert "the extension of Owls" in run("final", "run", status=1).stderr
    said = run("final", "run", "--early", "--games", 8, "--pass", "greedy:40").stdout
    assert "Pass mark: 40.0% against greedy" in said
    assert (
        "with --pass greedy:40"
        in run("final", "run", "--early", "--pass", "greedy", status=1).stderr
    )
    run("final", "disqualify", "Owls", "--name", "mid-term", "--reason", "Copied")

    def grades(*flags):
        return list(csv.DictReader(io.StringIO(run("final", "results", "--csv", *flags).stdout)))

    keys = ["team", "bot", "passed_greedy", "note", "Number", "roster_note", "'=Lab"]
    assert [[row[key] for key in keys] for row in grades()] == [
        ["Owls", "owl@1", "yes", f"extension until {until}", "007", "x", "'=1"],
        ["Foxes", "fox@2", "no", "did not start", "8", "", ""],
        ["Idle", "", "no", "no entry", "9", "", ""],
    ]
    assert float(grades()[0]["score_greedy"]) > 0.5
    assert "Nobody is left in Owls" in run("user", "move", "Mira", "Idle").stdout
    assert [(row["team"], row["name"]) for row in grades()][::2] == [("Owls", ""), ("Idle", "Mira")]
    assert [(row["name"], row["bot"], row["note"]) for row in grades("--name", "mid-term")] == [
        ("Omar", "fox@1", ""),
        ("Mira", "owl@1", "disqualified: Copied"),
        ("Ines", "", "no entry"),
    ]
    with arena:
        assert [get(p).status_code for p in ("/final", "/finals/trial", "/finals/%00")] == [404] * 3
        assert 'href="/finals/mid-term"' in get("/").text and "See the results" not in get("/").text
        for page in ("", "/entries/0", "/matches/1/games/1"):
            assert "Olws" in get(f"/finals/mid-term{page}").text
        assert "UTC+08:00" in get("/finals/mid-term").text
        files = tmp_path / "results.json", tmp_path / "games.jsonl.gz"
        files[0].write_bytes(get("/api/finals/mid-term").content)
        files[1].write_bytes(get("/api/finals/mid-term/records").content)
        assert durak("final", "verify", *files, "--name", "mid-term").stdout
        assert "not trial" in durak("final", "verify", *files, "--name", "trial", status=1).stderr
        run("final", "publish")
        assert "Pass mark: 40.0%" in get("/final").text
        season = get("/api/final").json()
        number = season["mark_matches"][0]["number"]
        assert get(f"/final/matches/{number}/games/1").status_code == 200
        files[1].write_bytes(get("/api/final/records").content)
    assert (season["format"], season["plan"]["discarded"]) == (2, [])
    files[0].write_text(json.dumps(season))
    assert "The verdicts follow" in durak("final", "verify", *files).stdout
    season["verdicts"][1]["passed"] = "close"
    season["digest"] = sha256(canonical({k: v for k, v in season.items() if k not in UNSEALED}))
    files[0].write_text(json.dumps(season))
    with pytest.raises(ArenaError, match="the verdicts cannot be reproduced"):
        verifying.verify(*files, None)


@pytest.mark.slow
def test_pass_marks_resume_at_three_seats_beside_another_final(ladder, sandbox, request, tmp_path):
    add_teams(ladder.store, good=HEURISTIC, barred=LAST)
    url = request.getfixturevalue("postgres").url("postgres") if ladder.store.on_postgres else ""
    where = ["--data", ladder.store.folder, "--db", url]
    other = durak_json("final", "run", "--games", 4, *where)
    where += ["--name", "week-1"]
    command = ["final", "run", "--games", 12, "--seats", 3, "--pass", "random:30", *where]

    def stored():
        with ladder.store.read() as db:
            return [m for m in finals.played(db, "week-1") if m.lineup[1] == m.lineup[2]]

    with subprocess.Popen([*DURAK, *map(str, command)], stderr=subprocess.DEVNULL) as run:
        wait_for(stored)
        run.kill()
    durak("final", "disqualify", "barred", "--reason", "a test", *where)
    found = durak_json("final", "run", *where)
    assert [(v["team"], v["passed"]) for v in found["verdicts"]] == [
        ("GOOD", "yes"),
        ("BARRED", None),
    ]
    durak("final", "export", tmp_path / "out", *where)
    verifying.verify(tmp_path / "out/site/results.json", tmp_path / "out/site/games.jsonl.gz", None)
    durak("final", "discard", *where)
    assert durak_json("final", "results", *where[:-2]) == other


@pytest.mark.slow
def test_a_broken_mark_passes_nobody_and_a_reused_name_disqualifies_nobody(tmp_path, sandbox):
    arena = Arena(tmp_path)
    with arena.store() as store:
        add_teams(store, blue=FIRST, green=LAST)
        add_files(store, arena.add_user("course", reference=True), "base", DEAD)

    def run(*words, **options):
        return durak(*words, "--data", arena.data, **options).stderr

    assert "base@1, which sets a pass mark, did not start" in run(
        "final", "run", "--games", 6, "--pass", "base", status=1
    )
    assert "is not over" in run("final", "results", status=1)
    run("user", "rename", "blue", "navy")
    run("user", "rename", "green", "blue")
    assert "shows another team as blue" in run(
        "final", "disqualify", "blue", "--reason", "x", status=1
    )


@pytest.mark.slow
def test_an_audit_finds_last_years_bots(tmp_path, sandbox):
    old, new = Arena(tmp_path / "old"), Arena(tmp_path / "new").without_search()
    with old.store() as store:
        add_teams(store, first=FIRST, twin=f"{FIRST}# the same play", last=LAST)
    durak("final", "run", "--games", 6, "--data", old.data)
    durak("final", "export", export := tmp_path / "last year", "--data", old.data)
    for name in ("bot.toml", ".durak-entry"):  # Release 9bb03dd exported neither.
        (export / "teams/LAST/bot" / name).unlink()
    write_bot(export / "teams/BROKEN/bot/bot.toml", "=")
    with new.store() as store:
        add_teams(store, heir=LAST, editor=f"# My own work\n{FIRST}")
    found = durak_json("audit", "--against", export, "--data", new.data)["copies"]
    assert sorted((g["teams"], [p["same_files"] for p in g["pairs"]]) for g in found) == [
        (["EDITOR", "last year/FIRST", "last year/TWIN"], [False, False]),
        (["HEIR", "last year/LAST"], [True]),
    ]
    assert (
        "no entries in teams/"
        in durak("audit", "--against", tmp_path, "--data", new.data, status=1).stderr
    )
