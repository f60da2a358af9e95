"""Plays a frozen final. Its whole state is in the database, so it can always resume."""

import gzip
import hashlib
from collections.abc import Callable, Iterator, Sequence
from time import monotonic

from durak_ladder.contest.final import marks, results
from durak_ladder.contest.final.plan import (
    Plan,
    sha256,
)
from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.contest.final.stages import Stages
from durak_ladder.contest.referees import RefereePool
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.ratings.sums.losses import forfeited_by, forfeiter
from durak_ladder.store.bots.logs import log_text
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import finals
from durak_ladder.store.matches.finals import FinalMatch
from durak_ladder.store.matches.read_matches import public_records
from durak_referee.errors import ArenaError
from durak_referee.result import Cause, Game, MatchResult
from durak_referee.spec import MatchSpec

MATCHES_A_READ = 100


def with_results(match: FinalMatch, games: Sequence[Game]) -> FinalMatch:
    sums = by_lineup.sum_games(match.lineup, games)
    return match._replace(sums=sums, unstarted=len(_unstarted(games)))


def _unstarted(games: Sequence[Game]) -> list[Game]:
    return [game for game in games if game.fault and game.fault.cause is Cause.NO_START]


def packed_records(store: Store, name: str) -> Iterator[bytes]:
    """Yields all games as one gzip file. Reads are short, so a slow consumer holds nothing up."""
    with store.read() as db:
        last = finals.last_number(db, name)
    for first in range(1, last + 1, MATCHES_A_READ):
        with store.read() as db:
            page = finals.records_of(db, name, first, MATCHES_A_READ)
        yield b"".join(page)


