import asyncio
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from sandbox.helpers import DEFAULTS, first_turn_bot, forfeits, own_process, play, spec_for, spinner
from support import sdk_bot, wait_for

from durak_referee.bots.arguments import open_bots
from durak_referee.leg import play_leg
from durak_referee.match import play_match
from durak_referee.play.table import seeded_deals
from durak_referee.result import Cause, MatchResult
from durak_referee.seats.open import OpenSeat, open_port
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import MatchSpec, PlaySettings, TimeControl

pytestmark = pytest.mark.usefixtures("sandbox")
SHORT = TimeControl(bank_ms=400, move_ms=100)


def assert_ran_out(result, clock):
    (fault,) = forfeits(result)
    assert fault.cause is Cause.TIMEOUT and f"its {clock} ran out" in fault.detail, fault


def test_the_cpu_time_of_short_lived_children_is_charged(tmp_path):
    action = f"for _ in range(40): subprocess.run([sys.executable, '-Sc', {spinner(0.03)!r}])"
    bot = first_turn_bot(tmp_path / "bot.py", action)
    assert_ran_out(play(bot, time_control=SHORT), "CPU time")


def ponderer(folder):
    """Writes a bot that thinks in the background, whoever's turn it is."""
    before = f"subprocess.Popen([sys.executable, '-c', {spinner(30)!r}, {str(folder)!r}])"
    return sdk_bot(folder / "ponders.py", before=before)


async def play_after_pondering(folder, bot, settings):
    """The rival has no clock, and holds its first move until the bot has had 1.5 s of CPU."""
    go, games, seat = folder / "go", [], ProcessSeat(bot)
    rival = sdk_bot(folder / "rival.py", f"while not os.path.exists({str(go)!r}): time.sleep(0.02)")

    def release_rival():
        wait_for(lambda: seat.report.tables and guest.report.tables)
        thinker = wait_for(lambda: own_process(str(folder)))
        enough = sum(thinker.cpu_times()[:2]) + 1.5
        wait_for(lambda: sum(thinker.cpu_times()[:2]) > enough)
        go.touch()

    async with open_port(0) as service:
        guest = OpenSeat("rival", service, lambda: None, print)
        variables = {"DURAK_REFEREE": service.target, "DURAK_SEAT_TOKEN": guest.name}
        with subprocess.Popen([sys.executable, rival], env=os.environ | variables) as process:
            leg = play_leg([seat, guest], seeded_deals("s", range(1), 2), settings, games.append)
            try:
                await asyncio.gather(leg, asyncio.to_thread(release_rival))
            finally:
                process.kill()
    return MatchResult(games, [seat.report])


@pytest.mark.slow
@pytest.mark.parametrize("limits", [DEFAULTS, None], ids=["sandboxed", "plain"])
def test_cpu_time_off_turn_is_charged_in_the_sandbox_alone(tmp_path, limits):
    settings = PlaySettings(time_control=TimeControl(bank_ms=900), sandbox=limits, restarts=0)
    with open_bots([str(ponderer(tmp_path))], staged=True) as (bot,):
        result = asyncio.run(play_after_pondering(tmp_path, bot, settings))
    if limits:
        assert_ran_out(result, "CPU time")
    else:
        assert [game.fault for game in result.games] == [None]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "body", "rival_forfeits"),
    [
        ("time.sleep(3)", "", 0),
        ("time.sleep(3)", "if turn.game_id == 2: os.abort()", 1),
        ("", "if turn.game_id == 2: time.sleep(60)", 1),
        ("time.sleep(60)", "", 4),
    ],
    ids=["starts slowly", "restarts slowly", "hangs", "hangs at every start"],
)
def test_a_wait_for_a_rivals_start_or_fault_is_on_no_clock(tmp_path, before, body, rival_forfeits):
    rival = sdk_bot(tmp_path / "rival.py", body, before)
    with open_bots([str(ponderer(tmp_path)), str(rival)], staged=True) as (first, second):
        spec = spec_for([first, replace(second, qualified=True)], DEFAULTS, deals=4)
        seconds = 2 if "60" in before else 30
        spec = replace(spec, time_control=TimeControl(1000), restarts=1, start_seconds=seconds)
        result = play_match(spec)
    assert not forfeits(result) and not result.bots[0].restarts
    assert len(forfeits(result, bot=1)) == rival_forfeits


def test_rivals_get_the_same_share_of_the_cores(tmp_path):
    if not os.path.exists("/proc/self/autogroup"):
        pytest.skip("this kernel does not share cores among sessions")
    before = "print(os.nice(0), open('/proc/self/autogroup').read().split()[-1])"
    with open_bots([str(sdk_bot(tmp_path / "bot.py", before=before))] * 4, staged=True) as bots:
        spec = spec_for(bots, DEFAULTS, in_background=True)
        results = [play_match(replace(spec, sandbox=limits)) for limits in (DEFAULTS, None)]
    for result in results:
        (weights,) = {report.log.text() for report in result.bots}
        assert weights.startswith("5 ")


def test_a_sleeper_is_caught_by_the_wall_clock(tmp_path):
    bot = first_turn_bot(tmp_path / "bot.py", "time.sleep(20)")
    assert_ran_out(play(bot, time_control=TimeControl(bank_ms=200)), "wall clock")


def on_one_core():
    """Everything crowds onto one core, so that a few spinners are enough on any machine."""
    return f"import os\nos.sched_setaffinity(0, [{max(os.sched_getaffinity(0))}])\n"


def honest_bot(folder):
    """Writes a bot that uses three quarters of what a move earns, for its first moves."""
    body = """
        until = time.process_time() + (todo.pop() if todo else 0)
        while time.process_time() < until: pass
    """
    return sdk_bot(folder / "honest.py", body, before=f"{on_one_core()}todo = [0.075] * 8")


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
    # With a seventh of a core, the bot would overrun even the generous wall clock in five moves.
    command = [sys.executable, "-c", on_one_core() + spinner(2)]
    spinners = [subprocess.Popen(command, start_new_session=True) for _ in range(6)]
    try:
        result = play(honest_bot(tmp_path), deals=2, time_control=SHORT)
    finally:
        for process in spinners:
            process.kill()
            process.wait()
    assert not forfeits(result)


@pytest.mark.slow
def test_a_crash_stays_a_crash_when_a_busy_host_slows_the_exit(tmp_path):
    # The exit takes 0.5 s of CPU time, which is 3 s beside the children: more than DYING_SECONDS.
    before = f"""
        import atexit
        @atexit.register
        def crawl():
            exec({on_one_core()!r})
            for _ in range(5):
                subprocess.Popen(["timeout", "30", "sh", "-c", "while :; do :; done"])
            until = time.process_time() + 0.5
            while time.process_time() < until: pass
    """
    bot = sdk_bot(tmp_path / "bot.py", "sys.exit(7)", before)
    with open_bots([str(bot), "greedy"]) as bots:
        [game] = play_match(MatchSpec(bots, "exit", range(1), mirrored=False)).games
    assert str(game.fault) == "crashed: it exited with status 7"
