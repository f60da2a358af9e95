"""Builds each kit outside the checkout, and checks that it plays like the house bot `greedy`."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

import newer_referee
import pytest
from hosting import Arena
from kits.header import assert_agrees
from support import TESTS, durak, durak_json, lacking, records, wait_for

from durak_referee.bots.manifest import read_manifest
from durak_referee.bots.packing import files_of
from durak_referee.bots.programs import command_for
from durak_rules import read_records

pytestmark = pytest.mark.kits


class Kit(NamedTuple):
    file: str
    first_line: str
    trouble: str
    """Code to put before `first_line`. It fails in game 2, and is slow in every first bout."""
    on_game_over: tuple[str, str]
    """A replacement that makes the bot log the id of each finished game."""
    note: str
    """Code that notes `{}` on every move of game 1."""
    preamble: tuple[str, str] = ("", "")
    """A replacement that adds the imports that `trouble` needs."""


KITS = {
    "python": Kit(
        "bot.py",
        "singles =",
        "assert turn.game_id != 2 or not turn.budget_ms, 'boom'; "
        "__import__('time').sleep(0.03 * (turn.bout == 1)); ",
        ('from it."""', 'from it."""; print("over", over.game_id)'),
        'turn.game_id == 1 and turn.note("{}"); ',
    ),
    "go": Kit(
        "bot.go",
        "best, lowest :=",
        'if turn.GameId == 2 && turn.BudgetMs > 0 { panic("boom") }\n'
        "if turn.Bout == 1 { time.Sleep(30 * time.Millisecond) }\n",
        ("GameOver) {}", 'GameOver) { println("over", over.GameId) }'),
        'if turn.GameId == 1 { note("{}") }\n',
        ('import "bot/pb"', 'import "bot/pb"\nimport "time"'),
    ),
    "rust": Kit(
        "src/bot.rs",
        "let trumps =",
        'assert!(turn.game_id != 2 || turn.budget_ms == 0, "boom");\n'
        "if turn.bout == 1 { std::thread::sleep(std::time::Duration::from_millis(30)); }\n",
        ("GameOver) {}", 'GameOver) { eprintln!("over {}", _over.game_id); }'),
        'if turn.game_id == 1 { crate::note("{}"); }\n',
    ),
    "node": Kit(
        "src/bot.ts",
        "const trumps =",
        'if (turn.gameId === 2 && turn.budgetMs) throw new Error("boom");\n'
        "if (turn.bout === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);\n",
        ("void over;", 'console.error("over " + over.gameId);'),
        'if (turn.gameId === 1) note("{}");\n',
        ("import", 'import { note } from "./note";\nimport'),
    ),
    "java": Kit(
        "src/main/java/bot/Bot.java",
        "int trumpSuit =",
        'if (turn.getGameId() == 2 && turn.getBudgetMs() > 0) throw new Error("boom");\n'
        "if (turn.getBout() == 1) java.util.concurrent.locks.LockSupport.parkNanos(30_000_000);\n",
        ("over) {}", 'over) { System.err.println("over " + over.getGameId()); }'),
        'if (turn.getGameId() == 1) Main.note("{}");\n',
    ),
    "cpp": Kit(
        "src/bot.cc",
        "const int trump_suit =",
        'if (turn.game_id() == 2 && turn.budget_ms()) throw std::runtime_error("boom");\n'
        "if (turn.bout() == 1) usleep(30000);\n",
        ("/* over */) {}", 'over) { fprintf(stderr, "over %u\\n", over.game_id()); }'),
        'if (turn.game_id() == 1) Note("{}");\n',
        ('#include "play.h"', '#include <unistd.h>\n#include <stdexcept>\n#include "play.h"'),
    ),
    "c": Kit(
        "src/bot.c",
        "int trump_suit =",
        'assert((turn->game_id != 2 || !turn->budget_ms) && "boom");\n'
        "if (turn->view.seen.bout == 1) usleep(30000);\n",
        ("(void)over;", 'fprintf(stderr, "over %u\\n", over->game_id);'),
        'if (turn->game_id == 1) note("%s", "{}");\n',
        ("#include", "#include <assert.h>\n#include <stdio.h>\n#include <unistd.h>\n#include"),
    ),
}


# Rust and Go compile all their libraries, which takes far longer with optimisation.
QUICK_BUILD = {
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "GOFLAGS": "'-gcflags=all=-N -l -dwarf=false'",
}
# The slowest kits go first, except that xdist queues the third test behind the first.
ORDER = ["rust", "go", "python", "cpp", "java", "node", "c"]


def make(folder, *targets):
    env = os.environ | QUICK_BUILD
    done = subprocess.run(["make", *targets], cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode and re.search(r"(is missing|This bot needs).* install", done.stderr):
        lacking(done.stderr)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def games_of(bot, path, *flags):
    flags = ["--deals", 60, "--no-mirror", "--jobs", 1, "--seed", "kits", "--record", path, *flags]
    durak("match", bot, "random", "random", *flags)
    return [(game["deck"], game["moves"], game["end"], game["losers"]) for game in records(path)]


def assert_it_does_not_guess_at_a_newer_referee(folder):
    command = command_for(read_manifest(folder, ""))
    if read_manifest(folder, "").line_tables:
        done = subprocess.run(command, input=b"start rules=perevodnoy\n", capture_output=True)
        assert done.returncode == 1 and b"only podkidnoy" in done.stderr
        return
    new = {"kind": newer_referee.NEW, "cards": ["CARD_6D"]}
    turns = [newer_referee.turn(legal_moves=[new, newer_referee.SEVEN, newer_referee.TAKE])]
    done, answers = newer_referee.play(command, turns, [{"end": newer_referee.NEW}], cwd=folder)
    assert (done.returncode, [answer.move_index for answer in answers]) == (0, [1]), done.stderr
    done, answers = newer_referee.play(command, turns, rules="perevodnoy", cwd=folder)
    assert (done.returncode, answers) == (1, []), done.stderr
    assert all(words in done.stderr for words in ("perevodnoy", "podkidnoy", "Use a referee"))


def assert_its_samples_agree_with_its_turns(folder, kit):
    shutil.copy(TESTS / "kits/print_position.h", folder / "src")
    shutil.copyfile(TESTS / "kits/sampler.c", folder / kit.file)
    make(folder)
    for rivals in (1, 2, 3):
        path = folder / "games.jsonl"
        flags = ["--deals", 20, "--no-mirror", "--jobs", 1, "--logs", folder]
        durak("match", f"it={folder}", *["random"] * rivals, "--record", path, *flags)
        games = list(read_records(path))
        lines = re.findall(r"^\d.*", (folder / "it.log").read_text(), re.M)
        logged = [line.split(" ", 1) for line in lines]
        for number, game in enumerate(games, 1):
            seat = game.players.index("it")
            turns = [position for position in game.positions() if position.to_move == seat]
            samples = [json.loads(text) for id, text in logged if int(id) == number]
            assert len(samples) == len(turns) > 0
            for sample, position in zip(samples, turns, strict=True):
                assert_agrees(sample, position)


@pytest.fixture(scope="module")
def greedys_games(tmp_path_factory):
    return games_of("greedy", tmp_path_factory.mktemp("greedy") / "games.jsonl")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("language", sorted(KITS, key=ORDER.index))
def test_a_kit_builds_and_plays_like_greedy(language, tmp_path, greedys_games, sandbox):
    kit, folder = KITS[language], tmp_path / "my bot"
    durak("new", folder, "--lang", language)
    make(folder)
    make(folder, "lint")
    for flags in ([], ["--tcp"], ["--sandbox"]):
        assert games_of(folder, tmp_path / "games.jsonl", *flags) == greedys_games, flags
    submitted = files_of(read_manifest(folder, ""))
    assert (folder / kit.file in submitted) == (language == "python")
    assert_it_does_not_guess_at_a_newer_referee(folder)

    if language == "c":
        make(folder, "linux", f"PROCESSOR={platform.machine()}", f"PYTHON={sys.executable}")
        assert games_of(folder, tmp_path / "games.jsonl", "--sandbox") == greedys_games

    if language in ("go", "c"):
        with Arena(tmp_path).without_search() as arena:
            arena.durak("submit", folder, "--wait", token=arena.add_user("ann"))
            wait_for(lambda: arena.board()["my bot"]["rank"])
            assert arena.board()["my bot"]["forfeit_rate"] == 0

    source = (folder / kit.file).read_text().replace(*kit.preamble, 1).replace(*kit.on_game_over)
    added = kit.trouble + kit.note.replace("{}", "my plan: " + "ж" * 150)
    (folder / kit.file).write_text(source.replace(kit.first_line, added + kit.first_line, 1))
    make(folder)
    # If the bot answered its first batches in one piece, they would take longer than the bank.
    flags = ["--deals", 200, "--no-mirror", "--jobs", 1, "--bank", 2000, "--logs", tmp_path]
    flags += ["--record", tmp_path / "noted.jsonl"]
    causes = durak_json("match", folder, "greedy", *flags)["bots"][0]["causes"]
    assert causes == {"crashed" if language == "c" else "resigned": 1}
    first, *others = records(tmp_path / "noted.jsonl")
    assert set(first["notes"].values()) == {"my plan: " + "ж" * 95}  # One more would be 201 bytes.
    assert not any("notes" in game for game in others)
    log = (tmp_path / "my_bot.log").read_text()
    assert "boom" in log
    # The process that crashed may have taken the news of its own game with it.
    assert {2, *map(int, re.findall(r"^over (\d+)$", log, re.M))} == set(range(1, 201))

    if example := next(folder.glob("examples/monte_carlo.*"), None):
        (folder / kit.file).write_text(example.read_text())
        make(folder)
        flags = ["--deals", 15, "--jobs", 1, "--seed", "kits", "--move-time", 1000]
        assert durak_json("match", folder, "greedy", *flags)["bots"][0]["low"] > 0.5
        assert_its_samples_agree_with_its_turns(folder, kit)
