"""Shares the playing time equally among sides. A side is an owner, or a single house bot.

A bot that uses all its time can hold a slot for ten minutes, so the ladder shares out time and not
matches. A side's lead is the seconds that it has had beyond the least served side that needs games.
With too long a lead its bots sit out, unless a table cannot be filled without them. The leads are
kept in memory, so a restart forgives everybody.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from durak_ladder.ratings.fit import ANCHOR_BOT
from durak_ladder.store.bots.read_bots import side_of
from durak_ladder.store.bots.versions import BotVersion
from durak_referee.result import BotReport

LEAD_SECONDS = 20.0
"""A side may lead by this much, plus the time that the least served side takes in one match."""

UnderWay = Sequence[tuple[Sequence[BotVersion], float]]
"""For each running match, this holds its versions and the seconds for which it has run."""
Needs = Mapping[int, set[int]]
"""For each table size, this holds the ids of the versions that need games."""


class Shares:
    """A side pays for the time in which a match waits for its bot, and not for a slow rival."""

    def __init__(self, match_games: int) -> None:
        self._match_games = match_games
        self._lead: defaultdict[int, float] = defaultdict(float)
        self.challengers: Collection[int] = ()
        """These are the ids of the owners whose challenges wait."""
        self._pace: defaultdict[int, float] = defaultdict(float)
        """For each version, this holds the seconds that it is likely to take in a match."""

    def charge(self, version: BotVersion, seconds: float) -> None:
        if _pays(version):
            self._lead[side_of(version)] += seconds

    def charge_owner(self, owner_id: int, seconds: float) -> None:
        self._lead[owner_id] += seconds

    def lead_of_owner(self, owner_id: int) -> float:
        return self._lead[owner_id]

    def note_pace(self, version: BotVersion, report: BotReport, games: int) -> None:
        playing = max(0.0, report.awaited_seconds - report.start_seconds)
        self._pace[version.id] = report.start_seconds + playing * self._match_games / games

    def lead_of(self, version: BotVersion) -> float:
        return self._lead[side_of(version)]

    def catch_up(self, waiting: Sequence[BotVersion]) -> None:
        """Measures leads from the least served side that waits, so that nobody saves up time."""
        leads = list(map(self.lead_of, _claimants(waiting)))
        if self.challengers and not any(version.competes for version in waiting):
            leads = list(map(self.lead_of_owner, self.challengers))
        if least := min(leads, default=0.0):
            for side, lead in self._lead.items():
                self._lead[side] = max(0.0, lead - least)

    def quick(
        self, able: Iterable[BotVersion], under_way: UnderWay, seconds: float
    ) -> list[BotVersion]:
        """Returns the versions that are likely to take less than `seconds` in a match."""
        taking = self._taking(under_way)
        return [v for v in able if max(self._pace[v.id], taking[v.id]) < seconds]

    def within_share(
        self, able: Sequence[BotVersion], needs: Needs, under_way: UnderWay
    ) -> list[BotVersion]:
        """Returns the versions that may be in the next match."""
        sides = sides_of(able)
        leads = {side: self._lead[side] for side in sides.values()}
        for version_id, seconds in self._taking(under_way).items():
            if version_id in sides:
                leads[sides[version_id]] += seconds
        claimants = {version.id for version in _claimants(in_need(able, needs))}
        waiting = [
            (leads[sides[version_id]], seats, self._pace[version_id])
            for seats, ids in needs.items()
            for version_id in ids & claimants
        ]
        if not waiting:
            return []
        least, seats, pace = min(waiting)
        # Adding the least served version's pace lets slow bots still meet each other. The second
        # term leaves enough sides to fill its table.
        most = max(least + LEAD_SECONDS + pace, sorted(leads.values())[seats - 1])
        return [version for version in able if leads[sides[version.id]] <= most]

    def _taking(self, under_way: UnderWay) -> defaultdict[int, float]:
        """Guesses each version's seconds in the running matches. Anybody may cause an overrun."""
        taking: defaultdict[int, float] = defaultdict(float)
        for lineup, seconds in under_way:
            paces = [self._pace[version.id] for version in lineup]
            for version, pace in zip(lineup, paces, strict=True):
                is_steady = version.is_house and pace > 0
                overrun = 0.0 if is_steady else seconds - 2 * (sum(paces) - pace)
                if _pays(version):
                    taking[version.id] += max(pace, overrun)
        return taking


def sides_of(able: Sequence[BotVersion]) -> dict[int, int]:
    return {version.id: side_of(version) for version in able}


def in_need(able: Sequence[BotVersion], needs: Needs) -> list[BotVersion]:
    ids = set[int]().union(*needs.values())
    return [version for version in able if version.id in ids]


def _pays(version: BotVersion) -> bool:
    """The anchor's time is free, as every interval hangs on its games."""
    return version.name != ANCHOR_BOT


def _claimants(waiting: Sequence[BotVersion]) -> Sequence[BotVersion]:
    """Returns those whom others must wait for. No upload waits for a house or reference bot."""
    return [version for version in waiting if version.competes] or waiting
