"""No output flag overwrites an input, a bot's file or a file of another kind."""

import gzip
import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from cli.helpers import ONE_GAME
from support import DURAK, EXAMPLES, durak, records, sdk_bot

from durak_cli.output.files import check_log, open_record, write_page
from durak_referee.bots.arguments import open_bots
from durak_referee.errors import ArenaError
from durak_referee.result import Log
from durak_referee.running.log_file import add_cut_log

GAMES = (EXAMPLES / "games.jsonl").read_bytes()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "match bot.py greedy --record bot.py",
        "match bot.py greedy --sandbox --record new/../bot.py",
        "tournament bot.py greedy --record bot.py",
        "play bot.py --record bot.py",
        "referee bot.py --record bot.py",
        "match bot.py greedy --logs .",
    ],
)
def test_no_command_writes_over_a_bot(command):
    source = sdk_bot(Path("bot.py")).read_bytes()
    os.link("bot.py", "greedy.log")
    done = durak(*command.split(), status=1, stdin=subprocess.DEVNULL)
    assert "which is a file of the bot bot" in done.stderr and "Seed" not in done.stderr
    assert Path("bot.py").read_bytes() == source


@pytest.mark.parametrize(
    "content",
    [b"my notes\n", b'{"players": ["a", "b"], "losers": [1]}\n', gzip.compress(GAMES), b"\0" * 9],
)
def test_a_file_of_another_kind_is_kept(content):
    path = Path("mine.jsonl")
    path.write_bytes(content)
    with pytest.raises(ArenaError, match=r"--record would overwrite mine\.jsonl, which is not a"):
        open_record(path, [])
    with pytest.raises(ArenaError, match="not a replay page"):
        write_page(path, "page")
    assert path.read_bytes() == content


def test_a_file_that_is_only_named_like_a_log_is_kept():
    Path("train.log").write_text("epoch 1\n")
    done = durak("match", sdk_bot(Path("train.py")), "greedy", "--logs", ".", status=1)
    assert "would overwrite train.log" in done.stderr
    assert Path("train.log").read_text() == "epoch 1\n"


@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_log_is_kept_once_somebody_else_has_written_to_it(mode):
    path, log = Path("bot.log"), Log()
    log.write(b"printed\n")
    add_cut_log(log, path)
    check_log(path, [], None)
    with path.open(mode) as file:
        file.write("my note\n")
    for _ in range(2):  # This holds even after a run that was under way has added to the log.
        with pytest.raises(ArenaError, match="not an unchanged log of an earlier run"):
            check_log(path, [], None)
        add_cut_log(log, path)


@pytest.mark.parametrize("file", ["b/book.jsonl", "b/helper.py", "opening.jsonl"])
def test_a_file_of_a_bot_is_kept_even_if_it_is_empty_or_holds_games(file):
    sdk_bot(Path("b/bot.py"), before="import helper")
    Path("b/bot.toml").write_text('run = "bot.py"\nfiles = ["bot.py", "book.jsonl"]')
    Path("b/helper.py").touch()
    for book in ("b/book.jsonl", "opening.jsonl"):
        Path(book).write_bytes(GAMES)
    with (
        open_bots(["b", "env --book=opening.jsonl"]) as bots,
        pytest.raises(ArenaError, match="is a file of the bot"),
    ):
        open_record(Path(file), bots)


def test_the_games_of_a_tournament_are_kept():
    Path("tournament.json").write_text("{}")
    Path("games.jsonl").write_bytes(GAMES)
    with pytest.raises(ArenaError, match="belongs to a tournament"):
        open_record(Path("games.jsonl"), [])


def test_two_outputs_cannot_share_a_file():
    with pytest.raises(ArenaError, match="would both write"):
        check_log(Path("logs/bot.log"), [], Path("logs/./bot.log").absolute())
    with open_record(Path("games.jsonl"), []), pytest.raises(ArenaError, match="another run"):
        open_record(Path("games.jsonl"), [])


def test_earlier_outputs_and_empty_files_are_replaced_also_in_the_bots_folder():
    sdk_bot(Path("bot.py"), before="print('hello')")
    Path("bot.toml").write_text('name = "mine"\nrun = "bot.py"')
    Path("games.jsonl").touch()
    for seed in "12":
        outputs = ["--record", "games.jsonl", "--logs", "."]
        done = durak("match", ".", "greedy", *ONE_GAME, "--seed", seed, *outputs)
        assert [game["seed"] for game in records("games.jsonl")] == [seed]
        assert Path("mine.log").read_text() == "hello\n"
        assert "changed" not in done.stderr


def test_an_earlier_replay_page_is_replaced():
    for name in ("early", "late"):
        resigned = json.loads(GAMES.splitlines()[0]) | {"players": [name, "b"], "moves": []}
        Path("games.jsonl").write_text(json.dumps(resigned | {"end": "forfeit", "losers": [0]}))
        durak("replay", "games.jsonl", "--html", "page.html")
    assert '"late"' in Path("page.html").read_text()


def test_a_pattern_for_all_files_does_not_make_an_earlier_output_the_bots():
    sdk_bot(Path("bot.py"))
    Path("bot.toml").write_text('run = "bot.py"\nfiles = ["*"]')
    Path("games.jsonl").write_bytes(GAMES)
    durak("match", ".", "greedy", "--deals", 1, "--jobs", 1, "--record", "games.jsonl")
    assert len(records("games.jsonl")) == 2


def test_a_page_is_not_written_over_the_games_that_come_in_on_standard_input():
    shutil.copy(EXAMPLES / "games.jsonl", "games.jsonl")
    with open("games.jsonl") as games:
        durak("replay", "-", "--html", "games.jsonl", stdin=games, status=1)
    assert Path("games.jsonl").read_bytes() == GAMES


def test_a_device_takes_games_and_a_file_that_the_shell_adds_to_is_not_emptied():
    with open_record(Path("/dev/null"), []), open_record(Path("/dev/null"), []):
        pass
    with closing(open("all.txt", "ab")) as output:
        output.write(b"earlier\n")
        output.flush()
        command = [*DURAK, "match", "greedy", "greedy", *ONE_GAME, "--record", "/dev/stdout"]
        subprocess.run(command, stdout=output, check=True)
    assert Path("all.txt").read_text().startswith('earlier\n{"format": 1')
