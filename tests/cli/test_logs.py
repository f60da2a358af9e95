"""Local logs are whole, and a game's id in them is its number in the record."""

import re

import pytest
from cli.helpers import ONE_START
from support import durak, sdk_bot

from durak_referee.errors import HostError
from durak_referee.result import Log
from durak_referee.running import log_file
from durak_rules import read_records

LOUD = "print(turn.game_id, turn.seat, turn.hand, '.' * 300)"


def assert_logged(folder, name):
    logged = {}
    for id, rest in re.findall(r"^(\d+) (.*) \.+$", (folder / f"{name}.log").read_text(), re.M):
        logged.setdefault(int(id), []).append(rest)
    games = {
        number: [
            f"{position.to_move} {position.hand(position.to_move)}"
            for position in game.positions()
            if not position.outcome and game.players[position.to_move] == name
        ]
        for number, game in enumerate(read_records(folder / "games.jsonl"), 1)
        if name in game.players
    }
    assert games and logged == games


@pytest.mark.parametrize(
    "command",
    [
        "match a=BOT b=BOT --deals 60 --jobs 4",
        pytest.param("tournament a=BOT greedy b=BOT --deals 9 --no-mirror", marks=pytest.mark.slow),
        pytest.param("match a=BOT b=BOT --seats 3 --sprt 0,1 --deals 5", marks=pytest.mark.slow),
    ],
)
def test_every_turn_is_logged_under_the_number_of_its_game(tmp_path, command):
    sdk_bot(tmp_path / "bot.py", LOUD)
    words = [*command.replace("BOT", "bot.py").split(), "--record", "games.jsonl", "--logs", "."]
    for name in "ab":  # The run must also replace long logs of an earlier run.
        with log_file.saving_to_file(log := Log(), tmp_path / f"{name}.log", "earlier deals"):
            log.write(b"1 earlier ...\n" * 100_000)
    durak(*words, cwd=tmp_path)
    assert_logged(tmp_path, "a")
    assert_logged(tmp_path, "b")


@pytest.mark.slow
def test_a_resumed_tournament_adds_to_its_logs(tmp_path):
    sdk_bot(tmp_path / "bot.py", LOUD)
    words = ["tournament", "bot.py", "greedy", "--deals", 30, "--out", "cup", "--logs", "cup"]
    words += ONE_START
    durak(*words, cwd=tmp_path)
    games, log = tmp_path / "cup/games.jsonl", tmp_path / "cup/bot.log"
    games.write_text("".join(games.read_text().splitlines(keepends=True)[:25]))
    earlier = log.read_text()
    durak(*words, cwd=tmp_path)
    assert log.read_text().startswith(earlier)
    added = re.findall(r"^\d+", log.read_text().removeprefix(earlier), re.M)
    assert set(map(int, added)) == set(range(26, 31))
    games.write_text("".join(games.read_text().splitlines(keepends=True)[:25]))
    log.write_text("my notes")
    durak(*words, cwd=tmp_path)
    assert log.read_text() == "my notes" and (tmp_path / "cup/bot_.log").stat().st_size


def test_a_bot_that_never_starts_still_leaves_its_log(tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", before="os.write(1, b'no \\xff model'); sys.exit(3)")
    durak("match", bot, "greedy", "--jobs", 1, "--logs", tmp_path, status=1)
    assert (tmp_path / "bot.log").read_text().startswith("no \ufffd model\n")


def test_a_log_stops_at_its_limit_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "MOST_BYTES", 100_000)
    path, log = tmp_path / "bot.log", Log()
    for _ in range(3):
        with log_file.saving_to_file(log, path, "some deals"):
            log.write(b"x" * 60_000)
    assert path.stat().st_size < 100_100 and log_file.is_own_log(path)
    assert path.read_text().endswith("x\n[referee] End of the output that fits: a log holds 1 GB\n")


def test_a_full_disk_is_the_hosts_fault(tmp_path):
    (path := tmp_path / "bot.log").symlink_to("/dev/full")
    with (
        pytest.raises(HostError, match="No space left"),
        log_file.saving_to_file(log := Log(), path, ""),
    ):
        log.write(b"x")


def test_another_failure_is_not_blamed_on_the_log(tmp_path):
    with (
        pytest.raises(BrokenPipeError),
        log_file.saving_to_file(log := Log(), tmp_path / "a.log", ""),
    ):
        log.write(b"last words")
        raise BrokenPipeError
    assert (tmp_path / "a.log").read_text() == "last words\n"
