"""Plans a final's show: its places from last to first, with a close game before each top one."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice

from durak_ladder.contest.final.results import FinalResults, ResultRow
from durak_ladder.pages.rendering import viewer_data
from durak_ladder.records.analysis.turning import Choices, Duel
from durak_rules import End, Record

ONE_BY_ONE = 10
"""The places below this one come several at a time, or a large class would wait too long."""
MOST_AT_ONCE = 5
FEWEST_TOP_PLACES, MOST_TOP_PLACES = 3, 5
GAMES_JUDGED = 100


class Show:
    def __init__(self, results: FinalResults, records_of: Callable[[int], list[Record]]) -> None:
        self._results, self._records_of = results, records_of
        self._ranked = [row for row in results.standings if row.rank]
        self._groups: list[list[ResultRow]] = []
        for _, together in groupby(reversed(self._ranked), _comes_with):
            while group := list(islice(together, MOST_AT_ONCE)):
                self._groups.append(group)

    @cached_property
    def choices(self) -> Choices:
        """The games that could come before each group of places."""
        return tuple(tuple(islice(self._duels(group), GAMES_JUDGED)) for group in self._groups)

    def slides(self, picks: str | bytes) -> list[dict[str, object]]:
        """Returns the slides for show.js. `picks` is what `latest_turns` makes of the `choices`."""
        slides: list[dict[str, object]] = []
        for group, duels, pick in zip(self._groups, self.choices, json.loads(picks), strict=True):
            if pick:
                record, rivals = duels[pick["index"]]
                game = viewer_data(1, record, {"chances": pick["chances"]})
                seats = sorted([*record.outcome.losers, *rivals])
                slides.append({"game": game, "turn": pick["turn"], "contenders": seats})
            slides.append({"entries": [row.entry for row in group]})
        return slides

    def _duels(self, group: Sequence[ResultRow]) -> Iterator[Duel]:
        """Yields the games of the group's teams against any team whose place is still to come.

        A game against just the next team up would tell the audience who is above them both.
        """
        plan = self._results.plan
        top = self._ranked[: min(max(plan.places, FEWEST_TOP_PLACES), MOST_TOP_PLACES)]
        if group[-1] not in top:
            return
        to_come = {row.entry for row in self._ranked[: group[0].rank]}
        entry_of = {entry.label: number for number, entry in enumerate(plan.entries)}
        names = [entry.team if entry.competes else entry.name for entry in plan.entries]
        for match in reversed(self._results.matches):
            met = to_come.intersection(match.entries)
            if len(met) < 2 or met.isdisjoint(row.entry for row in group):
                continue
            for record in self._records_of(match.number):
                seated = [entry_of[name] for name in record.players]
                loser = seated[record.outcome.losers[0]]
                if record.outcome.end is End.FOOL and loser in met:
                    rivals = tuple(seated.index(entry) for entry in met - {loser})
                    yield Duel(replace(record, players=tuple(names[n] for n in seated)), rivals)


def _comes_with(row: ResultRow) -> tuple[int | None, int | None] | None:
    """Returns what the places that are shown together have in common."""
    return (row.best_rank, row.worst_rank) if (row.rank or 0) <= ONE_BY_ONE else None
