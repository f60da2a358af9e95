"""The website's side of a visitor's game, and the words in which it addresses the visitor.

Until the game is over, the website gets only the visitor's views, so it has no card to leak.
"""

import asyncio
import logging
import re
import secrets
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from durak_ladder.records.frames import Frame, FrameBuilder, shown_names
from durak_ladder.web.play import referee
from durak_ladder.web.play.referee import VISITOR, VISITOR_INDEX, deal_of
from durak_referee.errors import ArenaError
from durak_referee.result import Game
from durak_referee.running.helper_process import EXIT_SECONDS, HelperProcess
from durak_referee.running.priority import VISITOR_NICENESS
from durak_referee.running.waiting import running, wait_readable
from durak_referee.spec import MatchSpec
from durak_rules import IllegalMoveError, Move, Phase, Record, View
from durak_rules.illegal import broken_rule
from durak_rules.words import outcome_words

YOU = "You"
_IRREGULAR = {"is": "are", "has": "have", "does": "do", "passes": "pass"}
_YOU_DO = re.compile(rf"\b{YOU} (\w+s)\b")

log = logging.getLogger("ladder.visitors")


class Visitor(NamedTuple):
    browser: str
    address: str


class Friendly:
    def __init__(self, visitor: Visitor, spec: MatchSpec, idle_seconds: int) -> None:
        self.id, self.visitor, self.rivals = secrets.token_hex(12), visitor, spec.names
        self.record: Record | None = None
        self.ending = ""
        """How the game ended, once it is over. It then has a record, unless it was called off."""
        self.has_moved = False
        self._spec, self._idle_seconds = spec, idle_seconds
        seating = deal_of(spec).seating
        self.seat = seating.index(VISITOR_INDEX)
        self.names = shown_names([YOU, *self.rivals][index] for index in seating)
        self.view: View | None = None
        self._frame_builder, self._news = FrameBuilder(self.names, to_you), asyncio.Event()
        self._has_answered, self._why_left = False, ""
        self._referee = HelperProcess(referee.__name__, spec, niceness=VISITOR_NICENESS)
        self._running = asyncio.create_task(self._run())

    @property
    def frames(self) -> list[Frame]:
        return self._frame_builder.frames

    @property
    def is_running(self) -> bool:
        """Whether the game's processes still run. They outlast its ending by a moment."""
        return not self._running.done()

    @property
    def question(self) -> View | None:
        """The view that the visitor is to answer now, if any."""
        is_open = not (self._has_answered or self._why_left or self.ending)
        return self.view if is_open and self.view and self.view.legal_moves else None

    def play(self, move: Move, seen: int) -> None:
        """A move counts only if the visitor has `seen` all frames, so a repeat does nothing."""
        if (view := self.question) and seen == len(self.frames):
            if move not in view.legal_moves:
                raise IllegalMoveError(refusal(view, move))
            self._has_answered = self.has_moved = True
            self._referee.send(move)

    def give_up(self, words: str = "You gave up") -> None:
        """Resigns the game, which takes effect at the visitor's next turn."""
        if not (self._why_left or self.ending):
            self._why_left = words
            self._referee.send(None)

    async def call_off(self, words: str) -> None:
        if not self.ending:
            self._end(words)
            self._running.cancel()
        await asyncio.wait([self._running])

    async def wait_for_news(self, seen: int, seconds: float) -> None:
        """Waits until there are more than `seen` frames, a move to ask for, or an ending."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self.frames) <= seen and not (self.question or self.ending):
                    await self._news.wait()

    def _wake(self) -> None:
        self._news.set()
        self._news.clear()

    def _end(self, words: str) -> None:
        self.ending = words
        self._wake()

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
        while not self.ending:
            if not await wait_readable(self._referee.pipe, self._idle_seconds):
                if self.question:
                    self.give_up("The game ended, as you had not moved for a while")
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
        self.view, self._has_answered = view, False
        self._wake()

    def _finish(self, game: Game) -> None:
        cause = game.fault and game.fault.cause  # The details are for the bot's owner.
        record = game.record(self._spec.seed, [VISITOR, *self.rivals])
        self.record = replace(record, cause=cause and cause.value)
        words = to_you(outcome_words(game.outcome, self.names))
        if cause:
            words = self._why_left if self.seat in game.outcome.losers else f"{words} ({cause})"
        self._end(words)


def to_you(text: str) -> str:
    """Turns sentences about the player named "You" into the second person.

    >>> to_you("You picks up 4 cards; greedy draws 2 cards; You is out")
    'You pick up 4 cards; greedy draws 2 cards; you are out'
    >>> to_you("You shows the lowest trump, 6H, and leads")
    'You show the lowest trump, 6H, and lead'
    """
    if text.startswith(f"{YOU} "):
        text = text.replace(", and leads", ", and lead")
    text = _YOU_DO.sub(lambda verb: f"{YOU} {_IRREGULAR.get(verb[1], verb[1][:-1])}", text)
    return re.sub(rf"(?<= ){YOU}(?= )", YOU.lower(), text)


def prompt(view: View) -> str:
    has_cards = any(move.cards for move in view.legal_moves)
    if view.phase is Phase.LEAD:
        return "Lead a card, or several of one rank."
    if view.phase is Phase.DEFEND:
        attack = view.attacks[len(view.defences)]
        return f"Beat {attack}, or take." if has_cards else f"You cannot beat {attack}: take."
    if has_cards:
        return "Throw in a matching rank, or pass."
    return "You have nothing to throw in: pass."


def refusal(view: View, move: Move) -> str:
    words = to_you(broken_rule(view, move).replace(f"seat {view.seat}", YOU))
    return words.replace("; it holds", "; you hold")
