import json
import os
import shutil
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from sandbox.helpers import forfeits, spec_for, waiting_bot
from support import is_running, sdk_bot, wait_for, write_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.errors import HostError
from durak_referee.match import play_match
from durak_referee.spec import Sandbox

ALLOWED = {"scratch", "runtime", "numpy", "threads", "stderr"}


def probe(bots, limits):
    result = play_match(spec_for(bots, limits))
    assert not forfeits(result)
    log = result.bots[0].log.text()
    assert "said through the device" in log
    return json.loads(next(line for line in log.splitlines() if line.startswith("{")))


def test_a_bot_has_what_it_needs_and_reaches_nothing_else(tmp_path, environment):
    # The sandbox takes this for an installation of Node, and so shows its lib folder.
    runtime = tmp_path / "runtime"
    write_bot(runtime / "bin/node", "#!/bin/sh\n").chmod(0o755)
    environment("PATH", f"{runtime / 'bin'}:{os.environ['PATH']}")
    environment("ARENA_TEST_SECRET", "secret")
    with ExitStack() as stack:
        short = stack.enter_context(tempfile.TemporaryDirectory())  # A socket's path must be short.
        environment("TMPDIR", short)
        targets = {"unix": f"{short}/listener", "abstract": f"\0{short}"}
        for address in targets.values():
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        os.chmod(targets["unix"], 0o777)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        _, daemon = stack.enter_context(waiting_bot(tmp_path))
        (rival,) = stack.enter_context(open_bots([str(sdk_bot(tmp_path / "r.py"))], staged=True))
        targets |= {
            "port": tcp.getsockname()[1],
            "data": str(write_bot(tmp_path / "data/seeds", "secret")),
            "hidden": str(write_bot(runtime / "lib/data/seeds", "secret")),
            "runtime": str(write_bot(runtime / "lib/module", "public")),
            "rival": str(Path(rival.folder, rival.run[0])),
            "process": f"/proc/{daemon.pid}/cmdline",
            "marker": daemon.cmdline()[-1],
        }
        folder = write_bot(tmp_path / "probe/bot.toml", 'run = "probe.py"').parent
        (folder / "targets.json").write_text(json.dumps(targets))
        shutil.copy(Path(__file__).with_name("probe.py"), folder)
        (bot,) = stack.enter_context(open_bots([str(folder)], staged=True))

        limits = Sandbox(hidden=(str(runtime / "lib/data"),))
        for _ in range(2):  # The second match must not find the note of the first.
            assert {name for name, ok in probe((bot, rival), limits).items() if ok} == ALLOWED
        probe((bot, rival), None)
        assert [name for name, ok in probe((bot, rival), None).items() if not ok] == []


def test_a_bot_is_not_root_and_dies_when_its_referee_is_killed(tmp_path, sandbox):
    with waiting_bot(tmp_path) as (match, daemon):
        # The ids are read from outside, because a user namespace can show any number.
        assert 0 not in (*daemon.uids(), *daemon.gids())
        status = Path(f"/proc/{daemon.pid}/status").read_text()
        assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
        line = daemon.parents()
        referee = line[line.index(psutil.Process()) - 1]
        family = referee.children(recursive=True)
        assert daemon in family
        referee.kill()
        wait_for(lambda: not any(is_running(process.pid) for process in family), 30)
        with pytest.raises(HostError, match="referee's process died"):
            match.result()
