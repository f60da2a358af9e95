"""Plays challenges beside the ladder's own games, in short parts.

A part takes no slot from a rated match or a qualifier, and its owner pays for all its time. An
owner has one part running at most. One who is beyond their share of time must wait for an idle
slot. The games are kept in memory until the end, so after a restart a challenge begins again.
"""

import logging
import shutil
from collections import Counter, defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.jobs import Specs
from durak_ladder.arena.scheduling.shares import LEAD_SECONDS, Shares
from durak_ladder.executors.base import Executor
from durak_ladder.ratings.match_summary import summarise
from durak_ladder.ratings.sums.losses import forfeited_by, forfeiter
from durak_ladder.ratings.tally import Tally
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.files import own_folders
from durak_ladder.store.bots.logs import log_text
from durak_ladder.store.matches import challenges
from durak_ladder.store.matches.challenges import Challenge
from durak_referee.errors import NoStartError
from durak_referee.result import BotReport, Game, MatchResult
from durak_referee.spec import MatchSpec

SPARE_SLOTS = 2
"""This many parts may run even while the ladder has no idle slot."""
BEGUN_AT_ONCE = 3
"""This many of an owner's challenges take turns, so that one slow bot does not hold up the rest."""
FIRST_PART, LARGEST_PART, PART_SECONDS = 6, 200, 10.0
GROWTH = 4  # A bot that was quick in a few games may be slow in the next.
MOST_MINUTES = 30
MOST_FAILURES = 5

log = logging.getLogger("ladder")


@dataclass
class _Sitting:
    """A challenge that has begun."""

    challenge: Challenge
    match: MatchSpec
    games: list[Game] = field(default_factory=list)
    reports: defaultdict[str, BotReport] = field(default_factory=lambda: defaultdict(BotReport))
    seconds: float = 0.0
    part: Future[MatchResult] | None = None
    part_size: int = FIRST_PART
    charged_until: float = 0.0
    failures: int = 0
    not_before: float = 0.0