class Final:
    """Plays a frozen final from wherever it stopped. The caller must hold the final's lock."""

    def __init__(self, store: Store, name: str, referees: RefereePool) -> None:
        self._store, self._name, self._referees = store, name, referees
        with store.read() as db:
            stored = finals.require(db, name)
            self._entered, self.games = finals.entered(db, name), finals.games_played(db, name)
        self._plan_text, self.seconds = stored.plan, stored.seconds
        self.plan = plan = Plan.model_validate_json(stored.plan)
        self._stages = Stages(
            *(plan.seed, len(plan.entries), plan.teams, plan.seats, plan.places),
            *(plan.opening_games, plan.match_games),
        )
        self._games_a_second = self.games / self.seconds if self.seconds else 0.0
        self.round = 0

    @property
    def budget(self) -> int:
        """Returns the budget in games. Hours are converted at the latest round's pace."""
        if self.plan.games:
            return self.plan.games
        expected = self.games + round(self._seconds_left() * self._games_a_second)
        return expected if self.games else len(self.plan.entries) * self.plan.opening_games

    def rank(self, on_progress: Callable[[], None]) -> None:
        """Plays for the places. That is over for good once the pass marks have begun."""
        with self._store.read() as db:
            interrupted = finals.unplayed(db, self._name)
        if self._split(interrupted + self._played())[1]:
            return
        self._play_round(interrupted, on_progress)
        while matches := self._stages.next_round(self._played(), self.budget, self._disqualified()):
            self._play_new_round(matches, on_progress)
        if not self._played():
            raise ArenaError("too few entries are left to fill a table: reinstate some")

    def examine(self, on_progress: Callable[[], None]) -> None:
        """Plays for the pass marks, whatever is left of the budget."""
        with self._store.read() as db:
            interrupted = self._split(finals.unplayed(db, self._name))[1]
        self._play_round(interrupted, on_progress)
        while matches := marks.next_round(self.plan, self._played(), self._disqualified()):
            self._play_new_round(matches, on_progress)

    def _played(self) -> list[FinalMatch]:
        with self._store.read() as db:
            return finals.played(db, self._name)

    def _split(self, matches: Sequence[FinalMatch]) -> tuple[list[FinalMatch], list[FinalMatch]]:
        """Returns the matches for the places, and those for the pass marks."""
        for_places = [m for m in matches if not marks.is_for_a_mark(self.plan, m.lineup)]
        return for_places, [m for m in matches if marks.is_for_a_mark(self.plan, m.lineup)]

    def _seconds_left(self) -> float:
        return max(0.0, 3600 * self.plan.hours - self.seconds) if self.plan.hours else float("inf")

    def _disqualified(self) -> set[int]:
        with self._store.read() as db:
            return set(finals.disqualified(db, self._name))

    def _play_new_round(
        self, matches: Sequence[FinalMatch], on_progress: Callable[[], None]
    ) -> None:
        with self._store.write() as db:
            finals.schedule(db, self._name, matches)
        self._play_round(matches, on_progress)

    def _play_round(self, matches: Sequence[FinalMatch], on_progress: Callable[[], None]) -> None:
        # Everybody plays in the first round, however long it takes.
        wanted = (
            match
            for match in matches
            if (
                match.round == 1
                or self._seconds_left()
                or marks.is_for_a_mark(self.plan, match.lineup)
            )
            and self._disqualified().isdisjoint(match.lineup)
        )
        games_before, seconds_before, since = self.games, self.seconds, monotonic()
        for match, result in self._referees.results(wanted, self._spec):
            spent, since = monotonic() - since, monotonic()
            self._store_match(match, result, spent)
            self.games, self.seconds = self.games + match.games, self.seconds + spent
            self.round = match.round
            self._games_a_second = (self.games - games_before) / (self.seconds - seconds_before)
            on_progress()

    def _spec(self, match: FinalMatch) -> MatchSpec:
        lineup = [self._entered[number] for number in match.lineup]
        return self._referees.specs.between(lineup, self.plan.seed_of(match.number), match.games)

    def _store_match(self, match: FinalMatch, result: MatchResult, seconds: float) -> None:
        games, seed = result.games, self.plan.seed_of(match.number)
        assert [game.deal for game in games] == list(range(match.games))
        names = [self.plan.bots[number].label for number in match.lineup]
        records = public_records(games, match.number, seed, names)
        packed = gzip.compress("".join(f"{r.to_json()}\n" for r in records).encode(), mtime=0)
        logs = {
            number: log_text(result.bots[index], forfeited)
            for index, number in enumerate(match.lineup)
            if (forfeited := forfeited_by(index, games))
        }
        if marks.is_for_a_mark(self.plan, match.lineup) and any(
            forfeiter(g) for g in _unstarted(games)
        ):
            # Storing such a match would pass the entry.
            raise ArenaError(
                f"{names[-1]}, which sets a pass mark, did not start. The same command resumes, "
                f"and {finals.command('discard', self._name)} lets you choose another bot"
            )
        if logs:
            self._referees.require_offers([self._entered[number] for number in logs])
        with self._store.write() as db:
            finals.finish(db, self._name, with_results(match, games), packed, logs)
            finals.add_seconds(db, self._name, seconds)

    def seal(self) -> None:
        plan, hashed = self.plan, hashlib.sha256()
        played, for_marks = self._split(self._played())
        for packed in packed_records(self._store, self._name):
            hashed.update(gzip.decompress(packed))
        ranking = Ranking(len(plan.entries), plan.teams, played)
        standings, references = results.standings_of(plan, ranking)
        sealed = results.FinalResults(
            format=results.FORMAT if plan.marks else 1,
            seats=plan.seats,
            games=sum(match.games for match in played),
            settled=not ranking.open_pairs(set(plan.teams) - self._disqualified(), plan.places),
            finished=now(),
            standings=standings,
            references=references,
            matches=list(map(results.match_row, played)),
            verdicts=marks.verdicts(plan, for_marks),
            mark_matches=list(map(results.match_row, for_marks)),
            plan=plan,
            commitment=sha256(self._plan_text),
            records_sha256=hashed.hexdigest(),
        )
        with self._store.write() as db:
            finals.seal(db, self._name, results.sealed_text(sealed, self._plan_text))
