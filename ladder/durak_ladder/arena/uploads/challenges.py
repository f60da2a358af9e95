"""Checks an owner's request for a challenge, and stores it. A refused one costs no quota."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads.clerk import EMPTY_FILE
from durak_ladder.errors import DeniedError, LimitError
from durak_ladder.names import checked_name
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.inbox import PAYLOAD
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.db.schema import ChallengeState
from durak_ladder.store.disk import flush_tree, size_of
from durak_ladder.store.matches import challenges
from durak_ladder.store.matches.challenges import KEPT, Candidate, Challenge
from durak_ladder.store.people import history
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_protocol.metadata import CHALLENGE_GAMES, MOST_CHALLENGE_GAMES
from durak_referee.bots.packing import stage
from durak_referee.errors import ArenaError
from durak_referee.spec import RESERVED_NAMES


class Request(NamedTuple):
    bot: str
    """This is one of the owner's versions, or with a `file_name` any name for the upload."""
    rivals: Sequence[str]
    games: int = CHALLENGE_GAMES
    file_name: str = ""
    form: str = ""
    """This id tells a web form that was sent twice from a second form."""


def check(db: sa.Connection, user: User, request: Request, settings: Settings) -> list[BotVersion]:
    """Returns the versions that are to play, or raises the reason why they cannot."""
    if not settings.challenges_per_day:
        raise DeniedError("the organiser has turned challenges off")
    if not 1 <= len(request.rivals) <= 3:
        raise ArenaError(f"a challenge has 1, 2 or 3 rivals, not {len(request.rivals)}")
    if not 1 <= request.games <= MOST_CHALLENGE_GAMES:
        raise ArenaError(f"a challenge has 1 to {MOST_CHALLENGE_GAMES:,} games")
    own = [] if request.file_name else [versions.own_version(db, user, request.bot)]
    rivals = [versions.find_version(db, name) for name in request.rivals]
    playing = {version.id for version in versions.playing(db)}
    for rival in rivals:
        is_own = rival.owner_id == user.id and rival.status in versions.PROVEN
        if not (rival.id in playing or is_own):
            raise ArenaError(f"the bot {label_of(rival)} is not playing: choose from the standings")
    history.require_room_for_a_challenge(db, user.id, settings.challenges_per_day)
    if len(_waiting(db, user)) >= KEPT:
        raise LimitError(f"{KEPT} of your challenges are waiting: let one of them end first")
    return own + rivals


def accept(
    ladder: Ladder, user: User, request: Request, settings: Settings, home: Path
) -> Challenge:
    """Stores a challenge. `home` holds any upload, and is deleted unless the challenge needs it."""
    upload, name, is_needed = None, "", False
    try:
        with host_errors():
            if request.file_name:
                with ladder.store.read() as db:  # Unpacking takes far longer than this check.
                    if not _repeated(db, user, request):
                        check(db, user, request, settings)
                ladder.files.require_free(settings.keep_free_mb)
                name, upload = _unpack(home, request)
                ladder.files.require_free(settings.keep_free_mb)
        with ladder.store.write() as db:
            if earlier := _repeated(db, user, request):
                return earlier
            challenge = _store(db, user, request, settings, name, upload)
        is_needed = upload is not None
    finally:
        if not is_needed:
            shutil.rmtree(home, ignore_errors=True)
    ladder.news.set()
    return challenge


def _waiting(db: sa.Connection, user: User) -> list[Challenge]:
    return [old for old in challenges.of(db, user) if old.state == ChallengeState.WAITING]


def _repeated(db: sa.Connection, user: User, request: Request) -> Challenge | None:
    sent = (old for old in challenges.of(db, user) if request.form and old.form == repr(request))
    return next(sent, None)


def _unpack(home: Path, request: Request) -> tuple[str, Candidate]:
    if not (home / PAYLOAD).is_file() or not (home / PAYLOAD).stat().st_size:
        raise ArenaError(EMPTY_FILE)
    bot = stage(home / PAYLOAD, request.file_name, home / "files")
    (home / PAYLOAD).unlink()
    flush_tree(home)
    folder = str(Path(bot.folder).relative_to(home.parent))
    files = {
        "folder": folder,
        "run": bot.run,
        "line_tables": bot.line_tables,
        "size": size_of(home),
    }
    return checked_name(request.bot or bot.name), files


def _store(
    db: sa.Connection,
    user: User,
    request: Request,
    settings: Settings,
    name: str,
    upload: Candidate | None,
) -> Challenge:
    lineup = check(db, user, request, settings)
    held = [old.upload for old in _waiting(db, user)]
    if (
        sum(each["size"] for each in [upload, *held] if each)
        > settings.storage_per_owner_mb * 10**6
    ):
        raise LimitError(
            f"your waiting challenges would take over {settings.storage_per_owner_mb:,} MB: "
            "let one of them end first, or make the bot smaller"
        )
    # `durak rate` would take an upload called `greedy` for its anchor.
    wanted = [f"{name}#1" if name in RESERVED_NAMES else name] if upload else []
    wanted += map(label_of, lineup)
    names = [
        f"{each}#{wanted[: n + 1].count(each)}" if each in wanted[:n] else each
        for n, each in enumerate(wanted)
    ]
    what = f"{', '.join(names[1:])} with {names[0]}"
    history.note(db, user.actor, Action.CHALLENGED, what, user.id)
    ids, form = [version.id for version in lineup], request.form and repr(request)
    return challenges.add(
        db, user, form=form, bots=names, version_ids=ids, upload=upload, games=request.games
    )
