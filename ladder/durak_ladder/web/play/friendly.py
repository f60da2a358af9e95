"""The website's side of a visitor's game.

Until the game is over, the website gets only the visitor's views, so it has no card to leak.
"""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from durak_ladder.pages.rendering import cause_words
from durak_ladder.records.frames import Frame, FrameBuilder, shown_names
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches.friendlies import StoredFriendly
from durak_ladder.web.play import referee
from durak_ladder.web.play.referee import VISITOR, VISITOR_INDEX, deal_of
from durak_ladder.web.play.words import YOU, idle_words, refusal, to_you
from durak_referee.errors import ArenaError
from durak_referee.result import LEFT, Cause, Fault, Game
from durak_referee.running.helper_process import EXIT_SECONDS, HelperProcess
from durak_referee.running.priority import VISITOR_NICENESS
from durak_referee.running.waiting import running, wait_readable
from durak_referee.spec import MatchSpec
from durak_rules import End, IllegalMoveError, Move, Outcome, View
from durak_rules.words import outcome_words

WARNING_SECONDS = 60

log = logging.getLogger("ladder.visitors")


class Visitor(NamedTuple):
    browser: str
    address: str


Keep = Callable[[StoredFriendly], Awaitable[None]]


class Friendly:
    def __init__(self, visitor: Visitor, spec: MatchSpec, idle_seconds: int, keep: Keep) -> None:
        self.visitor = visitor
        self.state = StoredFriendly(secrets.token_hex(12), now(), spec.names)
        self._spec, self._idle_seconds, self._keep = spec, idle_seconds, keep
        self._deal = deal_of(spec)
        self.seat = self._deal.seating.index(VISITOR_INDEX)
        self.names = shown_names([YOU, *spec.names][index] for index in self._deal.seating)
        self.view: View | None = None
        self.answers: dict[int, Move] = {}
        """The visitor's moves, by the number of frames before each."""
        self._moves, self._seen_at = bytearray(), monotonic()
        self._frame_builder, self._news = FrameBuilder(self.names, to_you), asyncio.Event()
        self._referee = HelperProcess(referee.__name__, spec, niceness=VISITOR_NICENESS)
        self._running = asyncio.create_task(self._run())
        self._ending: asyncio.Task[None] | None = None

    @property
    def frames(self) -> list[Frame]:
        return self._frame_builder.frames

    @property
    def is_over(self) -> bool:
        return self._ending is not None

    @property
    def is_running(self) -> bool:
        """Whether the game's processes still run. They outlast its ending by a moment."""
        return not self._running.done()

    @property
    def question(self) -> View | None:
        """The view that the visitor is to answer now, if any."""
        is_open = not self.is_over and len(self.frames) not in self.answers
        return self.view if is_open and self.view and self.view.legal_moves else None

    @property
    def last_seconds(self) -> int | None:
        """The seconds that the visitor has left for this move, once it is time to warn them."""
        left = max(0, int(self._seen_at + self._idle_seconds - monotonic()))
        is_late = left < min(WARNING_SECONDS, self._idle_seconds / 2)
        return left if is_late and self.question else None

    def play(self, move: Move, seen: int) -> None:
        """A move counts only if the visitor has `seen` all frames. A repeat does nothing."""
        if self.is_over or self.answers.get(seen) is move:
            return
        if seen != len(self.frames) or not (view := self.question):
            raise IllegalMoveError("that move was not played, as the game went on in another tab")
        if move not in view.legal_moves:
            raise IllegalMoveError(refusal(view, move))
        self.answers[seen] = move
        self._referee.send(move)

    def give_up(self, fault: Fault = LEFT, words: str = "You gave up") -> None:
        """Forfeits the game at once, as the referee would have to wait for a bot that hangs."""
        view, deal = self.view, self._deal
        if self.is_over or (view and (view.shown[self.seat].is_out or view.to_move < 0)):
            return
        lost = bytes(self._moves), Outcome(End.FORFEIT, (self.seat,)), fault
        self._end(words, self._record(Game(deal.number, deal.leg, deal.seating, *lost), str(fault)))
        self._running.cancel()

    async def call_off(self, words: str) -> None:
        if not self.is_over:
            self._end(words)
            self._running.cancel()
        await asyncio.wait([self._running])

    async def wait_for_news(self, seen: int, seconds: float) -> None:
        """Waits until there are more than `seen` frames, a move to ask for, or an ending."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self.frames) <= seen and not (self.question or self.state.ending):
                    await self._news.wait()

    def _wake(self) -> None:
        self._news.set()
        self._news.clear()

    def _end(self, words: str, record: str | None = None) -> None:
        async def keep_and_tell() -> None:
            ended = self.state._replace(ending=words, record=record)
            await self._keep(ended)  # The link must be safe before the visitor hands it on.
            self.state = ended
            self._wake()

        self._ending = self._ending or asyncio.create_task(keep_and_tell())

    async def _run(self) -> None:
        try:
            async with running(self._referee):
                await self._listen()
                # The referee lets its bots exit in good order, and then closes the pipe.
                await wait_readable(self._referee.pipe, EXIT_SECONDS)
        except (ArenaError, OSError) as error:
            log.warning("A game at /play is called off: %s", error)
            self._end("The arena could not run this game. Try again, or tell the organiser")

    async def _listen(self) -> None:
        while not self.is_over:
            if not await wait_readable(self._referee.pipe, self._idle_seconds):
                if self.question:
                    why = f"no move in {idle_words(self._idle_seconds)}"
                    self.give_up(Fault(Cause.TIMEOUT, why), f"You lost on time, with {why}")
                continue
            message = self._referee.receive()
            if isinstance(message, ArenaError):
                raise message
            if isinstance(message, Game):
                self._finish(message)
            else:
                self._see(message)

    def _see(self, view: View) -> None:
        self._frame_builder.see(view)
        self._moves.extend(event.move.index for event in view.events if event.move)
        self.view, self._seen_at = view, monotonic()
        self._wake()

    def _finish(self, game: Game) -> None:
        cause = game.fault and game.fault.cause.value  # The details are for the bot's owner.
        words = to_you(outcome_words(game.outcome, self.names))
        self._end(f"{words} ({cause_words(cause)})" if cause else words, self._record(game, cause))

    def _record(self, game: Game, cause: str | None) -> str:
        record = game.record(self._spec.seed, [VISITOR, *self._spec.names])
        return replace(record, cause=cause).to_json()
