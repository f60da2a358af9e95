"""The commands with which an author uploads and manages their own bots on a ladder."""

import shlex
import sys
import time
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated

import grpc
from typer import Argument, BadParameter, Option, prompt

from durak_cli import options
from durak_cli.output.files import write_new
from durak_cli.output.terminal import note, say, say_json, titled
from durak_cli.remote.connection import CALL_SECONDS, POLL_SECONDS, Connection, LoginFlags
from durak_cli.remote.results import as_dict
from durak_cli.remote.uploading import packed
from durak_ladder.deadline import deadline_words
from durak_protocol.metadata import is_own_error
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.errors import BotError
from durak_referee.result import last_lines
from durak_referee.text import printable


def login(flags: LoginFlags) -> None:
    """Ask for your token, check it, and save it with the ladder's address."""
    chosen = flags.login(flags.token or _ask_for_token())
    with chosen.connect() as (ladder, metadata):
        user = ladder.WhoAmI(pb.WhoAmIRequest(), CALL_SECONDS, metadata).user
    say(f"You are {user} on {chosen.server}. The login is saved in {chosen.save()}.")


def _ask_for_token() -> str:
    if sys.stdin.isatty():
        return str(prompt("Token", hide_input=True, err=True))
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace")


def submit(
    flags: LoginFlags,
    bot: Annotated[str, Argument(metavar="BOT", help="A program, a folder or an archive.")],
    name: Annotated[
        str, Option(metavar="TEXT", help="The bot's name. Default: from bot.toml or the file.")
    ] = "",
    wait: Annotated[bool, Option("--wait", help="Wait to see whether it qualifies.")] = False,
    own_note: Annotated[
        str, Option("--note", metavar="TEXT", help="A note that no rival sees, such as a commit.")
    ] = "",
    json: options.Json = False,
) -> None:
    """Upload a bot to a ladder, as a new version."""
    tell = note if json else say
    with flags.connect() as connection:
        response = _upload(connection, bot, name, own_note)
        version = response.version
        label = f"{version.name}@{version.number}"
        tell(f"These files are {label} already." if response.known else f"Submitted {label}.")
        _note_if_any(response.notice)
        if response.chosen:
            note(
                f"The final still gets {response.chosen}, which your team chose: "
                "`durak entry --newest` changes that.",
                style="yellow",
            )
        version = _wait_until_judged(connection, label) if wait else version
        if json:
            say_json(as_dict(version) | {"known": response.known})
        if wait and version.state == "failed":
            asked = pb.GetLogRequest(bot=label, qualifying=True)
            output = connection.ladder.GetLog(asked, CALL_SECONDS, connection.metadata).text
            raise BotError(f"{label} did not qualify: {version.reason}", last_lines(output))
    if wait:
        tell(f"{label} has qualified, and is {version.state}. See `durak standings`.")
    elif version.state == "qualifying":
        note(f"It is qualifying: `durak versions {shlex.quote(version.name)}` shows how it does.")


def _upload(connection: Connection, bot: str, name: str, own_note: str) -> pb.SubmitResponse:
    ladder, metadata = connection
    with packed(bot, name) as (header, chunks):
        # A wrong token should fail now, and not after a long upload.
        ladder.WhoAmI(pb.WhoAmIRequest(), CALL_SECONDS, metadata)
        header.note = printable(own_note).strip()
        pieces = (pb.SubmitRequest(chunk=chunk) for chunk in chunks)
        try:
            return ladder.Submit(
                chain([pb.SubmitRequest(header=header)], pieces), metadata=metadata
            )
        except grpc.RpcError as error:
            is_answer = is_own_error(error.trailing_metadata() or ())
            if error.code() is grpc.StatusCode.UNAVAILABLE and not is_answer:
                note("No answer came. If all of the upload arrived, the ladder has kept it.")
            raise


def _note_if_any(notice: str) -> None:
    if notice:
        note(notice)


