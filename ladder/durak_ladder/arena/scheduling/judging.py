"""Decides whether an upload has qualified, by one rule for the server and the final.

A version fails only by its own fault. Any fault of the host leaves it waiting.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.jobs import Qualifier
from durak_ladder.executors.base import Executor
from durak_ladder.ratings.sums.losses import forfeited_by
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.logs import log_text
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.db import schema
from durak_referee.bots.programs import RUNTIMES
from durak_referee.errors import HostError, NoStartError
from durak_referee.result import MatchResult
from durak_referee.running.host import Platform
from durak_referee.text import listed

_OFFERS = sa.select(schema.ladder.c.offers)


def judge(
    ladder: Ladder, executor: Executor, job: Qualifier, played: Future[MatchResult]
) -> Qualifier | None:
    """Judges the games of the job's first spec, and returns what is left to play, if anything.

    Raises `HostError` if those games show nothing about the version, and must be played again.
    """
    try:
        result = played.result()
    except NoStartError as error:
        require_offers(ladder, executor, [job.version])
        ladder.record_qualifier(job.version, error.told_of("it"), error.log)
        return None
    forfeited, failure = forfeited_by(0, result.games), None
    if forfeited:
        require_offers(ladder, executor, [job.version])
        games = f"{len(forfeited)} of {len(result.games)} games at a table of {len(result.bots)}"
        failure = f"it forfeited {games}: {forfeited[0].fault}"
    elif fault := next((game.fault for game in result.games if game.fault), None):
        raise HostError(f"greedy, the rival of {label_of(job.version)}, failed: {fault}")
    ladder.note_pace(job.version, result)
    rest = job._replace(specs=job.specs[1:], log=job.log + log_text(result.bots[0], forfeited))
    if rest.specs and not failure:
        return rest
    ladder.record_qualifier(job.version, failure, rest.log)
    return None


def note_offers(ladder: Ladder, platform: Platform) -> bool:
    """Stores the runtimes and packages that the server offers its bots.

    An upload that still waits keeps what it was offered when it came. Returns False while that is
    more than the platform has now, so that the caller tries again later.
    """
    here = _offers_of(platform)
    with ladder.store.read() as db:
        before = set(db.scalar(_OFFERS) or ())
        owed = before if ladder.inbox.waiting() or versions.qualifying(db) else set()
    if here | owed != before:
        with ladder.store.write() as db:
            db.execute(schema.ladder.update().values(offers=sorted(here | owed)))
    return owed <= here


def require_offers(ladder: Ladder, executor: Executor, failed: Sequence[BotVersion]) -> None:
    """Raises `HostError` if this machine lacks something that the ladder offered its bots.

    A bot that failed on such a machine may not be at fault.
    """
    with ladder.store.read() as db:
        offered = db.scalar(_OFFERS)
    # No server has stored its offers, so we assume that it had these bots' runtimes.
    if offered is None:
        programs = [word for version in failed for word in version.run[:1]]
        needed = {RUNTIMES.get(Path(program).suffix.lower(), [program])[0] for program in programs}
        offered = needed & {command[0] for command in RUNTIMES.values()}
    if lacking := sorted(set(offered) - _offers_of(executor.platform())):
        raise HostError(
            f"{listed(list(map(label_of, failed)))} failed on a machine that lacks "
            f"{listed(lacking)}, which the ladder offered its bots: install what is missing, or "
            "use the PATH and the Python that the server had"
        )


def _offers_of(platform: Platform) -> set[str]:
    return {*platform.runtimes, *platform.python_packages}
