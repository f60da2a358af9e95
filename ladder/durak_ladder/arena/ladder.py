"""Makes every change to a ladder, and keeps the ratings in step with the changes."""

import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from threading import Event, Lock, RLock
from typing import Any, BinaryIO, NoReturn

import sqlalchemy as sa

from durak_ladder.arena import benching
from durak_ladder.arena.boards.board import Board
from durak_ladder.arena.boards.rater import Rater
from durak_ladder.arena.boards.redrawing import refitted
from durak_ladder.deadline import in_its_zone, zone_of
from durak_ladder.errors import DeniedError, LadderError, RetiredError
from durak_ladder.names import split_version
from durak_ladder.ratings.fit import ANCHOR_BOT
from durak_ladder.store.bots import entry_choice, versions
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.bots.inbox import Inbox
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.db import schema
from durak_ladder.store.db.database import Store, host_errors
from durak_ladder.store.disk import size_of
from durak_ladder.store.matches import challenges, fits, read_matches, write_matches
from durak_ladder.store.matches.challenges import Challenge
from durak_ladder.store.matches.write_matches import Fixture
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import ORGANISER, Action
from durak_ladder.store.people.users import Account, User
from durak_referee.errors import ArenaError
from durak_referee.result import MatchResult
from durak_referee.text import one_line

_CHANGES = sa.select(schema.ladder.c.changes)
_TERMS = sa.select(schema.ladder.c.terms)
_COUNT_A_CHANGE = schema.ladder.update().values(changes=schema.ladder.c.changes + 1)

log = logging.getLogger("ladder")
visitors_log = logging.getLogger("ladder.visitors")


