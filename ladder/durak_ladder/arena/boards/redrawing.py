"""Fits the points of a rating chart anew, after a void has taken games out of them."""

import math
from collections import defaultdict
from collections.abc import Sequence

from durak_ladder.arena.boards.board import Board, Ledger
from durak_ladder.store.matches.fits import BoardListing, ChartPoint, RatingRow

MOST_FITS = 40
"""Each point needs a fit of the whole board, so a longer stretch of a chart gets fewer points."""


def refitted(
    points: Sequence[ChartPoint], played: Sequence[tuple[int, bytes]], listing: BoardListing
) -> dict[ChartPoint, RatingRow | None]:
    """Returns the rating at each point of one board, or None for a point that is to be dropped.

    `played` has the id and the sums of each of the board's matches, in the order of their ends.
    """
    of_match = defaultdict(list)
    for point in points:
        of_match[point.match_id].append(point)
    ends = [count for count, (match_id, _) in enumerate(played, 1) if match_id in of_match]
    ends = sorted(ends[:: -math.ceil(len(ends) / MOST_FITS) or 1])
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
