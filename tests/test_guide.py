import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hosting import Arena
from support import TESTS


@pytest.mark.slow
def test_the_guide_leads_to_a_proven_improvement_on_a_ladder(tmp_path, sandbox):
    page = (TESTS.parent / "docs/improving-a-bot.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    with Arena(tmp_path).without_search() as arena:
        env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "DURAK_SERVER": arena.server,
            "DURAK_TOKEN": arena.add_user("ann"),
        }
        done = subprocess.run(
            ["sh", "-e", "-c", script],
            cwd=tmp_path,
            env=env,
            input="q\n",  # leaves `durak play`
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert "Move 74, by mine: proven" in done.stdout
    [unit_test] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    subprocess.run([sys.executable, "-c", unit_test], cwd=tmp_path, check=True)
    assert "Passed (H1)" in done.stdout and "mine@1 has qualified" in done.stdout


@pytest.mark.slow
def test_the_contest_guide_leads_from_the_roster_to_the_grades(tmp_path, sandbox):
    page = (TESTS.parent / "docs/contests.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    before, after = re.split(r"^durak serve .*\n", script, flags=re.MULTILINE)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(part, **more):
        command = ["sh", "-e", "-c", part]
        done = subprocess.run(command, cwd=tmp_path, env=env | more, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(before)
    arena = Arena(tmp_path, "--jobs", 1)
    arena.data = tmp_path / "durak-data"
    with arena.without_search():
        said = run(after, DURAK_SERVER=arena.server)
    for words in (
        "without a bot: 1 of 3",
        "king (Kings), heuristic (house)",
        "standings follow from",
    ):
        assert words in said
    with (tmp_path / "grades.csv").open() as file:
        grades = [(row["name"], row["rank"], row["note"][:12]) for row in csv.DictReader(file)]
    assert grades == [
        ("Student 1", "1", ""),
        ("Student 2", "1", ""),
        ("Student 3", "", "disqualified"),
        ("Student 4", "", "no entry"),
    ]
