"""Legs can be played in a process that has other work, as a server has."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from sandbox.helpers import own_process
from support import is_running, sdk_bot, wait_for

from durak_referee.bots.arguments import open_bots
from durak_referee.leg import play_leg
from durak_referee.play.observer import Observer, SeatObserver
from durak_referee.play.table import seeded_deals
from durak_referee.seats.base import Seat
from durak_referee.seats.callback import CallbackSeat
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import PlaySettings, Sandbox

SLEEP = [sys.executable, "-c", "import time; time.sleep(100)"]


async def first_move(view):
    return view.legal_moves[0]


def callbacks(count):
    return [CallbackSeat(f"seat {n}", first_move) for n in range(count)]


@pytest.mark.parametrize("limits", [None, Sandbox()], ids=["plain", "sandboxed"])
def test_a_leg_ends_its_own_bots_and_no_other_child(tmp_path, request, limits):
    if limits:
        request.getfixturevalue("sandbox")
    settings, games, helpers = PlaySettings(sandbox=limits), [], []
    words = [f"{tmp_path}/{leg}" for leg in ("abandoned", "finished")]
    paths = [
        str(sdk_bot(tmp_path / f"bot{n}.py", before=f"subprocess.Popen({[*SLEEP, word]!r})"))
        for n, word in enumerate(words)
    ]

    async def play(bots):
        asked, abandoned = [asyncio.Event(), asyncio.Event()], asyncio.Event()

        def leg(number, answers_after):
            async def choose(view):
                asked[number].set()
                await answers_after.wait()
                return view.legal_moves[0]

            seats = [ProcessSeat(bots[number]), CallbackSeat("person", choose)]
            deals = seeded_deals("leg", range(2), 2)
            return asyncio.create_task(play_leg(seats, deals, settings, games.append))

        first, second = leg(0, asyncio.Event()), leg(1, abandoned)
        async with asyncio.timeout(100):
            await asyncio.gather(*(event.wait() for event in asked))
            for word in words:
                helpers.append(await asyncio.to_thread(wait_for, partial(own_process, word)))
            first.cancel()
            await asyncio.wait([first])
            await asyncio.to_thread(wait_for, lambda: not is_running(helpers[0].pid))
            assert first.cancelled() and is_running(helpers[1].pid)
            abandoned.set()
            await second

    with subprocess.Popen(SLEEP) as other, open_bots(paths, staged=True) as bots:
        try:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, play(bots)).result()
            assert other.poll() is None
        finally:
            other.kill()
    assert [(game.deal, game.fault) for game in games] == [(0, None), (1, None)]
    wait_for(lambda: not is_running(helpers[1].pid))


def test_a_cancelled_leg_ends_even_if_a_seat_misses_the_cancellation():
    started = asyncio.Event()

    class Deaf(Seat):
        async def serve(self, state, dealer):
            with suppress(asyncio.CancelledError):
                started.set()
                await asyncio.Future()
            await asyncio.shield(dealer.done)

    async def cancel():
        seats, deals = [Deaf("deaf"), *callbacks(1)], seeded_deals("leg", range(1), 2)
        leg = asyncio.create_task(play_leg(seats, deals, PlaySettings(), print))
        await started.wait()
        leg.cancel()
        await asyncio.wait([leg], timeout=10)
        return leg.cancelled()

    assert asyncio.run(cancel())


def test_an_observer_that_has_seen_enough_ends_the_leg_and_nobody_loses():
    class FirstBout(Observer):
        def see(self, table):
            self.bout = table.position.bout
            self.has_seen_enough = self.bout > 1

    observer, games = FirstBout(), []
    deals = seeded_deals("leg", range(5), 2)
    asyncio.run(play_leg(callbacks(2), deals, PlaySettings(), games.append, observer))
    assert observer.bout == 2 and games == []


def test_a_seats_observer_gets_each_event_once_in_the_view_of_its_player():
    views, games = [], []
    deals, observer = seeded_deals("leg", range(4), 3), SeatObserver(1, views.append)
    asyncio.run(play_leg(callbacks(3), deals, PlaySettings(), games.append, observer))
    expected = []
    for game in games:
        seat, told = game.seating.index(1), 0
        for position in game.record("leg", "abc").positions():
            expected.append(position.view(seat, told))
            told = len(position.history)
    assert len({view.seat for view in views}) > 1
    assert views == expected
