"""Bots' notes on their moves, from the answer to every place that shows them."""

import textwrap

import pytest
from support import durak, records, sdk_bot, write_bot

from durak_referee.play.dealer import MOST_NOTES
from durak_rules import MOVES, Record, read_records
from durak_rules.files import MAX_LINE

NOTE = "\x1b[2J<i>\n" + "ж" * 200
CUT = NOTE[:104]
LINE_BOT = """\
import sys
for line in sys.stdin:
    if line.startswith("turn "):
        legal = line.split(" legal=")[1].split()[0].split(",")
        move = legal[0]
{}
"""


def movers(game):
    return [game.players[position.to_move] for position in game.positions()][:-1]


def line_games(folder, body):
    write_bot(folder / "bot.py", LINE_BOT.format(textwrap.indent(body, " " * 8)))
    (folder / "bot.toml").write_text('name = "it"\nrun = "bot.py"\nprotocol = "lines"')
    flags = ["--deals", 40, "--no-mirror", "--jobs", 1, "--seed", 1, "--record", folder / "g.jsonl"]
    durak("match", folder, "greedy", *flags)
    return list(read_records(folder / "g.jsonl"))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    ann = sdk_bot(folder / "ann.py", f"if turn.bout == 1: turn.note({NOTE!r})")
    bob = sdk_bot(folder / "bob.py", "turn.note(turn.hand)")
    durak("match", ann, bob, "--deals", 1, "--seed", 1, "--record", folder / "games.jsonl")
    return folder


def test_a_record_maps_each_moves_number_to_its_note(played):
    for game, raw in zip(
        read_records(played / "games.jsonl"), records(played / "games.jsonl"), strict=True
    ):
        wanted = {}
        for number, position in enumerate(list(game.positions())[:-1], 1):
            if game.players[position.to_move] == "bob":
                wanted[number] = str(position.hand(position.to_move))
            elif position.bout == 1:
                wanted[number] = CUT
        assert game.notes == wanted and len(CUT.encode()) == 200
        assert raw["notes"] == {str(number): text for number, text in wanted.items()}


def test_replay_shows_notes_as_text_and_a_seat_only_its_own(played):
    path = played / "games.jsonl"
    shown = durak("replay", path, "--game", 1).stdout
    assert "note: \\x1b[2J<i>\\nжж" in shown and "note: (" in shown and "\x1b" not in shown
    seat = records(path)[0]["players"].index("ann")
    shown = durak("replay", path, "--game", 1, "--seat", seat).stdout
    assert "жж" in shown and "note: (" not in shown


def test_rerun_shows_the_recorded_note_and_the_new_one(played):
    game = next(read_records(played / "games.jsonl"))
    new = sdk_bot(played / "new.py", "turn.note('second thoughts')")
    move = movers(game).index("bob") + 1
    shown = durak("rerun", played / "games.jsonl", new, "--move", move).stdout
    assert shown.index(f"note: {game.notes[move]}") < shown.index("note: second thoughts")


def test_games_without_notes_have_no_such_key(tmp_path):
    durak("match", "greedy", "random", "--deals", 1, "--record", tmp_path / "g.jsonl")
    assert not any("notes" in game for game in records(tmp_path / "g.jsonl"))


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("print(move, 'take  7C+7H', flush=True)", "take  7C+7H"),
        ("print(legal.index(move), 0.25, flush=True)", "0.25"),
        ("print(move, 'ж' * 25_000, flush=True)", "ж" * 100),
        ("print(move, '7H', flush=True)", "7H"),
    ],
    ids=["words", "after an index", "far too long", "a card"],
)
def test_on_lines_a_note_follows_the_move_and_changes_no_game(tmp_path, body, note):
    plain = line_games(tmp_path / "plain", "print(move, flush=True)")
    for game, same in zip(line_games(tmp_path / "noting", body), plain, strict=True):
        assert (game.moves, game.outcome) == (same.moves, same.outcome)
        own = [number for number, name in enumerate(movers(game), 1) if name == "it"]
        assert game.notes == dict.fromkeys(own, note)


def test_the_most_notes_that_a_game_keeps_fit_a_line(played):
    game = next(read_records(played / "games.jsonl"))
    notes = dict.fromkeys(range(9000, 9000 + MOST_NOTES), "\0" * 200)
    longest = Record(game.players, game.deck, (MOVES[14],) * 10_000, game.outcome, notes=notes)
    assert len(longest.to_json()) < MAX_LINE
