"""Cuts matches into parts, plays those side by side, and puts the deals back in order."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from queue import SimpleQueue

from durak_ladder.executor import Executor
from durak_referee.result import BotReport, Game, MatchResult
from durak_referee.spec import MatchSpec

# Each part starts its bots afresh, so parts are large; games that end early wait in memory for
# their turn, so they are not larger.
LARGEST_PART = 5000
SMALLEST_PART = 25
MOST_GAMES_AHEAD = 100_000


class Run:
    """Plays matches that share no deal. Iterating yields each deal's games, in order."""

    def __init__(
        self,
        matches: Sequence[MatchSpec],
        executor: Executor,
        on_progress: Callable[[int], None] = lambda games: None,
    ) -> None:
        self.matches = matches
        self.reports: defaultdict[str, BotReport] = defaultdict(BotReport)
        self._executor, self._on_progress = executor, on_progress
        self._early: defaultdict[int, list[Game]] = defaultdict(list)
        self._news: SimpleQueue[list[Game] | tuple[MatchSpec, Future[MatchResult]]] = SimpleQueue()
        self._parts = self._cut()
        self._running = 0
        self._unfinished: deque[MatchSpec] = deque()  # handed out, with deals not yet yielded

    def __iter__(self) -> Iterator[tuple[MatchSpec, list[Game]]]:
        for match in self.matches:
            legs = len(match.legs)
            for deal in match.deals:
                while len(self._early[deal]) < legs:
                    self._hand_out(deal)
                    self._receive()
                yield match, sorted(self._early.pop(deal))
        while self._running:
            self._receive()

    def leftovers(self) -> Iterator[tuple[MatchSpec, Game]]:
        """After an interruption: the games that had ended but were not yielded."""
        for deal in sorted(self._early):
            match = next(match for match in self.matches if deal in match.deals)
            yield from ((match, game) for game in sorted(self._early.pop(deal)))

    def _cut(self) -> Iterator[MatchSpec]:
        slots = max(1, self._executor.slots)
        legs = sum(len(match.legs) for match in self.matches)
        largest = max(SMALLEST_PART, min(LARGEST_PART, MOST_GAMES_AHEAD // (2 * slots + 4)))
        # Enough blocks that no core idles at the end, unless there are plenty of legs anyway.
        wanted = 1 if legs >= 4 * slots else slots // math.gcd(slots, legs)
        for match in self.matches:
            deals = match.deals
            blocks = wanted * math.ceil(len(deals) / largest / wanted)
            size = max(SMALLEST_PART, math.ceil(len(deals) / max(1, blocks)))
            for first in range(0, len(deals), size):
                for leg in match.legs:
                    yield replace(match, deals=deals[first : first + size], only_leg=leg)

    def _hand_out(self, next_deal: int) -> None:
        while self._unfinished and self._unfinished[0].deals.stop <= next_deal:
            self._unfinished.popleft()
        slots = max(1, self._executor.slots)
        while self._running < slots and len(self._unfinished) < 2 * slots + 4:
            part = next(self._parts, None)
            if part is None:
                return
            self._start(part)

    def _start(self, part: MatchSpec) -> None:
        self._running += 1
        self._unfinished.append(part)
        future = self._executor.submit(part, self._news.put)
        future.add_done_callback(lambda done: self._news.put((part, done)))

    def _receive(self) -> None:
        games = self._news.get()
        if isinstance(games, tuple):
            part, result = games[0], games[1].result()
            self._running -= 1
            for bot, report in zip(part.bots, result.bots, strict=True):
                self.reports[bot.name].add(report)
            games = result.games
        for game in games:
            self._early[game.deal].append(game)
        self._on_progress(len(games))
