import asyncio

import pytest
from support import owed_ids

from durak_referee.play.dealer import Dealer
from durak_referee.play.table import seeded_deals
from durak_referee.result import BotReport, Cause, Fault
from durak_referee.running.clock import Clock
from durak_referee.seats.timing import TICK, SeatState, TimedDealer
from durak_referee.spec import PlaySettings, TimeControl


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

    def slow(*_):
        now[0] += 0.125

    async def play():
        states, deals = (
            [SeatState(BotReport()) for _ in range(2)],
            seeded_deals("clock", range(20), 2),
        )
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: now[0])
        dealer = Dealer([state.player for state in states], deals, PlaySettings(), slow)
        timed = TimedDealer(dealer, states, PlaySettings())
        for state in states:
            state.player.tables, state.clock = 20, Clock(TimeControl(bank_ms=1000, move_ms=0))
        for state in states:
            timed.on_hello(state)
            timed.news_for(state, lambda turns, *_: slow(*turns))
        quitter, rival = states
        assert quitter.player.owed and rival.player.owed
        timed.on_reply(
            quitter, [(id, Fault(Cause.RESIGNED, "")) for id in owed_ids(quitter.player)]
        )
        now[0] += 0.0625
        timed.on_reply(rival, [])
        return quitter.clock.left_ms, rival.clock.left_ms

    assert asyncio.run(play()) == (1000, 937)


def test_a_few_turns_wait_for_a_rivals_batch_but_only_for_a_moment(monkeypatch):
    now = [100.0]

    def ids(turns, *_):
        return [turn.id for turn in turns]

    async def play():
        quick, slow = states = [SeatState(BotReport()) for _ in range(2)]
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: now[0])
        deals = seeded_deals("clock", range(100), 2)
        dealer = Dealer([state.player for state in states], deals, PlaySettings(), print)
        timed = TimedDealer(dealer, states, PlaySettings())
        quick.player.tables = slow.player.tables = 100
        timed.on_hello(quick)
        timed.on_reply(quick, [(id, 0) for id in timed.news_for(quick, ids)])
        timed.on_reply(slow, [(timed.news_for(slow, ids)[0], 0)])
        assert quick.player.waiting and timed.news_for(quick, ids) is None
        quick.wake_up.clear()
        now[0] += 2 * TICK
        timed.tick()
        assert quick.wake_up.is_set() and len(timed.news_for(quick, ids)) == 1

    asyncio.run(play())
