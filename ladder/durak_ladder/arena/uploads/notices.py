"""Tells an owner what follows from a change, in the same words on the site and in a terminal."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.deadline import in_its_zone, zone_of
from durak_ladder.errors import NotFoundError
from durak_ladder.names import split_version
from durak_ladder.store.bots import entry_choice
from durak_ladder.store.bots.versions import BotVersion, label_of, qualifying, versions_of
from durak_ladder.store.db.schema import Status
from durak_ladder.store.matches import finals
from durak_ladder.store.people import history
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_referee.bots.packing import left_out_notice


class ShownEntry(NamedTuple):
    """An owner's entry, as it is shown to them. A label is empty if there is no such version."""

    label: str
    why: str
    chosen: str
    notice: str


def playing_label(db: sa.Connection, bot: str) -> str:
    """Returns the label of the bot's version that is on the boards, or "" if it has none."""
    with suppress(NotFoundError):
        return next((label_of(v) for v in versions_of(db, bot) if v.current), "")
    return ""


def outlook(db: sa.Connection, bot: str, it: str = "") -> str:
    """Says what will become of the bot's versions that are still qualifying, if it has any.

    `it` is the label of a version that the previous sentence named, and is then called "It".
    """
    name = split_version(bot)[0]
    waiting = [v for v in versions_of(db, name) if v.status == Status.QUALIFYING]
    if wanted := [(v.wanted, label_of(v)) for v in waiting if v.wanted]:
        heir, playing = max(wanted)[1], playing_label(db, name)
        heir = "It" if heir == it else heir
        if playing:
            return f"{heir} takes over from {playing} once it has qualified."
        return f"{heir} plays once it has qualified."
    if waiting:
        return f"{label_of(waiting[0])} is still qualifying, but plays only if you activate it."
    return ""


def outlook_of(db: sa.Connection, user: User) -> str:
    """Says what will become of all the owner's versions that are still qualifying."""
    names = {version.name for version in qualifying(db) if version.owner_id == user.id}
    return joined(*(outlook(db, name) for name in sorted(names)))


def after_upload(version: BotVersion, replaced: str, taken: str, left_out: Sequence[str]) -> str:
    """Tells what an upload has done.

    `replaced` is the label of the version that was on the boards before. `taken` is the name that a
    new bot wanted, if somebody else has it.
    """
    told = [f"The name {taken} is taken, so this bot is called {version.name}."] if taken else []
    if version.current and replaced != label_of(version):
        told.append(f"It plays again, in place of {replaced}." if replaced else "It plays again.")
    return joined(*told, left_out_notice(left_out))


def after_change(
    db: sa.Connection, user: User, closes_at: datetime | None, bot: str, it: str = ""
) -> str:
    """Tells what is to come after a change to a bot. In a contest, it names the owner's entry."""
    if not is_contest(db, user, closes_at):
        return outlook(db, bot, it)
    entry = entry_of(db, user, zone_of(closes_at))
    words = f"Your entry for the final is {entry.label}, {entry.why}."
    words = words if entry.label else "You have no entry for the final."
    return joined(outlook(db, bot, it), entry.notice or words)


def is_contest(db: sa.Connection, user: User, closes_at: datetime | None) -> bool:
    """Tells whether this owner takes part in a contest, and so should be told of their entry."""
    return not user.reference and bool(
        closes_at or user.member or entry_choice.choice_of(db, user.id)
    )


def pending(db: sa.Connection, user: User, waiting: int, zone: tzinfo) -> str:
    """Tells of requests whose answer the owner may have missed. `waiting` are in the inbox."""
    if waiting:
        return f"The ladder has yet to check {waiting} of your uploads and changes."
    for last in history.latest(db, [Action.UPLOADED, Action.REFUSED], 1, user.id):
        if last.action == Action.REFUSED:
            when = in_its_zone(last.at, zone)
            return f"Your last upload, on {when}, was refused — {last.subject}"
    return ""


def entry_of(db: sa.Connection, user: User, zone: tzinfo) -> ShownEntry:
    entry, heir = entry_choice.entry_of(db, user.id), entry_choice.prospective_entry_of(db, user.id)
    chosen, label, notice = _label(entry_choice.choice_of(db, user.id)), _label(entry), ""
    why = "as you chose" if label == chosen else "your newest version on the boards"
    # An unpublished final is a secret. An owner is told of it only if we would otherwise name a
    # version that is not in it.
    if not user.reference and (frozen_at := finals.frozen_at(db)):
        frozen = _label(entry_choice.frozen_entry_of(db, user.id))
        if {frozen} != {label, _label(heir)}:
            notice = (
                f"The organiser froze the entries on {in_its_zone(frozen_at, zone)}, so the final "
                f"gets {frozen or 'none of yours'}. Later changes count only if it is frozen anew."
            )
            notice += f" You have since chosen {chosen}." if chosen not in ("", frozen) else ""
            return ShownEntry(frozen, "as it was frozen", chosen, notice)
    if heir and heir != entry:
        instead = f", in place of {label}" if label else ""
        notice = (
            f"{label_of(heir)} becomes your entry for the final once it has qualified{instead}."
        )
    return ShownEntry(label, why, chosen, notice)


def _label(version: BotVersion | None) -> str:
    return label_of(version) if version else ""


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
