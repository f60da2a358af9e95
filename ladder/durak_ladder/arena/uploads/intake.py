"""Takes in owners' uploads and changes. All its coroutines run on the server's one event loop.

A team's entry must not depend on the server's load. So a request is stamped and put in the inbox
when its last byte arrives, and nothing on that way may wait for a lock. Each owner's requests are
then carried out in order, whether or not the sender is still waiting for the answer.
"""

import asyncio
import logging
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, Lock, to_thread

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads import challenges
from durak_ladder.arena.uploads.arrival import Arrival
from durak_ladder.arena.uploads.clerk import Receipt, carry_out
from durak_ladder.arena.uploads.repeats import LatestForms
from durak_ladder.connections import ClientConnection
from durak_ladder.deadline import in_its_zone
from durak_ladder.errors import KeptError, LimitError, UnavailableError
from durak_ladder.settings import Settings
from durak_ladder.store.bots.inbox import TICKET, Ticket
from durak_ladder.store.bots.naming import Naming
from durak_ladder.store.bots.versions import Quota
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.matches.challenges import KEPT, Challenge
from durak_ladder.store.people import users
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_referee.bots.archives import MAX_PACKED, TOO_LARGE_PACKED
from durak_referee.bots.builds import file_digest
from durak_referee.errors import ArenaError, BotError, HostError

UPLOADS_AT_ONCE = 4
"""The most uploads that a user may send at once, and the most requests that wait for an answer."""
MOST_WAITING = 50
"""The most requests that one user may have in the inbox."""
SMALL_UPLOAD = 20 * 10**6
ANSWER_SECONDS = 30
"""After this long, a sender is told only that the request is kept."""
RETRY_SECONDS = 10
_DOING = {Action.CHOSE: "choosing", Action.ACTIVATED: "activating", Action.RETIRED: "retiring"}

_Outcome = asyncio.Future[Receipt | ArenaError]
log = logging.getLogger("ladder")
visitors_log = logging.getLogger("ladder.visitors")


