"""The mistakes and chances that a replay shows, and the bounds on that work."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from statistics import mean

import pytest
from support import EXAMPLES, durak_json

from durak_client.house.search.playouts import cheapest_first
from durak_ladder.records.analysis.commentary import chances_of, commentary, own_chances
from durak_ladder.records.analysis.estimates import best_moves, view_of
from durak_ladder.records.analysis.mistakes import review
from durak_ladder.records.analysis.turning import Duel, latest_turns
from durak_ladder.web.public import analyst
from durak_rules import TAKE, End, Outcome, Position, Record
from durak_rules.deals import deck_for

FILE = EXAMPLES / "games.jsonl"
GAMES = [Record.parse(line) for line in FILE.read_text().splitlines()]
job = partial(analyst.Job, commentary.__module__)


def simple_game(deal, seats, choose=lambda position: cheapest_first(position)[0]):
    deck, moves = deck_for("chances", deal), []
    position = Position(deck, seats)
    while not position.outcome:
        moves.append(choose(position))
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
        sums = [sum(point.scores.values()) for point in chances.values() if point.scores]
        assert all(abs(total - len(seats) + 1) < 0.021 for total in sums)
        assert 0 in chances
        assert chances[len(game.moves)].scores == {s: game.outcome.score(s) for s in seats}
        for mistake in found.mistakes:
            around = [chances[mistake.move + step].scores[mistake.seat] for step in (-1, 0)]
            assert around == [mistake.before, mistake.after]
            drops += 1
    assert drops


def test_estimated_chances_foretell_the_networks_results_better_than_par():
    def by_the_network(position):
        return best_moves([view_of(position)])[0][0]

    errors = [
        (point.scores[0] - game.outcome.score(0)) ** 2
        for game in [simple_game(deal, 2, by_the_network) for deal in range(100)]
        for point in chances_of(review(1, game, 0, ()))
        if point.scores and not point.proven
    ]
    assert mean(errors) < 0.22  # Always guessing par would give 0.25.


@pytest.mark.parametrize("seats", [2, 4])
def test_nothing_is_estimated_once_the_stock_is_gone(seats):
    game = simple_game(0, seats)
    endgame = {made for made, position in enumerate(game.positions()) if not position.stock_size}
    found = review(1, game, 0, range(seats))
    assert all(mistake.proven for mistake in found.mistakes if mistake.move - 1 in endgame)
    for points in (chances_of(found), *own_chances(found)):
        guessed = [point for point in points if point.move in endgame and not point.proven]
        assert guessed and not any(point.scores for point in guessed)


def test_a_game_forfeited_at_the_deal_has_only_its_result():
    game = replace(GAMES[0], moves=(), outcome=Outcome(End.FORFEIT, (1,)))
    result = {"move": 0, "scores": {0: 1.0, 1: 0.0}, "proven": True}
    own = [[result | {"scores": {seat: score}}] for seat, score in result["scores"].items()]
    assert commentary(game) == {"mistakes": [], "chances": [result], "own": own}


def test_a_seats_own_chances_do_not_depend_on_the_hidden_hand():
    deck = deck_for("hidden", 0)
    lead = cheapest_first(start := Position(deck))[0]
    seat, rival = start.to_move, 1 - start.to_move
    # The rival's plain cards change places with plain cards of the stock.
    plain = [at for at, card in enumerate(deck) if card.suit != deck[-1].suit]
    other = list(deck)
    for held, stocked in zip([at for at in plain if at // 6 == rival], plain[::-1], strict=False):
        other[held], other[stocked] = other[stocked], other[held]
    outcome = Outcome(End.FORFEIT, (seat,))
    first, second = (
        commentary(Record(("a", "b"), tuple(cards), (lead, TAKE), outcome))
        for cards in (deck, other)
    )
    assert first["own"][seat] == second["own"][seat] and len(first["own"][seat]) == 2
    assert first["own"][rival] != second["own"][rival]


def test_games_are_analysed_once_one_at_a_time_and_only_so_many_wait(monkeypatch):
    games = [
        replace(GAMES[0], moves=(), outcome=Outcome(End.FORFEIT, (1,)), deal=n) for n in range(6)
    ]
    real, log = analyst._analyse, []

    async def noted(game):
        log.append(game.subject.deal)
        found = await real(game)
        log.append("done")
        return found

    async def ask():
        one = analyst.Analyst()
        askers = [(0, "a"), (0, "b"), (1, "a"), (2, "a"), (3, "b"), (4, "c")]
        found = await asyncio.gather(*(one.answer(job(games[n]), who, 60) for n, who in askers))
        return [*found, await one.answer(job(games[0]), "c", 0)]

    monkeypatch.setattr(analyst, "_analyse", noted)
    monkeypatch.setattr(analyst, "MOST_WAITING", 3)
    assert list(map(bool, asyncio.run(ask()))) == [True, True, True, False, True, False, True]
    assert log == [0, "done", 1, "done", 3, "done"]


def test_an_analysis_that_takes_too_long_is_ended(monkeypatch, caplog):
    monkeypatch.setattr(analyst, "LONGEST_SECONDS", 0)
    assert asyncio.run(analyst.Analyst().answer(job(GAMES[0]), "a", 60)) is None
    assert "it took too long" in caplog.text


def test_a_show_picks_the_games_that_turned_latest_and_none_twice():
    games = [game for game in GAMES if len(game.players) == 2 and game.outcome.end is End.FOOL]
    duels = tuple(Duel(game, (1 - game.outcome.losers[0],)) for game in games)
    *picks, none_left = json.loads(latest_turns((duels,) * (len(duels) + 1)))
    assert len(picks) > 2 and none_left is None
    assert sorted(pick["index"] for pick in picks) == list(range(len(duels)))
    after_the_turn = [len(games[pick["index"]].moves) - pick["turn"] for pick in picks]
    assert after_the_turn == sorted(after_the_turn) and after_the_turn[0] < after_the_turn[-1]
    for pick in picks:
        loser = str(games[pick["index"]].outcome.losers[0])
        hopes = {point["move"]: point["scores"].get(loser, 0) for point in pick["chances"]}
        assert hopes[pick["turn"]] >= 0.5 or not pick["turn"]
        assert all(hope < 0.5 for move, hope in hopes.items() if move > pick["turn"])
