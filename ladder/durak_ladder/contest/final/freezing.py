"""Drafts a final's plan from the organiser's flags and today's entries, and freezes it."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.contest.final.forecast import Paces
from durak_ladder.contest.final.plan import (
    Finalist,
    FrozenLimits,
    PassMark,
    Plan,
    canonical,
    sha256,
)
from durak_ladder.contest.final.stages import opening_size
from durak_ladder.deadline import zone_of
from durak_ladder.names import name_key, split_version
from durak_ladder.settings import Settings
from durak_ladder.store.bots import entry_choice, versions
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.db.schema import SEASON, Status, now
from durak_ladder.store.matches import finals
from durak_ladder.store.people import history
from durak_ladder.store.people.history import ORGANISER, Action
from durak_referee.errors import ArenaError
from durak_rules.deals import new_seed

DEFAULT_GAMES_PER_ENTRY = 1000
DEFAULT_PLACES = 3
MAX_ENTRIES = 1000
FILLERS = ("greedy", "heuristic")


class FinalOptions(NamedTuple):
    """Holds the organiser's flags, named as in `Plan`. None stands for the default."""

    games: int | None = None
    hours: float | None = None
    places: int | None = None
    seats: int | None = None
    name: str = SEASON
    marks: Sequence[tuple[str, float | None]] = ()
    """Each pass mark is a bot's name and a score, which is par if it is None."""


def draft(
    db: sa.Connection, settings: Settings, options: FinalOptions, slots: int
) -> tuple[Plan, Sequence[BotVersion]]:
    """Returns a plan with today's entries, and the versions of its bots. Nothing is stored."""
    seats = options.seats or settings.seats[0]
    if seats not in settings.seats:
        sizes = " and ".join(map(str, settings.seats))
        raise ArenaError(f"this ladder's bots have qualified at {sizes} seats, and not at {seats}")
    entered = _select_entries(db, seats)
    places = min(options.places or DEFAULT_PLACES, sum(version.competes for version in entered))
    games = options.games or DEFAULT_GAMES_PER_ENTRY * len(entered)
    if options.hours:
        paces = Paces(db, entered, seats, places)
        games = paces.games_in(3600 * options.hours, settings.match_games, slots)
    elif games < seats * len(entered):
        raise ArenaError(
            f"{len(entered)} bots at {seats} seats need at least --games {seats * len(entered)}"
        )
    examiners = [_examiner(db, bot) for bot, _ in options.marks]
    if len({version.bot_id for version in examiners}) < len(examiners):
        raise ArenaError("a bot can set only one pass mark: give each bot once with --pass")
    discarded = (c.subject.partition(" ") for c in history.latest(db, [Action.DISCARDED], None))
    plan = Plan(
        title=settings.title,
        name=options.name,
        frozen=now().astimezone(zone_of(settings.closes_at)),
        seed=new_seed(),
        seats=seats,
        places=places,
        games=None if options.hours else games,
        hours=options.hours,
        opening_games=opening_size(games, len(entered), seats, settings.match_games),
        match_games=settings.match_games,
        limits=FrozenLimits(**dict(settings)),
        entries=list(map(Finalist.of, entered)),
        marks=[
            PassMark(bot=Finalist.of(version), score=score or par(seats))
            for version, (_, score) in zip(examiners, options.marks, strict=True)
        ],
        discarded=[commitment for commitment, _, name in discarded if name == options.name],
    )
    return plan, [*entered, *examiners]


def par(seats: int) -> float:
    return 1 - 1 / seats


def _examiner(db: sa.Connection, bot: str) -> BotVersion:
    version = versions.find_version(db, bot)
    if version.competes:
        raise ArenaError(f"{version.name} is a team's bot: --pass takes a house or reference bot")
    if version.status != Status.QUALIFIED:
        raise ArenaError(f"{versions.label_of(version)} is {version.status}: give --pass another")
    return version


def _select_entries(db: sa.Connection, seats: int) -> Sequence[BotVersion]:
    """Returns each team's entry, followed by the bots that do not compete."""
    teams = sorted(entry_choice.entries(db).values(), key=lambda version: version.owner_id)
    if len(teams) < 2:
        raise ArenaError(
            f"a final needs two teams with a bot, and there are {len(teams)}: "
            "`durak status` lists those without one"
        )
    playing = versions.playing(db)
    entered = [*teams, *(version for version in playing if version.reference)]
    # With fewer than two bots to spare, one that fails could leave no full table.
    if seats > 2 and len(entered) < seats + 2:
        entered += [version for version in playing if version.is_house and version.name in FILLERS]
    if not seats <= len(entered) <= MAX_ENTRIES:
        raise ArenaError(
            f"a final at {seats} seats is for {seats} to {MAX_ENTRIES:,} bots, not {len(entered):,}"
        )
    return entered


def freeze(db: sa.Connection, plan: Plan, entered: Sequence[BotVersion]) -> str:
    """Stores the plan and the entries, and returns the commitment."""
    text = canonical(plan.model_dump(mode="json"))
    finals.freeze(db, plan.name, plan.frozen, text, entered)
    history.note(db, ORGANISER, Action.FROZE, f"{sha256(text)} {plan.name}".strip())
    return sha256(text)


def require_same(plan: Plan, options: FinalOptions) -> None:
    """Refuses to resume a final with flags that differ from its frozen plan."""
    for flag in ("games", "hours", "places", "seats"):
        value = getattr(options, flag)
        value = value and (min(value, len(plan.teams)) if flag == "places" else value)
        if value not in (None, frozen := getattr(plan, flag)):
            raise _frozen_otherwise(plan, flag, [f"{frozen:.10g}"] if frozen else [])
    asked = {name_key(split_version(bot)[0]): s or par(plan.seats) for bot, s in options.marks}
    if asked and asked != {name_key(mark.bot.name): mark.score for mark in plan.marks}:
        raise _frozen_otherwise(
            plan, "pass", [f"{m.bot.name}:{100 * m.score:g}" for m in plan.marks]
        )


def _frozen_otherwise(plan: Plan, flag: str, values: Sequence[str]) -> ArenaError:
    frozen = f"with --{flag} {' and '.join(values)}" if values else f"without --{flag}"
    return ArenaError(
        f"this final was frozen {frozen}: leave that flag out, "
        f"or start afresh after {finals.command('discard', plan.name)}"
    )
