"""What happens when an author edits a bot, pauses or stops while a run goes on."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from support import DURAK, durak, is_running, records, sdk_bot, wait_for

from durak_referee.bots.arguments import open_bots
from durak_referee.bots.builds import changed_data, require_same_build
from durak_referee.errors import RebuiltError


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def running(*arguments):
    command = [*DURAK, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, process_group=0, **pipes) as run:
        try:
            yield run
        finally:
            run.kill()


def saves(path, text):
    """Returns code with which a bot saves a file during a turn, as its author might."""
    return f"open({str(Path(path).absolute())!r}, 'w').write({text!r})"


@pytest.mark.parametrize("command", ["match", "tournament"])
@pytest.mark.parametrize("saved", ["from durak_client import *\nrun(lambda turn: 1 / 0)", "def ("])
def test_a_run_stops_before_a_second_build_plays_and_keeps_the_games(command, saved):
    sdk_bot(Path("bot.py"), saves("bot.py", saved))
    flags = ["--deals", 3, "--jobs", 1, "--record", "games.jsonl"]
    done = durak(command, "bot.py", "greedy", *flags, status=1)
    assert "bot.py changed during the run" in done.stderr
    games = records("games.jsonl")
    assert len(games) == 3 and not any("cause" in game for game in games)


def test_a_match_that_a_new_build_stops_gives_the_result_so_far():
    count = "open('starts', 'a').write('.')"
    third = f"if os.path.getsize('starts') == 2: {saves('bot.py', '')}"
    sdk_bot(Path("bot.py"), third, before=count)
    done = durak("match", "bot.py", "greedy", "--sprt", "0,1", "--jobs", 1, status=1)
    assert "200 games on 100 deals" in done.stdout and "bot.py changed" in done.stderr


def test_an_archive_plays_on_as_it_was():
    sdk_bot(Path("mine/bot.py"), saves("mine.zip", "half a zip"))
    shutil.make_archive("mine", "zip", "mine")
    done = durak("match", "mine.zip", "greedy", "--deals", 1, "--jobs", 1)
    assert "2 games" in done.stdout and "changed" not in done.stderr


def test_a_bot_may_write_in_its_folder_and_is_warned_of_files_that_it_may_read():
    sdk_bot(Path("b/bot.py"), before="open('weights', 'a').write('1'); open('new.log', 'w')")
    Path("b/bot.toml").write_text('run = "bot.py"')
    Path("b/weights").write_text("0")
    done = durak("match", "b", "greedy", "--deals", 1, "--jobs", 1)
    assert "2 games" in done.stdout and "weights changed during the run" in done.stderr


FILES = {
    "bot.py": "import helper\nfrom tools.deep import more",
    "helper.py": "def later():\n    import second",
    "second.py": "import helper",
    "tools/deep/more.py": "",
    "train.py": "import helper",
    "model": "1",
    "notes": "1",
    "all/bot.toml": 'run = "node bot.js"',
    "all/lib/part.js": "1",
    "all/tool": "#!/bin/sh",
    "all/notes": "1",
    "bot.toml": 'run = "bot.py"\nfiles = ["bot.py", "model"]',
}
IMPORTED = {"bot.py", "helper.py", "second.py", "tools/deep/more.py"}


@pytest.mark.parametrize(
    ("argument", "stops", "warns"),
    [
        ("bot.py", IMPORTED, set()),
        (".", IMPORTED | {"model"}, set()),
        ("all", {"all/lib/part.js", "all/tool"}, {"all/notes"}),
        ("env python bot.py --model=model", IMPORTED, {"model"}),
        ("env python -m helper", {"helper.py", "second.py"}, set()),
        ("greedy", set(), set()),
    ],
)
def test_which_files_make_a_build(argument, stops, warns):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    stopped, warned = set(), set()
    for name, text in FILES.items():
        with open_bots([argument]) as (bot,):
            Path(name).write_text(f"{text}\n")
            warned |= {os.path.relpath(path) for path in changed_data(bot)}
            try:
                require_same_build(bot)
            except RebuiltError as error:
                stopped.add(os.path.relpath(str(error).partition(" changed")[0]))
            Path(name).write_text(text)
            require_same_build(bot)  # Saving the same text again is no change.
    assert (stopped, warned) == (stops, warns)


def test_ctrl_c_says_how_many_recorded_deals_lack_their_mirrored_game():
    sdk_bot(Path("bot.py"), "if turn.game_id > 9: open('stuck', 'w'); time.sleep(0.3)")
    flags = ["--jobs", 1, "--tables", 1, "--bank", 10**6, "--record", "games.jsonl"]
    with running("match", "bot.py", "greedy", *flags) as run:
        stuck = Path("stuck")
        first = wait_for(lambda: stuck.exists() and stuck.stat().st_mtime_ns)
        wait_for(
            lambda: stuck.stat().st_mtime_ns > first + 10**8
        )  # By now, its games have come in.
        run.send_signal(signal.SIGINT)
        said = run.communicate()[1]
    legs = Counter(game["deal"] for game in records("games.jsonl"))
    assert set(legs.values()) == {1}
    assert re.search(f"Of {len(legs)} deals in games.jsonl, {len(legs)} did not get all", said)


def bots_of(run):
    family = psutil.Process(run.pid).children(recursive=True)
    return [process for process in family if process.ppid() != run.pid]


def pause(run):
    os.killpg(run.pid, signal.SIGTSTP)
    wait_for(lambda: all(bot.status() == psutil.STATUS_STOPPED for bot in bots_of(run)))
    return bots_of(run)


@pytest.mark.parametrize("flags", [[], pytest.param(["--sandbox"], marks=pytest.mark.slow)])
def test_ctrl_z_pauses_the_bots_and_their_clocks(flags, request):
    if flags:
        request.getfixturevalue("sandbox")
    child = "if turn.game_id == 1 and not kids: kids.append(subprocess.Popen(['sleep', '99']))"
    sdk_bot(Path("bot.py"), f"{child}\ntime.sleep(0.03)", before="kids = []")
    clock = ["--bank", 500, "--move-time", 500, "--deals", 2, "--no-mirror", "--tables", 1]
    with running("match", "bot.py", "greedy", "--seed", 1, "--json", *clock, *flags) as run:
        wait_for(lambda: any(bot.name() == "sleep" for bot in bots_of(run)))
        assert len(pause(run)) >= 3
        time.sleep(2)  # This is longer than the sandbox's wall clock allows.
        os.killpg(run.pid, signal.SIGCONT)
        result = json.loads(run.communicate()[0])
    assert result["games"] == 2 and [bot["forfeits"] for bot in result["bots"]] == [0, 0]


def test_a_paused_run_that_is_killed_leaves_no_bot():
    sdk_bot(Path("bot.py"), "open('playing', 'w'); time.sleep(1)")
    with running("match", "bot.py", "greedy", "--jobs", 1) as run:
        wait_for(Path("playing").exists)
        bots = pause(run)
    assert len(bots) == 2
    wait_for(lambda: not any(is_running(bot.pid) for bot in bots))
