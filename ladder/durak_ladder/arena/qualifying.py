"""The uploads that wait to play their qualifying games, and the slots that they get."""

import logging
from collections import Counter
from collections.abc import Sequence
from time import monotonic

from durak_ladder.arena.jobs import Qualifier, Specs, title_of
from durak_ladder.arena.shares import LEAD_SECONDS, Shares
from durak_ladder.arena.slots import Slots
from durak_ladder.store.versions import BotVersion

LONGEST_DELAY = 60.0

log = logging.getLogger("ladder")


class QualifyingQueue:
    def __init__(self, specs: Specs, slots: Slots, shares: Shares) -> None:
        self._specs, self._slots, self._shares = specs, slots, shares
        self._waiting: dict[int, Qualifier] = {}
        """By version. One that had to make way keeps the table sizes that it has passed."""
        self._put_off: dict[int, tuple[float, float]] = {}
        """By version, its latest delay and when that ends."""

    def put_off(self, version: BotVersion) -> float:
        """Has a version wait after a fault of the host. Returns for how many seconds."""
        delay = min(LONGEST_DELAY, 2 * self._put_off.get(version.id, (0.25, 0))[0])
        self._put_off[version.id] = delay, monotonic() + delay
        return delay

    def fill(self, uploads: Sequence[BotVersion]) -> None:
        """`uploads` are all the versions that have yet to qualify."""
        slots, shares = self._slots, self._shares
        running = {version.id for _, version in slots.qualifiers()}
        self._waiting = {
            v.id: self._waiting.get(v.id) or Qualifier(v, self._specs.qualifiers(v))
            for v in uploads
            if v.id not in running and monotonic() >= self._put_off.get(v.id, (0, 0))[1]
        }
        while queue := self._queue():
            # A proper slot is its own for as long as it takes, so an owner gets only their share.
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
        """Those that may be quick come first, and then the owners who have had least."""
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
        if not (slow := self._slots.has_to_make_way(waiting)):
            return False
        run = self._slots.stop(slow)
        job = run.job
        assert isinstance(job, Qualifier)
        longest = max(job.cut_off_after, run.seconds)
        self._waiting[job.version.id] = job._replace(cut_off_after=longest)
        log.info("%s makes way for another upload, and goes on later", title_of(job))
        return True