def _wait_until_judged(connection: Connection, label: str) -> pb.Version:
    ladder, metadata = connection
    note("Waiting for its qualifying games...")
    asked, delay = pb.GetVersionRequest(bot=label), ""
    while True:
        # With `wait_for_ready`, the call also outlasts a restart of the server.
        version = ladder.GetVersion(asked, CALL_SECONDS, metadata, wait_for_ready=True).version
        if version.state != "qualifying":
            return version
        if version.reason not in ("", delay):
            note(f"It is delayed, as {(delay := version.reason)}.", style="yellow")
        time.sleep(POLL_SECONDS)


def download(
    flags: LoginFlags,
    bot: options.BotName,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The zip to write. Default: NAME@N.zip.")
    ] = None,
) -> None:
    """Fetch one of your versions as an archive, which is a BOT, and print its path."""
    if out and out.suffix.lower() != ".zip":
        raise BadParameter(
            "the archive is a zip: give a name that ends in .zip", param_hint="--out"
        )
    with flags.connect() as (ladder, metadata):
        pieces = list(ladder.Download(pb.DownloadRequest(bot=bot), metadata=metadata))
    path = out or Path(f"{Path(pieces[0].version).name}.zip")  # A ladder chooses no folder.
    write_new(path, b"".join(piece.chunk for piece in pieces))
    say(str(path))


def retire(flags: LoginFlags, bot: options.BotName) -> None:
    """Take your bot, or one version of it, off the boards."""
    with flags.connect() as (ladder, metadata):
        response = ladder.Retire(pb.RetireRequest(bot=bot), CALL_SECONDS, metadata)
    say(f"{bot} is retired.")
    _note_if_any(response.notice)


def activate(flags: LoginFlags, bot: options.BotName) -> None:
    """Put an earlier, benched or retired version back on the boards."""
    with flags.connect() as (ladder, metadata):
        response = ladder.Activate(pb.ActivateRequest(bot=bot), CALL_SECONDS, metadata)
    say(f"{response.version.name}@{response.version.number} is playing.")
    _note_if_any(response.notice)


def entry(
    flags: LoginFlags,
    bot: Annotated[str | None, Argument(metavar="NAME[@N]", help="The version to enter.")] = None,
    newest: Annotated[
        bool, Option("--newest", help="Always enter your newest version on the boards.")
    ] = False,
) -> None:
    """Show or choose the version that plays for you in a contest's final."""
    if bot and newest:
        raise BadParameter("name a version or give --newest, but not both")
    with flags.connect() as (ladder, metadata):
        if bot or newest:
            ladder.ChooseEntry(pb.ChooseEntryRequest(bot=bot or ""), CALL_SECONDS, metadata)
        found = ladder.GetEntry(pb.GetEntryRequest(), CALL_SECONDS, metadata)
    if found.entry:
        say(f"Your entry is {found.entry}, {found.why}.")
    if found.notice or not found.entry:
        say(found.notice or "You have no entry.")
    if found.HasField("closes_at"):
        say(deadline_words(found.closes_at.ToDatetime(UTC).astimezone(), datetime.now(UTC)))


def log(
    flags: LoginFlags,
    bot: options.BotName,
    match: Annotated[
        list[int] | None,
        options.number("The match. Repeatable. Default: the latest.", 0, options.MAX_ID, "ID"),
    ] = None,
    qualifying: Annotated[bool, Option("--qualifying", help="Show its qualifying games.")] = False,
) -> None:
    """Show what your bot printed on the ladder."""
    requests = {"Qualifying": pb.GetLogRequest(bot=bot, qualifying=True)} if qualifying else {}
    for number in match or ([] if qualifying else [0]):
        title = f"Match {number}" if number else "Latest match"
        requests[title] = pb.GetLogRequest(bot=bot, match=number)
    with flags.connect() as (ladder, metadata):
        for request in titled(requests):
            if text := ladder.GetLog(request, CALL_SECONDS, metadata).text:
                say(text.rstrip("\n"))
            else:
                note("It printed nothing.")
