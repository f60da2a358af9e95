"""`durak verify` names each wrong line, and reads records however they were saved."""

import gzip
import json

import pytest
from cli.helpers import ONE_GAME
from support import EXAMPLES, durak, records

from durak_rules.deals import seed_hash

GAMES = records(EXAMPLES / "games.jsonl")
TEXT = (EXAMPLES / "games.jsonl").read_text()


def changed(**fields):
    return json.dumps(GAMES[0] | fields)


def test_every_wrong_line_is_named_with_its_cause(tmp_path):
    wrong = {
        changed(moves=["7C", "6D"]): "move 2 (6D) is illegal: 6D does not beat 7C",
        changed(moves=["AS"]): "move 1 (AS) is illegal: seat 0 does not hold AS",
        changed(moves=["7C", "1X"]): "move 2: '1X' is not a card",
        changed(moves=["7C"]): "the moves stop while seat 1 is still to move",
        changed(losers=[1]): "the moves end in fool with losers [0]",
        changed(deck=GAMES[0]["deck"][3:]): "a deck holds each of the 36 cards once",
        changed(seed="another", deal=0): "the deck is not deal 0",
        changed(seed="\ud800", deal=0): "the deck is not deal 0",
        changed(seed="7", deal="7"): "the deck is not deal 7",
        changed(seed=7, deal=7.0): "the deck is not deal 7",
        changed(seed="7", deal=7.5): '"deal" must be a whole number: it is 7.5',
        changed(seed="7", deal=True): '"deal" must be a whole number',
        changed(seed=["7"], deal=7): '"seed" must be text in quotes',
        changed(seed_hash=seed_hash("7"), deal=7): '"seed_hash" comes without "seed"',
        changed(seed_hash=seed_hash("7"), seed="7"): '"seed_hash" comes without "deal"',
        changed(format=2): '"format" is 2',
        changed(end="\x1b[2J"): "\"end\" is '\\x1b[2j'",
        changed()[:50]: "not JSON",
        "[" * 100_000: "not a record",
    }
    file = tmp_path / "games.jsonl"
    file.write_text("\n".join([changed(), "", *wrong]))
    done = durak("verify", file, status=1)
    for number, cause in enumerate(wrong.values(), 3):
        assert f"{file}, line {number}: {cause}" in done.stderr
    assert f"{len(wrong)} of {len(wrong) + 1} games failed" in done.stderr
    assert not done.stdout


def test_it_says_how_many_decks_were_checked_however_their_numbers_were_saved(tmp_path):
    file = tmp_path / "games.jsonl"
    durak("match", "greedy", "greedy", *ONE_GAME, "--seed", 7, "--record", file)
    game = records(file)[0]
    checked = [{}, {"deal": "0"}, {"deal": 0.0}, {"seed": 7}, {"seed_hash": seed_hash("7")}]
    unchecked = [{"seed": None}, {"deal": None}]
    lines = "\n".join(json.dumps(game | change) for change in checked + unchecked)
    said = durak("verify", "-", input=lines).stdout
    assert said == "7 games verified, and 5 decks checked against a seed.\n"


def test_it_gives_up_after_twenty_wrong_lines():
    assert "stopped at line 20" in durak("verify", "-", input="x\n" * 50, status=1).stderr


@pytest.mark.parametrize(
    "data",
    [
        (TEXT.upper() + "\n \n" + TEXT.lower()).replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress((TEXT * 2).encode("utf-16")),
    ],
    ids=["a BOM, CRLF, blank lines and other case", "gzip and UTF-16"],
)
def test_games_verify_however_they_were_saved(data, tmp_path):
    file = tmp_path / "my old games.txt"
    file.write_bytes(data)
    said = f"{2 * len(GAMES)} games verified, and 0 decks checked against a seed.\n"
    assert durak("verify", file).stdout == said


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n", "holds no games"),
        (b"\x89PNG\r\n\x1a\n\0\0", "cannot be read as text"),
        (TEXT.encode() + b" \n" * 200_000 + b"\xe9", "cannot be read as text after line"),
        (gzip.compress(TEXT.encode())[:-20], "cannot read"),
        (b"\n" + b"x" * (2 << 20), "line 2: over the limit of 1 MiB"),
    ],
    ids=["empty", "binary", "a late stray byte", "cut-off gzip", "over-long"],
)
def test_a_file_that_is_no_record_file_gets_a_clear_error(data, cause, tmp_path):
    file = tmp_path / "games.jsonl"
    file.write_bytes(data)
    assert cause in durak("verify", file, status=1).stderr
