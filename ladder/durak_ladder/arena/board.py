"""The ratings of one table size, from sums kept for each line-up."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from durak_ladder.losses import WHOLE_LOSS
from durak_ladder.ratings.fit import ANCHOR_BOT, Ratings, fit_single_games
from durak_ladder.ratings.paired import Z95
from durak_ladder.store import sums
from durak_ladder.store.schema import MatchState, Status, ladder, matches, ratings
from durak_ladder.store.versions import DESCRIBED, ON_THE_BOARDS, versions_of


class Board:
    def __init__(self, db: sa.Connection, seats: int) -> None:
        self.seats = seats
        self._rows = sums.rows_of([], seats)
        self._row_of: dict[tuple[int, ...], int] = {}
        self.index: dict[int, int] = {}
        """Where each version stands in the arrays of the last fit."""
        self.fit: Ratings
        rated = sa.select(matches.c.sums).filter_by(state=MatchState.FINISHED, seats=seats)
        self.add(db.scalars(rated).all())

    def add(self, stored: Sequence[bytes]) -> None:
        n, new = self.seats, sums.rows_of(stored, self.seats)
        lineups = map(tuple, new[:, :n].tolist())
        places = [self._row_of.setdefault(lineup, len(self._row_of)) for lineup in lineups]
        if more := len(self._row_of) - len(self._rows):
            self._rows = np.vstack([self._rows, np.zeros((more, new.shape[1]), np.int64)])
        if places:
            self._rows[places, :n] = new[:, :n]
            np.add.at(self._rows[:, n:], places, new[:, n:])

    def games_of(self, lineup: tuple[int, ...]) -> int:
        """`lineup` holds version ids, in rising order."""
        row = self._row_of.get(lineup)
        return 0 if row is None else int(self._rows[row, self.seats])

    def rating_of(self, version_id: int) -> tuple[float, float]:
        """Its Elo, and half the width of its interval."""
        at = self.index[version_id]
        return float(self.fit.elo[at]), Z95 * max(0.0, float(self.fit.covariance[at, at])) ** 0.5

    def publish(self, db: sa.Connection) -> None:
        """Fits the ratings afresh, and writes them down for readers."""
        listed = db.execute(DESCRIBED.where(ON_THE_BOARDS)).all()
        totals = sums.split(self._rows, self.seats)
        ids = np.union1d(totals.lineups, [version.id for version in listed]).astype(np.int64)
        self.index = {version_id: at for at, version_id in enumerate(ids.tolist())}
        anchor = versions_of(db, ANCHOR_BOT)[-1].id
        names = [
            ANCHOR_BOT if version_id == anchor else str(version_id) for version_id in self.index
        ]
        lineups = np.searchsorted(ids, totals.lineups)
        losses, products = totals.losses / WHOLE_LOSS, totals.products / WHOLE_LOSS**2
        self.fit = fit_single_games(names, lineups, totals.games, losses, products)
        forfeits = np.bincount(lineups.ravel(), totals.forfeits.ravel(), len(ids))

        enough = max(1, db.execute(sa.select(ladder.c.provisional_games)).scalar_one())
        fit_to_play = [self.index[v.id] for v in listed if v.status == Status.QUALIFIED]
        proven = [names[at] for at in fit_to_play if self.fit.games[at] >= enough]
        ranks = {row.name: row for row in self.fit.ranked(proven)}
        rows = []
        for version_id, at in self.index.items():
            (elo, margin), ranked = self.rating_of(version_id), ranks.get(names[at])
            rows.append(
                {"seats": self.seats, "version_id": version_id, "elo": elo, "margin": margin}
                | {"games": self.fit.games[at], "forfeits": int(forfeits[at])}
                | {key: getattr(ranked, key, None) for key in ("rank", "best_rank", "worst_rank")}
            )
        db.execute(ratings.delete().where(ratings.c.seats == self.seats))
        db.execute(ratings.insert(), rows)