class Challenges:
    def __init__(self, ladder: Ladder, executor: Executor, specs: Specs, shares: Shares) -> None:
        self._ladder, self._executor, self._specs, self._shares = ladder, executor, specs, shares
        self._sittings: dict[int, _Sitting] = {}
        with ladder.store.read() as db:
            waiting = challenges.waiting(db, of_disabled_too=True)
            needed = {challenge.home for challenge in waiting}
            for folder in own_folders(ladder.files.candidates):
                if folder.name not in needed:  # A server was killed before it could delete this.
                    shutil.rmtree(folder, ignore_errors=True)

    def collect(self) -> None:
        """Takes in new challenges and finished parts, and ends the challenges that are over."""
        with self._ladder.store.read() as db:
            waiting = {challenge.id: challenge for challenge in challenges.waiting(db)}
            ids = [each for challenge in waiting.values() for each in challenge.version_ids]
            usable = versions.usable(db, list(set(ids))) if ids else {}
        # These were cancelled, or their owners have been disabled.
        for number in self._sittings.keys() - waiting.keys():
            self._drop(number)
        begun = Counter[int]()
        for number, challenge in sorted(waiting.items()):
            begun[challenge.user_id] += 1
            if not usable.keys() >= set(challenge.version_ids):
                self._end(challenge, "the organiser has taken one of its bots off the ladder")
            elif sitting := self._sittings.get(number):
                self._follow(sitting)
            elif begun[challenge.user_id] <= BEGUN_AT_ONCE:
                match = self._specs.challenge(challenge, [usable[v] for v in challenge.version_ids])
                self._sittings[number] = _Sitting(challenge, match)
                if not Path(match.bots[0].folder).is_dir():  # A backup holds no candidates.
                    self._end(challenge, "the ladder no longer has your bot's files: send it again")
        self._shares.challengers = {each.challenge.user_id for each in self._sittings.values()}

    def fill(self, idle_slots: int) -> None:
        """Starts parts: for the least served owner first, and of theirs the least played."""
        lead, sittings = self._shares.lead_of_owner, self._sittings.values()
        busy = {sitting.challenge.user_id for sitting in sittings if sitting.part}
        for sitting in sorted(
            sittings,
            key=lambda each: (lead(each.challenge.user_id), each.seconds, each.challenge.id),
        ):
            owner = sitting.challenge.user_id
            room = idle_slots + SPARE_SLOTS * (lead(owner) <= LEAD_SECONDS)
            if owner not in busy and len(busy) < room and monotonic() >= sitting.not_before:
                busy.add(owner)
                self._start(sitting)

    def _start(self, sitting: _Sitting) -> None:
        match, done = sitting.match, len(sitting.games)
        # Only a bot's first start can call the challenge off. A later failure costs it games.
        bots = replace(match.bots[0], qualified=done > 0), *match.bots[1:]
        part = replace(match, bots=bots, deals=match.deals[done : done + sitting.part_size])
        sitting.part, sitting.charged_until = self._executor.submit(part, spare=True), monotonic()
        sitting.part.add_done_callback(lambda _: self._ladder.news.set())

    def _follow(self, sitting: _Sitting) -> None:
        if not (part := sitting.part):
            return
        spent, sitting.charged_until = monotonic() - sitting.charged_until, monotonic()
        spent *= bool(self._executor.slots)  # Nobody pays while a cluster is away.
        self._shares.charge_owner(sitting.challenge.user_id, spent)
        sitting.seconds += spent
        if not part.done():
            if sitting.seconds > 60 * MOST_MINUTES:
                self._finish(sitting, f"it was stopped at the limit of {MOST_MINUTES} min of play")
        elif isinstance(error := part.exception(), NoStartError):
            self._end(sitting.challenge, error.told_of(sitting.match.names[0]), error.log)
        elif error:
            log.warning(
                "Challenge %d failed through no fault of a bot: %s", sitting.challenge.id, error
            )
            sitting.part, sitting.failures = None, sitting.failures + 1
            sitting.not_before = monotonic() + 2**sitting.failures
            if sitting.failures >= MOST_FAILURES:
                self._finish(sitting, "the ladder's machine failed to play it: tell the organiser")
        else:
            self._add(sitting, part.result())

    def _add(self, sitting: _Sitting, result: MatchResult) -> None:
        part = None  # As in a local run, games are marked with their part from its first forfeit.
        for game in result.games:
            part = result.games[0].deal if game.fault else part
            sitting.games.append(game._replace(part=part))
        for name, report in zip(sitting.match.names, result.bots, strict=True):
            sitting.reports[name].add(report)
        starting = max(report.start_seconds for report in result.bots)
        playing = max(report.awaited_seconds for report in result.bots) - starting
        fitting = len(result.games) * max(PART_SECONDS, starting) / max(playing, 0.001)
        sitting.part_size = max(1, min(LARGEST_PART, GROWTH * sitting.part_size, int(fitting)))
        sitting.part = None
        if len(sitting.games) >= sitting.challenge.games:
            self._finish(sitting)
        else:
            with self._ladder.store.write() as db:
                challenges.note_progress(db, sitting.challenge, len(sitting.games))

    def _finish(self, sitting: _Sitting, reason: str = "") -> None:
        """Stores the games so far. Of a rival, they keep neither output nor causes of forfeits."""
        match, tally, summary, records = sitting.match, Tally(), None, []
        for game in sitting.games:
            tally.add_deal(match, [game])
            is_rivals = game.fault and forfeiter(game) != 0
            told = game._replace(fault=None) if is_rivals else game
            records.append(told.record(match.seed, match.names))
        if records:
            summary = summarise(match, tally, sitting.reports, sitting.seconds)
            for rival in summary["bots"][1:]:
                rival["causes"] = {}
        output = log_text(sitting.reports[match.names[0]], forfeited_by(0, sitting.games))
        self._end(sitting.challenge, reason, output, summary, records)

    def _end(self, challenge: Challenge, reason: str, *results: object) -> None:
        self._drop(challenge.id)  # This comes first: if the write fails, it is played again.
        self._ladder.end_challenge(challenge, reason, *results)

    def _drop(self, number: int) -> None:
        if (sitting := self._sittings.pop(number, None)) and sitting.part:
            self._executor.stop(sitting.part)
