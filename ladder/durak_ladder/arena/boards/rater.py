"""Follows a ladder's matches, and works out which stored ratings are out of date.

Ratings are stored a moment after the change that they follow, so that no upload waits for a fit.
"""

import math
from collections.abc import Mapping
from operator import attrgetter

import sqlalchemy as sa

from durak_ladder.arena.boards.board import Board, Ledger
from durak_ladder.store.matches import fits
from durak_ladder.store.matches.fits import ChartPoint, MatchCursor, RatingRow
from durak_rules.events import SEAT_COUNTS

# A stored rating may lag by this much Elo. Every match moves every rating a little, and thousands
# of rows take long to write, so a version that retired long ago may lag more.
LAG = 0.001
RETIRED_LAG = 0.5
# One match of the anchor can move all retired versions. Past this many, they wait for later refits.
RETIRED_AT_ONCE = 200

_all_but_rating = attrgetter(*set(RatingRow._fields) - {"elo", "margin"})


class Rater:
    """One thread at a time calls `read`, then `fit`, and then `write` if `fit` returned True."""

    def __init__(self) -> None:
        self.boards: Mapping[int, Board] = {}
        self._ledgers: dict[int, Ledger] = {}
        self._cursor: MatchCursor | None = None
        self._stale: set[int] = set()  # These boards lag their ledgers.
        self._unwritten: set[int] = set()  # The stored rows may lag these boards.
        self._behind: set[int] = set()  # They will still lag these boards after the next write.
        self._stored: dict[tuple[int, int], RatingRow] = {}
        self._stored_fit: int | None = None  # `_stored` holds the rows of this fit.
        self._edits: dict[tuple[int, int], RatingRow | None] = {}
        self._history: dict[ChartPoint, RatingRow | None] = {}

    def read(self, db: sa.Connection) -> None:
        self._listing, self._unrated = fits.listing(db), fits.unrated_entries(db)
        self._is_sole_writer = (fitted := fits.fitted(db)) == self._stored_fit
        if not self._is_sole_writer:
            self._stored, self._stored_fit = fits.stored(db), fitted
            self._unwritten = set(SEAT_COUNTS)
        # The cursor is cleared first, so that after a failed read the next one reads everything.
        mark, self._cursor, retracted = self._cursor, None, fits.retracted(db)
        if mark is None or mark.retracted != retracted:
            mark, self._stale = MatchCursor(retracted=retracted), set(SEAT_COUNTS)
            self._ledgers = {seats: Ledger(seats) for seats in SEAT_COUNTS}
        for ledger in self._ledgers.values():
            ledger.start_afresh(self._listing.fresh_after)
        self._cursor = fits.finished_since(db, mark, self._add)

    def fit(self) -> bool:
        """Does the slow work, without the database. Returns whether there is anything to write."""
        boards = dict(self.boards)
        for seats, ledger in self._ledgers.items():
            if seats in self._stale or boards[seats].listing != self._listing:
                boards[seats] = Board(ledger, self._listing, boards.get(seats))
                self._unwritten.add(seats)
        self.boards, self._stale = boards, set()
        self._unwritten |= {entry.seats for entry in self._unrated}
        rows = {seats: boards[seats].rows() for seats in self._unwritten}
        # If several matches of a version are new to this fit, it is the rating after the last.
        latest = {(point.seats, point.version_id): point for point in self._unrated}
        self._history = dict.fromkeys(self._unrated)
        self._history |= {point: rows[seats].get(v) for (seats, v), point in latest.items()}
        self._edits = {(n, v): None for n, v in self._stored if n in rows and v not in rows[n]}
        drifted = []
        for seats, board_rows in rows.items():
            exact = boards[seats].exact
            for version_id, row in board_rows.items():
                drift = _drift(row, self._stored.get((seats, version_id)))
                if drift == math.inf or (drift > LAG and version_id in exact):
                    self._edits[seats, version_id] = row
                elif drift > RETIRED_LAG:
                    drifted.append((drift, seats, version_id))
        drifted.sort(reverse=True)
        # An organiser's command has no later refit, so it writes them all.
        most = RETIRED_AT_ONCE if self._is_sole_writer else len(drifted)
        self._edits |= {(seats, v): rows[seats][v] for _, seats, v in drifted[:most]}
        self._behind = {seats for _, seats, _ in drifted[most:]}
        if not self._edits and not self._history:
            self._unwritten = set()
        return bool(self._unwritten)

    def write(self, db: sa.Connection, changes: int) -> bool:
        """Stores the fit and returns True, unless another process has stored one since `read`.

        `changes` is the ladder's count of changes at that read. Call `written` after the commit.
        """
        if fits.fitted(db) != self._stored_fit:
            return False
        fits.write(db, self._edits, changes)
        fits.note_history(db, self._history)
        return True

    def written(self, changes: int) -> None:
        for key, row in self._edits.items():
            if row:
                self._stored[key] = row
            else:
                del self._stored[key]
        self._stored_fit, self._unwritten = changes, self._behind

    def _add(self, seats: int, sums_by_id: dict[int, bytes]) -> None:
        self._stale.add(seats)
        self._ledgers[seats].add(sums_by_id)


def _drift(new: RatingRow, old: RatingRow | None) -> float:
    """Returns by how much Elo a row has moved, or infinity if more than its rating has changed."""
    if old is None or _all_but_rating(new) != _all_but_rating(old):
        return math.inf
    return max(abs(new.elo - old.elo), abs(new.margin - old.margin))
