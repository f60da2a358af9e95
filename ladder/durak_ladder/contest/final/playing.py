"""Freezes a final and plays it. Its whole state is in the database, so it can always resume."""

import gzip
import hashlib
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.contest.final import results
from durak_ladder.contest.final.forecast import Paces
from durak_ladder.contest.final.plan import Finalist, FrozenLimits, Plan, canonical, sha256
from durak_ladder.contest.final.ranking import Ranking
from durak_ladder.contest.final.stages import Stages, opening_size
from durak_ladder.contest.referees import RefereePool
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.ratings.sums.losses import forfeited_by
from durak_ladder.settings import Settings
from durak_ladder.store.bots import entry_choice, versions
from durak_ladder.store.bots.logs import log_text
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import now
from durak_ladder.store.matches import finals
from durak_ladder.store.matches.finals import FinalMatch
from durak_ladder.store.matches.read_matches import public_records
from durak_ladder.store.people import history
from durak_ladder.store.people.history import ORGANISER, Action
from durak_referee.errors import ArenaError
from durak_referee.result import Cause, Game, MatchResult
from durak_referee.spec import MatchSpec
from durak_rules.deals import new_seed

DEFAULT_GAMES_PER_ENTRY = 1000
DEFAULT_PLACES = 3
MAX_ENTRIES = 1000
FILLERS = ("greedy", "heuristic")
MATCHES_A_READ = 100


class FinalOptions(NamedTuple):
    """Holds the organiser's flags, named as in `Plan`. None stands for the default."""

    games: int | None = None
    hours: float | None = None
    places: int | None = None
    seats: int | None = None


def draft(
    db: sa.Connection, settings: Settings, options: FinalOptions, slots: int
) -> tuple[Plan, Sequence[BotVersion]]:
    """Returns the plan of a final with today's entries, and their versions. Nothing is stored."""
    seats = options.seats or settings.seats[0]
    if seats not in settings.seats:
        sizes = " and ".join(map(str, settings.seats))
        raise ArenaError(f"this ladder's bots have qualified at {sizes} seats, and not at {seats}")
    entered = _select_entries(db, seats)
    places = min(options.places or DEFAULT_PLACES, sum(version.competes for version in entered))
    games = options.games or DEFAULT_GAMES_PER_ENTRY * len(entered)
    if options.hours:
        paces = Paces(db, entered, seats, places)
        games = paces.games_in(3600 * options.hours, settings.match_games, slots)
    elif games < seats * len(entered):
        raise ArenaError(
            f"{len(entered)} bots at {seats} seats need at least --games {seats * len(entered)}"
        )
    plan = Plan(
        title=settings.title,
        frozen=now(),
        seed=new_seed(),
        seats=seats,
        places=places,
        games=None if options.hours else games,
        hours=options.hours,
        opening_games=opening_size(games, len(entered), seats, settings.match_games),
        match_games=settings.match_games,
        limits=FrozenLimits(**dict(settings)),
        entries=list(map(Finalist.of, entered)),
        discarded=[change.subject for change in history.latest(db, [Action.DISCARDED], None)],
    )
    return plan, entered


def _select_entries(db: sa.Connection, seats: int) -> Sequence[BotVersion]:
    """Returns each team's entry, followed by the bots that do not compete."""
    teams = sorted(entry_choice.entries(db).values(), key=lambda version: version.owner_id)
    if len(teams) < 2:
        raise ArenaError(
            f"a final needs two teams with a bot, and there are {len(teams)}: "
            "`durak status` lists those without one"
        )
    playing = versions.playing(db)
    entered = [*teams, *(version for version in playing if version.reference)]
    # With fewer than two bots to spare, one that fails could leave no full table.
    if seats > 2 and len(entered) < seats + 2:
        entered += [version for version in playing if version.is_house and version.name in FILLERS]
    if not seats <= len(entered) <= MAX_ENTRIES:
        raise ArenaError(
            f"a final at {seats} seats is for {seats} to {MAX_ENTRIES:,} bots, not {len(entered):,}"
        )
    return entered


def freeze(db: sa.Connection, plan: Plan, entered: Sequence[BotVersion]) -> str:
    """Stores the plan and the entries, and returns the commitment."""
    text = canonical(plan.model_dump(mode="json"))
    finals.freeze(db, text, entered)
    history.note(db, ORGANISER, Action.FROZE, sha256(text))
    return sha256(text)


def require_same(plan: Plan, options: FinalOptions) -> None:
    """Refuses to resume a final with flags that differ from its frozen plan."""
    for flag, value in options._asdict().items():
        value = value and (min(value, len(plan.teams)) if flag == "places" else value)
        if value not in (None, frozen_value := getattr(plan, flag)):
            frozen = f"with --{flag} {frozen_value:.10g}" if frozen_value else f"without --{flag}"
            raise ArenaError(
                f"this folder's final was frozen {frozen}: leave that flag out, "
                "or start afresh after `durak final discard`"
            )


