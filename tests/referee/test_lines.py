"""Programs that read and print lines."""

import asyncio
import json
import re
import sys
import textwrap
from random import Random
from types import SimpleNamespace

import psutil
import pytest
from support import TESTS, durak, durak_json, records, write_bot

from durak_client import Turn
from durak_referee.bots.arguments import open_bots
from durak_referee.errors import NoStartError
from durak_referee.leg import play_leg
from durak_referee.match import play_match
from durak_referee.play import messages
from durak_referee.play.table import seeded_deals
from durak_referee.result import Cause
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import MatchSpec, PlaySettings, TimeControl
from durak_referee.wire.lines import OpenTurns
from durak_rules import Position
from durak_rules.deals import deck_for

LOOP = """\
import json, os, sys, time
{before}
for line in sys.stdin:
    word, *pairs = line.split()
    keys = dict(pair.split("=") for pair in pairs)
    if word == "over":
        print("over", json.dumps(keys), file=sys.stderr)
    if word == "turn":
        legal, answer = keys["legal"].split(","), keys["legal"].split(",")[0]
{body}
        print(answer, flush=True)
"""
ONCE = 'if keys["game"] == "3" and keys["bout"] == "2": '


def line_bot(folder, body="", before="", more=""):
    write_bot(folder / "bot.py", LOOP.format(before=before, body=textwrap.indent(body, " " * 8)))
    (folder / "bot.toml").write_text(f'name = "it"\nrun = "bot.py"\nprotocol = "Lines"\n{more}')
    return folder


def play(bot, deals=8, **settings):
    with open_bots([str(bot), "greedy"]) as bots:
        return play_match(MatchSpec(bots, "lines", range(deals), mirrored=False, **settings))


def faults(result):
    return {game.deal + 1: game.fault for game in result.games if game.fault}


@pytest.fixture(scope="module")
def first_moves(tmp_path_factory):
    """The games of a bot that plays its first legal move."""
    bot = tmp_path_factory.mktemp("sdk") / "bot.py"
    bot.write_text("from durak_client import run\nrun(lambda turn: turn.legal_moves[0])")
    return play(bot).games


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_line_holds_all_that_a_turn_does(seats):
    def texts(things):
        return [str(thing).replace(" ", "+") for thing in things]

    rng, position, kinds = Random(seats), Position(deck_for("lines", seats), seats), set()
    while not position.outcome:
        turn = Turn.of(position, seed=7)
        line = OpenTurns().write([messages.Turn(1, 0, 7, turn.view)], [], 0, 90)
        word, *pairs = line.decode().removesuffix("\n").split(" ")
        keys, everybody = dict(pair.split("=") for pair in pairs), range(seats)
        events = [
            ":".join(texts([e.seat, e.kind, *filter(None, [e.move, e.count, e.card])]))
            for e in turn.events
        ]
        lists = {
            **{k: texts(getattr(turn, k)) for k in ("hand", "attacks", "defences", "discard")},
            **{k: texts(getattr(turn, k)) for k in ("unseen", "hand_sizes")},
            "legal": texts(turn.legal_moves),
            "known": ["+".join(texts(turn.known_cards(seat))) for seat in everybody],
            "dealt": texts(shown.dealt for shown in turn.view.shown),
            "passed": texts(filter(turn.has_passed, everybody)),
            "out": texts(filter(turn.is_out, everybody)),
            "events": events,
        }
        same = "seat seats phase attacker defender limit bout idle_bouts budget_ms clock_ms"
        assert word == "turn" and keys == {
            **{key: ",".join(items) for key, items in lists.items()},
            **{key: str(getattr(turn, key)) for key in same.split()},
            "game": "0",
            "seed": "7",
            "taken": str(int(turn.taken)),
            "trump": str(turn.trump_card),
            "stock": str(turn.stock_size),
            "lowest": ":".join(texts(turn.lowest_trump or ())),
        }
        kinds |= {event.kind for event in turn.events}
        position.play(rng.choice(position.legal_moves))
    assert len(kinds) >= 4


@pytest.mark.parametrize("answer", ['"0"', "legal[0]", '" " + legal[0].lower() + "\\r"'])
def test_an_index_and_a_move_are_the_same_answer(tmp_path, first_moves, answer):
    result = play(line_bot(tmp_path / "my bot", f"answer = {answer}"))
    assert result.games == first_moves and result.bots[0].left
    told = [json.loads(text) for text in re.findall("over (.*)", result.bots[0].log.text())]
    assert {int(over["game"]): (over["end"], over["losers"]) for over in told} == {
        game.deal + 1: (game.outcome.end, ",".join(map(str, game.outcome.losers)))
        for game in first_moves
    }


def test_a_lead_of_several_cards_is_answered_as_it_was_written(tmp_path):
    result = play(line_bot(tmp_path, "answer = max(legal, key=lambda move: move.count('+'))"))
    moves = [move for game in result.games for move in game.record("lines", "ab").moves]
    assert not faults(result) and any(len(move.cards) > 1 for move in moves)


