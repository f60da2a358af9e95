"""Decides what is played next, and in which slot.

Qualifying games come first, then the matches that a restart or a fault interrupted, and then new
matches among the owners who are within their share of time. When no version needs games, the ladder
rests until something changes, such as an upload.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from time import monotonic

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.jobs import Qualifier, Specs, is_house_only, title_of
from durak_ladder.arena.scheduling.scheduler import Scheduler
from durak_ladder.arena.scheduling.shares import (
    LEAD_SECONDS,
    Needs,
    Shares,
    UnderWay,
    in_need,
    sides_of,
)
from durak_ladder.arena.scheduling.slots import LONG_SECONDS, Slots
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.matches import write_matches
from durak_ladder.store.matches.write_matches import Fixture
from durak_rules.deals import seed_hash

LONGEST_DELAY = 60.0

log = logging.getLogger("ladder")


class QualifyingQueue:
    """The uploads that wait to play their qualifying games."""

    def __init__(self, specs: Specs, slots: Slots, shares: Shares) -> None:
        self._specs, self._slots, self._shares = specs, slots, shares
        self._waiting: dict[int, Qualifier] = {}
        """These jobs wait. One that was cut off keeps the table sizes that it has passed."""
        self._put_off: dict[int, tuple[float, float]] = {}
        """For each version that was put off, this holds the delay and the time at which it ends."""

    def put_off(self, version: BotVersion) -> float:
        """Makes a version wait after a fault of the host, and returns for how many seconds."""
        delay = min(LONGEST_DELAY, 2 * self._put_off.get(version.id, (0.25, 0))[0])
        self._put_off[version.id] = delay, monotonic() + delay
        return delay

    def fill(self, uploads: Sequence[BotVersion]) -> None:
        """Starts as many as it can of `uploads`, which are all the versions yet to qualify."""
        slots, shares = self._slots, self._shares
        running = {version.id for _, version in slots.qualifiers()}
        self._waiting = {
            v.id: self._waiting.get(v.id) or Qualifier(v, self._specs.qualifiers(v))
            for v in uploads
            if v.id not in running and monotonic() >= self._put_off.get(v.id, (0, 0))[1]
        }
        while queue := self._queue():
            # A job in a regular slot is never cut off, so each owner gets one, within their share.
            has_one = {version.owner_id for run, version in slots.qualifiers() if not run.spare}
            due = [
                job
                for job in queue
                if job.version.owner_id not in has_one
                and shares.lead_of(job.version) <= LEAD_SECONDS
            ]
            if due and slots.free:
                job, spare = due[0], False
            elif slots.has_spare_for_qualifier or self._make_way_for(queue[0]):
                job, spare = queue[0], True
            else:
                return
            del self._waiting[job.version.id]
            slots.start(job, job.specs[0], spare)

    def _queue(self) -> list[Qualifier]:
        """Sorts the jobs: those that may be quick come first, then the least served owners."""
        busy = Counter(version.owner_id for _, version in self._slots.qualifiers())
        return sorted(
            self._waiting.values(),
            key=lambda job: (
                job.cut_off_after,
                busy[job.version.owner_id],
                self._shares.lead_of(job.version),
            ),
        )

    def _make_way_for(self, waiting: Qualifier) -> bool:
        """Cuts off a slower qualifier to free its spare slot. Returns False if there is none."""
        if not (slow := self._slots.has_to_make_way(waiting)):
            return False
        run = self._slots.stop(slow)
        job = run.job
        assert isinstance(job, Qualifier)
        longest = max(job.cut_off_after, run.seconds)
        self._waiting[job.version.id] = job._replace(cut_off_after=longest)
        log.info("%s makes way for another upload, and goes on later", title_of(job))
        return True


class Dispatcher:
    def __init__(
        self, ladder: Ladder, settings: Settings, specs: Specs, slots: Slots, shares: Shares
    ) -> None:
        self._ladder, self._settings, self._specs = ladder, settings, specs
        self._slots, self._shares = slots, shares
        self._scheduler = Scheduler(settings)
        self.qualifying = QualifyingQueue(specs, slots, shares)
        self._resting = False

    def fill(self, sandbox_works: bool) -> None:
        slots = self._slots
        with self._ladder.store.read() as db:
            uploads = versions.qualifying(db) if sandbox_works else []
            interrupted = write_matches.unfinished(db, but=slots.match_ids())
            able = [v for v in versions.playing(db) if sandbox_works or v.is_house]
        interrupted = [match for match in interrupted if sandbox_works or is_house_only(match)]
        if uploads:
            needs = self._needs(able, slots.matches())
            self._shares.catch_up([*uploads, *in_need(able, needs)])
        self.qualifying.fill(uploads)

        free = slots.free
        fixtures = interrupted[:free]
        fixtures += self._schedule(free - len(fixtures), able, slots.matches(), fixtures)
        for fixture in fixtures:
            slots.start(fixture, self._specs.match(fixture, sandbox_works), spare=False)
        if slots.has_spare_for_match and (quick := self._quick_match(interrupted[free:], able)):
            slots.start(quick, self._specs.match(quick, sandbox_works), spare=True)

        was_resting, self._resting = self._resting, slots.free > 0 and not slots.running
        if self._resting and not was_resting:
            log.info("Resting: no board needs more games. An upload wakes the ladder")

    def _quick_match(
        self, interrupted: Sequence[Fixture], able: Sequence[BotVersion]
    ) -> Fixture | None:
        """Returns a match for the spare slot, among the versions that will soon be done with it."""
        quick = self._shares.quick(able, self._slots.matches(), LONG_SECONDS)
        for fixture in interrupted:
            if {version.id for version in fixture.versions} <= {version.id for version in quick}:
                return fixture
        # The long matches will not end soon, so their games are not counted as under way.
        return next(iter(self._schedule(1, quick, [], [], spare=True)), None)

    def _schedule(
        self,
        count: int,
        able: Sequence[BotVersion],
        running: UnderWay,
        starting: Sequence[Fixture],
        spare: bool = False,
    ) -> list[Fixture]:
        """Chooses up to `count` new matches among the `able` versions, and stores them."""
        under_way = [*running, *((fixture.versions, 0.0) for fixture in starting)]
        chosen: list[list[BotVersion]] = []
        while len(chosen) < count:
            needs, before = self._needs(able, under_way), len(chosen)
            if not spare:
                self._shares.catch_up(in_need(able, needs))
            # Each match only lessens the needs, so they are looked up again only when none is
            # found.
            while len(chosen) < count and (lineup := self._choose(able, needs, under_way)):
                chosen.append(lineup)
                under_way.append((lineup, 0.0))
            if len(chosen) == before:
                break
        return self._store(chosen) if chosen else []

    def _choose(
        self, able: Sequence[BotVersion], needs: Needs, under_way: UnderWay
    ) -> list[BotVersion]:
        fair = self._shares.within_share(able, needs, under_way)
        ids = self._scheduler.choose(self._ladder.boards, sides_of(fair), _ids(under_way)) or ()
        return [version for version in fair if version.id in ids]

    def _needs(self, able: Sequence[BotVersion], under_way: UnderWay) -> Needs:
        return self._scheduler.in_need(self._ladder.boards, sides_of(able), _ids(under_way))

    def _store(self, lineups: Sequence[Sequence[BotVersion]]) -> list[Fixture]:
        with self._ladder.changing(is_news=False) as db:
            playing = {version.id for version in versions.playing(db)}  # one may have just left
            fixtures = [
                write_matches.schedule(db, lineup, self._settings.match_games)
                for lineup in lineups
                if all(version.id in playing for version in lineup)
            ]
        for fixture in fixtures:
            log.info("%s is scheduled, seed hash %s", title_of(fixture), seed_hash(fixture.seed))
        return fixtures


def _ids(under_way: UnderWay) -> list[tuple[int, ...]]:
    return [tuple(version.id for version in lineup) for lineup, _ in under_way]
