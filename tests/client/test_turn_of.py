"""Asking a bot about a position without a referee, and reading the records that it comes from."""

import copy
import gzip
import pickle

import pytest
from support import EXAMPLES, durak, sdk_bot

from durak_client import Turn
from durak_client.house import greedy, heuristic, random, search
from durak_rules import DECK, Position, RecordError, read_records

GAMES = EXAMPLES / "games.jsonl"


def test_it_is_the_turn_that_the_referee_asked(tmp_path):
    body = "print(turn.game_id, turn.random_seed, pickle.dumps(turn).hex())"
    bot, path = sdk_bot(tmp_path / "it.py", body, "import pickle"), tmp_path / "games.jsonl"
    durak("match", bot, "random", "random", "--deals", 1, "--record", path, "--logs", tmp_path)
    lines = [line.split() for line in (tmp_path / "it.log").read_text().splitlines()]
    for number, game in enumerate(read_records(path), 1):
        asked = [pickle.loads(bytes.fromhex(w[2])) for w in lines if w[0] == str(number)]
        its = [p for p in game.positions() if p.to_move == game.players.index("it")]
        for position, sent in zip(its, asked, strict=True):
            turn = Turn.of(position, sent.random_seed)
            assert (turn.view, turn.hand, turn.trump) == (sent.view, sent.hand, sent.trump)
            assert (turn.legal_moves, turn.budget_ms) == (sent.legal_moves, 90)
            assert turn.sample().stock == sent.sample().stock
    assert number == 3


def test_the_house_bots_play_a_game_from_turns_alone():
    position, bots = Position(DECK, seats=4), (greedy, heuristic, random, search)
    while not position.outcome:
        position.play(bots[position.to_move].choose(Turn.of(position, len(position.history))))
    with pytest.raises(ValueError, match="the game is over"):
        Turn.of(position)


def test_it_is_a_value_that_later_moves_do_not_change():
    position = Position(DECK)
    turn = Turn.of(position)
    assert turn == Turn.of(position) == pickle.loads(pickle.dumps(turn)) == copy.deepcopy(turn)
    assert turn != Turn.of(position, seed=1)
    hand = turn.hand
    position.play(position.legal_moves[0])
    assert turn != Turn.of(position) and turn.hand == turn.view.hand == hand


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_records_are_read_as_people_save_them(tmp_path, saved):
    (tmp_path / "my games").write_bytes(saved(GAMES.read_text()))
    games = list(read_records(str(tmp_path / "my games")))
    assert len(games) == 11 and games == list(read_records(GAMES))


def test_a_wrong_record_names_its_line(tmp_path):
    first, second, *_ = GAMES.read_text().splitlines()
    (tmp_path / "bad").write_text(
        first + "\n\n" + second.replace('"moves": [', '"moves": ["pass", ')
    )
    with pytest.raises(RecordError, match=r"bad, line 3: move 1 \(pass\) is illegal"):
        list(read_records(tmp_path / "bad"))


def test_a_record_gives_each_position_before_its_move():
    game = next(read_records(GAMES))
    positions = list(game.positions())
    assert positions[0].history == [] and positions[-1].outcome == game.outcome
    for number, move in enumerate(game.moves, 1):
        assert game.position(number).view(0) == positions[number - 1].view(0)
        assert move in game.position(number).legal_moves
    with pytest.raises(IndexError, match="the moves are 1 to"):
        game.position(0)
