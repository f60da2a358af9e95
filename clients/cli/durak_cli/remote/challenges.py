"""`durak challenge` plays a private match on a ladder, and `durak challenges` finds it again."""

import os
import time
from itertools import chain
from json import loads
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from durak_cli import options
from durak_cli.output.files import open_record
from durak_cli.output.match_report import say_match, say_verdict
from durak_cli.output.terminal import Progress, counted, indented, note, say, say_json, say_table
from durak_cli.remote.connection import CALL_SECONDS, POLL_SECONDS, Connection, LoginFlags
from durak_cli.remote.results import as_dict, minute
from durak_cli.remote.uploading import packed
from durak_ladder.records.files import RecordWriter
from durak_protocol.metadata import CHALLENGE_GAMES, MOST_CHALLENGE_GAMES
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.bots.archives import is_archive
from durak_referee.bots.arguments import split_name
from durak_referee.bots.programs import RUNTIMES
from durak_referee.errors import BotError
from durak_referee.result import last_lines
from durak_referee.text import one_line
from durak_rules.records import Record

_BOT_HELP = "A program, a folder or an archive, or your own NAME[@N] on the ladder."


def challenge(
    flags: LoginFlags,
    bot: Annotated[str, Argument(metavar="BOT", help=_BOT_HELP)],
    rivals: Annotated[
        list[str], Argument(metavar="RIVAL", help="One to three bots on the ladder.")
    ],
    games: Annotated[
        int, options.number("The games to play.", 1, MOST_CHALLENGE_GAMES)
    ] = CHALLENGE_GAMES,
    record: options.RecordTo = None,
    json: options.Json = False,
) -> None:
    """Play your bot against a ladder's bots, unrated and in private."""
    if len(rivals) > 3:
        raise BadParameter(f"a table has room for 3 rivals, not {len(rivals)}")
    with open_record(record, ()) as writer, flags.connect() as connection:
        number = _start(connection, bot, pb.ChallengeTerms(rivals=rivals, games=games))
        note(f"This is challenge {number}.")
        _report(connection, _wait_for(connection, number), writer, json)


def challenges(
    flags: LoginFlags,
    number: Annotated[
        int | None,
        Argument(min=1, max=options.MAX_ID, metavar="ID", help="Wait for this one, and show it."),
    ] = None,
    record: options.RecordTo = None,
    log: Annotated[bool, Option("--log", help="Show what your bot printed instead.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Stop it, and drop its games.")] = False,
    json: options.Json = False,
) -> None:
    """List your last challenges, or show or cancel one."""
    if (record or log or cancel) and not number:
        raise BadParameter("--record, --log and --cancel are for one challenge: give its ID too")
    if log + cancel + bool(record or json) > 1:
        raise BadParameter("--log and --cancel each go with no other of this command's own flags")
    with open_record(record, ()) as writer, flags.connect() as connection:
        if not number:
            _say_list(connection, json)
        elif cancel:
            ladder, metadata = connection
            ladder.CancelChallenge(pb.CancelChallengeRequest(id=number), CALL_SECONDS, metadata)
            ended = _wait_for(connection, number).challenge
            say(f"Challenge {number} is over: {ended.reason or 'it had finished already'}.")
        elif not log:
            _report(connection, _wait_for(connection, number), writer, json)
        elif text := _wait_for(connection, number).log:
            say(text.rstrip("\n"))
        else:
            note("It printed nothing.")


def _start(connection: Connection, bot: str, terms: pb.ChallengeTerms) -> int:
    (ladder, metadata), Request = connection, pb.StartChallengeRequest
    named, path = split_name(bot)
    first_word = "".join(path.split()[:1])
    is_here = any(os.path.exists(os.path.expanduser(each)) for each in (path, first_word))
    is_like_a_file = "/" in path or is_archive(path) or Path(path).suffix in RUNTIMES
    if not (is_here or named or is_like_a_file):
        terms.bot = bot
        return ladder.StartChallenge(iter([Request(terms=terms)]), CALL_SECONDS, metadata).id
    with packed(bot) as (header, chunks):
        terms.upload.CopyFrom(header)
        requests = chain([Request(terms=terms)], (Request(chunk=chunk) for chunk in chunks))
        return ladder.StartChallenge(requests, metadata=metadata).id


def _wait_for(connection: Connection, number: int) -> pb.GetChallengeResponse:
    (ladder, metadata), asked = connection, pb.GetChallengeRequest(id=number)
    found = ladder.GetChallenge(asked, CALL_SECONDS, metadata)
    try:
        with Progress(found.challenge.games, "games", found.challenge.played).shown() as progress:
            while found.challenge.state == "waiting":
                progress.advance(found.challenge.played - progress.done)
                time.sleep(POLL_SECONDS)
                # With `wait_for_ready`, the call also outlasts a restart of the server.
                found = ladder.GetChallenge(asked, CALL_SECONDS, metadata, wait_for_ready=True)
    except BaseException:
        note(f"The ladder keeps it: `durak challenges {number}` shows it, and --cancel stops it.")
        raise
    return found


def _report(
    connection: Connection, found: pb.GetChallengeResponse, writer: RecordWriter | None, json: bool
) -> None:
    (ladder, metadata), ended = connection, found.challenge
    if not found.summary:
        raise BotError(f"challenge {ended.id} has no result: {ended.reason}", last_lines(found.log))
    if writer:
        lines = ladder.GetRecords(pb.GetRecordsRequest(challenge=ended.id), CALL_SECONDS, metadata)
        writer.write(Record.parse(line.record) for line in lines)
    summary = loads(found.summary)
    if json:
        say_json(summary | {"challenge": ended.id})
    else:
        say_match(summary, len(ended.bots))
        say_verdict(summary, "--games")
    if ended.reason:
        note(f"The challenge ended early: {ended.reason}.", style="yellow")
    name, forfeits = one_line(ended.bots[0]), summary["bots"][0]["forfeits"]
    if forfeits:
        note(f"\n{name} forfeited {counted(forfeits, 'game')}.", style="yellow")
        note(f"The end of its log:\n{indented(last_lines(found.log))}")
    if found.log:
        note(f"`durak challenges {ended.id} --log` shows what {name} printed.")


def _say_list(connection: Connection, json: bool) -> None:
    ladder, metadata = connection
    listed = as_dict(ladder.ListChallenges(pb.ListChallengesRequest(), CALL_SECONDS, metadata))
    if json:
        say_json(listed)
        return
    rows = [
        [
            *(each["id"], each["state"].replace("waiting", "under way"), minute(each["created"])),
            *(each["bots"][0], ", ".join(each["bots"][1:]), f"{each['played']} of {each['games']}"),
            "" if each["score"] is None else f"{each['score']:.1%}",
        ]
        for each in listed["challenges"]
    ]
    say_table([">ID", "State", "Made (UTC)", "Bot", "Rivals", ">Games", ">Score"], rows)
