"""Carries out a request from the inbox, for the server or for a final that finds one waiting."""

import logging
import shutil
from pathlib import Path
from typing import NamedTuple

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads import notices
from durak_ladder.errors import NotFoundError
from durak_ladder.names import checked_name
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.inbox import Ticket
from durak_ladder.store.bots.naming import name_for
from durak_ladder.store.bots.versions import BotVersion, Upload, label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.disk import flush_tree, size_of
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_referee.bots.packing import digest_of, stage
from durak_referee.errors import ArenaError, HostError
from durak_referee.text import one_line

EMPTY_FILE = "the file is empty: save the bot in it, and send it again"

log = logging.getLogger("ladder")


class Receipt(NamedTuple):
    done: str = ""
    """This text tells the owner what else the request has done, and stays true."""
    outlook: str = ""
    """This text tells what is to come, as things stand."""
    version: BotVersion | None = None
    """The version that was uploaded or activated, if there is one."""
    known: bool = False
    """This is True if the bot already had a version with the uploaded files."""

    @property
    def notice(self) -> str:
        return notices.joined(self.done, self.outlook)


def carry_out(ladder: Ladder, ticket: Ticket, keep_free_mb: int) -> Receipt:
    """Carries out one ticket, and removes it from the inbox. Repeating it after a crash is safe.

    The caller must pass each owner's tickets in order, one at a time. After a `HostError` the
    ticket stays in the inbox. Any other `ArenaError` means that the request was refused.
    """
    with host_errors():
        user = _sender(ladder, ticket)
        try:
            if ticket.action is Action.UPLOADED:
                receipt = _upload(ladder, user, ticket, keep_free_mb)
            else:
                receipt = _change(ladder, user, ticket)
        except HostError:
            raise
        except ArenaError:
            ladder.inbox.remove(ticket)
            raise
        ladder.inbox.remove(ticket)
    return receipt


def _sender(ladder: Ladder, ticket: Ticket) -> User:
    try:
        with ladder.store.read() as db:
            if ticket.owner in users.former_names(db, ticket.owner_id):
                return users.account_of(db, ticket.owner_id).as_user(ticket.member)
            # The name is safer than the id, which an older database may give to somebody else.
            return users.find_user(db, ticket.owner).as_user(ticket.member)
    except NotFoundError:
        raise HostError(
            f"the database has no user {ticket.owner}, who sent {ladder.inbox.root / ticket.id}: "
            "restore a newer database, add that user, or move that folder elsewhere"
        ) from None


def _change(ladder: Ladder, user: User, ticket: Ticket) -> Receipt:
    bot, at, version = ticket.bot, ticket.arrived, None
    with ladder.store.read() as db:
        history.require_room_for_a_change(db, user.id, at)
    if ticket.action is Action.CHOSE:
        ladder.choose(user, bot, at)
        return Receipt()
    if ticket.action is Action.RETIRED:
        ladder.retire(user, bot, at)
    else:
        version = ladder.activate(user, bot, ticket.quota.bots, at)
    with ladder.store.read() as db:
        return Receipt("", notices.after_change(db, user, ladder.closes_at, bot), version)


def _upload(ladder: Ladder, user: User, ticket: Ticket, keep_free_mb: int) -> Receipt:
    scratch, counts = ladder.inbox.payload(ticket).with_name("files"), False
    try:
        with ladder.store.read() as db:
            users.require_room_for_an_upload(db, user, ticket.quota.uploads, ticket.arrived)
        counts = True
        shutil.rmtree(scratch, ignore_errors=True)  # a killed server may have left files here
        return _store(ladder, user, ticket, scratch, keep_free_mb)
    except HostError:
        raise
    except ArenaError as error:
        # The sender may be gone by now, so the history keeps the cause of the refusal.
        why = one_line(f"{ticket.file_name[:80]}: {str(error)[:600]}")
        with ladder.store.write() as db:
            if counts:
                users.count_upload(db, user, ticket.arrived)
            history.note(db, user.actor, Action.REFUSED, why, user.id, ticket.arrived)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _store(ladder: Ladder, user: User, ticket: Ticket, scratch: Path, keep_free_mb: int) -> Receipt:
    name, payload = ticket.bot and checked_name(ticket.bot), ladder.inbox.payload(ticket)
    if not ticket.size:
        raise ArenaError(EMPTY_FILE)
    if not payload.is_file() or payload.stat().st_size != ticket.size:
        raise ArenaError("the ladder lost power before the upload was on its disk: submit it again")
    ladder.files.require_free(keep_free_mb)
    bot = stage(payload, ticket.file_name, scratch)
    ladder.files.require_free(keep_free_mb)
    folder, wanted, digest = Path(bot.folder), name or checked_name(bot.name), digest_of(bot)
    flush_tree(folder)
    size = size_of(folder)
    with ladder.changing() as db:
        users.count_upload(db, user, ticket.arrived)
        name = name_for(db, user, wanted, ticket.naming, digest)
        replaced = notices.playing_label(db, name)
        upload = Upload(name, digest, bot.run, size, ticket.arrived, bot.line_tables, ticket.note)
        version, known = versions.add_version(db, user, upload, ticket.quota)
        ladder.files.keep(folder, digest)
        taken = wanted if name != wanted and version.number == 1 else ""
        done = notices.after_upload(version, replaced, taken, bot.left_out)
        it = "" if bot.left_out else label_of(version)
        outlook = notices.after_change(db, user, ladder.closes_at, version.name, it)
    log.info("%s submitted %s%s", user.name, label_of(version), " again" * known)
    return Receipt(done, outlook, version, known)
