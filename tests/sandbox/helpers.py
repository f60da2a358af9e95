"""Plays tiny bots in the sandbox, or outside it to show that a check can fail."""

import os
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import psutil
from support import sdk_bot, wait_for

from durak_referee.bots.arguments import open_bots
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec, Sandbox

DEFAULTS = Sandbox()


def spec_for(bots, limits, deals=1, **settings):
    return MatchSpec(
        tuple(bots), "sandbox", range(deals), mirrored=False, sandbox=limits, restarts=0, **settings
    )


def play(bot, limits=DEFAULTS, rival="greedy", **settings):
    with open_bots([str(bot), str(rival)], staged=True) as bots:
        return play_match(spec_for(bots, limits, **settings))


def forfeits(result, bot=0):
    return [g.fault for g in result.games if g.fault and g.seating[g.outcome.losers[0]] == bot]


def first_turn_bot(path, action):
    body = "if todo and todo.pop():\n" + textwrap.indent(textwrap.dedent(action), "    ")
    return sdk_bot(path, body, before="import threading\ntodo = [True]")


def spinner(seconds):
    """Returns a program that stops by itself after this much CPU time."""
    return f"import time\nwhile time.process_time() < {seconds}: pass"


def own_process(marker):
    """Returns the test's descendant that runs `python -c CODE marker`, if there is one yet."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[-1:] == [marker]:
                return process
    return None


@contextmanager
def waiting_bot(folder):
    """Holds a sandboxed bot on its first turn. Gives the match, and a daemon of that bot."""
    marker = f"daemon-{os.urandom(8).hex()}"
    action = f"""
        command = [sys.executable, "-c", "import time; time.sleep(120)", {marker!r}]
        subprocess.Popen(command, start_new_session=True)
        time.sleep(120)
    """
    bot, stop = first_turn_bot(folder / "waiter.py", action), Event()
    with open_bots([str(bot), "greedy"], staged=True) as bots, ThreadPoolExecutor(1) as pool:
        match = pool.submit(play_match, spec_for(bots, DEFAULTS, time_control=None), stop=stop)
        try:
            yield match, wait_for(lambda: own_process(marker) or (match.done() and match.result()))
        finally:
            stop.set()
