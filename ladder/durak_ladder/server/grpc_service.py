"""Answers the calls of ladder.proto.

`grpc_calls` runs the plain methods in threads, and turns an `ArenaError` into the call's status.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import grpc

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads import notices
from durak_ladder.arena.uploads.arrival import Arrival
from durak_ladder.arena.uploads.clerk import Receipt
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.names import split_version
from durak_ladder.server.grpc_calls import Call
from durak_ladder.settings import Settings
from durak_ladder.store.bots import logs, read_bots, versions
from durak_ladder.store.bots.inbox import PAYLOAD
from durak_ladder.store.bots.versions import BotVersion, Naming, label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.matches import read_matches
from durak_ladder.store.people import users
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_protocol.metadata import token_in
from durak_protocol.v1 import ladder_pb2 as pb
from durak_protocol.v1.ladder_pb2_grpc import LadderServiceServicer
from durak_referee.errors import ArenaError
from durak_referee.running.host import Platform

PACKET = 500
DEFAULT_PAGE = 20

RpcContext = grpc.ServicerContext


class LadderService(LadderServiceServicer):
    def __init__(
        self, ladder: Ladder, settings: Settings, intake: Intake, platform: Callable[[], Platform]
    ) -> None:
        self._platform = platform
        self._ladder, self._settings, self._intake = ladder, settings, intake
        self._read = ladder.store.read

    def WhoAmI(self, request: pb.WhoAmIRequest, context: RpcContext) -> pb.WhoAmIResponse:
        return pb.WhoAmIResponse(user=self._user(context).name)

    async def Submit(self, _: object, call: Call) -> pb.SubmitResponse:  # type: ignore[override]
        user = await call.in_thread(self._user, call)
        header = (await call.read() or pb.SubmitRequest()).header
        if not header.file_name:
            raise ArenaError("send a header with the file's name first")
        naming = Naming.EXACT if header.name and not header.name_is_default else Naming.DEFAULT
        with call.uploading():
            async with self._intake.admitting(user, header.size, call.connection) as arrival:
                await _receive(call, arrival, self._intake)
                with call.working():
                    # The answer must hold the version, so this waits for as long as it takes.
                    notice, version, known = await self._intake.upload(
                        arrival, header.file_name, header.size, header.name, naming, patience=None
                    )
        assert version
        described = await call.in_thread(self._version, version, user)
        chosen = (await call.in_thread(self._entry, user)).chosen
        other = "" if chosen == label_of(version) else chosen
        return pb.SubmitResponse(version=described, known=known, chosen=other, notice=notice)

    async def Retire(self, request: pb.RetireRequest, call: Call) -> pb.RetireResponse:  # type: ignore[override]
        _, receipt = await self._change(call, Action.RETIRED, request.bot)
        return pb.RetireResponse(notice=receipt.notice)

    async def Activate(self, request: pb.ActivateRequest, call: Call) -> pb.ActivateResponse:  # type: ignore[override]
        user, receipt = await self._change(call, Action.ACTIVATED, request.bot)
        version = await call.in_thread(self._version, receipt.version, user)
        return pb.ActivateResponse(version=version, notice=receipt.notice)

    async def ChooseEntry(  # type: ignore[override]
        self, request: pb.ChooseEntryRequest, call: Call
    ) -> pb.ChooseEntryResponse:
        await self._change(call, Action.CHOSE, request.bot)
        return pb.ChooseEntryResponse()

    def GetEntry(self, request: pb.GetEntryRequest, context: RpcContext) -> pb.GetEntryResponse:
        return self._entry(self._user(context))

    def GetLog(self, request: pb.GetLogRequest, context: RpcContext) -> pb.GetLogResponse:
        user = self._user(context)
        with self._read() as db:
            text = logs.log_of(db, user, request.bot, request.match, request.qualifying)
        return pb.GetLogResponse(text=text)

    def GetStandings(
        self, request: pb.GetStandingsRequest, context: RpcContext
    ) -> pb.GetStandingsResponse:
        with self._read() as db:
            return pb.GetStandingsResponse(**asdict(read_bots.standings(db, request.seats)))

    def GetVersion(
        self, request: pb.GetVersionRequest, context: RpcContext
    ) -> pb.GetVersionResponse:
        with self._read() as db:
            version = versions.find_version(db, request.bot)
        return pb.GetVersionResponse(version=self._version(version, self._viewer(context)))

    def ListVersions(
        self, request: pb.ListVersionsRequest, context: RpcContext
    ) -> pb.ListVersionsResponse:
        viewer = self._viewer(context)
        with self._read() as db:
            found = versions.versions_of(db, split_version(request.bot)[0])
            described = read_bots.describe(db, found, viewer)
        return pb.ListVersionsResponse(versions=[pb.Version(**asdict(v)) for v in described])

    def ListMatches(
        self, request: pb.ListMatchesRequest, context: RpcContext
    ) -> pb.ListMatchesResponse:
        with self._read() as db:
            limit = request.limit or DEFAULT_PAGE
            found = read_matches.list_matches(db, request.bot, request.before, limit)
        return pb.ListMatchesResponse(matches=[pb.Match(**asdict(match)) for match in found])

    def GetHeadToHead(
        self, request: pb.GetHeadToHeadRequest, context: RpcContext
    ) -> pb.GetHeadToHeadResponse:
        with self._read() as db:
            version = versions.find_version(db, request.bot)
            met = read_bots.head_to_head(db, version.id, read_bots.board_seats(db, request.seats))
        return pb.GetHeadToHeadResponse(opponents=[pb.Opponent(**asdict(row)) for row in met])

    def GetRecords(
        self, request: pb.GetRecordsRequest, context: RpcContext
    ) -> Iterator[pb.GetRecordsResponse]:
        with self._read() as db:
            records = read_matches.records_of(db, request.match)
        return (pb.GetRecordsResponse(record=record.to_json()) for record in records)

    def GetPlatform(
        self, request: pb.GetPlatformRequest, context: RpcContext
    ) -> pb.GetPlatformResponse:
        return pb.GetPlatformResponse(**asdict(self._platform()))

    def _user(self, context: RpcContext) -> User:
        with self._read() as db:
            return users.authenticate(db, token_in(context.invocation_metadata()))

    def _viewer(self, context: RpcContext) -> User | None:
        return self._user(context) if token_in(context.invocation_metadata()) else None

    async def _change(self, call: Call, action: Action, bot: str) -> tuple[User, Receipt]:
        arrived = call.connection.last_heard()
        user = await call.in_thread(self._user, call)
        with call.working():
            return user, await self._intake.change(user, action, bot, arrived)

    def _entry(self, user: User) -> pb.GetEntryResponse:
        waiting = self._intake.waiting_of(user)
        with self._read() as db:
            entry, why, chosen, notice = notices.entry_of(db, user)
            notice = f"{notice} {notices.pending(db, user, waiting)}".strip()
        # protobuf takes a datetime, though its stubs do not say so
        closes_at: Any = self._settings.closes_at
        return pb.GetEntryResponse(
            entry=entry, chosen=chosen, closes_at=closes_at, why=why, notice=notice
        )

    def _version(self, version: BotVersion, viewer: User | None) -> pb.Version:
        with self._read() as db:
            return pb.Version(**asdict(read_bots.describe(db, [version], viewer)[0]))


async def _receive(call: Call, arrival: Arrival, intake: Intake) -> None:
    def on_bytes(size: int) -> None:
        # On a slow line one chunk can take minutes, so its packets count as progress. Smaller
        # pieces do not, as they are pings and other calls.
        if size >= PACKET:
            arrival.progress(size)

    call.channel.listeners.add(on_bytes)
    written = 0
    try:
        while written <= arrival.size:
            request = await arrival.wait_for(call.read(seconds=None))
            if request is None:
                break
            arrival.progress(len(request.chunk))
            with host_errors(), (arrival.folder / PAYLOAD).open("ab") as file:
                intake.require_free(arrival)
                written += file.write(request.chunk)
    finally:
        call.channel.listeners.remove(on_bytes)
    if written != arrival.size:  # a client that is cut off must not leave half a version
        raise ArenaError("the upload is not as long as its header says: submit it again")
