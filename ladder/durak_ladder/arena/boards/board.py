"""The ratings of one table size, as of one fit. A board never changes, so it needs no lock."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from durak_ladder.ratings.fit import BASE_ELO, PRIOR_MARGIN, PRIOR_PRECISION
from durak_ladder.ratings.ledger import Ledger, earlier, fresh, version_of
from durak_ladder.ratings.paired import ELO_PER_LOG
from durak_ladder.ratings.pool import Pool, fit_pool
from durak_ladder.ratings.sample import Floats
from durak_ladder.store.matches.fits import Listing, Rated


class Beliefs(NamedTuple):
    """What a fit holds of some versions, in natural-log units."""

    strengths: Floats
    covariance: Floats
    bunching: Floats


class Board:
    """A version that it does not know is taken for one without games."""

    _pool: Pool

    def __init__(self, ledger: Ledger, listing: Listing, before: "Board | None" = None) -> None:
        self.seats, self.listing = ledger.seats, listing
        totals = ledger.totals()
        listed = [fresh(version_id) for version_id in (listing.anchor, *listing.listed)]
        present = np.bincount(np.append(totals.lineups, listed)) > 0
        self._players, places = np.flatnonzero(present), present.cumsum() - 1
        start = np.zeros(len(self._players))
        if before:
            # A new player takes a neighbour's strength, which is as good a guess as any.
            start = np.interp(self._players, before._players, before._pool.strengths)
        anchor, *compared = places[listed].tolist()
        self._lineups, self._games = places[totals.lineups], totals.games.astype(int)
        self._pool = fit_pool(totals._replace(lineups=self._lineups), compared, anchor, start)
        self._place: dict[int, int] = {p: at for at, p in enumerate(self._players.tolist())}
        kept = self._players[self._pool.kept].tolist()
        self._kept: dict[int, int] = {player: at for at, player in enumerate(kept)}

    def fresh_games(self, version_id: int) -> int:
        """Those that its rating rests on."""
        at = self._place.get(fresh(version_id))
        return 0 if at is None else int(self._pool.games[at])

    def rating_of(self, version_id: int) -> tuple[float, float]:
        """Its Elo, and half the width of its interval, from its fresh games."""
        at = self._place.get(fresh(version_id))
        if at is None:
            return BASE_ELO, PRIOR_MARGIN
        return float(self._pool.elo[at]), float(self._pool.margins[at])

    def games_of(self, lineup: tuple[int, ...]) -> int:
        """`lineup` holds versions on the board, in rising order."""
        return self._games_by_lineup[tuple(map(fresh, lineup))]

    def beliefs(self, version_ids: Sequence[int]) -> Beliefs:
        at = np.array([self._kept.get(fresh(version_id), -1) for version_id in version_ids])
        known, pool = at >= 0, self._pool
        covariance = pool.ratings.model_covariance[np.ix_(at, at)] / ELO_PER_LOG**2
        covariance[~known] = covariance[:, ~known] = 0
        covariance[~known, ~known] = 1 / PRIOR_PRECISION
        places = pool.kept[at]
        return Beliefs(known * pool.strengths[places], covariance, known * pool.bunching[places])

    def rows(self) -> dict[int, Rated]:
        """What readers are shown of each version."""
        listing, pool = self.listing, self._pool
        enough = max(1, listing.provisional_games)
        proven = [v for v in listing.playing if self.fresh_games(v) >= enough]
        ranks = {
            int(row.name): (row.rank, row.best_rank, row.worst_rank)
            for row in pool.ratings.ranked(str(self._place[fresh(v)]) for v in proven)
        }
        elo, margins = pool.elo.tolist(), pool.margins.tolist()
        games, forfeits = pool.games.astype(int).tolist(), pool.forfeits.astype(int).tolist()
        rows: dict[int, Rated] = {}
        for player, at in self._place.items():
            version_id = version_of(player)
            row = Rated(
                *(elo[at], margins[at], games[at], forfeits[at]),
                listing.fresh_after.get(version_id, 0),
                *ranks.get(at, (None, None, None)),
            )
            if player == earlier(version_id) and (now := rows.get(version_id)):
                # Its old rating shows until it has played again, and all its games always do.
                row = (now if now.games else row)._replace(
                    games=now.games + row.games, forfeits=now.forfeits + row.forfeits
                )
            rows[version_id] = row
        return rows

    @cached_property
    def exact(self) -> set[int]:
        """The versions whose intervals the fit works out in full: all, on a small ladder."""
        return set(map(version_of, self._kept))

    @cached_property
    def _games_by_lineup(self) -> Counter[tuple[int, ...]]:
        listed = np.isin(self._players, [fresh(version_id) for version_id in self.listing.listed])
        among = listed[self._lineups].all(axis=0)
        lineups = map(tuple, self._players[self._lineups[:, among]].T.tolist())
        games: Counter[tuple[int, ...]] = Counter()
        for lineup, count in zip(lineups, self._games[among].tolist(), strict=True):
            games[lineup] += count
        return games
