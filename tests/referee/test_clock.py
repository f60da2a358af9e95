import asyncio

import pytest

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.clock import Clock
from durak_referee.dealer import Dealer
from durak_referee.player import Player
from durak_referee.result import BotReport
from durak_referee.spec import MatchSpec, TimeControl


def test_answers_add_time_up_to_the_size_of_the_bank():
    clock = Clock(TimeControl(bank_ms=1000, move_ms=125))
    clock.run(0.5)
    clock.answered(2)
    assert clock.left_ms == 750
    clock.answered(100)
    assert clock.left_ms == 1000
    clock.run(1.001)
    assert clock.fault()


def test_waiting_for_a_core_is_refunded_but_never_in_full():
    clock = Clock(TimeControl(bank_ms=1000))
    clock.run(0.5)
    clock.refund(queued=60)
    assert clock.left_ms == pytest.approx(950, abs=1)


def test_time_that_the_referee_spends_is_charged_to_nobody(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("durak_referee.dealer.monotonic", lambda: now[0])

    def slow_record_keeping(game):
        now[0] += 0.125

    async def play():
        players = [Player(BotReport()) for _ in range(2)]
        dealer = Dealer(MatchSpec((), "clock", range(20)), 0, players, slow_record_keeping)
        for player in players:
            player.tables, player.clock = 20, Clock(TimeControl(bank_ms=1000, move_ms=0))
        dealer.carry_on()
        for player in players:
            dealer.batch_for(player)
        quitter, rival = players
        assert quitter.owed and rival.owed
        answers = [pb.Answer(turn_id=id, resign="") for id in quitter.owed]
        dealer.on_reply(quitter, pb.Reply(answers=answers))
        now[0] += 0.0625
        dealer.batch_for(rival)
        return quitter.clock.left_ms, rival.clock.left_ms

    assert asyncio.run(play()) == (1000, 937)
