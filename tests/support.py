"""Helpers for all tests, which run the real command and write tiny real bots."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import psutil
import pytest
from forking import Fork, can_fork

TESTS = Path(__file__).parent
EXAMPLES = TESTS / "examples"
DURAK = [sys.executable, "-m", "durak_cli"]
MAIN = "from durak_cli.__main__ import start; start()"
TIMEOUT = 150


def durak(*arguments, status=0, **options):
    """Runs the command, and checks its exit status and that it shows no traceback of ours.

    The options are those of `subprocess.run`. With unusual ones, it starts a new Python.
    """
    words, env = list(map(str, arguments)), options.pop("env", None) or os.environ
    if options.keys() <= {"cwd", "input"} and can_fork(env):
        done = _run_in_fork(words, env, **options)
    else:
        done = subprocess.run(
            [*DURAK, *words], capture_output=True, text=True, timeout=TIMEOUT, env=env, **options
        )
    assert done.returncode == status, done.stdout + done.stderr
    assert "durak_cli" not in done.stderr and "durak_referee" not in done.stderr, done.stderr
    return done


def _run_in_fork(words, env, cwd=".", input=""):
    # The streams are pipes, as with `subprocess.run`, because commands treat files differently.
    (stdin, feed), (out, stdout), (err, stderr) = _pipe(), _pipe(), _pipe()
    with stdin, stdout, stderr:
        process = Fork(MAIN, words, cwd=cwd, env=env, streams=[stdin, stdout, stderr])
    with out, err, ThreadPoolExecutor(3) as threads:
        outputs = [threads.submit(pipe.read) for pipe in (out, err)]
        threads.submit(_write_and_close, feed, input)
        try:
            return subprocess.CompletedProcess(
                words, process.wait(TIMEOUT), *(output.result() for output in outputs)
            )
        finally:
            process.kill()


def _pipe():
    reader, writer = os.pipe()
    return open(reader), open(writer, "w")


def _write_and_close(pipe, text):
    with pipe:
        pipe.write(text)


def durak_json(*arguments, **options):
    return json.loads(durak(*arguments, "--json", **options).stdout)


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_bot(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


def sdk_bot(path, body="", before="", run="run(choose)"):
    """Writes a bot that runs `body` on each turn, and then plays its first legal move."""
    return write_bot(
        path,
        "import os, sys, time, subprocess\nfrom durak_client import *\n"
        f"{textwrap.dedent(before)}\n"
        f"def choose(turn):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        f"    return turn.legal_moves[0]\n{run}\n",
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def lacking(reason):
    """Skips a test that lacks a tool. In CI, which must have every tool, it fails the test."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_tool(name, install):
    return shutil.which(name) or lacking(f"{name} is not installed: {install}")


def owed_ids(player):
    """Returns the ids of the turns that a dealer's player has yet to answer."""
    ids = (id for id in range(len(player.asked), 0, -1) if type(player.asked[id - 1]) is not int)
    return list(islice(ids, player.owed))[::-1]
