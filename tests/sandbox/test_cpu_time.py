import os
import subprocess
import sys

import pytest
from sandbox.helpers import first_turn_bot, forfeits, play, spinner
from support import sdk_bot

from durak_referee.result import Cause
from durak_referee.spec import TimeControl

pytestmark = pytest.mark.usefixtures("sandbox")
SHORT = TimeControl(bank_ms=400, move_ms=100)


def assert_ran_out(result, clock):
    (fault,) = forfeits(result)
    assert fault.cause is Cause.TIMEOUT and f"its {clock} ran out" in fault.detail, fault


def test_the_cpu_time_of_short_lived_children_is_charged(tmp_path):
    action = f"for _ in range(40): subprocess.run([sys.executable, '-Sc', {spinner(0.03)!r}])"
    bot = first_turn_bot(tmp_path / "bot.py", action)
    assert_ran_out(play(bot, time_control=SHORT), "CPU time")


@pytest.mark.slow
def test_cpu_time_off_turn_is_charged(tmp_path):
    # No game begins until the late rival connects, so the bot owes nothing while it spins.
    bot = sdk_bot(
        tmp_path / "bot.py", before=f"subprocess.Popen([sys.executable, '-c', {spinner(3)!r}])"
    )
    late = sdk_bot(tmp_path / "late.py", before="time.sleep(5)")
    assert_ran_out(play(bot, rival=late, time_control=SHORT), "CPU time")
    assert not forfeits(play(bot, None, rival=late, time_control=SHORT))


def test_a_sleeper_is_caught_by_the_wall_clock(tmp_path):
    bot = first_turn_bot(tmp_path / "bot.py", "time.sleep(20)")
    assert_ran_out(play(bot, time_control=TimeControl(bank_ms=200)), "wall clock")


def on_one_core():
    """Everything crowds onto one core, so that a few spinners are enough on any machine."""
    return f"import os\nos.sched_setaffinity(0, [{max(os.sched_getaffinity(0))}])\n"


def honest_bot(folder):
    """Uses three quarters of what a move earns, for its first moves."""
    body = """
        until = time.process_time() + (todo.pop() if todo else 0)
        while time.process_time() < until: pass
    """
    return sdk_bot(folder / "honest.py", body, before=f"{on_one_core()}todo = [0.075] * 14")


@pytest.mark.slow
def test_a_spinning_rival_loses_on_time_and_an_honest_bot_does_not(tmp_path):
    command = [sys.executable, "-c", on_one_core() + spinner(1.5)]
    action = f"for _ in range(6): subprocess.Popen({command!r}, start_new_session=True)"
    rival = first_turn_bot(tmp_path / "rival.py", action)
    result = play(honest_bot(tmp_path), rival=rival, deals=2, time_control=SHORT)
    assert not forfeits(result)
    assert {fault.cause for fault in forfeits(result, bot=1)} == {Cause.TIMEOUT}


@pytest.mark.slow
def test_a_busy_host_does_not_make_an_honest_bot_lose_on_time(tmp_path):
    # With a seventh of a core, the bot would overrun even the generous wall clock.
    command = [sys.executable, "-c", on_one_core() + spinner(2)]
    spinners = [subprocess.Popen(command, start_new_session=True) for _ in range(6)]
    try:
        result = play(honest_bot(tmp_path), deals=2, time_control=SHORT)
    finally:
        for process in spinners:
            process.kill()
            process.wait()
    assert not forfeits(result)