def test_with_one_table_games_do_not_interleave(tmp_path):
    bot = line_bot(tmp_path, 'print("turn", keys["game"], file=sys.stderr)', more="tables = 1")
    ids = re.findall(r"turn (\d)", play(bot, deals=3).bots[0].log.text())
    assert ids == sorted(ids) and set(ids) == set("123")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ('print("thinking hard")', "printed 'thinking hard', which is no move.*standard error"),
        ('answer = "banana"', "'banana', which is no move.*Answer with one of legal="),
        ('answer = "1"', "answers with cards, but printed the number '1'.*standard error"),
        ("print(0, flush=True); time.sleep(0.1)", "answers with cards, but printed the number '0'"),
        ('answer = "6C+6D+6H+6S"', "illegal answer: its move 6C 6D 6H 6S .* does not hold"),
        ('print("\\x1b" * 100_000, end="")', r"printed '(\\x1b)+'\.\.\., which is no move"),
    ],
)
def test_a_slip_costs_its_own_game_and_moves_in_no_other(tmp_path, first_moves, slip, words):
    result = play(line_bot(tmp_path, ONCE + slip))
    assert list(faults(result)) == [3] and re.search(words, str(faults(result)[3]))
    assert [game for game in result.games if not game.fault] == first_moves[:2] + first_moves[3:]


INDEXES = 'answer = int(keys["seed"]) % len(legal)\n'


@pytest.mark.parametrize("index", [99, -1])
def test_an_index_out_of_range_costs_its_game_and_no_restart(tmp_path, index):
    result = play(line_bot(tmp_path, f"{INDEXES}{ONCE}answer = {index}"))
    assert list(faults(result)) == [3] and not result.bots[0].restarts
    assert f"its index {index} is out of range. Answer with one of legal=" in str(faults(result)[3])


@pytest.mark.parametrize("at", [1, 700], ids=["first turn", "in a batch"])
@pytest.mark.parametrize("answer", ["legal[answer]", "answer"], ids=["cards", "indexes"])
def test_a_stray_number_changes_no_game_and_is_named(tmp_path, answer, at):
    stray = f"turns += 1\nif turns == {at} and not os.path.exists('done'):\n"
    stray += "    os.mkdir('done'); print(0); time.sleep(0.1)\n"
    usual = f"{INDEXES}answer = {answer}"
    clean = play(line_bot(tmp_path / "clean", usual), deals=60)
    result = play(line_bot(tmp_path / "it", stray + usual, before="turns = 0"), deals=60)
    ((number, fault),) = faults(result).items()
    assert fault.cause is Cause.PROTOCOL and re.search("the number '0'|is stray", fault.detail)
    del clean.games[number - 1], result.games[number - 1]
    assert result.games == clean.games


@pytest.mark.parametrize("tables", [1, 1024])
def test_a_stray_number_changes_no_game_of_a_slow_program_that_answers_with_indexes(
    tmp_path, tables
):
    body = f"{INDEXES}turns += 1\nif 80 < turns < 130: time.sleep(0.02)"
    stray = "if turns == 90 and not os.path.exists('done'): os.mkdir('done'); print(0)\n"
    results = [
        play(line_bot(tmp_path / name, text, "turns = 0", f"tables = {tables}"), deals=30)
        for name, text in [("clean", INDEXES), ("it", stray + body)]
    ]
    ((number, fault),) = faults(results[1]).items()
    clean, games = (result.games[: number - 1] + result.games[number:] for result in results)
    assert "is stray" in fault.detail and games == clean


def test_a_program_that_waits_while_another_reads_for_it_is_left_to_its_clock(tmp_path):
    bot = line_bot(tmp_path, "turns += 1\nif turns == 3: time.sleep(1.5)", "turns = 0")
    (bot / "bot.toml").write_text(
        f'run = "sh -c \'tee input.txt | {sys.executable} bot.py\'"\nprotocol = "lines"'
    )
    assert not faults(play(bot, deals=1, time_control=TimeControl(bank_ms=3000)))


def test_a_turn_that_is_passed_over_runs_out_the_clock_with_a_hint(tmp_path):
    bot = line_bot(tmp_path, ONCE + "continue", more="tables = 1")
    result = play(bot, deals=3, time_control=TimeControl(bank_ms=1000))
    assert [fault.cause for fault in faults(result).values()] == [Cause.TIMEOUT]
    assert result.bots[0].log.text().count("Print one line for each turn") == 1


def test_a_program_that_begins_with_an_index_may_also_answer_with_cards(tmp_path, first_moves):
    body = 'if keys["bout"] in "12": answer = 0'
    assert play(line_bot(tmp_path, body)).games == first_moves


def test_what_a_program_printed_before_it_failed_is_in_the_report_and_the_log(tmp_path):
    bot = line_bot(tmp_path / "it", ONCE + "print('Fatal:\\nno weights', end=''); sys.exit(3)")
    report = durak("match", bot, "greedy", "--deals", 4, "--no-mirror", "--logs", tmp_path).stderr
    assert "    Fatal:\n    no weights\n" in report
    assert "Fatal:\nno weights\n" in (tmp_path / "it.log").read_text()


