"""Cuts matches into parts, plays those side by side, and puts the deals back in order."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

from durak_ladder.executors.base import Executor
from durak_ladder.ratings.parts import has_failed
from durak_referee.result import BotReport, Game, MatchResult
from durak_referee.spec import BotSpec, LineupNumber, MatchSpec

# Each part starts its bots afresh, so parts are large; games that end early wait in memory for
# their turn, so they are not larger.
LARGEST_PART = 5000
SMALLEST_PART = 25
EARLY_PART = 100
MOST_GAMES_AHEAD = 100_000


class Run:
    """Plays matches that share no deal. Iterating yields each deal's games, in order.

    With a `stand_in`, each deal is played and yielded a second time, with that bot in the first
    bot's place. `may_stop_early` begins with small parts, so that early deals end soon. `logs` has
    a file for each bot's name, if the executor plays on this machine.

    A game is marked with its part only from that part's first forfeit on. So games without
    forfeits are the same however a run is cut.
    """

    def __init__(
        self,
        matches: Sequence[MatchSpec],
        executor: Executor,
        on_progress: Callable[[int], None] = lambda games: None,
        stand_in: BotSpec | None = None,
        may_stop_early: bool = False,
        logs: Mapping[str, Path] | None = None,
    ) -> None:
        self.reports: defaultdict[str, BotReport] = defaultdict(BotReport)
        self._lineups = [
            [match, replace(match, bots=(stand_in, *match.bots[1:]))] if stand_in else [match]
            for match in matches
        ]
        self._executor, self._on_progress = executor, on_progress
        self._may_stop_early, self._logs = may_stop_early, logs or {}
        # By deal and lineup, each game with the deals of its part.
        self._early: defaultdict[tuple[int, int], list[tuple[Game, range]]] = defaultdict(list)
        self._forfeits: Counter[tuple[int, int, int]] = Counter()  # by lineup, leg and first deal
        self._has_failed_part = False
        self._news: SimpleQueue[tuple[MatchSpec, list[Game] | Future[MatchResult]]] = SimpleQueue()
        self._parts = self._cut()
        self._running: list[MatchSpec] = []
        self._unfinished: deque[MatchSpec] = deque()  # handed out, with deals not yet yielded

    def __iter__(self) -> Iterator[tuple[MatchSpec, list[Game]]]:
        for lineups in self._lineups:
            legs = len(lineups[0].legs)
            for deal in lineups[0].deals:
                for lineup, match in enumerate(lineups):
                    while len(self._early[deal, lineup]) < legs:
                        self._hand_out(deal)
                        self._receive()
                    yield match, self._take(deal, lineup)
        while self._running:
            self._receive()

    def wait_for_reports(self) -> None:
        """After stopping early: lets the parts of the first deals end, as they bring reports."""
        names = {bot.name for lineups in self._lineups for match in lineups for bot in match.bots}
        while self._running and not all(self.reports[name].think_time.worst for name in names):
            if all(part.deals.start > self._lineups[0][0].deals.start for part in self._running):
                return
            self._receive()

    def leftovers(self) -> Iterator[tuple[MatchSpec, Game]]:
        """After an interruption: the games that had ended but were not yielded."""
        for deal, lineup in sorted(self._early):
            match = next(lineups[lineup] for lineups in self._lineups if deal in lineups[0].deals)
            yield from ((match, game) for game in self._take(deal, lineup))

    def _take(self, deal: int, lineup: int) -> list[Game]:
        games = []
        for game, deals in sorted(self._early.pop((deal, lineup))):
            part = lineup, game.leg, deals.start
            if game.fault:
                self._forfeits[part] += 1
                self._has_failed_part |= has_failed(self._forfeits[part], len(deals))
            games.append(game._replace(part=deals.start) if part in self._forfeits else game)
        return games

    def _cut(self) -> Iterator[MatchSpec]:
        slots = max(1, self._executor.slots)
        legs = sum(len(match.legs) for lineups in self._lineups for match in lineups)
        largest = max(SMALLEST_PART, min(LARGEST_PART, MOST_GAMES_AHEAD // self._window()))
        # Enough blocks that no core idles at the end, unless there are plenty of legs anyway.
        wanted = 1 if legs >= 4 * slots else slots // math.gcd(slots, legs)
        for lineups in self._lineups:
            deals, first = lineups[0].deals, 0
            blocks = wanted * math.ceil(len(deals) / largest / wanted)
            even = max(SMALLEST_PART, math.ceil(len(deals) / max(1, blocks)))
            while first < len(deals):
                # Once a part has failed, it takes more parts to decide, and not longer ones.
                grown = EARLY_PART if self._has_failed_part else max(EARLY_PART, first // 2)
                size = min(even, grown) if self._may_stop_early else even
                block, first = deals[first : first + size], first + size
                for number, match in enumerate(lineups):
                    lineup = LineupNumber(number, len(lineups))
                    logs = tuple(self._logs[name] for name in match.names if self._logs)
                    for leg in match.legs:
                        yield replace(match, deals=block, only_leg=leg, lineup=lineup, logs=logs)

    def _window(self) -> int:
        """How many parts may be ahead. It holds all parts of one block, which are at most 8."""
        return 2 * max(2, self._executor.slots) + 4

    def _hand_out(self, next_deal: int) -> None:
        while self._unfinished and self._unfinished[0].deals.stop <= next_deal:
            self._unfinished.popleft()
        slots = max(1, self._executor.slots)
        while len(self._running) < slots and len(self._unfinished) < self._window():
            part = next(self._parts, None)
            if part is None:
                return
            self._start(part)

    def _start(self, part: MatchSpec) -> None:
        self._running.append(part)
        self._unfinished.append(part)
        future = self._executor.submit(part, lambda games: self._news.put((part, games)))
        future.add_done_callback(lambda done: self._news.put((part, done)))

    def _receive(self) -> None:
        part, games = self._news.get()
        if isinstance(games, Future):
            result = games.result()
            self._running.remove(part)
            for bot, report in zip(part.bots, result.bots, strict=True):
                self.reports[bot.name].add(report)
            games = result.games
        for game in games:
            self._early[game.deal, part.lineup.number].append((game, part.deals))
        self._on_progress(len(games))
