"""Benches a version that keeps forfeiting, so that it plays no more matches."""

import logging
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.ratings.sums.losses import forfeited_by
from durak_ladder.store.bots import versions
from durak_ladder.store.db import rows, schema
from durak_ladder.store.db.schema import MatchState, entries, matches
from durak_ladder.store.matches.write_matches import Fixture
from durak_referee.result import Cause, MatchResult

# A version is judged by matches and not by games, as one fault can forfeit a whole match.
RECENT_MATCHES = 10
BAD_MATCHES = 3
BAD_SHARE = 0.1

log = logging.getLogger("ladder")


class _Conduct(NamedTuple):
    match_id: int
    games: int
    forfeits: int
    causes: dict[str, int] | None


def review(db: sa.Connection, fixture: Fixture, result: MatchResult) -> None:
    """Benches those versions of a newly stored match that have had too many bad matches."""
    for bot_index, version in enumerate(fixture.versions):
        faults = [game.fault for game in forfeited_by(bot_index, result.games) if game.fault]
        causes = [fault.cause.value for fault in faults]
        if version.is_house or not _is_bad(len(faults), fixture.games, causes):
            continue
        forgiven = sa.select(schema.versions.c.forgiven_match_id).filter_by(id=version.id)
        latest = (
            rows.select(_Conduct, matches, entries)
            .join_from(matches, entries)
            .where(entries.c.version_id == version.id, matches.c.state == MatchState.FINISHED)
            .where(matches.c.id > forgiven.scalar_subquery())
            .order_by(matches.c.id.desc())
            .limit(RECENT_MATCHES)
        )
        recent = rows.fetch(db, _Conduct, latest)
        bad = sorted(m.match_id for m in recent if _is_bad(m.forfeits, m.games, m.causes or ()))
        if len(bad) >= BAD_MATCHES:
            reason = (
                f"it failed to start or forfeited over {BAD_SHARE:.0%} of its games in matches "
                f"{', '.join(map(str, bad))}, lately with: {faults[0]}"
            )
            versions.bench(db, version, reason)
            log.info("%s is benched: %s", versions.label_of(version), reason)


def _is_bad(forfeits: int, games: int, causes: Collection[str]) -> bool:
    # A failed start costs only one game, but can hold a slot for half a minute.
    return forfeits > BAD_SHARE * games or Cause.NO_START.value in causes
