"""One friendly, as the site knows it: from the visitor's views alone, until it is over.

The game's words, said to the person who plays it.
"""

import asyncio
import logging
import pickle
import re
import secrets
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

from durak_ladder.records.frames import Frame, FrameBuilder, shown_names
from durak_ladder.web.play import referee
from durak_ladder.web.play.referee import VISITOR, VISITORS_PLACE, deal_of, has_mail
from durak_referee.errors import ArenaError
from durak_referee.match import referees_environment
from durak_referee.result import Game
from durak_referee.running.priority import for_a_visitor
from durak_referee.spec import MatchSpec
from durak_rules import IllegalMoveError, Move, Phase, Record, View
from durak_rules.illegal import broken_rule
from durak_rules.words import outcome_words

LEAVE_SECONDS = 15

log = logging.getLogger("ladder.visitors")


class Visitor(NamedTuple):
    browser: str
    address: str


class Friendly:
    def __init__(self, visitor: Visitor, spec: MatchSpec, idle_seconds: int) -> None:
        self.id, self.visitor, self.rivals = secrets.token_hex(12), visitor, spec.names
        self.record: Record | None = None
        self.ending = ""
        """Once it is over, how. It has a record too, unless it was called off."""
        self.has_moved = False
        self._spec, self._idle_seconds = spec, idle_seconds
        seating = deal_of(spec).seating
        self.seat = seating.index(VISITORS_PLACE)
        self.names = shown_names([YOU, *self.rivals][place] for place in seating)
        self.view: View | None = None
        self._film, self._news = FrameBuilder(self.names, to_you), asyncio.Event()
        self._has_answered, self._left = False, ""
        self._pipe, far_end = Pipe()
        self._running = asyncio.create_task(self._run(far_end))

    @property
    def frames(self) -> list[Frame]:
        return self._film.frames

    @property
    def is_running(self) -> bool:
        """Its processes outlast its ending by a moment."""
        return not self._running.done()

    @property
    def question(self) -> View | None:
        """The view that the visitor is to answer now, if any."""
        is_open = not (self._has_answered or self._left or self.ending)
        return self.view if is_open and self.view and self.view.legal_moves else None

    def play(self, move: Move, seen: int) -> None:
        """A move counts only if the visitor has `seen` all frames, so a repeat does nothing."""
        if (view := self.question) and seen == len(self.frames):
            if move not in view.legal_moves:
                raise IllegalMoveError(refusal(view, move))
            self._has_answered = self.has_moved = True
            self._send(move)

    def give_up(self, words: str = "You gave up") -> None:
        """The referee reads it at the visitor's next turn."""
        if not (self._left or self.ending):
            self._left = words
            self._send(None)

    async def call_off(self, words: str) -> None:
        if not self.ending:
            self._end(words)
            self._running.cancel()
        await asyncio.wait([self._running])

    async def wait_for_news(self, seen: int, seconds: float) -> None:
        """Returns at once if there is more than `seen` frames to tell, or a move to ask for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self.frames) <= seen and not (self.question or self.ending):
                    await self._news.wait()

    def _send(self, move: Move | None) -> None:
        with suppress(OSError):  # a dead referee shows in `_listen`
            self._pipe.send(move)

    def _wake(self) -> None:
        self._news.set()
        self._news.clear()

    def _end(self, words: str) -> None:
        self.ending = words
        self._wake()

    async def _run(self, far_end: Connection) -> None:
        process = None
        try:
            with far_end:
                process = await asyncio.create_subprocess_exec(
                    *for_a_visitor(referee.__name__),
                    str(far_end.fileno()),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.DEVNULL,
                    pass_fds=[far_end.fileno()],
                    env=referees_environment(),
                    start_new_session=True,  # out of reach of Ctrl-C, so that it always cleans up
                )
            assert process.stdin
            process.stdin.write(pickle.dumps(self._spec))  # a long one would block on our own pipe
            await self._listen()
        except (ArenaError, OSError, EOFError) as error:
            log.warning("A game at /play is called off: %s", str(error) or "its referee died")
            self._end("The arena could not run this game. Try again, or tell the organiser")
        finally:
            self._pipe.close()
            if process:
                await _dismiss(process, at_once=not self.record)

    async def _listen(self) -> None:
        while not self.ending:
            if not await has_mail(self._pipe, self._idle_seconds):
                if self.question:
                    self.give_up("The game ended, as you had not moved for a while")
                continue
            message = self._pipe.recv()
            if isinstance(message, ArenaError):
                raise message
            if isinstance(message, Game):
                self._finish(message)
            else:
                self._see(message)

    def _see(self, view: View) -> None:
        self._film.see(view)
        self.view, self._has_answered = view, False
        self._wake()

    def _finish(self, game: Game) -> None:
        cause = game.fault and game.fault.cause  # the details are for the bot's owner
        record = game.record(self._spec.seed, [VISITOR, *self.rivals])
        self.record = replace(record, cause=cause and cause.value)
        words = to_you(outcome_words(game.outcome, self.names))
        if cause:
            words = self._left if self.seat in game.outcome.losers else f"{words} ({cause})"
        self._end(words)


async def _dismiss(process: asyncio.subprocess.Process, at_once: bool) -> None:
    with suppress(ProcessLookupError):
        if at_once:
            process.terminate()
        try:
            await asyncio.wait_for(process.wait(), LEAVE_SECONDS)
        except TimeoutError:
            process.kill()


YOU = "You"
_IRREGULAR = {"is": "are", "has": "have", "does": "do", "passes": "pass"}
_YOU_DO = re.compile(rf"\b{YOU} (\w+s)\b")


def to_you(text: str) -> str:
    """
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
