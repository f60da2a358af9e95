import re
import shlex
import sys
from dataclasses import replace

import pytest
from support import EXAMPLES, TESTS, durak, records, sdk_bot, write_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.errors import BotError
from durak_referee.match import play_match
from durak_referee.result import Cause
from durak_referee.spec import MatchSpec, TimeControl
from durak_rules import Position
from durak_rules.deals import deck_for


def raw(fault, marker):
    return shlex.join([sys.executable, str(TESTS / "bots/raw.py"), fault, str(marker)])


def play(bot, deals=4, qualified=False, rival="greedy", **settings):
    with open_bots([str(bot), str(rival)]) as (first, second):
        bots = (replace(first, qualified=qualified), second)
        spec = MatchSpec(bots, "faults", range(deals), mirrored=False, **settings)
        result = play_match(spec)
    assert [game.deal for game in result.games] == list(range(deals))
    for game in result.games:
        game.record(spec.seed, spec.names).verify()
        assert not game.fault or game.seating[game.outcome.losers[0]] == 0
    return result, [game.fault for game in result.games if game.fault]


@pytest.mark.parametrize(
    ("fault", "cause", "words", "restarts"),
    [
        ("hang", Cause.TIMEOUT, "clock ran out", 1),
        ("crash", Cause.CRASHED, "status 3", 1),
        ("illegal", Cause.ILLEGAL, "move_index 99", 0),
        ("blank", Cause.ILLEGAL, "neither", 0),
        ("twice", Cause.PROTOCOL, "twice", 0),
        ("unknown", Cause.PROTOCOL, "unknown turn", 1),
        ("huge", Cause.PROTOCOL, "too large", 1),
        ("garbage", Cause.PROTOCOL, "not a PlayRequest", 1),
        ("close", Cause.CLOSED, "ended early", 1),
    ],
)
def test_a_fault_forfeits_one_game_and_the_others_go_on(tmp_path, fault, cause, words, restarts):
    control = TimeControl(bank_ms=700 if fault == "hang" else 10_000)
    result, faults = play(raw(fault, tmp_path / "done"), time_control=control)
    assert [fault.cause for fault in faults] == [cause]
    assert words in faults[0].detail
    assert result.bots[0].restarts == restarts


def test_after_three_restarts_a_bot_forfeits_the_rest_of_its_leg():
    result, faults = play(raw("crash", "always"), deals=3000)
    assert result.bots[0].restarts == 3
    assert [fault.cause for fault in faults] == [Cause.CRASHED] * 3000
    assert "given up" not in faults[3].detail and "given up" in faults[4].detail


RARE_FAULT = """
    if turn.bout == 3 and str(turn.trump_card) in {trumps}:
        {fault}
"""


def trump_of(deal):
    return str(Position(deck_for("faults", deal), 2).view(0).trump_card)


@pytest.fixture(scope="module")
def unharmed(tmp_path_factory):
    return play(sdk_bot(tmp_path_factory.mktemp("sound") / "sound.py"), 45)[0]


@pytest.mark.parametrize(
    ("fault", "cause", "deals", "guilty"),
    [("os.abort()", Cause.CRASHED, 45, 4), ("time.sleep(100)", Cause.TIMEOUT, 20, 1)],
)
def test_a_rare_fault_forfeits_only_the_games_that_it_happens_in(
    tmp_path, unharmed, fault, cause, deals, guilty
):
    """Four guilty games are more than a bot has restarts, unless those are given back."""
    trump = trump_of(11)
    bot = sdk_bot(tmp_path / "bot.py", RARE_FAULT.format(trumps=[trump], fault=fault))
    control = TimeControl(bank_ms=700 if cause is Cause.TIMEOUT else 10_000)
    result, faults = play(bot, deals, time_control=control)
    lost = [game.deal for game in result.games if game.fault]
    assert lost == [deal for deal in range(deals) if trump_of(deal) == trump]
    assert len(lost) >= guilty and {fault.cause for fault in faults} == {cause}
    assert all(game == unharmed.games[game.deal] for game in result.games if not game.fault)


def test_two_buggy_rivals_each_lose_their_own_games(tmp_path):
    trumps = [trump_of(3), trump_of(4)]
    paths = [
        str(sdk_bot(tmp_path / f"{t}.py", RARE_FAULT.format(trumps=[t], fault="os.abort()")))
        for t in trumps
    ]
    with open_bots([*paths, "greedy"]) as bots:
        games = play_match(MatchSpec(bots, "faults", range(30), mirrored=False)).games
    lost = {game.deal: game.seating[game.outcome.losers[0]] for game in games if game.fault}
    assert lost == {n: trumps.index(trump_of(n)) for n in range(30) if trump_of(n) in trumps}


def once(folder, action, name="done"):
    marker = str(folder / name)
    return f"if not os.path.exists({marker!r}):\n    open({marker!r}, 'w').close(); {action}"


def test_a_fault_that_does_not_recur_still_costs_one_game(tmp_path):
    result, faults = play(sdk_bot(tmp_path / "bot.py", once(tmp_path, "os.abort()")), deals=60)
    assert len(faults) == result.bots[0].restarts == 1
    assert "this did not recur when its turns were asked again" in faults[0].detail


def test_a_crash_while_nothing_is_asked_costs_one_game(tmp_path):
    crash = once(tmp_path, "threading.Timer(0.8, os.abort).start()")
    bot = sdk_bot(tmp_path / "bot.py", before=f"import threading\n{crash}")
    late = sdk_bot(tmp_path / "late.py", before="time.sleep(2)")
    _, faults = play(bot, qualified=True, rival=late)
    assert len(faults) == 1