class Ladder:
    """A ladder's data, as one process changes it.

    The server has one `Ladder`, and an organiser's command makes another. Each notices the other's
    changes in the database. An owner's request never waits for the ratings to be fitted: it sets
    `news`, and the runner then calls `refit`.
    """

    def __init__(self, store: Store, closes_at: datetime | None = None) -> None:
        self.store, self.closes_at = store, closes_at
        with host_errors():
            self.files = BotFiles(store.folder)
        self.inbox = Inbox(self.files.incoming)
        self.news = Event()
        """This event is set when there may be something new to play."""
        self._rater = Rater()
        self._writing, self._fitting = RLock(), Lock()
        self._has_house_bots = False
        self._fitted: int | None = None

    @property
    def boards(self) -> Mapping[int, Board]:
        """The boards by table size, as of the last `refit`. A board is replaced, never changed."""
        return self._rater.boards

    @contextmanager
    def changing(self, is_news: bool = True) -> Iterator[sa.Connection]:
        """Opens a write that counts as a change. If it `is_news`, it also wakes the runner."""
        with self._writing:
            with self.store.write() as db:
                db.execute(_COUNT_A_CHANGE)
                if not self._has_house_bots:
                    versions.add_house_bots(db)
                yield db
            self._has_house_bots = True
        if is_news:
            self.news.set()

    def changes(self, db: sa.Connection) -> int:
        """Returns a count that every change raises, whichever process makes it."""
        return int(db.execute(_CHANGES).scalar_one())

    def refit(self) -> None:
        """Brings `boards` and the stored ratings up to date, whichever process made the changes.

        No writer waits during the fit. The call is cheap if no rating can have changed.
        """
        if not self._has_house_bots:
            with self.changing(is_news=False):
                pass
        with self._fitting:
            while not self._try_refit():
                pass

    def open_boards(self, provisional_games: int, seats: Sequence[int]) -> None:
        """Stores which boards the ladder keeps, and fits them. A server calls this as it starts."""
        with self.changing() as db:
            settings = {"provisional_games": provisional_games, "seats": list(seats)}
            db.execute(schema.ladder.update().values(settings))
            known = {files.digest for files in versions.stored(db)}
        if unknown := sum(path.name not in known for path in self.files.root.glob("?" * 64)):
            log.warning(
                "The database does not know %d of the folders in %s, which are kept. If it is "
                "missing or older than they are, stop the server and restore the right one",
                *(unknown, self.files.root),
            )
        self._refit_with_charts()

    def note_terms(self, terms: Mapping[str, object]) -> None:
        """Stores the settings that a dispute may turn on, and notes any change in the history."""
        with self.store.write() as db:
            before = db.scalar(_TERMS) or {}
            db.execute(schema.ladder.update().values(terms=dict(terms)))
            if changed := [f"{key} = {v}" for key, v in terms.items() if v != before.get(key)]:
                history.note(db, ORGANISER, Action.SET, ", ".join(changed))

    def terms(self) -> dict[str, Any]:
        """Returns the settings that `note_terms` last stored, or none if no server has run."""
        with self.store.read() as db:
            return db.scalar(_TERMS) or {}

    @property
    def zone(self) -> timezone:
        """Times are shown in the deadline's zone, so that they can be compared with it."""
        return zone_of(self.closes_at)

    def deadline_of(self, user: User | Account | None) -> datetime | None:
        """Returns a user's own deadline, which an extension puts off, or everybody's for None."""
        if self.closes_at and user and user.extended_to:
            return max(self.closes_at, user.extended_to).astimezone(self.zone)
        return self.closes_at

    def is_late(self, user: User, at: datetime) -> bool:
        """Tells whether the user has missed their deadline. Reference bots have no deadline."""
        return bool((deadline := self.deadline_of(user)) and at > deadline and not user.reference)

    def refuse_late(self, user: User, what: str, at: datetime) -> NoReturn:
        """Notes a late request in the history, and raises the refusal for its sender."""
        deadline = self.deadline_of(user)
        assert deadline
        with self.store.write() as db:
            history.note(db, user.actor, Action.TOO_LATE, one_line(what[:80]), user.id, at)
        raise DeniedError(
            f"the deadline has passed: entries closed on {in_its_zone(deadline)}, and "
            "bots can no longer be changed. If that is a mistake, ask the organiser"
        )

    def finish(self, played: Sequence[tuple[Fixture, MatchResult]]) -> None:
        """Stores any number of finished matches, and then fits the ratings once."""
        with self.changing(is_news=False) as db:
            for fixture, result in played:
                if write_matches.finish(db, fixture, result):
                    db.execute(schema.unrated.insert().values(match_id=fixture.id))
                    benching.review(db, fixture, result)
        self.refit()

    def note_pace(self, version: BotVersion, result: MatchResult) -> None:
        """Stores a version's speed in its qualifying games, the only ones that it may ever play."""
        its, greedys = result.bots[:2]
        # So few games are mostly round trips. Greedy hardly thinks, so its time measures those.
        overhead = greedys.awaited_seconds - greedys.start_seconds
        with self.store.write() as db:
            versions.note_pace(db, version.id, its, len(result.games), overhead)

    def record_qualifier(self, version: BotVersion, failure: str | None, text: str) -> None:
        with self.changing() as db:
            versions.record_qualifier(db, version.id, failure, text)
        log.info("%s %s", label_of(version), f"failed: {failure}" if failure else "has qualified")

    def retire(self, user: User, bot: str, at: datetime | None = None) -> None:
        """Retires one version for `name@3`. A bare name retires all, even unqualified ones."""
        with self.changing() as db:
            version = versions.own_version(db, user, bot)
            if split_version(bot)[1] is None:
                if not any(v.current or v.wanted for v in versions.versions_of(db, bot)):
                    return
                what = version.name
                versions.retire(db, version.bot_id)
            elif version.current:
                what = label_of(version)
                versions.retire_version(db, version)
            else:
                idle = f"version {label_of(version)} is not playing"
                refusal = RetiredError if version.status in versions.PROVEN else LadderError
                raise refusal(f"{idle}: name the bot alone", on_site=f"{idle}, so it cannot retire")
            history.note(db, user.actor, Action.RETIRED, what, user.id, at)
        visitors_log.info("%s retired %s", user.name, what)

    def activate(
        self, user: User, bot: str, most_bots: int, at: datetime | None = None
    ) -> BotVersion:
        """Puts a version back on the boards. A bare name means the newest that has qualified."""
        with self.changing() as db:
            version = versions.own_version(db, user, bot)
            if split_version(bot)[1] is None:
                able = (v for v in versions.versions_of(db, bot) if v.status in versions.PROVEN)
                version = next(able, version)
            before = versions.versions_of(db, version.name)
            versions.activate(db, version, most_bots)
            if versions.versions_of(db, version.name) == before:
                return version
            history.note(db, user.actor, Action.ACTIVATED, label_of(version), user.id, at)
            version = versions.find_version(db, label_of(version))
        visitors_log.info("%s activated %s", user.name, label_of(version))
        return version

    def choose(self, user: User, bot: str, at: datetime | None = None) -> None:
        """Chooses the user's entry for the final. An empty `bot` means whichever is the newest."""
        with self.store.write() as db:
            before = entry_choice.choice_of(db, user.id)
            version = versions.own_version(db, user, bot) if bot else None
            entry_choice.choose(db, user.id, version)
            if version != before:
                what = label_of(version) if version else "the newest"
                history.note(db, user.actor, Action.CHOSE, what, user.id, at)

    def end_challenge(self, challenge: Challenge, reason: str, *results: Any) -> None:
        """Ends a challenge, and deletes its upload. The runner then stops any of its games."""
        challenges.end(self.store, challenge, one_line(reason), *results)
        if challenge.home:
            shutil.rmtree(self.files.candidates / challenge.home, ignore_errors=True)
        self.news.set()

    def cancel_challenge(self, user: User, number: int) -> None:
        with self.store.read() as db:
            challenge = challenges.find(db, user, number)
        self.end_challenge(challenge, "it was cancelled")

    def zipped(self, user: User, bot: str, keep_free_mb: int) -> tuple[str, BinaryIO]:
        """Returns a version's label and a zip of its files, for its owner or the staff."""
        with self.store.read() as db:
            version = versions.readable_version(db, user, bot)
        with host_errors():
            megabytes = size_of(self.files.folder(version.digest)) // 10**6
            self.files.require_free(keep_free_mb + 2 * megabytes)
            return label_of(version), self.files.zipped(version.digest, version.name)

    def set_disabled(self, name: str, disabled: bool) -> None:
        with self.changing() as db:
            name = users.set_disabled(db, name, disabled).name
            if disabled:
                write_matches.void_unfinished_of(
                    db, name, "the owner of one of its bots was disabled"
                )
        self.refit()

    def void(self, match_id: int, note: str, by: str = ORGANISER) -> None:
        """Takes a match out of the ratings."""
        note = one_line(note) or "voided by the organiser"
        with self.changing(is_news=False) as db:
            match = read_matches.find_match(db, match_id)
            if not write_matches.void(db, match_id, note):
                raise LadderError(f"match {match_id} is void already: {match.note}")
            history.note(db, by, Action.VOIDED, f"match {match_id}: {note}")
        self._refit_with_charts()

    def remove(self, name: str) -> int:
        """Takes a bot and all its matches out of the ratings, and returns the number of matches."""
        with self.changing(is_news=False) as db:
            version = (removed := versions.versions_of(db, name))[0]
            if version.name == ANCHOR_BOT:
                raise ArenaError(f"{ANCHOR_BOT} anchors the ratings, and cannot be removed")
            versions.remove(db, version.bot_id)
            history.note(db, ORGANISER, Action.REMOVED, version.name, version.owner_id)
            count = write_matches.void_all_of(db, version.bot_id, "one of its bots was removed")
        self.delete_files_of(removed)
        self._refit_with_charts()
        return count

    def delete_files_of(self, unwanted: Iterable[BotVersion]) -> None:
        """Deletes the files of removed versions, unless a kept version has the same ones."""
        with self.store.write() as db:
            kept = {files.digest for files in versions.stored(db)}
            self.files.delete({version.digest for version in unwanted} - kept)

    def _refit_with_charts(self) -> None:
        """Refits, and takes voided games out of the rating charts. No writer waits for the fits."""
        self.refit()
        while True:
            with self.store.read() as db:
                if not (points := fits.points_with_voided_games(db)):
                    return
                listing, voids = fits.listing(db), fits.retracted(db)
                played = {n: fits.sums_in_order(db, n) for n in {point.seats for point in points}}
            found: dict[fits.ChartPoint, fits.RatingRow | None] = {}
            for seats, sums in played.items():
                found |= refitted([p for p in points if p.seats == seats], sums, listing)
            with self.changing(is_news=False) as db:
                if fits.retracted(db) == voids:  # Otherwise these fits hold a newer void's games.
                    fits.redraw(db, found)

    def _try_refit(self) -> bool:
        """Fits once. Returns False if it must repeat, because another process stored a fit."""
        with self.store.read() as db:
            if (changes := self.changes(db)) == self._fitted:
                return True
            self._rater.read(db)
        if self._rater.fit():
            with self.changing(is_news=False) as db:
                if not self._rater.write(db, changes):
                    # If the other fit saw all these changes, a later call can catch up.
                    return fits.fitted(db) >= changes
            self._rater.written(changes)
        self._fitted = changes
        return True
