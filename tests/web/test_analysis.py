"""The mistakes and chances that a replay shows, and the bounds on that work."""

import asyncio
from dataclasses import replace
from statistics import mean

from support import EXAMPLES, durak_json

from durak_client.house.search.playouts import cheapest_first
from durak_ladder.records.analysis.commentary import chances_of, commentary
from durak_ladder.records.analysis.mistakes import review
from durak_ladder.web.public import analyst
from durak_rules import End, Outcome, Position, Record
from durak_rules.deals import deck_for

FILE = EXAMPLES / "games.jsonl"
GAMES = [Record.parse(line) for line in FILE.read_text().splitlines()]


def simple_game(deal, seats):
    deck, moves = deck_for("chances", deal), []
    position = Position(deck, seats)
    while not position.outcome:
        moves.append(cheapest_first(position)[0])
        position.play(moves[-1])
    return Record(tuple("abcd"[:seats]), tuple(deck), tuple(moves), position.outcome)


def test_the_mistakes_are_those_of_durak_analyse():
    printed = durak_json("analyse", FILE, "--game", 1)["mistakes"]
    assert (
        printed and [{"game": 1} | found for found in commentary(GAMES[0])["mistakes"]] == printed
    )


def test_chances_share_one_loss_end_in_the_result_and_drop_at_a_proven_mistake():
    drops = 0
    for game in [simple_game(deal, 2 + deal % 3) for deal in range(12)]:
        found, seats = review(1, game, 20_000, ()), range(len(game.players))
        chances = {point.move: point for point in chances_of(found)}
        assert all(abs(sum(point.scores) - len(seats) + 1) < 0.021 for point in chances.values())
        assert 0 in chances
        assert chances[len(game.moves)].scores == [game.outcome.score(seat) for seat in seats]
        for mistake in found.mistakes:
            around = [chances[mistake.move + step].scores[mistake.seat] for step in (-1, 0)]
            assert around == [mistake.before, mistake.after]
            drops += 1
    assert drops


def test_estimated_chances_foretell_the_result_better_than_par():
    errors = [
        (point.scores[0] - game.outcome.score(0)) ** 2
        for game in [simple_game(deal, 2) for deal in range(150)]
        for point in chances_of(review(1, game, 0, ()))
        if not point.proven
    ]
    assert mean(errors) < 0.22  # Always guessing par would give 0.25.


def test_a_game_forfeited_at_the_deal_has_only_its_result():
    game = replace(GAMES[0], moves=(), outcome=Outcome(End.FORFEIT, (1,)))
    result = {"move": 0, "scores": [1.0, 0.0], "proven": True}
    assert commentary(game) == {"mistakes": [], "chances": [result]}


def test_games_are_analysed_once_one_at_a_time_and_only_so_many_wait(monkeypatch):
    games = [
        replace(GAMES[0], moves=(), outcome=Outcome(End.FORFEIT, (1,)), deal=n) for n in range(6)
    ]
    real, log = analyst._analyse, []

    async def noted(game):
        log.append(game.deal)
        found = await real(game)
        log.append("done")
        return found

    async def ask():
        one = analyst.Analyst()
        askers = [(0, "a"), (0, "b"), (1, "a"), (2, "a"), (3, "b"), (4, "c")]
        found = await asyncio.gather(*(one.commentary(games[n], who, 60) for n, who in askers))
        return [*found, await one.commentary(games[0], "c", 0)]

    monkeypatch.setattr(analyst, "_analyse", noted)
    monkeypatch.setattr(analyst, "MOST_WAITING", 3)
    assert list(map(bool, asyncio.run(ask()))) == [True, True, True, False, True, False, True]
    assert log == [0, "done", 1, "done", 3, "done"]


def test_an_analysis_that_takes_too_long_is_ended(monkeypatch, caplog):
    monkeypatch.setattr(analyst, "LONGEST_SECONDS", 0)
    assert asyncio.run(analyst.Analyst().commentary(GAMES[0], "a", 60)) is None
    assert "it took too long" in caplog.text
