"""What the command says about a compiled, an interpreted and a stale install."""

import json
import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest
from cli.helpers import ONE_GAME, ONE_START
from hosting import Arena
from support import DURAK, durak, sdk_bot

from durak_referee import compiled
from durak_rules import position

COMPILED = position.__file__.endswith(".so")
ADVICE = "apt install gcc python3-dev"
EVERY_RUN_IS_LONG = """if True:
    from durak_cli import main
    from durak_cli.output import install
    install.LONG_RUN_SECONDS = 0
    main.main()
"""


@pytest.fixture
def interpreted(tmp_path):
    """Returns an environment in which Python imports a copy without binaries."""
    leave_out = shutil.ignore_patterns("*.so", compiled.STAMP)
    for package in compiled.PACKAGES:
        shutil.copytree(compiled.folder_of(package), tmp_path / "copy" / package, ignore=leave_out)
    return os.environ | {"PYTHONPATH": str(tmp_path / "copy")}


def long_run(name, env=None):
    words = [name, "random", "greedy", "--deals", "3", *ONE_START, "--json"]
    command = [sys.executable, "-c", EVERY_RUN_IS_LONG, *words]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


def test_the_version_ends_in_the_form_that_runs(interpreted):
    done = durak("--version")
    assert done.stdout.endswith(" (compiled)\n" if COMPILED else " (interpreted)\n")
    assert done.stderr == ""
    assert durak("--version", env=interpreted).stdout.endswith(" (interpreted)\n")


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_a_long_interpreted_run_mentions_the_fast_build_once(interpreted, command):
    done = long_run(command, interpreted)
    assert done.stderr.count(ADVICE) == 1 and json.loads(done.stdout)


def test_a_run_that_is_not_long_does_not(interpreted):
    never = EVERY_RUN_IS_LONG.replace("= 0", "= 1000")
    command = [sys.executable, "-c", never, "match", "random", "greedy", *ONE_GAME]
    said = subprocess.check_output(command, env=interpreted, stderr=subprocess.STDOUT, text=True)
    assert "1 game on" in said and ADVICE not in said


def test_a_compiled_run_does_not():
    assert (ADVICE in long_run("match").stderr) == (not COMPILED)


@pytest.mark.slow
def test_an_interpreted_ladder_mentions_it_at_the_start(interpreted, tmp_path):
    # A disk that counts as full keeps it from playing matches.
    with Arena(tmp_path, "--no-sandbox", env=interpreted, keep_free_mb=10**9) as arena:
        assert arena.log.count(ADVICE) == 1


def test_a_bot_in_the_sandbox_gets_the_same_form(tmp_path, sandbox):
    bot = sdk_bot(tmp_path / "bot.py", before="print(sys.modules['durak_rules.position'].__file__)")
    durak("match", bot, "greedy", "--sandbox", *ONE_GAME, "--logs", tmp_path / "logs")
    assert position.__file__ in (tmp_path / "logs/bot.log").read_text()


def test_a_stale_binary_is_named_before_it_can_fail_to_load(interpreted, tmp_path):
    (tmp_path / f"copy/durak_rules/position{EXTENSION_SUFFIXES[0]}").touch()
    (tmp_path / "copy/durak_rules" / compiled.STAMP).write_text("of other sources")
    done = subprocess.run([*DURAK, "--version"], env=interpreted, capture_output=True, text=True)
    assert "run make setup" in done.stderr.splitlines()[0]
