"""Keeps the part of a bot's page that grows with its matches, while other bots play on."""

from collections import OrderedDict
from collections.abc import Hashable

import sqlalchemy as sa

from durak_ladder.store import fits, read_details

MOST_CAREERS = 1000
"""Each takes some 40 kB on a ladder of 200 bots."""


class Careers:
    """For the thread that builds pages."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, read_details.Career]] = OrderedDict()

    def of(self, db: sa.Connection, version_id: int, seats: int, games: int) -> read_details.Career:
        """`games` are those that its rating counts."""
        key, stamp = (version_id, seats), (games, fits.retracted(db))
        was, career = self._kept.pop(key, (None, None))
        if career is None or was != stamp:
            career = read_details.career(db, version_id, seats)
        # Else a fit is on its way, which will add a point or mend the count.
        if career.history and career.history[-1].games == games:
            self._kept[key] = stamp, career
        if len(self._kept) > MOST_CAREERS:
            self._kept.popitem(last=False)
        return career
