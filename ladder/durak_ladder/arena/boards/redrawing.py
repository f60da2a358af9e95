"""Fits the points of a rating chart anew, after a void has taken games out of them."""

import math
from collections import defaultdict
from collections.abc import Sequence

from durak_ladder.arena.boards.board import Board, Ledger
from durak_ladder.store.matches.fits import BoardListing, ChartPoint, RatingRow

# Each point needs a fit of the whole board, so a long stretch of a chart gets fewer points.
MOST_POINTS = 60
MOST_FITS = 400


def refitted(
    points: Sequence[ChartPoint], played: Sequence[tuple[int, bytes]], listing: BoardListing
) -> dict[ChartPoint, RatingRow | None]:
    """Returns the rating at each point of one board, or None for a point that is to be dropped.

    `played` has the id and the sums of each of the board's matches, in the order of their ends.
    """
    of_match = defaultdict(list)
    for point in points:
        of_match[point.match_id].append(point)
    ends_of = defaultdict(list)
    for count, (match_id, _) in enumerate(played, 1):
        for point in of_match.get(match_id, ()):
            ends_of[point.version_id].append(count)
    wanted = {end for ends in ends_of.values() for end in _thinned(ends, MOST_POINTS)}
    ends = _thinned(sorted(wanted), MOST_FITS)
    found: dict[ChartPoint, RatingRow | None] = dict.fromkeys(points)
    ledger, board = Ledger(points[0].seats), None
    ledger.start_afresh(listing.fresh_after)
    for start, end in zip([0, *ends], ends, strict=False):
        ledger.add(added := dict(played[start:end]))
        board = Board(ledger, listing, board)
        rows = board.rows()
        latest = {point.version_id: point for match_id in added for point in of_match[match_id]}
        found |= {point: rows[version_id] for version_id, point in latest.items()}
    return found


def _thinned(ends: list[int], most: int) -> list[int]:
    """Returns evenly spaced items, with the last among them."""
    return sorted(ends[:: -math.ceil(len(ends) / most) or 1])
