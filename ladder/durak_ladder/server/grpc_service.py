"""Answers the calls of ladder.proto.

`grpc_calls` runs the plain methods in threads, and turns an `ArenaError` into the call's status.
"""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import asdict
from typing import Any, BinaryIO

import grpc
from anyio import CapacityLimiter, to_thread

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads import challenges as requests
from durak_ladder.arena.uploads import notices
from durak_ladder.arena.uploads.arrival import Arrival
from durak_ladder.arena.uploads.clerk import Receipt
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.names import split_version
from durak_ladder.server.grpc_calls import Call
from durak_ladder.settings import Settings
from durak_ladder.store.bots import logs, read_bots, versions
from durak_ladder.store.bots.inbox import PAYLOAD
from durak_ladder.store.bots.naming import Naming
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.db.database import host_errors
from durak_ladder.store.matches import challenges, read_matches
from durak_ladder.store.matches.challenges import Challenge
from durak_ladder.store.people import users
from durak_ladder.store.people.history import Action
from durak_ladder.store.people.users import User
from durak_protocol.metadata import CHALLENGE_GAMES, CHUNK, token_in
from durak_protocol.v1 import ladder_pb2 as pb
from durak_protocol.v1.ladder_pb2_grpc import LadderServiceServicer
from durak_referee.errors import ArenaError
from durak_referee.running.host import Platform
from durak_referee.text import one_line

PACKET = 500
MAX_NOTE = 200
DEFAULT_PAGE = 20

RpcContext = grpc.ServicerContext


