"""`durak check`, on real bots with one flaw each."""

import os
import shlex
import sys
from dataclasses import replace

import pytest
from support import durak, durak_json, sdk_bot, write_bot

from durak_ladder.local import findings
from durak_referee.bots.arguments import house_bot, open_bots
from durak_referee.errors import NoHelloError
from durak_referee.match import play_match
from durak_referee.result import BotReport, Cause, Fault, Game
from durak_referee.spec import MatchSpec
from durak_rules import End, Outcome


def check(bot, *flags, **options):
    result = durak_json("check", bot, *flags, **options)
    return result, {step["name"]: step for step in result["steps"]}


def having(verdict, steps):
    return [name for name, step in steps.items() if step["verdict"] == verdict]


def command_line(path):
    return shlex.join([sys.executable, str(path)])


def test_a_missing_bot_fails_the_first_step_and_skips_the_rest():
    result, steps = check("no-such-bot", status=1)
    assert not result["passed"] and result["peak_memory_mb"] is None
    assert having("fail", steps) == ["starts"] and len(having("skip", steps)) == 10
    assert "cannot find no-such-bot" in steps["starts"]["detail"]


def test_a_crash_at_the_start_is_shown_with_a_hint_and_the_output(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "raise SystemExit('[red]no weights')")
    shown = durak("check", bot, status=1).stdout
    assert "FAIL  starts" in shown and "Hint: " in shown and "[red]no weights" in shown
    assert shown.endswith("bot failed: starts.\n")


def test_a_program_that_never_calls_the_referee_starts_but_does_not_connect(tmp_path):
    _, steps = check(write_bot(tmp_path / "bot.py", "pass"), status=1)
    assert having("pass", steps) == ["starts"] and having("fail", steps) == ["connects"]
    assert "DURAK_REFEREE" in steps["connects"]["hint"]


def test_a_program_that_stays_silent_is_told_how_to_connect(tmp_path):
    path = write_bot(tmp_path / "bot.py", "import time; time.sleep(60)")
    rival = replace(house_bot("greedy"), qualified=True)  # it may be late too
    with open_bots([str(path)]) as (bot,), pytest.raises(NoHelloError) as failure:
        play_match(MatchSpec((bot, rival), "seed", range(1), start_seconds=0.1))
    finding = findings.of_failed_start(failure.value)
    assert finding.detail == "it sent no Hello within 0.1 s" and "DURAK_REFEREE" in finding.hint
    assert "must call run(choose), from durak_client" in str(failure.value)


def test_the_fault_itself_is_shown_rather_than_a_game_lost_after_it():
    details = ["it exited with status 3; given up", "it exited with status 3"]
    games = [
        Game(deal, 0, (1, 0), b"", Outcome(End.FORFEIT, (1,)), Fault(Cause.CRASHED, detail))
        for deal, detail in enumerate(details)
    ]
    shown = findings.of_games(games, BotReport()).detail
    assert shown == "it forfeited 2 of 2 games: crashed: it exited with status 3"


def test_a_hanging_bot_is_waited_for_only_once(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", "open('hangs', 'a').write('x'); time.sleep(600)")
    _, steps = check(bot, "--bank", 500, status=1, cwd=tmp_path)
    assert having("fail", steps) == ["2 seats"] and "timeout" in steps["2 seats"]["detail"]
    assert (tmp_path / "hangs").read_text() == "x"


@pytest.mark.slow
def test_a_sound_bot_passes_every_step(tmp_path, sandbox):
    result, steps = check(sdk_bot(tmp_path / "bot.py", run="run(choose, tables=5)"))
    assert having("pass", steps) == list(steps)
    assert result["passed"] and result["repeatable"] and result["tables"] == 5
    assert 0 < result["median_ms"] <= result["worst_ms"]


@pytest.mark.slow
def test_chance_one_table_and_a_command_line_are_no_failures(tmp_path):
    bot = sdk_bot(
        tmp_path / "bot.py",
        "return random.choice(turn.legal_moves)",
        before="import random; ballast = b'x' * 150_000_000",
        run="run(choose, tables=1)",
    )
    result, steps = check(command_line(bot))
    assert having("note", steps) == ["batches", "repeatable"] and result["repeatable"] is False
    assert having("skip", steps) == ["sandbox"] and "command line" in steps["sandbox"]["detail"]
    assert 150 < result["peak_memory_mb"] < 300


@pytest.mark.slow
def test_each_flaw_fails_its_own_step(tmp_path, sandbox):
    weights = write_bot(tmp_path / "weights.txt", "left behind")
    bot = sdk_bot(
        tmp_path / "bot" / "bot.py",
        before=f"""
        open({str(weights)!r})
        def choose_all(turns):
            if len(turns) > 1:
                os._exit(3)
            return [turns[0].legal_moves[0]]
        """,
        run="run_batch(choose_all); time.sleep(600)",
    )
    _, steps = check(bot, status=1)
    assert having("fail", steps) == ["batches", "leaves", "sandbox"]
    assert "status 3" in steps["batches"]["detail"] and "one table" in steps["batches"]["hint"]
    assert "weights.txt" in steps["sandbox"]["log"]


@pytest.mark.slow
def test_a_bot_for_two_seats_fails_at_three_and_four_and_no_sandbox_is_a_skip(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", "assert len(turn.hand_sizes) == 2, 'a crowd'")
    write_bot(tmp_path / "bwrap", "#!/bin/sh\necho bubblewrap 0.4.0").chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    _, steps = check(bot, status=1, env=os.environ | {"PATH": path})
    assert having("fail", steps) == ["3 seats", "4 seats"]
    assert "a crowd" in steps["3 seats"]["detail"]
    assert having("skip", steps) == ["sandbox"] and "no sandbox" in steps["sandbox"]["detail"]
