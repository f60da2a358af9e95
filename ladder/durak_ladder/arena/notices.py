"""Tells an owner what follows from a change, in the same words on the site and in a terminal."""

from contextlib import suppress

import sqlalchemy as sa

from durak_ladder.errors import NotFoundError
from durak_ladder.store.names import split_version
from durak_ladder.store.schema import Status
from durak_ladder.store.versions import BotVersion, label_of, versions_of


def playing_label(db: sa.Connection, bot: str) -> str:
    """Of the bot's version that is on the boards, if it has one."""
    with suppress(NotFoundError):
        return next((label_of(v) for v in versions_of(db, bot) if v.current), "")
    return ""


def outlook(db: sa.Connection, bot: str, it: str = "") -> str:
    """What becomes of the bot's versions that are still qualifying, if it has any.

    `it` is the label of a version that has just been named.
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


def after_upload(db: sa.Connection, version: BotVersion, replaced: str, taken: str) -> str:
    """`replaced` was on the boards before, and `taken` is a name that a new bot could not have."""
    told = [f"The name {taken} is taken, so this bot is called {version.name}."] if taken else []
    if version.current and replaced != label_of(version):
        told.append(f"It plays again, in place of {replaced}." if replaced else "It plays again.")
    return " ".join([*told, outlook(db, version.name, it=label_of(version))]).strip()
