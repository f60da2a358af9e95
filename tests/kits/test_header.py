"""Compares durak.h with `durak trace`, and checks the perft counts in the manual."""

import json
import re
import subprocess
from collections import defaultdict

import pytest
from support import EXAMPLES, TESTS, durak, need_tool

from durak_rules import End, Position, read_records
from durak_rules.cards import parse_cards

PAGE = (TESTS.parent / "docs/any-language.md").read_text()
DECKS = dict(re.findall(r"^([AB]): (.*)$", PAGE, re.M))
DEPTHS = (1, 4, 8, 12, 16)
PERFTS = [
    (parse_cards(DECKS[deck]), int(seats), [int(n.replace(",", "")) for n in counts.split(" | ")])
    for deck, seats, counts in re.findall(r"^\| ([AB]) \| (\d) \| (.*) \|$", PAGE, re.M)
]


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    binary = tmp_path_factory.mktemp("walker") / "walker"
    flags = ["-O2", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
    flags += ["-I", TESTS.parent / "clients/c/src", TESTS / "kits/walker.c"]
    subprocess.run([need_tool("cc", "apt install gcc"), *flags, "-o", binary], check=True)

    def walk(numbers, *arguments):
        command, text = [binary, *map(str, arguments)], " ".join(f"{int(n)}" for n in numbers)
        return subprocess.check_output(command, input=text, text=True).splitlines()

    return walk


def assert_equal_to_the_trace(walker, path):
    traced = defaultdict(list)
    for line in map(json.loads, durak("trace", path).stdout.splitlines()):
        traced[line.pop("game")].append(line)
    numbers, expected = [], []
    for number, game in enumerate(read_records(path), 1):
        lines, seats = traced[number], len(game.players)
        assert [line.pop("move") for line in lines] == list(range(1, len(game.moves) + 1))
        indexes = [line["legal_moves"].index(line.pop("played")) for line in lines]
        numbers += [seats, *game.deck, len(lines), *indexes]
        expected += [*lines, list(map(game.outcome.score, range(seats)))]
    for line, wanted in zip(walker(numbers), expected, strict=True):
        assert json.loads(line) == wanted


def test_the_header_equals_the_trace_at_every_ending_that_the_rules_give(walker):
    path = EXAMPLES / "games.jsonl"
    assert {game.outcome.end for game in read_records(path)} == set(End) - {End.FORFEIT}
    assert_equal_to_the_trace(walker, path)


@pytest.mark.kits
@pytest.mark.parametrize(
    "bots", ["random greedy", "random greedy heuristic", "random " + "greedy " * 3]
)
def test_the_header_equals_the_trace_of_a_thousand_games(walker, tmp_path, bots):
    path = tmp_path / "games.jsonl"
    flags = ["--deals", 1000, "--no-mirror", "--jobs", 1, "--seed", "c", "--record", path]
    durak("match", *bots.split(), *flags)
    assert_equal_to_the_trace(walker, path)


def perft(position, depth):
    if depth == 1:
        return len(position.legal_moves)
    total = 0
    for move in position.legal_moves:
        (child := position.copy()).play(move)
        total += perft(child, depth - 1)
    return total


@pytest.mark.kits
def test_the_manuals_perft_counts_are_those_of_the_rules_and_of_the_header(walker):
    assert len(PERFTS) == 4
    for deck, seats, counts in PERFTS:
        assert [perft(Position(deck, seats), depth) for depth in DEPTHS] == counts
        assert [int(walker([seats, *deck], depth)[0]) for depth in DEPTHS] == counts