class Intake:
    def __init__(self, ladder: Ladder, settings: Settings) -> None:
        self.sandbox_problem: str | None = None
        self._ladder, self._settings, self._inbox = ladder, settings, ladder.inbox
        self._arrivals: set[Arrival] = set()
        self._queues: dict[int, dict[Ticket, _Outcome]] = {}
        self._workers: dict[int, asyncio.Task[None]] = {}
        self._forms = LatestForms[Receipt]()
        # Each kind of work has its own threads, so that those which wait for the database's lock
        # hold up no other. Unpacking few uploads at once also bounds the memory and the disk.
        self._small, self._large = CapacityLimiter(3), CapacityLimiter(1)
        self._changes, self._flushes = CapacityLimiter(2), CapacityLimiter(8)
        self._candidates, self._challengers = CapacityLimiter(3), defaultdict[int, Lock](Lock)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """Resumes the requests that an earlier server left in the inbox."""
        with host_errors():
            self._inbox.clear_unfinished()
            for ticket in self._inbox.waiting():
                self._enqueue(ticket)
        yield

    @asynccontextmanager
    async def admitting(
        self, user: User, size: int, connection: ClientConnection, is_entry: bool = True
    ) -> AsyncIterator[Arrival]:
        """Admits an upload, or refuses it before any byte is read. Hold it for the whole upload.

        The bot of a challenge is no entry, so neither the deadline nor the hourly limit applies.
        """
        if self.sandbox_problem:
            broken = "this ladder takes no uploads, as its sandbox does not work"
            raise UnavailableError(
                f"{broken}: the organiser can run `durak doctor`",
                on_site=f"{broken}: tell the organiser, and try again later",
            )
        if size > MAX_PACKED:
            raise BotError(TOO_LARGE_PACKED)
        began = connection.last_heard()
        if is_entry:
            await self._require_open(user, "an upload", began)
        with host_errors():
            self._ladder.files.require_free(self._settings.keep_free_mb + 2 * size // 10**6)
            arrival = Arrival(user, size, self._inbox.new_folder(), connection, is_entry)
        try:
            self._make_room(arrival)
            self._arrivals.add(arrival)
            if is_entry:
                await to_thread.run_sync(self._check_hourly_limit, user, began)
            yield arrival
        except ArenaError as error:
            if is_entry and not isinstance(error, KeptError):
                visitors_log.info("An upload by %s was refused: %s", user.name, error)
            raise
        finally:
            self._arrivals.discard(arrival)
            _clear_unless_kept(arrival.folder)

    def require_free(self, arrival: Arrival) -> None:
        """Checks the free disk. Call it for each piece, as uploads together could fill it."""
        self._ladder.files.require_free(self._settings.keep_free_mb + arrival.size // 10**6)

    async def upload(
        self,
        arrival: Arrival,
        file_name: str,
        size: int,
        name: str,
        naming: Naming,
        form: str = "",
        note: str = "",
        patience: float | None = ANSWER_SECONDS,
    ) -> Receipt:
        """Takes an upload. Call it as soon as the payload is whole.

        Without a `name`, the files name the bot. `form` is the id of the web form that sent it.
        After `patience` seconds without an answer, this raises `KeptError`.
        """
        self._mark_whole(arrival)
        user, at = arrival.user, arrival.connection.last_heard()
        if size > MAX_PACKED:
            raise BotError(TOO_LARGE_PACKED)
        await self._require_open(user, "an upload that began in time", at)
        details = {
            "file_name": file_name,
            "size": size,
            "naming": naming,
            "form": form,
            "note": note,
        }
        ticket = self._ticket(arrival.folder, user, at, Action.UPLOADED, name, **details)
        return await self._take(ticket, patience)

    async def challenge(self, arrival: Arrival, request: challenges.Request) -> Challenge:
        """Takes a challenge once any payload is whole. It is kept even if the sender leaves."""
        self._mark_whole(arrival)
        user, turn = arrival.user, self._challengers[arrival.user.id]
        if turn.statistics().tasks_waiting >= KEPT:
            raise LimitError(f"{KEPT} of your challenges have yet to be checked: try again later")
        with host_errors():
            home = arrival.folder.rename(self._ladder.files.candidates / arrival.folder.name)
        accept = partial(challenges.accept, self._ladder, user, request, self._settings, home)

        async def in_turn() -> Challenge:
            async with turn:  # One owner's archives must not take all the threads.
                threads = self._candidates if request.file_name else None
                return await to_thread.run_sync(accept, limiter=threads)

        return await asyncio.shield(in_turn())

    async def change(self, user: User, action: Action, bot: str, at: datetime) -> Receipt:
        """Chooses, activates or retires, after all else that the owner sent before `at`."""
        await self._require_open(user, f"{_DOING[action]} {bot or 'the newest'}", at)
        with host_errors():
            folder = self._inbox.new_folder()
        try:
            return await self._take(self._ticket(folder, user, at, action, bot), ANSWER_SECONDS)
        finally:
            _clear_unless_kept(folder)

    def waiting_of(self, user: User) -> int:
        """Returns how many of the owner's requests are in the inbox. Any thread may call it."""
        return len(self._queues.get(user.id, ()))

    async def _require_open(self, user: User, what: str, at: datetime) -> None:
        if self._ladder.is_late(user, at):
            await to_thread.run_sync(
                self._ladder.refuse_late, user, what, at, limiter=self._changes
            )

    def _check_hourly_limit(self, user: User, at: datetime) -> None:
        """The upload is not counted yet, so one that never arrives uses up none of the limit."""
        with self._ladder.store.read() as db:
            users.require_room_for_an_upload(db, user, self._settings.uploads_per_hour, at)

    def _mark_whole(self, arrival: Arrival) -> None:
        """From now on, no newer upload can take this one's place."""
        if arrival.refusal:
            raise arrival.refusal
        self._arrivals.remove(arrival)

    def _make_room(self, new: Arrival) -> None:
        """Ends the idlest upload of a user who is at the limit, as its sender may be gone."""
        theirs = [
            a for a in self._arrivals if (a.user.id, a.is_entry) == (new.user.id, new.is_entry)
        ]
        if len(theirs) >= UPLOADS_AT_ONCE:
            idlest = min(theirs, key=lambda arrival: arrival.heard)
            idlest.refusal = LimitError(
                f"the limit is {UPLOADS_AT_ONCE} uploads at once, and a newer one took its place: "
                "submit it again"
            )
            self._arrivals.remove(idlest)

    def _ticket(
        self, folder: Path, user: User, at: datetime, action: Action, bot: str, **details: Any
    ) -> Ticket:
        limits = self._settings
        quota = Quota(limits.bots_per_owner, limits.storage_per_owner_mb, limits.uploads_per_hour)
        details |= {"owner": user.name, "member": user.member, "quota": quota, "bot": bot[:200]}
        return Ticket(id=folder.name, owner_id=user.id, arrived=at, action=action, **details)

    async def _take(self, ticket: Ticket, patience: float | None) -> Receipt:
        ahead = len(self._queues.get(ticket.owner_id, ()))
        if ahead >= MOST_WAITING:
            raise LimitError(f"{ahead} of your uploads and changes are waiting: try again later")
        with host_errors():
            self._inbox.put(ticket)
        answer = self._enqueue(ticket)
        with host_errors():
            await to_thread.run_sync(self._inbox.flush, ticket, limiter=self._flushes)
        await asyncio.wait([answer], timeout=patience if ahead < UPLOADS_AT_ONCE else 0)
        outcome = answer.result() if answer.done() else self._kept(ticket)
        if isinstance(outcome, ArenaError):
            raise outcome
        return outcome

    def _kept(self, ticket: Ticket) -> KeptError:
        arrived = in_its_zone(ticket.arrived, self._ladder.zone)
        what = "upload" if ticket.action is Action.UPLOADED else "change"
        kept = f"your {what} arrived on {arrived} and is kept, but the ladder has yet to check it"
        return KeptError(f"{kept}: `durak entry` shows what comes of it", on_site=kept)

    def _enqueue(self, ticket: Ticket) -> _Outcome:
        answer: _Outcome = asyncio.get_running_loop().create_future()
        if (owner := ticket.owner_id) not in self._queues:
            self._queues[owner] = {}
            self._workers[owner] = asyncio.create_task(self._work_off(owner))
        self._queues[owner][ticket] = answer
        return answer

    async def _work_off(self, owner: int) -> None:
        queue = self._queues[owner]
        while queue:
            ticket = min(queue, key=lambda ticket: ticket.arrived)
            threads = self._small if ticket.size <= SMALL_UPLOAD else self._large
            threads = threads if ticket.action is Action.UPLOADED else self._changes
            outcome: Receipt | ArenaError
            try:
                outcome = await to_thread.run_sync(self._carry_out, ticket, limiter=threads)
            except Exception as error:
                if isinstance(error, HostError) or not isinstance(error, ArenaError):
                    await self._try_later(ticket, error)
                    continue
                outcome = error
            if not (answer := queue.pop(ticket)).done():
                answer.set_result(outcome)
        del self._queues[owner], self._workers[owner]

    async def _try_later(self, ticket: Ticket, error: Exception) -> None:
        """Pauses after a fault that is not the owner's. All that they sent stays in the inbox."""
        log.warning(
            "What %s sent waits in %s, because %s",
            *(ticket.owner, self._inbox.root / ticket.id, error),
            exc_info=not isinstance(error, HostError),
        )
        for waiting, answer in self._queues[ticket.owner_id].items():
            if not answer.done():
                answer.set_result(self._kept(waiting))
        await asyncio.sleep(RETRY_SECONDS)

    def _carry_out(self, ticket: Ticket) -> Receipt:
        payload = self._inbox.payload(ticket)
        act = partial(carry_out, self._ladder, ticket, self._settings.keep_free_mb)
        with host_errors():
            form: object = ticket.id  # Only an upload from the website can repeat another ticket.
            if ticket.form and payload.is_file():
                typed = ticket.file_name, ticket.bot, ticket.naming
                form = ticket.form, typed, file_digest(payload)
            receipt = self._forms.answer(ticket.owner, form, act)
            self._inbox.remove(ticket)  # A repeat is still in the inbox.
        return receipt


def _clear_unless_kept(folder: Path) -> None:
    if not (folder / TICKET).exists():
        shutil.rmtree(folder, ignore_errors=True)