@pytest.mark.parametrize("before", ["", "sys.stdin.readline()\n"])
def test_a_flood_of_output_is_cut_short(tmp_path, before):
    bot = line_bot(tmp_path, before=f"{before}while True: print('0\\n' * 10_000)")
    result = play(bot, deals=2, forfeit_no_start=True)
    assert len(faults(result)) == 2 and result.bots[0].log.size < 10**5


def test_a_slow_batch_earns_time_as_it_goes(tmp_path):
    bot = line_bot(tmp_path, INDEXES + 'if keys["bout"] == "1": time.sleep(0.005)')
    assert not faults(play(bot, deals=200, time_control=TimeControl(bank_ms=400)))


def test_a_crash_is_the_programs_own_and_costs_one_game(tmp_path):
    result = play(line_bot(tmp_path, ONCE + "os.abort()"))
    assert list(faults(result)) == [3] and faults(result)[3].cause is Cause.CRASHED
    assert "signal 6" in faults(result)[3].detail


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('out.write("0\\n"); continue', "flush standard output"),
        ('print(0, end=""); continue', "its answer '0' must end with a newline"),
        ('print("debug")', "standard error"),
        ("print(0)", "printed the number '0'"),
        ("print(answer)", "more lines than it had turns"),
        ("print(answer := 0)", "more lines than it had turns"),
    ],
)
def test_a_fault_on_every_turn_is_named_in_every_game(tmp_path, body, words):
    bot = line_bot(tmp_path, body, before="out = open(1, 'w')", more="tables = 1")
    result = play(bot, time_control=TimeControl(bank_ms=2000))
    assert any(words in str(fault) for fault in faults(result).values())
    assert len(faults(result)) == 8 and result.bots[0].restarts == 3


def test_a_forgotten_flush_is_named_where_every_process_counts_as_running(tmp_path, monkeypatch):
    """This is so on macOS, for which patches of psutil and of the platform's name stand in."""
    bot = line_bot(tmp_path, "out.write(answer + '\\n'); continue", before="out = open(1, 'w')")
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    monkeypatch.setattr("durak_referee.running.process.sys", SimpleNamespace(platform="darwin"))
    games, settings = [], PlaySettings(time_control=TimeControl(bank_ms=2000), restarts=0)
    with open_bots([str(bot), "greedy"]) as bots:
        seats = list(map(ProcessSeat, bots))
        asyncio.run(play_leg(seats, seeded_deals("s", range(1), 2), settings, games.append))
    assert "flush standard output" in games[0].fault.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    "thought", ["time.sleep(2)", "[0 for _ in iter(lambda: time.time() < end, False)]"]
)
def test_long_thought_is_not_taken_for_a_forgotten_flush(tmp_path, thought):
    body = (
        f'end = time.time() + 2\nif not keys["events"] or keys["events"].count(",") == 0: {thought}'
    )
    assert not faults(play(line_bot(tmp_path, body), deals=1))


def test_start_up_is_on_no_clock(tmp_path):
    bot = line_bot(tmp_path, before="time.sleep(1.3)")
    assert not faults(play(bot, deals=1, time_control=TimeControl(bank_ms=1000)))


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ("print('Welcome!'); time.sleep(0.2)", "printed 'Welcome!'.*standard error"),
        ("sys.exit('no model')", "no model"),
        ("print('No model', end=''); sys.exit(1)", "status 1.*No model"),
        ("sys.exit()", "must read its standard input"),
    ],
)
def test_a_failed_start_is_explained(tmp_path, before, words):
    with pytest.raises(NoStartError) as caught:
        play(line_bot(tmp_path, before=before))
    assert re.search(words, f"{caught.value} {caught.value.log}", re.S)


def test_a_program_without_the_setting_is_told_of_it(tmp_path):
    with pytest.raises(NoStartError, match='needs protocol = "lines"'):
        play(line_bot(tmp_path) / "bot.py")


@pytest.mark.slow
def test_the_manuals_shell_script_is_a_bot_for_every_command(tmp_path, sandbox):
    page = (TESTS.parent / "docs/any-language.md").read_text()
    script = re.search(r"```sh\n(.*?)```", page, re.S)[1].replace("\n", "\r\n")
    bot = write_bot(tmp_path / "it/bot.sh", script).parent
    (bot / "bot.toml").write_text('run = "bot.sh"\nprotocol = "lines"')
    steps = durak_json("check", bot)["steps"]
    assert {step["verdict"] for step in steps} == {"pass"}
    path = tmp_path / "games.jsonl"
    durak("tournament", bot, "greedy", "--deals", 300, "--no-mirror", "--sandbox", "--record", path)
    assert "forfeit" not in {game["end"] for game in records(path)}
    assert "No move differs" in durak("rerun", path, bot, "--game", 2).stdout
