"""Benches a version that keeps forfeiting."""

import logging

import sqlalchemy as sa

from durak_ladder.losses import forfeited_by
from durak_ladder.store import schema, versions
from durak_ladder.store.matches import Fixture
from durak_ladder.store.schema import MatchState, entries, matches
from durak_referee.result import MatchResult

# By matches rather than by games, as one crash can forfeit most of a match.
RECENT_MATCHES = 10
BAD_MATCHES = 3
BAD_SHARE = 0.1

log = logging.getLogger("ladder")


def review(db: sa.Connection, fixture: Fixture, result: MatchResult) -> bool:
    """Looks at the versions of a match that has just been stored. True if it benched any."""
    benched = False
    for place, version in enumerate(fixture.versions):
        forfeited = forfeited_by(place, result.games)
        if version.is_house or len(forfeited) <= BAD_SHARE * fixture.games:
            continue
        forgiven = sa.select(schema.versions.c.forgiven_match_id).filter_by(id=version.id)
        recent = db.execute(
            sa.select(matches.c.id, matches.c.games, entries.c.forfeits)
            .join(entries)
            .where(entries.c.version_id == version.id, matches.c.state == MatchState.FINISHED)
            .where(matches.c.id > forgiven.scalar_subquery())
            .order_by(matches.c.id.desc())
            .limit(RECENT_MATCHES)
        )
        bad = sorted(row.id for row in recent if row.forfeits > BAD_SHARE * row.games)
        if len(bad) >= BAD_MATCHES:
            reason = (
                f"it forfeited over {BAD_SHARE:.0%} of its games in matches "
                f"{', '.join(map(str, bad))}, lately with: {forfeited[0].fault}"
            )
            versions.bench(db, version.id, reason)
            log.info("%s is benched: %s", versions.label_of(version), reason)
            benched = True
    return benched
