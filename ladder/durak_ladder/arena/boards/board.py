"""Fits the ratings of one table size on a ladder.

A version is one player in the fit, or two once it has come back from retirement or the bench. Its
owner may have chosen it for its luck in its earlier games, so those count as another player's.
They then say nothing about the version, and still help to rate its rivals.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from durak_ladder.ratings import ELO_PER_LOG
from durak_ladder.ratings.fit import BASE_ELO, PRIOR_MARGIN, PRIOR_PRECISION, PoolFit, fit_pool
from durak_ladder.ratings.model import Floats
from durak_ladder.ratings.sums.by_lineup import LineupSums, unpack_rows
from durak_ladder.store.matches.fits import BoardListing, RatingRow


def _current_player(version_id: int) -> int:
    return 2 * version_id


def _earlier_player(version_id: int) -> int:
    return 2 * version_id + 1


def _version_of(player: int) -> int:
    return player // 2


class Ledger:
    """Sums up the finished matches of one table size, by line-up of players."""

    def __init__(self, seats: int) -> None:
        self.sums = LineupSums(seats)
        self._fresh_after: Mapping[int, int] = {}

    def start_afresh(self, fresh_after: Mapping[int, int]) -> None:
        """Notes the versions that have come back. Call it before adding any later match."""
        for version_id, _ in fresh_after.items() - self._fresh_after.items():
            self.sums.renumber(_current_player(version_id), _earlier_player(version_id))
        self._fresh_after = dict(fresh_after)

    def add(self, rows_by_match_id: Mapping[int, bytes]) -> None:
        matches = unpack_rows(rows_by_match_id.values(), self.sums.seats)
        players = [
            [self._player(version_id, match_id) for version_id in lineup]
            for match_id, lineup in zip(rows_by_match_id, matches.lineups.tolist(), strict=True)
        ]
        self.sums.add(matches._replace(lineups=np.array(players)))

    def _player(self, version_id: int, match_id: int) -> int:
        is_earlier = match_id <= self._fresh_after.get(version_id, 0)
        return _earlier_player(version_id) if is_earlier else _current_player(version_id)


class Beliefs(NamedTuple):
    """What a fit has estimated about some versions, in natural-log units."""

    strengths: Floats
    covariance: Floats
    bunching: Floats


class Board:
    """One fit, which never changes and so needs no lock. An unknown version has no games."""

    _pool: PoolFit

    def __init__(
        self, ledger: Ledger, listing: BoardListing, before: "Board | None" = None
    ) -> None:
        self.seats, self.listing = ledger.sums.seats, listing
        totals = ledger.sums.totals()
        listed = [_current_player(version_id) for version_id in (listing.anchor, *listing.listed)]
        present = np.bincount(np.append(totals.lineups, listed)) > 0
        self._players, indexes = np.flatnonzero(present), present.cumsum() - 1
        start = np.zeros(len(self._players))
        if before:
            # A new player takes a neighbour's strength, which is as good a guess as any.
            start = np.interp(self._players, before._players, before._pool.strengths)
        anchor, *compared = indexes[listed].tolist()
        self._lineups, self._games = indexes[totals.lineups], totals.games.astype(int)
        self._pool = fit_pool(totals._replace(lineups=self._lineups), compared, anchor, start)
        self._index: dict[int, int] = {p: i for i, p in enumerate(self._players.tolist())}
        kept = self._players[self._pool.kept].tolist()
        self._kept_index: dict[int, int] = {p: i for i, p in enumerate(kept)}

    def fresh_games(self, version_id: int) -> int:
        """Counts the games that a version's rating rests on: all since it last came back."""
        index = self._index.get(_current_player(version_id))
        return 0 if index is None else int(self._pool.games[index])

    def rating_of(self, version_id: int) -> tuple[float, float]:
        """Returns a version's Elo and half the width of its interval, from its fresh games."""
        index = self._index.get(_current_player(version_id))
        if index is None:
            return BASE_ELO, PRIOR_MARGIN
        return float(self._pool.elo[index]), float(self._pool.margins[index])

    def games_of(self, lineup: tuple[int, ...]) -> int:
        """Counts the games of a line-up of versions on the board, which are in rising order."""
        return self._games_by_lineup[tuple(map(_current_player, lineup))]

    def beliefs(self, version_ids: Sequence[int]) -> Beliefs:
        kept = np.array([self._kept_index.get(_current_player(v), -1) for v in version_ids])
        known, pool = kept >= 0, self._pool
        covariance = pool.ratings.model_covariance[np.ix_(kept, kept)] / ELO_PER_LOG**2
        covariance[~known] = covariance[:, ~known] = 0
        covariance[~known, ~known] = 1 / PRIOR_PRECISION
        bots = pool.kept[kept]
        return Beliefs(known * pool.strengths[bots], covariance, known * pool.bunching[bots])

    def rows(self) -> dict[int, RatingRow]:
        """Returns the row to store and show for each version."""
        listing, pool = self.listing, self._pool
        enough = max(1, listing.provisional_games)
        proven = [v for v in listing.playing if self.fresh_games(v) >= enough]
        ranks = {
            int(row.name): (row.rank, row.best_rank, row.worst_rank)
            for row in pool.ratings.ranked(str(self._index[_current_player(v)]) for v in proven)
        }
        elo, margins = pool.elo.tolist(), pool.margins.tolist()
        games, forfeits = pool.games.astype(int).tolist(), pool.forfeits.astype(int).tolist()
        rows: dict[int, RatingRow] = {}
        for player, index in self._index.items():
            version_id = _version_of(player)
            row = RatingRow(
                *(elo[index], margins[index], games[index], forfeits[index]),
                listing.fresh_after.get(version_id, 0),
                *ranks.get(index, (None, None, None)),
            )
            if player == _earlier_player(version_id) and (now := rows.get(version_id)):
                # The old rating shows until the version has played again. All its games count.
                row = (now if now.games else row)._replace(
                    games=now.games + row.games, forfeits=now.forfeits + row.forfeits
                )
            rows[version_id] = row
        return rows

    @cached_property
    def exact(self) -> set[int]:
        """The versions whose intervals are worked out in full. On a small ladder, all are."""
        return set(map(_version_of, self._kept_index))

    @cached_property
    def _games_by_lineup(self) -> Counter[tuple[int, ...]]:
        listed = np.isin(self._players, list(map(_current_player, self.listing.listed)))
        among = listed[self._lineups].all(axis=0)
        lineups = map(tuple, self._players[self._lineups[:, among]].T.tolist())
        games: Counter[tuple[int, ...]] = Counter()
        for lineup, count in zip(lineups, self._games[among].tolist(), strict=True):
            games[lineup] += count
        return games
