"""Defines a final's results, which are sealed once and then change only by visible amendments.

`verifying` fits published results again. So a change to `ranking`, or to the fit under it, needs a
new `FORMAT`, and the old method must stay for the old results.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from durak_ladder.contest.final.marks import Verdict
from durak_ladder.contest.final.plan import PassMark, Plan, canonical, sha256
from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.ratings.sums.losses import WHOLE_LOSS
from durak_ladder.store.matches import finals
from durak_ladder.store.matches.finals import FinalMatch
from durak_referee.errors import ArenaError

FORMAT = 2
"""Format 2 adds pass marks. Results without any keep format 1, which every release verifies."""
UNSEALED = ("digest", "amendments", "original_standings")

JsonObject = dict[str, Any]


class ResultRow(BaseModel, frozen=True):
    """In the standings, reference bots and disqualified teams have rows without ranks."""

    rank: int | None = None
    best_rank: int | None = None
    worst_rank: int | None = None
    team: str
    name: str
    version: int
    entry: int
    elo: float
    low: float
    high: float
    games: int
    forfeits: int
    started: bool
    tied_with: list[str] = []
    disqualified: str | None = None


class MatchRow(BaseModel, frozen=True):
    number: int
    round: int
    games: int
    entries: list[int]
    losses: list[float]
    forfeits: list[int]


class Amendment(BaseModel, frozen=True):
    at: datetime
    team: str
    disqualified: bool
    reason: str


class FinalResults(BaseModel, frozen=True):
    """This is the public JSON of /api/final, whose keys the manual explains."""

    format: int
    seats: int
    games: int
    settled: bool
    finished: datetime
    standings: list[ResultRow]
    references: list[ResultRow]
    matches: list[MatchRow]
    verdicts: list[Verdict] = []
    mark_matches: list[MatchRow] = []
    plan: Plan
    commitment: str
    records_sha256: str
    digest: str = ""
    amendments: list[Amendment] = []
    original_standings: list[ResultRow] | None = None

    def forfeits_of(self, mark: PassMark) -> int:
        """Returns how many games a mark's bot forfeited. Each of them raised an entry's score."""
        number = len(self.plan.entries) + self.plan.marks.index(mark)
        return sum(sum(m.forfeits[1:]) for m in self.mark_matches if m.entries[-1] == number)


def standings_of(plan: Plan, ranking: Ranking) -> tuple[list[ResultRow], list[ResultRow]]:
    """Returns the rows of the teams, and the rows of the bots that do not compete."""
    teams = plan.teams

    def row(number: int) -> ResultRow:
        entry, elo, margin = plan.entries[number], ranking.elo[number], ranking.margins[number]
        tied = ranking.tied_with(number, teams) if entry.competes else []
        return ResultRow(
            team=entry.team,
            name=entry.name,
            version=entry.version,
            entry=number,
            elo=round(elo, 2),
            low=round(elo - margin, 2),
            high=round(elo + margin, 2),
            games=ranking.games[number],
            forfeits=ranking.forfeits[number],
            started=not ranking.absent[number],
            tied_with=[plan.entries[other].team for other in tied],
        )

    rows = list(map(row, ranking.order(range(len(plan.entries)))))
    competing = [row for row in rows if row.entry in teams]
    return ranked(competing, {}), [row for row in rows if row.entry not in teams]


def ranked(rows: Sequence[ResultRow], disqualified: Mapping[str, str]) -> list[ResultRow]:
    """Ranks the rows. Teams below a disqualified one move up, and no rating changes."""
    staying = [row for row in rows if row.team not in disqualified]
    places = {row.team: place for place, row in enumerate(staying, 1)}
    standings = []
    for place, row in enumerate(staying, 1):
        tied = [team for team in row.tied_with if team in places]
        above = sum(places[team] < place for team in tied)
        ranks = {"best_rank": place - above, "worst_rank": place + len(tied) - above}
        standings.append(row.model_copy(update={"rank": place, "tied_with": tied, **ranks}))
    unranked: JsonObject = {"rank": None, "best_rank": None, "worst_rank": None, "tied_with": []}
    return standings + [
        row.model_copy(update=unranked | {"disqualified": disqualified[row.team]})
        for row in rows
        if row.team in disqualified
    ]


def amended(rows: Sequence[ResultRow], amendments: Collection[Amendment]) -> list[ResultRow]:
    latest = {amendment.team: amendment for amendment in amendments}
    return ranked(rows, {team: last.reason for team, last in latest.items() if last.disqualified})


def match_row(match: FinalMatch) -> MatchRow:
    seats = len(match.lineup)
    summed = by_lineup.unpack_rows([match.sums], seats)
    return MatchRow(
        number=match.number,
        round=match.round,
        games=match.games,
        entries=list(match.lineup),
        losses=(summed.losses[0] / WHOLE_LOSS).round(4).tolist(),
        forfeits=summed.forfeits[0].tolist(),
    )


def sealed_text(results: FinalResults, plan: str) -> str:
    """Returns the JSON to seal. It holds the plan as it was hashed, whichever release wrote it."""
    fields = results.model_dump(mode="json", exclude=set(UNSEALED))
    return canonical(fields | {"plan": json.loads(plan)})


def results_json(db: sa.Connection, name: str) -> JsonObject:
    """Returns the sealed results, with their digest and with any amendments applied."""
    if (text := finals.require(db, name).results) is None:
        raise ArenaError(f"the final is not over: {finals.command('run', name)} goes on with it")
    fields: JsonObject = json.loads(text)
    entries = fields["plan"]["entries"]
    amendments = [
        Amendment(at=at, team=entries[entry]["team"], disqualified=disqualified, reason=reason)
        for at, entry, disqualified, reason in finals.list_amendments(db, name)
    ]
    fields |= {
        "digest": sha256(text),
        "amendments": [a.model_dump(mode="json") for a in amendments],
    }
    if amendments:
        original = fields["original_standings"] = fields["standings"]
        rows = amended([ResultRow(**row) for row in original], amendments)
        fields["standings"] = [row.model_dump() for row in rows]
    return fields


def read_results(db: sa.Connection, name: str) -> FinalResults:
    return FinalResults(**results_json(db, name))
