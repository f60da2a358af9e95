"""The commands that read a ladder's boards, bots and matches."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from json import loads
from pathlib import Path
from typing import Annotated, Any

from google.protobuf.message import Message
from typer import Argument, BadParameter, Option

from durak_cli import options
from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import counted, note, say, say_json, say_table, titled
from durak_cli.remote.connection import CALL_SECONDS, LoginFlags, ServerFlags
from durak_ladder.locations import database_url
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.text import one_line, printable

RECORDS_AT_ONCE = 2000
TableSizes = Annotated[
    list[int] | None, options.number("The table size. Repeatable. Default: the smallest.", 2, 4)
]


def standings(
    flags: ServerFlags,
    seats: TableSizes = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Read a data folder instead of a server.")
    ] = None,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Show a ladder's board."""
    sizes = options.table_sizes(seats, json)
    if data:
        # The store loads SQLAlchemy and numpy, which a call to a server does not need.
        from durak_ladder.store.bots import read_bots
        from durak_ladder.store.db.database import Store

        with closing(Store(data, url=database_url(data, db))) as store, store.read() as view:
            boards = {title: asdict(read_bots.standings(view, n)) for title, n in sizes.items()}
    else:
        with flags.connect() as (ladder, _):
            boards = {
                title: as_dict(ladder.GetStandings(pb.GetStandingsRequest(seats=n), CALL_SECONDS))
                for title, n in sizes.items()
            }
    for board in titled(boards):
        (say_json if json else _say_board)(board)


def _say_board(board: dict[str, Any]) -> None:
    say_table(
        ["Rank", "Bot", "Owner", ">Elo", ">95% interval", ">Games", ">Forfeits"],
        [
            [
                rank_range(row["best_rank"], row["worst_rank"]) if row["rank"] else row["status"],
                _label(row),
                row["owner"],
                f"{row['elo']:.0f}" if row["games"] else "",
                _interval(row) if row["games"] else "",
                f"{row['games']:,}",
                f"{row['forfeit_rate']:.1%}",
            ]
            for row in board["standings"]
        ],
    )
    games = counted(board["provisional_games"], "game")
    say(f"\nTables of {board['seats']}. A new or returning version has a rank after {games}.")
    if board["waiting"]:
        say("This board waits until enough owners have bots to fill a table.")


def versions(flags: LoginFlags, bot: options.BotName, json: options.Json = False) -> None:
    """List a bot's versions. Its owner also sees notes, and why one failed or was benched."""
    with flags.connect() as (ladder, metadata):
        request = pb.ListVersionsRequest(bot=bot)
        listed = as_dict(ladder.ListVersions(request, CALL_SECONDS, metadata))
    (say_json if json else _say_versions)(listed)


def _say_versions(listed: dict[str, Any]) -> None:
    rows, reasons = [], []
    for version in listed["versions"]:
        label, state = f"{version['name']}@{version['number']}", version["state"]
        elo = {rating["seats"]: _with_margin(rating) for rating in version["ratings"]}
        ratings = [elo.get(seats, "") for seats in (2, 3, 4)]
        rows.append([label, state, minute(version["submitted"]), version["digest"][:12], *ratings])
        if version["note"]:
            reasons.append(f"{label}, note: {version['note']}")
        if version["reason"]:
            reasons.append(f"{label}, {state}: {version['reason']}")
    say_table(["Version", "State", "Submitted (UTC)", "Files", ">Elo at 2", ">at 3", ">at 4"], rows)
    for reason in reasons:
        say(one_line(reason))


def matches(
    flags: ServerFlags,
    bot: Annotated[str, Argument(metavar="NAME[@N]", help="List only this bot's matches.")] = "",
    limit: Annotated[int, options.number("The most matches to list.", 1, 200)] = 20,
    before: Annotated[int, options.number("List only older matches.", 0, options.MAX_ID, "ID")] = 0,
    json: options.Json = False,
) -> None:
    """List a ladder's matches, newest first."""
    with flags.connect() as (ladder, _):
        request = pb.ListMatchesRequest(bot=bot, limit=limit, before=before)
        listed = as_dict(ladder.ListMatches(request, CALL_SECONDS))
    (say_json if json else _say_matches)(listed)


def _say_matches(listed: dict[str, Any]) -> None:
    rows = [
        [m["id"], m["state"], minute(m["scheduled"]), m["seed_hash"][:12], _scores(m["entries"])]
        for m in listed["matches"]
    ]
    say_table([">Match", "State", "Scheduled (UTC)", "Seed hash", "Scores"], rows)


def head_to_head(
    flags: ServerFlags, bot: options.BotName, seats: TableSizes = None, json: options.Json = False
) -> None:
    """Show how a bot has done against each opponent, worst first."""
    sizes = options.table_sizes(seats, json)
    with flags.connect() as (ladder, _):
        for size in titled(sizes):
            request = pb.GetHeadToHeadRequest(bot=bot, seats=size)
            met = as_dict(ladder.GetHeadToHead(request, CALL_SECONDS))
            (say_json if json else _say_opponents)(met)


def _say_opponents(met: dict[str, Any]) -> None:
    rows = [
        [_label(row), f"{row['games']:,}", "-" if row["undecided"] else f"{row['score']:.1%}"]
        for row in met["opponents"]
    ]
    say_table(["Opponent", ">Games", ">Score"], rows)


def records(
    flags: ServerFlags,
    match: Annotated[int | None, Argument(min=1, max=options.MAX_ID, metavar="MATCH_ID")] = None,
    bot: Annotated[
        list[str] | None, Option(metavar="NAME[@N]", help="Print this bot's rated games instead.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="NAME[@N]", help="With --bot, only games against this bot. Repeatable."),
    ] = None,
    lost: Annotated[
        bool, Option("--lost", help="With --bot, only its losses, shared ones too.")
    ] = False,
) -> None:
    """Print the games of a ladder's match or bot, as a record file."""
    if bool(match) + len(bot or ()) != 1 or ((against or lost) and not bot):
        raise BadParameter("give either a match's id, or one --bot with any --against and --lost")
    request = pb.GetRecordsRequest(
        match=match or 0,
        bot=bot[0] if bot else "",
        against=against,
        lost=lost,
        limit=RECORDS_AT_ONCE,
    )
    with flags.connect() as (ladder, _):
        # Each call is read to its end first, because a paused pager would make it time out.
        while lines := [response.record for response in ladder.GetRecords(request, CALL_SECONDS)]:
            print(printable("\n".join(lines)), flush=True)
            if match:
                return
            request.before = loads(lines[-1])["match"]
    if not request.before:
        note("No game matches.")


def as_dict(message: Message) -> dict[str, Any]:
    """Converts a message for JSON. Unlike protobuf's converter, it keeps unset fields, as None."""
    fields: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            value = [as_dict(item) if field.message_type else item for item in value]
        elif field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type:
            value = value.ToJsonString()
        fields[field.name] = value
    return fields


def _interval(row: dict[str, Any]) -> str:
    return "anchor" if row["low"] == row["high"] else f"{row['low']:.0f} to {row['high']:.0f}"


def _with_margin(rating: dict[str, Any]) -> str:
    return f"{rating['elo']:.0f} ±{rating['high'] - rating['elo']:.0f}"


def minute(moment: str) -> str:
    return moment[:16].replace("T", " ")


def _label(row: dict[str, Any]) -> str:
    return f"{row['name']}@{row['version']}"


def _scores(entries: Iterable[dict[str, Any]]) -> str:
    return ", ".join(
        _label(e) + ("" if e["score"] is None else f" {e['score']:.0%}") for e in entries
    )
