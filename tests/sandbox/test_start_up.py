import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sandbox.helpers import DEFAULTS, forfeits, play, spec_for
from support import durak, sdk_bot, write_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.errors import BotError, HostError
from durak_referee.match import play_match

pytestmark = pytest.mark.usefixtures("sandbox")


def test_a_missing_shared_library_is_named(tmp_path):
    program = Path(shutil.which("true")).read_bytes()
    (tmp_path / "bot").write_bytes(program.replace(b"libc.so.6\0", b"libQ.so.6\0"))
    (tmp_path / "bot").chmod(0o755)
    with pytest.raises(BotError, match=r"library or runtime that the sandbox lacks.*libQ\.so\.6"):
        play(tmp_path / "bot")


def test_an_interpreter_that_only_the_host_has_is_named(tmp_path):
    interpreter = write_bot(tmp_path / "snake", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    interpreter.chmod(0o755)
    bot = sdk_bot(tmp_path / "bot")
    bot.write_text(f"#!{interpreter}\n{bot.read_text()}")
    assert not forfeits(play(bot, None))
    with pytest.raises(BotError, match=r"runtime that the sandbox lacks.*snake"):
        play(bot)


@pytest.fixture
def broken_sandbox(tmp_path, environment):
    script = "#!/bin/sh\necho 'bwrap: no namespaces today' >&2\nexit 1\n"
    write_bot(tmp_path / "bin/bwrap", script).chmod(0o755)
    environment("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")


@pytest.mark.parametrize("qualified", [False, True])
def test_a_broken_sandbox_is_never_a_forfeit(tmp_path, broken_sandbox, qualified):
    games = []
    with open_bots([str(sdk_bot(tmp_path / "bot.py")), "greedy"], staged=True) as bots:
        spec = spec_for([replace(bot, qualified=qualified) for bot in bots], DEFAULTS)
        with pytest.raises(HostError, match=r"durak doctor.*no namespaces today"):
            play_match(spec, games.extend)
    assert games == []


def test_the_doctor_gives_advice_on_a_broken_sandbox(broken_sandbox):
    done = durak("doctor", status=1)
    assert "no namespaces today" in done.stdout and "user namespaces" in done.stdout
