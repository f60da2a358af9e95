"""Cuts matches into parts, plays those side by side, and puts the deals back in order.

A part is one leg of a block of deals. Each part starts new bot processes, so that no process sees
a deal from two seats. Only a few parts may run ahead, which bounds the games held in memory.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

from durak_ladder.executors.base import Executor
from durak_ladder.ratings.sums.forfeits import has_failed
from durak_referee.result import BotReport, Game, MatchResult
from durak_referee.spec import BotSpec, LineupNumber, MatchSpec

# Large parts save starts of the bots, but their games may have to wait in memory for their turn.
LARGEST_PART = 10_000
SMALLEST_PART = 25
EARLY_PART = 100
MOST_GAMES_AHEAD = 100_000


class Run:
    """Plays matches that share no deal. Iterating yields each deal's games, in order.

    For each of the `stand_ins`, each match has a further line-up in which that bot replaces the
    first one, and each deal is yielded for all. `may_stop_early` begins with small parts, so that
    early deals end soon. `logs` has a file for each bot's name, if this machine plays the games.

    A game is marked with its part only from that part's first forfeit on. So games without
    forfeits are the same however a run is cut.
    """

    def __init__(
        self,
        matches: Sequence[MatchSpec],
        executor: Executor,
        on_progress: Callable[[int], None] = lambda games: None,
        stand_ins: Sequence[BotSpec] = (),
        may_stop_early: bool = False,
        logs: Mapping[str, Path] | None = None,
    ) -> None:
        self.reports: defaultdict[str, BotReport] = defaultdict(BotReport)
        self._lineups_by_match = [
            [match, *(replace(match, bots=(bot, *match.bots[1:])) for bot in stand_ins)]
            for match in matches
        ]
        self._parts_in_a_block = (1 + len(stand_ins)) * len(matches[0].legs)
        self._executor, self._on_progress = executor, on_progress
        self._may_stop_early, self._logs = may_stop_early, logs or {}
        # Games wait here by deal and line-up number, each with the deals of its part.
        self._waiting: defaultdict[tuple[int, int], list[tuple[Game, range]]] = defaultdict(list)
        # Forfeits are counted by their part's line-up number, leg and first deal.
        self._forfeits: Counter[tuple[int, int, int]] = Counter()
        self._has_failed_part = False
        self._news: SimpleQueue[tuple[MatchSpec, list[Game] | Future[MatchResult]]] = SimpleQueue()
        self._parts = self._cut()
        self._running: list[MatchSpec] = []
        self._unfinished: deque[MatchSpec] = deque()  # These parts have deals still to yield.

    def __iter__(self) -> Iterator[tuple[MatchSpec, list[Game]]]:
        for lineups in self._lineups_by_match:
            for deal in lineups[0].deals:
                for number, lineup in enumerate(lineups):
                    while len(self._waiting[deal, number]) < lineup.games_of(deal):
                        self._hand_out(deal)
                        self._receive()
                    yield lineup, self._take(deal, number)
        while self._running:
            self._receive()

    def wait_for_reports(self) -> None:
        """Lets the first deals' parts end after an early stop, as they bring the bots' reports."""
        names = {name for lineup in self._all_lineups() for name in lineup.names}
        while self._running and not all(self.reports[name].think_time.worst for name in names):
            first_deal = self._lineups_by_match[0][0].deals.start
            if all(part.deals.start > first_deal for part in self._running):
                return
            self._receive()

    def leftovers(self) -> Iterator[tuple[MatchSpec, Game]]:
        """Yields the games that had ended, but had not been yielded, before an interruption."""
        for deal, number in sorted(self._waiting):
            lineups = next(each for each in self._lineups_by_match if deal in each[0].deals)
            yield from ((lineups[number], game) for game in self._take(deal, number))

    def _all_lineups(self) -> list[MatchSpec]:
        return [lineup for lineups in self._lineups_by_match for lineup in lineups]

    def _take(self, deal: int, lineup_number: int) -> list[Game]:
        games = []
        for game, deals in sorted(self._waiting.pop((deal, lineup_number))):
            part = lineup_number, game.leg, deals.start
            if game.fault:
                self._forfeits[part] += 1
                self._has_failed_part |= has_failed(self._forfeits[part], len(deals))
            games.append(game._replace(part=deals.start) if part in self._forfeits else game)
        return games

    def _cut(self) -> Iterator[MatchSpec]:
        slots = max(1, self._executor.slots)
        legs = sum(len(lineup.legs) for lineup in self._all_lineups())
        largest = max(SMALLEST_PART, min(LARGEST_PART, MOST_GAMES_AHEAD // self._most_ahead()))
        # We want enough blocks that no core idles at the end, unless there are many legs anyway.
        wanted = 1 if legs >= 4 * slots else slots // math.gcd(slots, legs)
        for lineups in self._lineups_by_match:
            deals, first = lineups[0].deals, 0
            blocks = wanted * math.ceil(len(deals) / largest / wanted)
            even = max(SMALLEST_PART, math.ceil(len(deals) / max(1, blocks)))
            while first < len(deals):
                # Once a part has failed, it takes more parts to decide, and not longer ones.
                grown = EARLY_PART if self._has_failed_part else max(EARLY_PART, first // 2)
                size = min(even, grown) if self._may_stop_early else even
                block, first = deals[first : first + size], first + size
                for number, lineup in enumerate(lineups):
                    which = LineupNumber(number, len(lineups))
                    logs = tuple(self._logs[name] for name in lineup.names if self._logs)
                    again = {deal: lineup.rematches[deal] for deal in block if lineup.rematches}
                    part = replace(lineup, deals=block, lineup=which, logs=logs, rematches=again)
                    yield from (replace(part, only_leg=leg) for leg in part.legs)

    def _most_ahead(self) -> int:
        """Returns how many parts may run ahead: at least all those of one block."""
        return max(2 * max(2, self._executor.slots) + 4, self._parts_in_a_block)

    def _hand_out(self, next_deal: int) -> None:
        while self._unfinished and self._unfinished[0].deals.stop <= next_deal:
            self._unfinished.popleft()
        slots = max(1, self._executor.slots)
        while len(self._running) < slots and len(self._unfinished) < self._most_ahead():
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
            self._waiting[game.deal, part.lineup.number].append((game, part.deals))
        self._on_progress(len(games))