class LadderService(LadderServiceServicer):
    def __init__(
        self, ladder: Ladder, settings: Settings, intake: Intake, platform: Callable[[], Platform]
    ) -> None:
        self._platform = platform
        self._ladder, self._settings, self._intake = ladder, settings, intake
        self._read, self._zipping = ladder.store.read, CapacityLimiter(1)

    def WhoAmI(self, request: pb.WhoAmIRequest, context: RpcContext) -> pb.WhoAmIResponse:
        return pb.WhoAmIResponse(user=self._user(context).name)

    async def Submit(self, _: object, call: Call) -> pb.SubmitResponse:  # type: ignore[override]
        user = await call.in_thread(self._user, call)
        header = (await call.read() or pb.SubmitRequest()).header
        if not header.file_name:
            raise ArenaError("send a header with the file's name first")
        if len(header.note) > MAX_NOTE:
            raise ArenaError(f"the note is over the limit of {MAX_NOTE} characters: shorten it")
        naming = Naming.EXACT if header.name and not header.name_is_default else Naming.DEFAULT
        with call.uploading():
            async with self._intake.admitting(user, header.size, call.connection) as arrival:
                await _receive(call, arrival, self._intake)
                with call.working():
                    # The answer must hold the version, so this waits for as long as it takes.
                    receipt = await self._intake.upload(
                        arrival,
                        header.file_name,
                        header.size,
                        header.name,
                        naming,
                        note=one_line(header.note),
                        patience=None,
                    )
        version = receipt.version
        assert version
        described = await call.in_thread(self._version, version, user)
        chosen = (await call.in_thread(self._entry, user)).chosen
        other = "" if chosen == label_of(version) else chosen
        return pb.SubmitResponse(
            version=described, known=receipt.known, chosen=other, notice=receipt.notice
        )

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

    async def Download(  # type: ignore[override]
        self, request: pb.DownloadRequest, call: Call
    ) -> AsyncIterator[pb.DownloadResponse]:
        with call.working():  # Zipping is slow, so it has a thread of its own.
            label, file = await to_thread.run_sync(
                self._zipped, call, request.bot, limiter=self._zipping
            )
        with file:
            while chunk := file.read(CHUNK):
                yield pb.DownloadResponse(version=label, chunk=chunk)

    async def StartChallenge(self, _: object, call: Call) -> pb.StartChallengeResponse:  # type: ignore[override]
        user = await call.in_thread(self._user, call)
        terms = (await call.read() or pb.StartChallengeRequest()).terms
        upload, games = terms.upload, terms.games or CHALLENGE_GAMES
        wanted = requests.Request(terms.bot or upload.name, terms.rivals, games, upload.file_name)
        await call.in_thread(self._check, user, wanted)  # A refusal comes before a long upload.
        with call.uploading():
            async with self._intake.admitting(
                user, upload.size, call.connection, is_entry=False
            ) as arrival:
                await _receive(call, arrival, self._intake)
                with call.working():
                    challenge = await self._intake.challenge(arrival, wanted)
        return pb.StartChallengeResponse(id=challenge.id)

    def GetChallenge(
        self, request: pb.GetChallengeRequest, context: RpcContext
    ) -> pb.GetChallengeResponse:
        user = self._user(context)
        with self._read() as db:
            found = challenges.find(db, user, request.id)
            log = challenges.log_of(db, found)
        summary = json.dumps(found.summary) if found.summary else ""
        return pb.GetChallengeResponse(challenge=_challenge(found), summary=summary, log=log)

    def CancelChallenge(
        self, request: pb.CancelChallengeRequest, context: RpcContext
    ) -> pb.CancelChallengeResponse:
        self._ladder.cancel_challenge(self._user(context), request.id)
        return pb.CancelChallengeResponse()

    def ListChallenges(
        self, request: pb.ListChallengesRequest, context: RpcContext
    ) -> pb.ListChallengesResponse:
        user = self._user(context)
        with self._read() as db:
            return pb.ListChallengesResponse(challenges=map(_challenge, challenges.of(db, user)))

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

    async def GetRecords(  # type: ignore[override]
        self, request: pb.GetRecordsRequest, call: Call
    ) -> AsyncIterator[pb.GetRecordsResponse]:
        matches, sent = self._lines(request, call), 0  # type: ignore[arg-type]
        while (lines := await call.in_thread(next, matches, None)) is not None:
            for line in lines:
                yield pb.GetRecordsResponse(record=line)
            if 0 < request.limit <= (sent := sent + len(lines)):
                return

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

    def _check(self, user: User, wanted: requests.Request) -> None:
        with self._read() as db:
            requests.check(db, user, wanted, self._settings)

    def _zipped(self, context: Any, bot: str) -> tuple[str, BinaryIO]:
        return self._ladder.zipped(self._user(context), bot, self._settings.keep_free_mb)

    def _lines(self, request: pb.GetRecordsRequest, context: RpcContext) -> Iterator[list[str]]:
        """Yields the lines of each match that is asked for."""
        if request.bot:
            asked = request.bot, request.against, request.lost, request.before
            for records in read_matches.records_of_bot(self._ladder.store, *asked):
                yield [record.to_json() for record in records]
            return
        user = self._user(context) if request.challenge else None
        with self._read() as db:
            if user:
                lines = challenges.lines_of(db, challenges.find(db, user, request.challenge))
            else:
                lines = [record.to_json() for record in read_matches.records_of(db, request.match)]
        yield lines

    def _entry(self, user: User) -> pb.GetEntryResponse:
        waiting, zone = self._intake.waiting_of(user), self._ladder.zone
        with self._read() as db:
            entry, why, chosen, notice = notices.entry_of(db, user, zone)
            notice = f"{notice} {notices.pending(db, user, waiting, zone)}".strip()
        # protobuf takes a datetime, though its stubs do not say so
        closes_at: Any = self._ladder.deadline_of(user)
        return pb.GetEntryResponse(
            entry=entry, chosen=chosen, closes_at=closes_at, why=why, notice=notice
        )

    def _version(self, version: BotVersion, viewer: User | None) -> pb.Version:
        with self._read() as db:
            return pb.Version(**asdict(read_bots.describe(db, [version], viewer)[0]))


def _challenge(found: Challenge) -> pb.Challenge:
    keys = "id", "state", "created", "bots", "games", "played", "reason"
    score = found.summary["bots"][0]["score"] if found.summary else None
    return pb.Challenge(score=score, **{key: getattr(found, key) for key in keys})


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
