"""`durak play`: what a person can type, what they see, and how the game ends."""

import signal
import subprocess
from dataclasses import replace

import pytest
from support import DURAK, durak, is_running, records, sdk_bot

from durak_cli.author.play import typed_move
from durak_rules import DECK, IllegalMoveError, Move, NotationError, Position
from durak_rules.deals import deck_for
from durak_rules.records import Record


def view_with(*moves):
    return replace(Position(DECK).view(0), legal_moves=tuple(map(Move.parse, moves)))


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("2", "7C 7H"),
        (" 7h ", "7H"),
        ("7 h", "7H"),
        ("7h7c", "7C 7H"),
        ("7h, 7♣", "7C 7H"),
        ("10♥", "TH"),
        ("T", "take"),
        ("pass", "pass"),
    ],
)
def test_a_move_can_be_typed_in_many_ways(text, move):
    assert str(typed_move(text, view_with("7H", "7C 7H", "TH", "take", "pass"))) == move


@pytest.mark.parametrize(
    ("text", "words"),
    [("0", "no move 0"), ("²", "not a card"), ("as", "does not hold AS"), ("t", "has the lead")],
)
def test_wrong_input_is_explained(text, words):
    with pytest.raises((NotationError, IllegalMoveError), match=words):
        typed_move(text, view_with("6C"))


def test_a_person_plays_a_whole_game_from_the_chosen_seat(tmp_path):
    path = tmp_path / "game.jsonl"
    (typed := tmp_path / "moves.txt").write_text("what\n?\n" + "1\n" * 500)
    with typed.open() as file:  # Other tests type into a pipe, which is read differently.
        done = durak("play", "--seed", "a", "--seat", 1, "--record", path, stdin=file)
    game = Record.parse(path.read_text())
    game.verify()
    assert game.players == ("heuristic", "human") and game.cause is None
    assert done.stdout.count("Try again") == 1


def test_the_end_of_input_resigns_and_no_hidden_card_was_shown(tmp_path):
    path = tmp_path / "game.jsonl"
    position = Position(deck_for("a", 0), 3)
    view = position.view(position.to_move)
    arguments = ["greedy", "greedy", "--seed", "a", "--seat", view.seat, "--record", path]
    shown = durak("play", *arguments, input="").stdout.split("to quit.")[1]
    shown = shown.translate(str.maketrans("♣♦♥♠", "CDHS")).replace("10", "T")
    assert all(str(card) in shown for card in view.hand)
    assert not any(str(card) in shown for card in view.unseen)
    assert records(path)[0]["losers"] == [view.seat]


@pytest.mark.slow
def test_ctrl_c_at_the_prompt_leaves_no_bot(tmp_path):
    pid = tmp_path / "pid"
    bot = sdk_bot(tmp_path / "bot.py", before=f"open({str(pid)!r}, 'w').write(str(os.getpid()))")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*DURAK, "play", bot, "--seed", "a"], text=True, **pipes) as play:
        try:
            next(line for line in play.stdout if "Hand:" in line)
            play.send_signal(signal.SIGINT)
            assert play.wait(60) == 130
            assert "Traceback" not in play.stderr.read()
        finally:
            play.kill()
    assert not is_running(int(pid.read_text()))


@pytest.mark.slow
def test_a_table_that_cannot_be_is_refused():
    assert "at most 3" in durak("play", *["greedy"] * 4, status=2).stderr
    assert "seats 0 to 1" in durak("play", "--seat", 2, status=2).stderr


def test_a_closed_output_ends_the_game_without_a_traceback():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*DURAK, "play", "--seed", "3"], bufsize=0, **pipes) as game:
        while b"Hand:" not in game.stdout.readline():
            assert game.poll() is None
        game.stdout.close()
        game.stdin.write(b"1\n" * 5)
        assert b"Traceback" not in game.stderr.read()
    assert game.returncode == 1


def test_the_game_can_be_recorded_into_a_pipe_that_the_shell_has_set_up(tmp_path):
    """The pipe's reader is a child of the command, but must not be ended with the bots."""
    path = tmp_path / "game.jsonl"
    line = 'exec "$@" --record >(cat > "$0")'
    command = ["bash", "-c", line, path, *DURAK, "play", "random"]
    done = subprocess.run(command, input="q\n", text=True, capture_output=True, timeout=100)
    assert done.returncode == 0, done.stderr
    assert "human" in records(path)[0]["players"]