def with_results(match: FinalMatch, games: Sequence[Game]) -> FinalMatch:
    unstarted = sum(bool(game.fault and game.fault.cause is Cause.NO_START) for game in games)
    return match._replace(sums=by_lineup.sum_games(match.lineup, games), unstarted=unstarted)


def packed_records(store: Store, last_match: int) -> Iterator[bytes]:
    """Yields all games as one gzip file. Reads are short, so a slow consumer holds nothing up."""
    for first in range(1, last_match + 1, MATCHES_A_READ):
        with store.read() as db:
            page = finals.records_of(db, first, MATCHES_A_READ)
        yield b"".join(page)


class Final:
    """Plays a frozen final from wherever it stopped. The caller must hold the final's lock."""

    def __init__(
        self, store: Store, referees: RefereePool, on_progress: Callable[["Final"], None]
    ) -> None:
        self._store, self._referees, self._on_progress = store, referees, on_progress
        with store.read() as db:
            stored = finals.require(db)
            self._entered, self.games = finals.entered(db), finals.games_played(db)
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
        return expected if self.games else len(self._entered) * self.plan.opening_games

    def play(self) -> None:
        with self._store.read() as db:
            interrupted = finals.unplayed(db)
        self._play_round(interrupted)
        while matches := self._next_round():
            self._play_round(matches)
        self._seal()

    def _seconds_left(self) -> float:
        return max(0.0, 3600 * self.plan.hours - self.seconds) if self.plan.hours else float("inf")

    def _disqualified(self) -> set[int]:
        with self._store.read() as db:
            return set(finals.disqualified(db))

    def _next_round(self) -> list[FinalMatch]:
        with self._store.read() as db:
            played = finals.played(db)
        if matches := self._stages.next_round(played, self.budget, self._disqualified()):
            with self._store.write() as db:
                finals.schedule(db, matches)
        return matches

    def _play_round(self, matches: Sequence[FinalMatch]) -> None:
        # Everybody plays in the first round, however long it takes.
        wanted = (
            match
            for match in matches
            if (match.round == 1 or self._seconds_left())
            and self._disqualified().isdisjoint(match.lineup)
        )
        games_before, seconds_before, since = self.games, self.seconds, monotonic()
        for match, result in self._referees.results(wanted, self._spec):
            spent, since = monotonic() - since, monotonic()
            self._store_match(match, result, spent)
            self.games, self.seconds = self.games + match.games, self.seconds + spent
            self.round = match.round
            self._games_a_second = (self.games - games_before) / (self.seconds - seconds_before)
            self._on_progress(self)

    def _spec(self, match: FinalMatch) -> MatchSpec:
        lineup = [self._entered[number] for number in match.lineup]
        return self._referees.specs.between(lineup, self.plan.seed_of(match.number), match.games)

    def _store_match(self, match: FinalMatch, result: MatchResult, seconds: float) -> None:
        games, seed = result.games, self.plan.seed_of(match.number)
        assert [game.deal for game in games] == list(range(match.games))
        names = [self.plan.entries[number].label for number in match.lineup]
        records = public_records(games, match.number, seed, names)
        packed = gzip.compress("".join(f"{r.to_json()}\n" for r in records).encode(), mtime=0)
        logs = {
            number: log_text(result.bots[index], forfeited)
            for index, number in enumerate(match.lineup)
            if (forfeited := forfeited_by(index, games))
        }
        if logs:
            self._referees.require_offers([self._entered[number] for number in logs])
        with self._store.write() as db:
            finals.finish(db, with_results(match, games), packed, logs)
            finals.add_seconds(db, seconds)

    def _seal(self) -> None:
        plan, hashed = self.plan, hashlib.sha256()
        with self._store.read() as db:
            played = finals.played(db)
        if not played:
            raise ArenaError("too few entries are left to fill a table: reinstate some")
        for packed in packed_records(self._store, played[-1].number):
            hashed.update(gzip.decompress(packed))
        ranking = Ranking(len(plan.entries), plan.teams, played)
        standings, references = results.standings_of(plan, ranking)
        sealed = results.FinalResults(
            seats=plan.seats,
            games=self.games,
            settled=not ranking.open_pairs(set(plan.teams) - self._disqualified(), plan.places),
            finished=now(),
            standings=standings,
            references=references,
            matches=list(map(results.match_row, played)),
            plan=plan,
            commitment=sha256(self._plan_text),
            records_sha256=hashed.hexdigest(),
        )
        with self._store.write() as db:
            finals.seal(db, results.sealed_text(sealed, self._plan_text))