@pytest.mark.parametrize("moment", ["True", "turn.bout >= 3", "not turn.stock_size"])
def test_a_bot_that_always_fails_loses_everything_within_five_processes(tmp_path, moment):
    result, faults = play(sdk_bot(tmp_path / "bot.py", f"if {moment}: os.abort()"), deals=300)
    assert len(faults) == 300 and result.bots[0].restarts <= 4


def test_a_restart_buys_no_new_bank(tmp_path):
    body = """
        print("clock", turn.clock_ms)
        if turn.game_id == 1:
            os.abort() if slept else slept.append(time.sleep(1))
    """
    bot = sdk_bot(tmp_path / "bot.py", body, before="slept = []", run="run(choose, tables=1)")
    result, faults = play(bot, deals=2, time_control=TimeControl(bank_ms=5000, move_ms=0))
    first, *later = map(int, re.findall(r"clock (\d+)", result.bots[0].log.text()))
    assert len(faults) == 1 and len(later) > 2
    assert first > 4900 and max(later) < 4300


def test_each_failed_start_costs_one_game(tmp_path):
    before = "\n".join(once(tmp_path, "sys.exit(1)", name) for name in "ab")
    _, faults = play(sdk_bot(tmp_path / "bot.py", before=before), deals=12, qualified=True)
    assert [fault.cause for fault in faults] == [Cause.NO_START] * 2


def test_the_report_points_at_a_guilty_game(tmp_path):
    body = RARE_FAULT.format(trumps=["QC"], fault="os.abort()")
    flags = ["--deals", 60, "--no-mirror", "--seed", 7, "--jobs", 1, "--record", tmp_path / "games"]
    said = durak("match", sdk_bot(tmp_path / "bot.py", body), "greedy", *flags).stderr
    assert "bot forfeited 2 games: crashed" in said
    number = int(re.search(r"--game (\d+)", said)[1])
    assert records(tmp_path / "games")[number - 1]["deck"].endswith("QC")


def test_the_report_names_the_cause_and_shows_the_last_output(tmp_path):
    record = tmp_path / "games.jsonl"
    bot = raw("crash", tmp_path / "done")
    done = durak("match", bot, "greedy", "--deals", 3, "--no-mirror", "--record", record)
    assert "raw forfeited 1 game: crashed: it exited with status 3" in done.stderr
    assert "my last words" in done.stderr
    assert records(record)[0]["cause"] == "crashed: it exited with status 3"


def test_an_exception_resigns_one_game_and_its_traceback_reaches_the_author(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", "print('x' * 999)\nif turn.game_id == 2: 1 / 0")
    done = durak("match", bot, "greedy", "--deals", 5, "--no-mirror")
    assert "bot forfeited 1 game: resigned: ZeroDivisionError: division by zero" in done.stderr
    assert 'bot.py", line 6, in choose' in done.stderr


def test_a_bot_that_floods_its_output_plays_normally_and_its_report_is_capped(tmp_path):
    body = "print('o' * 100_000); print('e' * 100_000, file=sys.stderr)"
    result, faults = play(sdk_bot(tmp_path / "loud.py", body, before="print('first words')"))
    log = result.bots[0].log.text()
    assert not faults and log.startswith("first words") and "bytes cut" in log and len(log) < 66_000


def test_a_slow_start_is_not_on_the_clock(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", before="time.sleep(1.5)")
    assert play(bot, time_control=TimeControl(bank_ms=1000))[1] == []


def test_partial_replies_keep_a_slow_batch_within_the_clock(tmp_path):
    # Each batch of 60 takes longer than the whole bank.
    bot = sdk_bot(tmp_path / "bot.py", "time.sleep(0.03 if turn.bout == 1 else 0)")
    assert play(bot, deals=60, time_control=TimeControl(bank_ms=700))[1] == []


def test_a_bot_that_takes_more_than_its_time_for_each_move_runs_out(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", "time.sleep(0.1)")
    _, faults = play(bot, deals=1, time_control=TimeControl(bank_ms=400, move_ms=10))
    assert [fault.cause for fault in faults] == [Cause.TIMEOUT]


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("absent.py", None, "no such file"),
        ("typo.py", "def choose(:", "SyntaxError"),
        ("script", "#!/usr/bin/env no-such-interpreter\n", "needs no-such-interpreter"),
        ("notes.txt", "hello", "is not a program"),
        ("bot.exe", "MZ", "built for Windows"),
    ],
)
def test_a_bot_that_never_starts_gives_no_result(tmp_path, name, source, words):
    if source:
        write_bot(tmp_path / name, source)
    earlier = (EXAMPLES / "games.jsonl").read_text()
    record = write_bot(tmp_path / "old.jsonl", earlier)
    done = durak("match", tmp_path / name, "greedy", "--record", record, "--json", status=1)
    assert words in done.stderr
    assert done.stdout == ""
    assert record.read_text() == earlier


def test_a_qualified_bot_cannot_escape_by_not_starting(tmp_path):
    _, faults = play(write_bot(tmp_path / "bot.py", "raise SystemExit(1)"), qualified=True)
    assert [fault.cause for fault in faults] == [Cause.NO_START] * 4


def test_start_up_has_a_limit(tmp_path):
    bot = str(write_bot(tmp_path / "bot.py", "import time; time.sleep(60)"))
    with open_bots([bot, bot]) as bots, pytest.raises(BotError, match=r"no Hello within 0\.3 s"):
        play_match(MatchSpec(bots, "late", range(1), start_seconds=0.3))
