"""The dealer alone: answers in and turns out, with no event loop."""

import struct
from random import Random

import pytest

from durak_referee.play.dealer import MAX_REPEATED_ANSWERS, Dealer
from durak_referee.play.player import Player
from durak_referee.play.table import Deal
from durak_referee.result import Cause, Fault
from durak_referee.spec import PlaySettings
from durak_rules.deals import deck_for, turn_seeds


def one_game(seats):
    players, games = [Player() for _ in range(seats)], []
    deal = Deal("s", 5, 1, deck_for("s", 5), tuple(range(seats)))
    dealer = Dealer(players, [deal], PlaySettings(), games.append)
    for player in players:
        player.tables = 1
    dealer.carry_on()
    return dealer, players, games


def to_move(players):
    [player] = [player for player in players if player.waiting]
    return player


def test_turns_carry_their_seeds_through_a_long_game_and_can_be_asked_again():
    (dealer, players, games), rng, seeds, events = one_game(3), Random(1), [], []
    while not dealer.is_done:
        [first] = dealer.turns_for(player := to_move(players))
        player.take_back_turns()
        [again] = dealer.turns_for(player)
        assert again.id == first.id + 1
        assert (again.random_seed, again.view) == (first.random_seed, first.view)
        if player is players[0]:
            seeds.append(first.random_seed)
            events += first.view.events
        last_two = range(len(first.view.legal_moves))[-2:]
        dealer.take_answers(player, [(again.id, rng.choice(last_two))])

    assert len(seeds) > 70  # That is more than are made at first.
    assert struct.pack(f"<{len(seeds)}I", *seeds) == turn_seeds("s", 5, 1, 0, len(seeds))
    [over], (*_, end) = players[0].take_games_over(), games[0].record("s", "abc").positions()
    assert events + over.view.events == end.history


@pytest.mark.parametrize("index", [-1, 137, 2**32 - 1, 2**70])
def test_an_index_of_no_legal_move_forfeits(index):
    dealer, players, games = one_game(2)
    [turn] = dealer.turns_for(player := to_move(players))
    assert dealer.take_answers(player, [(turn.id, index)]) is None
    assert (games[0].moves, games[0].outcome.losers) == (b"", (turn.view.seat,))
    assert str(games[0].fault).startswith(f"illegal answer: move_index {index} is not among")


def test_a_turn_that_is_not_given_yet_cannot_be_answered():
    dealer, players, games = one_game(2)
    fault = dealer.take_answers(to_move(players), [(1, 0)])
    assert fault == Fault(Cause.PROTOCOL, "it answered an unknown turn, id 1") and not games


def test_only_the_start_of_a_flood_of_answers_is_read():
    dealer, players, _ = one_game(2)
    [turn] = dealer.turns_for(player := to_move(players))
    flood = iter([(turn.id, 0)] * (MAX_REPEATED_ANSWERS + 10))
    assert "twice" in dealer.take_answers(player, flood).detail
    assert len(list(flood)) == 8
