"""What anybody can read of a ladder."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from durak_cli import options
from durak_cli.options import table_sizes
from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import counted, say, say_json, say_table, titled
from durak_cli.remote import connection
from durak_cli.remote.connection import CALL_SECONDS, Login
from durak_referee.text import one_line, printable

if TYPE_CHECKING:
    from google.protobuf.message import Message

TableSizes = Annotated[
    list[int] | None,
    typer.Option(
        min=2,
        max=4,
        metavar="N",
        help="Unset, the smallest table that is played. Repeated, each.",
    ),
]


def platform(
    server: connection.Server = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
    json: options.Json = False,
) -> None:
    """Show the processor, C library, runtimes and Python packages that a ladder's bots get."""
    its = Login.of(server, None, tls_ca, insecure).platform()
    if json:
        say_json(asdict(its))
        return
    say(one_line(f"{its.system} on {its.processor} {its.processor_model}, {its.c_library}"))
    for title, versions in (("Runtime", its.runtimes), ("Python package", its.python_packages)):
        say()
        say_table([title, "Version"], versions.items())


def standings(
    seats: TableSizes = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read a data folder instead of a server.")
    ] = None,
    db: options.Db = None,
    server: connection.Server = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
    json: options.Json = False,
) -> None:
    """Show a ladder's board."""
    sizes = table_sizes(seats, json)
    if data:
        from durak_ladder.locations import database_url
        from durak_ladder.store.bots import read_bots
        from durak_ladder.store.db.database import Store

        with closing(Store(data, url=database_url(data, db))) as store, store.read() as view:
            boards = {title: asdict(read_bots.standings(view, n)) for title, n in sizes.items()}
    else:
        from durak_protocol.v1 import ladder_pb2 as pb

        with Login.of(server, None, tls_ca, insecure).connected() as (ladder, _):
            boards = {
                title: _plain(ladder.GetStandings(pb.GetStandingsRequest(seats=n), CALL_SECONDS))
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
                f"{row['name']}@{row['version']}",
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


def versions(
    bot: options.BotName,
    server: connection.Server = None,
    token: connection.Token = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
    json: options.Json = False,
) -> None:
    """List a bot's versions, and tell its owner why one failed or was benched."""
    from durak_protocol.v1 import ladder_pb2 as pb

    with Login.of(server, token, tls_ca, insecure).connected() as (ladder, metadata):
        listed = _plain(
            ladder.ListVersions(pb.ListVersionsRequest(bot=bot), CALL_SECONDS, metadata)
        )
    if json:
        return say_json(listed)
    rows = []
    for version in listed["versions"]:
        elo = {rating["seats"]: _with_margin(rating) for rating in version["ratings"]}
        rows.append(
            [
                f"{version['name']}@{version['number']}",
                version["state"],
                _minute(version["submitted"]),
                version["digest"][:12],
                *(elo.get(seats, "") for seats in (2, 3, 4)),
            ]
        )
    say_table(["Version", "State", "Submitted (UTC)", "Files", ">Elo at 2", ">at 3", ">at 4"], rows)
    for row, version in zip(rows, listed["versions"], strict=True):
        if version["reason"]:
            say(one_line(f"{row[0]}, {row[1]}: {version['reason']}"))
    return None


def matches(
    bot: Annotated[str, typer.Argument(metavar="[NAME[@N]]", help="Unset, all bots.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=200, metavar="N", help="How many.")] = 20,
    before: Annotated[
        int, typer.Option(min=0, max=options.MAX_ID, metavar="ID", help="Only older matches.")
    ] = 0,
    server: connection.Server = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
    json: options.Json = False,
) -> None:
    """List a ladder's matches, newest first."""
    from durak_protocol.v1 import ladder_pb2 as pb

    with Login.of(server, None, tls_ca, insecure).connected() as (ladder, _):
        request = pb.ListMatchesRequest(bot=bot, limit=limit, before=before)
        listed = _plain(ladder.ListMatches(request, CALL_SECONDS))
    if json:
        return say_json(listed)
    return say_table(
        [">Match", "State", "Scheduled (UTC)", "Seed hash", "Scores"],
        [
            [
                m["id"],
                m["state"],
                _minute(m["scheduled"]),
                m["seed_hash"][:12],
                _scores(m["entries"]),
            ]
            for m in listed["matches"]
        ],
    )


def head_to_head(
    bot: options.BotName,
    seats: TableSizes = None,
    server: connection.Server = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
    json: options.Json = False,
) -> None:
    """Show how a bot has done against each opponent, worst first."""
    from durak_protocol.v1 import ladder_pb2 as pb

    sizes = table_sizes(seats, json)
    with Login.of(server, None, tls_ca, insecure).connected() as (ladder, _):
        for size in titled(sizes):
            request = pb.GetHeadToHeadRequest(bot=bot, seats=size)
            met = _plain(ladder.GetHeadToHead(request, CALL_SECONDS))
            (say_json if json else _say_opponents)(met)


def _say_opponents(met: dict[str, Any]) -> None:
    say_table(
        ["Opponent", ">Games", ">Score"],
        [
            [f"{row['name']}@{row['version']}", f"{row['games']:,}", f"{row['score']:.1%}"]
            for row in met["opponents"]
        ],
    )


def records(
    match: options.MatchId,
    server: connection.Server = None,
    tls_ca: connection.Authority = None,
    insecure: connection.Insecure = False,
) -> None:
    """Print the games of a ladder's match, as a record file."""
    from durak_protocol.v1 import ladder_pb2 as pb

    with Login.of(server, None, tls_ca, insecure).connected() as (ladder, _):
        # All at once, or a paused pager would run into the deadline.
        for response in list(ladder.GetRecords(pb.GetRecordsRequest(match=match), CALL_SECONDS)):
            print(printable(response.record))


def _plain(message: "Message") -> dict[str, Any]:
    """Like protobuf's own JSON, but with every field there: null where it is unset."""
    plain: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            value = [_plain(item) for item in value]
        elif field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type:
            value = value.ToJsonString()
        plain[field.name] = value
    return plain


def _interval(row: dict[str, Any]) -> str:
    return "anchor" if row["low"] == row["high"] else f"{row['low']:.0f} to {row['high']:.0f}"


def _with_margin(rating: dict[str, Any]) -> str:
    return f"{rating['elo']:.0f} ±{rating['high'] - rating['elo']:.0f}"


def _minute(moment: str) -> str:
    return moment[:16].replace("T", " ")


def _scores(entries: Iterable[dict[str, Any]]) -> str:
    return ", ".join(
        f"{e['name']}@{e['version']}" + ("" if e["score"] is None else f" {e['score']:.0%}")
        for e in entries
    )
