"""The one way in which the arena starts processes of its own."""

import asyncio
import os

import pytest
from support import is_running, write_bot

from durak_referee.running.helper_process import HelperProcess
from durak_referee.running.waiting import running, wait_readable

MODULE = """
    import os, time
    NICENESS_AT_IMPORT = os.nice(0)

    def main(pipe, text):
        pipe.send((len(text), NICENESS_AT_IMPORT, os.getsid(0)))
        if pipe.recv() == "die":
            os._exit(1)
        time.sleep(100)
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    write_bot(tmp_path / "reporter.py", MODULE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_it_gets_long_arguments_a_session_and_a_priority_and_is_ended_while_busy():
    async def ask():
        async with running(HelperProcess("reporter", "x" * 10**6, niceness=10)) as helper:
            assert await wait_readable(helper.pipe, 60)
            assert helper.receive() == (10**6, max(10, os.nice(0)), helper.process.pid)
            helper.send("sleep")
            assert not await wait_readable(helper.pipe, 0.05)
        return helper.process

    process = asyncio.run(ask())
    assert not is_running(process.pid) and process.returncode == -15


def test_its_death_is_reported_to_the_reader_and_not_to_the_writer():
    helper = HelperProcess("reporter", "").start()
    helper.receive()
    helper.send("die")
    with pytest.raises(ChildProcessError, match="its process died"):
        helper.receive()
    helper.send("too late")
    helper.close()
