"""The commands and the code of the manual's walk-throughs run as printed."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hosting import Arena
from support import TESTS, wait_for


def code_blocks(page):
    """Returns the language and the text of each code block of a page."""
    text = (TESTS.parent / "docs" / page).read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def shell(script, folder, **variables):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-e", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path} | variables,
        input="q\n",  # leaves `durak play`
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def apply_diff(diff, file):
    old = "\n".join(line[1:] for line in diff.splitlines() if line[0] != "+")
    new = "\n".join(line[1:] for line in diff.splitlines() if line[0] != "-")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def follow(blocks, folder, python_file, **variables):
    """Does what a reader does, and checks each `text` block against the last command's output."""
    said = ""
    for language, block in blocks:
        if language == "sh":
            said = shell(block, folder, **variables)
        elif language == "python":
            python_file.write_text(block)
        elif language == "diff":
            apply_diff(block, python_file)
        elif language == "text":
            assert [line for line in block.splitlines() if line not in said] == [], said
    return said


@pytest.mark.slow
def test_the_tutorial_leads_to_a_bot_that_beats_greedy_and_onto_a_ladder(tmp_path, sandbox):
    (_, install), *steps = code_blocks("tutorial.md")
    assert "pip install" in install
    serve = steps.index(("sh", "durak serve\n"))
    bot = tmp_path / "my-bot/bot.py"
    assert "my-bot is stronger." in follow(steps[:serve], tmp_path, bot)
    assert "durak_client.house" not in bot.read_text()

    arena = Arena(tmp_path, "--jobs", 1)
    arena.data = arena.data.rename(tmp_path / "durak-data")
    arena.configure(seats=[2, 3])  # the bot must also qualify where it cannot always solve
    with arena.without_search():
        said = follow(steps[serve + 1 :], tmp_path, bot, DURAK_SERVER=arena.server)
    assert "my-bot@1 has qualified" in said


@pytest.mark.slow
def test_the_guide_leads_to_a_proven_improvement(tmp_path, sandbox):
    unit_test = tmp_path / "unit_test.py"
    *local, challenge, submit, fetch = code_blocks("improving-a-bot.md")
    follow(local, tmp_path, unit_test)
    assert "--stock" in (tmp_path / "tuning/report.html").read_text()
    with Arena(tmp_path, match_games=60, provisional_games=10**6).without_search() as arena:
        login = {"DURAK_SERVER": arena.server, "DURAK_TOKEN": arena.add_user("ann")}
        assert "100 of 100" in follow([challenge], tmp_path, unit_test, **login)
        follow([submit], tmp_path, unit_test, **login)
        wait_for(lambda: "heuristic" in arena.durak("head-to-head", "mine").stdout)
        assert "for the better for mine" in follow([fetch], tmp_path, unit_test, **login)
    subprocess.run([sys.executable, unit_test], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_the_contest_guide_leads_from_the_roster_to_the_grades(tmp_path, sandbox):
    page = (TESTS.parent / "docs/contests.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    before, after = re.split(r"^durak serve .*\n", script, flags=re.MULTILINE)
    shell(before, tmp_path)
    arena = Arena(tmp_path, "--jobs", 1)
    arena.data = tmp_path / "durak-data"
    with arena.without_search():
        said = shell(after, tmp_path, DURAK_SERVER=arena.server)
    for words in (
        "without a bot: 1 of 3",
        "king (Kings), heuristic (house)",
        "standings follow from",
    ):
        assert words in said
    with (tmp_path / "grades.csv").open() as file:
        keys = "student number", "team", "rank", "passed_baseline"
        grades = [(*map(row.get, keys), row["note"][:12]) for row in csv.DictReader(file)]
    assert grades == [
        ("0901", "Aces", "1", "yes", "extension un"),
        ("0902", "Kings", "", "no", "disqualified"),
        ("0903", "Kings", "", "no", "disqualified"),
        ("0904", "Queens", "", "no", "no entry"),
    ]
    assert "king@1" in (tmp_path / "mid-term.csv").read_text()
