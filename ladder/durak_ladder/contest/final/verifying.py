"""Checks a final's published results against its games, without trusting the ladder."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from durak_ladder.contest.final import marks
from durak_ladder.contest.final.plan import Plan, canonical, sha256
from durak_ladder.contest.final.playing import with_results
from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.contest.final.results import (
    FORMAT,
    UNSEALED,
    FinalResults,
    JsonObject,
    MatchRow,
    ResultRow,
    amended,
    match_row,
    standings_of,
)
from durak_ladder.records.files import checked, line_error, lines_of
from durak_ladder.store.matches.finals import FinalMatch
from durak_referee.errors import ArenaError
from durak_referee.result import Cause, Fault, Game
from durak_rules import End
from durak_rules.deals import seating_for
from durak_rules.files import Line, as_text

MAX_CHARACTERS = 200 * 10**6
ELO_TOLERANCE = 0.05
"""Another processor may round the fit differently, by up to this much."""
_FITTED = {"elo", "low", "high"}


def verify(results_file: Path, games_file: Path, announced: str | None) -> FinalResults:
    """Returns the results if they follow from the games, and otherwise raises the first fault."""
    fields, results = _read(results_file)
    plan, original = results.plan, results.original_standings or results.standings
    sealed = {key: value for key, value in fields.items() if key not in UNSEALED}
    sealed["standings"] = fields.get("original_standings") or fields["standings"]
    _require(sha256(canonical(fields["plan"])) == results.commitment, "the plan's commitment")
    if announced is not None and announced.strip().lower() != results.commitment:
        raise ArenaError(f"this is another final: its commitment is {results.commitment}")
    _require(sha256(canonical(sealed)) == results.digest, "the results' digest")

    hashed = hashlib.sha256()

    def lines() -> Iterator[Line]:
        for number, line in lines_of(games_file):
            hashed.update(f"{line}\n".encode())
            yield number, line

    unread = lines()
    played, for_marks = (
        [_replay_match(plan, row, games_file, unread) for row in rows]
        for rows in (results.matches, results.mark_matches)
    )
    for number, _ in unread:
        raise line_error(games_file, number, "the final ends before this game")
    _require(hashed.hexdigest() == results.records_sha256, "the hash of the games")
    listed = results.matches + results.mark_matches
    _require(list(map(match_row, played + for_marks)) == listed, "a match's result")
    totals = plan.seats, sum(match.games for match in played)
    _require(totals == (results.seats, results.games), "the number of games or seats")
    standings, references = standings_of(plan, Ranking(len(plan.entries), plan.teams, played))
    _require(_agree(standings + references, original + results.references), "the standings")
    _require(amended(original, results.amendments) == results.standings, "the amended standings")
    _require(_verdicts_hold(results, for_marks), "the verdicts")
    return results


def _verdicts_hold(results: FinalResults, played: Sequence[FinalMatch]) -> bool:
    """Each verdict must rest on all of its games. Only a disqualified team may lack one."""
    barred = {amendment.team for amendment in results.amendments}
    return (
        marks.verdicts(results.plan, played) == results.verdicts
        and all(match.games == marks.match_size(results.plan) for match in played)
        and sum(match.games for match in played) == sum(v.games for v in results.verdicts)
        and all(verdict.passed or verdict.team in barred for verdict in results.verdicts)
    )


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ArenaError(f"these results do not verify: {what} cannot be reproduced")


def _read(path: Path) -> tuple[JsonObject, FinalResults]:
    try:
        with as_text(path.open("rb")) as file:
            fields = json.loads(file.read(MAX_CHARACTERS))
        if fields["format"] > FORMAT:
            raise ArenaError(f"{path} is from a newer durak-arena: upgrade this one")
        results = FinalResults(**fields)
        canonical(fields)
        plan, every = results.plan, results.matches + results.mark_matches
        numbers = [match.number for match in every]
        if not (
            results.matches
            and numbers == sorted(set(numbers))
            and all(len(match.entries) == plan.seats and match.games > 0 for match in every)
            and all(0 <= entry < len(plan.bots) for match in every for entry in match.entries)
            and all(len(set(m.entries)) == plan.seats for m in results.matches)
            and all(max(m.entries) < len(plan.entries) for m in results.matches)
        ):
            raise ValueError
        return fields, results
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ArenaError(
            f"{path} does not hold a final's results, as /api/final gives them"
        ) from None


def _replay_match(plan: Plan, row: MatchRow, file: Path, lines: Iterator[Line]) -> FinalMatch:
    seed, games = plan.seed_of(row.number), []
    names = [plan.bots[number].label for number in row.entries]
    for deal in range(row.games):
        if (line := next(lines, None)) is None:
            raise ArenaError(f"{file} ends in match {row.number}: download it again")
        record = checked(file, line)
        seating = seating_for(seed, deal, 0, plan.seats, mirrored=False)
        players = tuple(names[index] for index in seating)
        if (record.seed, record.deal, record.players) != (seed, deal, players):
            raise line_error(file, line[0], f"not game {deal + 1} of match {row.number}")
        fault = None
        if record.outcome.end is End.FORFEIT:
            # No other cause makes a difference to the standings.
            never_began = record.cause == Cause.NO_START.value
            fault = Fault(Cause.NO_START if never_began else Cause.CRASHED, "")
        games.append(Game(deal, 0, seating, b"", record.outcome, fault))
    return with_results(FinalMatch(row.number, row.round, row.entries, row.games), games)


def _agree(ours: Sequence[ResultRow], theirs: Sequence[ResultRow]) -> bool:
    return len(ours) == len(theirs) and all(
        one.model_dump(exclude=_FITTED) == other.model_dump(exclude=_FITTED)
        and all(abs(getattr(one, key) - getattr(other, key)) < ELO_TOLERANCE for key in _FITTED)
        for one, other in zip(ours, theirs, strict=True)
    )
