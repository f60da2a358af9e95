"""`durak rerun` gives a bot the very turns of a recorded game."""

import json
import os
import re
import subprocess
import sys

import pytest
from cli.helpers import ONE_START
from support import DURAK, EXAMPLES, durak, records, sdk_bot

from durak_rules import read_records

SPY = """
with open(os.environ["TURNS"], "a") as file:
    print(turn.random_seed, turn.game_id, turn.budget_ms, turn.hand, turn.events, file=file)
return turn.legal_moves[turn.random_seed % len(turn.legal_moves)]
"""


def one_deal(folder, *arguments, **options):
    path = folder / "game.jsonl"
    flags = ["--deals", 1, "--seed", "a", "--jobs", 1, "--record", path]
    durak("match", *arguments, *flags, **options)
    return path


@pytest.fixture(scope="module")
def spied(tmp_path_factory):
    """Plays a deal, and returns a bot that notes its turns, the record, and those notes."""
    folder = tmp_path_factory.mktemp("spied")
    bot, turns = sdk_bot(folder / "spy.py", SPY), folder / "turns"
    return bot, one_deal(folder, bot, "random", env=os.environ | {"TURNS": str(turns)}), turns


def test_a_bot_gets_the_very_turns_that_it_had_in_a_later_leg(spied, tmp_path):
    (bot, path, first), again = spied, tmp_path / "again"
    done = durak("rerun", path, bot, "--game", 2, env=os.environ | {"TURNS": str(again)})
    assert "No move differs" in done.stdout and "lacks" not in done.stderr
    turns = again.read_text().splitlines()
    assert len(turns) > 5
    assert [line for line in first.read_text().splitlines() if line in turns] == turns


def test_every_game_that_is_named_is_rerun_and_any_difference_fails(tmp_path):
    path = one_deal(tmp_path, "greedy", "random")
    first, second = records(path)
    # In the first game, the name is on the seat that random had.
    first["players"] = second["players"] = [f"{name.title()}@2" for name in second["players"]]
    path.write_text(f"{json.dumps(first)}\n{json.dumps(second)}")
    done = durak("rerun", path, "greedy", "--game", 1, "--game", 2, status=1)
    one, two = done.stdout.split("Game 2, seat")
    assert " differs, on turn " in one and "No move differs" in two
    done = durak("rerun", path, "greedy", "--seat", 0, "--seat", 1, status=1)
    assert " differs, on turn " in done.stdout and "No move differs" in done.stdout


def test_the_first_difference_is_shown_also_for_a_record_without_a_seed(tmp_path):
    bot = sdk_bot(tmp_path / "last.py", "return turn.legal_moves[-1]")
    done = durak("rerun", EXAMPLES / "games.jsonl", bot, "--seat", 0, status=1)
    assert " differs, on turn " in done.stdout and "Hand:" in done.stdout
    assert "lacks its seed" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "shown"), [("1 / 0", "Traceback"), ("os._exit(3)", "forfeits (crashed")]
)
def test_the_turn_of_a_forfeit_is_asked_too(tmp_path, failure, shown):
    bot = sdk_bot(tmp_path / "bad.py", f"if turn.bout > 2: {failure}")
    path = one_deal(tmp_path, bot, "greedy", "random", *ONE_START)
    assert shown in durak("rerun", path, bot, status=1).stdout
    assert "No move differs" in durak("rerun", path, "random").stdout
    assert "the bot now plays" in durak("rerun", path, sdk_bot(bot)).stdout


@pytest.mark.slow
def test_it_waits_for_a_bot_that_is_started_by_hand(tmp_path):
    bot = sdk_bot(tmp_path / "first.py")
    path = one_deal(tmp_path, bot, "greedy", *ONE_START)
    [game] = records(path)
    seat = str(game["players"].index("first"))
    command = [*DURAK, "rerun", path, "--seat", seat, "--wait", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as rerun:
        try:
            lines = [rerun.stdout.readline().strip() for _ in range(3)]
            variables = dict(line.split("=") for line in lines[1:])
            subprocess.run([sys.executable, bot], env=os.environ | variables, timeout=60)
            assert rerun.wait(60) == 0
            assert "No move differs" in rerun.stdout.read()
        finally:
            rerun.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "either a BOT"),
        (["greedy", "--wait"], "either a BOT"),
        (["greedy", "--port", 0], "add --wait"),
        (["greedy", "--move", 999], "turns"),
        (["greedy", "--move", 1, "--move", 2, "--seat", 0], "leave out --seat"),
        (["greedy", "--move", 1, "--all"], "give one of them"),
        (["greedy", "--seat", 4], "this game's seats"),
    ],
)
def test_wrong_usage_is_explained(arguments, words):
    assert words in durak("rerun", EXAMPLES / "games.jsonl", *arguments, status=2).stderr


def test_one_move_is_asked_alone_and_just_as_it_was(spied, tmp_path):
    (bot, path, first), again = spied, tmp_path / "again"
    game = list(read_records(path))[1]
    seat = game.players.index("spy")
    move = [n for n, position in enumerate(game.positions(), 1) if position.to_move == seat][-1]
    env = os.environ | {"TURNS": str(again)}
    done = durak("rerun", path, bot, "--game", 2, "--move", move, env=env)
    [asked] = again.read_text().splitlines()
    assert asked in first.read_text().splitlines() and asked.split()[1:3] == ["2", "90"]
    assert f"The bot:    {game.moves[move - 1]}\n" in done.stdout


def test_all_lists_each_difference_and_goes_on_after_an_exception(tmp_path):
    path, game = EXAMPLES / "games.jsonl", next(read_records(EXAMPLES / "games.jsonl"))
    bot = sdk_bot(tmp_path / "last.py", "assert turn.bout != 2\nreturn turn.legal_moves[-1]")
    expected = [
        (str(number), "fails" if position.bout == 2 else "differs")
        for number, (move, position) in enumerate(
            zip(game.moves, game.positions(), strict=False), 1
        )
        if position.to_move == 0 and (position.bout == 2 or move is not position.legal_moves[-1])
    ]
    done = durak("rerun", path, bot, "--seat", 0, "--all", status=1)
    assert re.findall(r"^Move (\d+) (\w+),", done.stdout, re.M) == expected
    assert f"{len(expected)} differences in " in done.stdout
    # A move that differs is an answer like any other, when only that is asked for.
    durak("rerun", path, bot, "--move", expected[-1][0])
