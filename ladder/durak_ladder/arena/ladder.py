"""Every change to a ladder, each made together with the ratings that follow from it."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, RLock

import sqlalchemy as sa

from durak_ladder.arena import benching
from durak_ladder.arena.board import Board
from durak_ladder.ratings.fit import ANCHOR_BOT
from durak_ladder.store import matches, schema, users, versions
from durak_ladder.store.database import Store, host_errors
from durak_ladder.store.files import BotFiles
from durak_ladder.store.matches import Fixture
from durak_ladder.store.names import split_version
from durak_ladder.store.users import User
from durak_ladder.store.versions import Row, label_of
from durak_referee.errors import ArenaError, HostError
from durak_referee.result import MatchResult
from durak_referee.text import one_line
from durak_rules.events import SEAT_COUNTS

_CHANGES = sa.select(schema.ladder.c.changes)

log = logging.getLogger("ladder")


class Ladder:
    """The server has one. An organiser's command makes another, and each notices the other."""

    def __init__(self, store: Store) -> None:
        self.store = store
        with host_errors():
            self.files = BotFiles(store.folder)
        self.boards: dict[int, Board] = {}
        self.news = Event()
        """Set when there may be something new to play."""
        self._lock = RLock()
        self._changes: int | None = None

    @contextmanager
    def changing(self, republish: Sequence[int] = SEAT_COUNTS) -> Iterator[sa.Connection]:
        """A write in which `boards` are up to date, and after which those named are refitted."""
        with self._lock:
            known = self._changes
            try:
                with self.store.write() as db:
                    counter = schema.ladder.c.changes
                    counted = schema.ladder.update().values(changes=counter + 1)
                    changes = db.execute(counted.returning(counter)).scalar_one()
                    if changes - 1 != known:
                        self._reload(db)
                    yield db
                    for seats in republish:
                        self.boards[seats].publish(db)
            except BaseException as error:
                # A refusal comes before any change to the boards; anything else may not have.
                refused = isinstance(error, ArenaError) and not isinstance(error, HostError)
                self._changes = known if refused else None
                raise
            self._changes = changes
        if republish:
            self.news.set()

    def changes(self, db: sa.Connection) -> int:
        """A count that every change raises, whichever process makes it."""
        return int(db.execute(_CHANGES).scalar_one())

    def refit(self) -> None:
        """Brings `boards` up to date with every change, whichever process made it."""
        with self.store.read() as db:
            up_to_date = self.changes(db) == self._changes
        if not up_to_date:
            with self.changing(republish=()):
                pass

    def open_boards(self, provisional_games: int, seats: Sequence[int]) -> None:
        with self.changing() as db:
            settings = {"provisional_games": provisional_games, "seats": list(seats)}
            db.execute(schema.ladder.update().values(settings))
        self.sweep_files()

    def finish(self, played: Sequence[tuple[Fixture, MatchResult]]) -> None:
        """Stores any number of matches for the price of one refit."""
        with self.changing(republish=()) as db:
            counted, benched = defaultdict(list), False
            for fixture, result in played:
                if summed := matches.finish(db, fixture, result):
                    counted[len(fixture.versions)].append((fixture, summed))
                    benched |= benching.review(db, fixture, result)
            for seats, board in self.boards.items():
                board.add([summed for _, summed in counted[seats]])
                if counted[seats] or benched:
                    board.publish(db)
                for fixture, _ in counted[seats]:
                    _note_ratings(db, fixture, board)

    def record_qualifier(self, version: Row, failure: str | None, text: str) -> None:
        with self.changing() as db:
            versions.record_qualifier(db, version.id, failure, text)
        log.info("%s %s", label_of(version), f"failed: {failure}" if failure else "has qualified")
        if failure:
            self.sweep_files()

    def retire(self, user: User, bot: str) -> None:
        with self.changing() as db:
            version = versions.own_version(db, user, bot)
            if split_version(bot)[1] is not None and not version.current:
                raise ArenaError(f"{label_of(version)} is not playing: name the bot alone")
            versions.retire(db, version.bot_id)
        log.info("%s retired %s", user.name, version.name)

    def activate(self, user: User, bot: str, most_bots: int) -> Row:
        with self.changing() as db:
            version = versions.own_version(db, user, bot)
            if split_version(bot)[1] is None:
                able = (v for v in versions.versions_of(db, bot) if v.status in versions.PROVEN)
                version = next(able, version)
            versions.activate(db, version, most_bots)
            version = versions.find_version(db, label_of(version))
        log.info("%s activated %s", user.name, label_of(version))
        return version

    def set_disabled(self, name: str, disabled: bool) -> None:
        with self.changing() as db:
            users.set_disabled(db, name, disabled)
            if disabled:
                matches.void_unfinished_of(db, name, "the owner of one of its bots was disabled")

    def void(self, match_id: int, note: str) -> bool:
        """False if there is no such match, or it was void already."""
        with self.changing(republish=()) as db:
            if not matches.void(db, match_id, one_line(note)):
                return False
            self._reload(db)
        return True

    def remove(self, name: str) -> int:
        """Takes a bot and all its matches out of the ratings. Returns how many matches."""
        with self.changing(republish=()) as db:
            version = versions.versions_of(db, name)[0]
            if version.name == ANCHOR_BOT:
                raise ArenaError(f"{ANCHOR_BOT} anchors the ratings, and cannot be removed")
            versions.remove(db, version.bot_id)
            count = matches.void_all_of(db, version.bot_id, "one of its bots was removed")
            self._reload(db)
        self.sweep_files()
        return count

    def sweep_files(self) -> None:
        with self.store.write() as db:
            self.files.sweep(versions.stored_digests(db))

    def _reload(self, db: sa.Connection) -> None:
        versions.add_house_bots(db)
        self.boards = {seats: Board(db, seats) for seats in SEAT_COUNTS}
        for board in self.boards.values():
            board.publish(db)


def _note_ratings(db: sa.Connection, fixture: Fixture, board: Board) -> None:
    for place, version in enumerate(fixture.versions):
        elo, margin = board.rating_of(version.id)
        entry = schema.entries.update().filter_by(match_id=fixture.id, place=place)
        db.execute(entry.values(elo=elo, margin=margin))
