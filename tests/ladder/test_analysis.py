import shlex
from dataclasses import replace
from random import Random

import pytest
from rules.endgames import small_endgame, values_of_moves
from support import EXAMPLES, durak, durak_json, sdk_bot

from durak_ladder.records.analysis.habits import Habit, Habits
from durak_ladder.records.analysis.mistakes import estimate, prove, review
from durak_rules import TAKE, End, Move, Outcome, Position, read_records, solve
from durak_rules.cards import DECK, parse_cards
from durak_rules.deals import deck_for

GAMES = EXAMPLES / "games.jsonl"


def played_on(position, rng, most=99):
    positions, moves = [position], []
    while not position.outcome and len(moves) < most:
        moves.append(rng.choice(position.legal_moves))
        (position := position.copy()).play(moves[-1])
        positions.append(position)
    return positions, moves


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_proofs_are_those_of_brute_force(seats):
    costs = set()
    for seed in range(150):
        # Every third game breaks off, as by a forfeit.
        positions, moves = played_on(
            small_endgame(seed, seats), Random(seed), 99 if seed % 3 else 2
        )
        proof = prove(positions, moves, 10**6)
        found = {mistake.move: mistake for mistake in proof.mistakes}
        assert proof.is_whole
        for number, (move, position) in enumerate(zip(moves, positions, strict=False), 1):
            values = values_of_moves(position)
            best, mistake = max(values.values()), found.get(number)
            assert proof.scores[number][position.to_move] == best
            assert bool(mistake) == (values[move] < best)
            if mistake:
                assert (mistake.seat, mistake.played) == (position.to_move, move)
                assert (mistake.before, mistake.after) == (best, values[move])
                assert values[mistake.better] == best and mistake.proven
                costs.add((best, values[move]))
    assert costs == {(1, 0), (1, 0.5), (0.5, 0)}


def test_fewer_nodes_prove_less_and_nothing_else():
    counts = set()
    for game in list(read_records(GAMES))[:4]:
        whole = prove(list(game.positions()), game.moves, 300_000)
        for nodes in (0, 30, 1000):
            part = prove(list(game.positions()), game.moves, nodes)
            assert part.scores.items() <= whole.scores.items()
            assert part.mistakes == [m for m in whole.mistakes if m.move in part.scores]
            counts.add(len(part.scores))
    assert len(counts) > 3


def test_an_estimate_finds_a_blunder_and_not_the_better_move():
    mine = parse_cards("6C 7D 8H AS KS QS")
    deck = [*mine, *parse_cards("6D 7H 8C 9C 9D 9H")]
    deck += [card for card in DECK if card not in deck and str(card) != "JS"] + [*parse_cards("JS")]
    position = Position(deck)
    blunder = estimate(1, position, Move.parse("AS"))
    assert not blunder.proven and blunder.before - blunder.after >= 0.1
    assert blunder.better.cards[0].suit != "S" and estimate(1, position, blunder.better) is None


def test_cards_that_the_seat_had_not_seen_change_no_estimate():
    template, found = next(read_records(GAMES)), 0
    for deal in range(12):
        deck = deck_for("unseen", deal)
        other = (*deck[:12], *deck[34:11:-1], deck[35])  # the stock in another order
        position = Position(deck)
        position.play(lead := position.legal_moves[-1])
        game = replace(
            template, players="ab", moves=(lead, TAKE), outcome=Outcome(End.FORFEIT, (0,))
        )
        first, second = (
            review(1, replace(game, deck=d), 0, (0, 1)).mistakes for d in (deck, other)
        )
        assert first == second
        found += len(first)
    assert found


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """`perfect` solves its small endgames, and otherwise both play their first legal move."""
    folder = tmp_path_factory.mktemp("my games")
    body = (
        "if not turn.stock_size and sum(turn.hand_sizes) < 9: return solve(turn.sample()).moves[0]"
    )
    perfect = sdk_bot(folder / "perfect.py", body, "from durak_rules import solve")
    flags = ["--deals", 25, "--seed", "habits", "--record", folder / "games.jsonl"]
    durak("match", perfect, sdk_bot(folder / "naive.py"), *flags)
    return folder / "games.jsonl"


def test_the_json_has_every_mistake_and_a_perfect_player_makes_none(games):
    found, records = durak_json("analyse", games, "--estimate", 2), list(read_records(games))
    assert {mistake["proven"] for mistake in found["mistakes"]} == {True, False}
    for mistake in found["mistakes"]:
        assert list(mistake) == "game move seat played better before after proven".split()  # noqa: SIM905
        game = records[mistake["game"] - 1]
        position = game.position(mistake["move"])
        assert (position.to_move, str(game.moves[mistake["move"] - 1])) == (
            mistake["seat"],
            mistake["played"],
        )
        assert Move.parse(mistake["better"]) in position.legal_moves
        if mistake["proven"]:
            assert solve(position, 10**7).score == mistake["before"] > mistake["after"]
            small = sum(map(len, map(position.hand, (0, 1)))) < 9
            assert not (small and game.players[mistake["seat"]] == "perfect")
        else:
            assert mistake["game"] <= 2 and position.stock_size
    assert [(bot["games"], bot["estimated_games"]) for bot in found["bots"]] == [(50, 2)] * 2


def test_a_win_is_thrown_away_once_and_only_if_it_does_not_come_back(games):
    came_back = thrown = 0
    for number, game in enumerate(read_records(games), 1):
        seen, seat, habits = (
            review(number, game, 100_000, ()),
            game.players.index("naive"),
            Habits(),
        )
        habits.add(seen, seat)
        had_won = any(scores[seat] == 1 for scores in seen.proof.scores.values())
        lost_it = had_won and game.outcome.score(seat) < 1
        assert (habits.won_endgames, habits.found[Habit.THROWS_AWAY].proven) == (had_won, lost_it)
        thrown += lost_it
        came_back += not lost_it and any(m.seat == seat and m.before == 1 for m in seen.mistakes)
    assert thrown and came_back


@pytest.mark.slow
def test_the_command_of_each_habit_shows_a_mistake_of_that_bot(games):
    said = durak("analyse", games, "--bot", "NAIVE", "--estimate", 5).stdout
    commands = [line.partition("durak ")[2] for line in said.splitlines() if "durak " in line]
    assert "throws away a won endgame" in said and "perfect" not in said and len(commands) > 3
    shown = [durak(*shlex.split(command)).stdout for command in commands]
    assert all(text.count("by naive: ") == 1 and "Better: " in text for text in shown)
    assert "proven" in shown[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--move", 3], 2, "choose the game too"),
        (["--game", 1, "--move", 999], 2, "game 1 has"),
        (["--game", 1, "--bot", "nobody"], 2, "is not among"),
        (["--bot", "nobody"], 1, "has no bot named"),
    ],
)
def test_wrong_usage_is_explained(arguments, status, words):
    assert words in durak("analyse", GAMES, *arguments, status=status).stderr


def test_an_estimate_says_that_it_is_one(games):
    said = durak("analyse", games, "--game", 1, "--nodes", 0).stdout
    assert ": an estimate." in said and "scores about" in said and "proven" not in said
    assert "a larger --nodes proves more" in said
