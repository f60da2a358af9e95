"""Flags that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from durak_referee.spec import MAX_TABLES, TimeControl

MAX_DEALS = 10**9
MAX_MS = 10**9
MAX_ID = 2**31 - 1
DEFAULT_DATA = Path("durak-data")
BOT_HELP = (
    "A house bot's name, a file (executable, .py, .js, .jar), a folder or archive "
    "with a bot.toml, or a quoted command line. Quoted, a folder takes arguments too. "
    "NAME=BOT names it."
)

Seed = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="Fixes the deals. Unset, it is 256 random bits."),
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=1024, metavar="N", help="Referee processes. Unset, one for each core."),
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
InsecureCluster = Annotated[
    bool, typer.Option("--insecure", help="Allow --cluster off loopback without TLS.")
]
Tables = Annotated[
    int, typer.Option(min=1, max=MAX_TABLES, metavar="N", help="Games at once for each bot.")
]
MoveTime = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=MAX_MS,
        metavar="MS",
        help=f"Added to the clock for each move. Unset, {TimeControl.move_ms}.",
    ),
]
BankTime = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=MAX_MS,
        metavar="MS",
        help=f"The most that a clock holds. Unset, {TimeControl.bank_ms:,}.",
    ),
]
NoMirror = Annotated[
    bool, typer.Option("--no-mirror", help="Play each deal once, instead of once from each seat.")
]
InSandbox = Annotated[
    bool, typer.Option("--sandbox", help="Run the bots as a ladder does, under its default limits.")
]
LimitsOf = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Use the sandbox, with the limits and clock of this arena.toml."
    ),
]
RecordTo = Annotated[
    Path | None, typer.Option("--record", metavar="FILE", help="Write the games to this file.")
]
LogsTo = Annotated[
    Path | None,
    typer.Option("--logs", metavar="DIR", help="Write what each bot printed to this folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seats = Annotated[int, typer.Option(min=2, max=4, metavar="N", help="Players at a table.")]
LadderSeats = Annotated[
    int | None,
    typer.Option(min=2, max=4, metavar="N", help="Unset, the smallest table that is played."),
]
RecordFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A record file, or - for standard input.")
]
Data = Annotated[Path, typer.Option(metavar="DIR", help="The ladder's data folder.")]
Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Settings. Unset, arena.toml in the data folder."),
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run uploads with this user's full rights.")
]
TrustBots = Annotated[
    bool,
    typer.Option("--no-sandbox", help="Run archives and teams' entries with all your rights."),
]
Db = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="DURAK_DB",
        help="The data folder's PostgreSQL database, if it has one.",
    ),
]
BotName = Annotated[str, typer.Argument(metavar="NAME[@N]", help="A bot, or one of its versions.")]
Name = Annotated[str, typer.Argument(metavar="NAME")]
MatchId = Annotated[int, typer.Argument(min=1, max=MAX_ID, metavar="MATCH", help="A match's id.")]


def table_sizes(seats: Sequence[int] | None, json: bool) -> dict[str, int]:
    """Those of --seats, by their titles. Without the flag, there is one size of 0."""
    sizes = {f"{size} seats": size for size in seats or [0]}
    if json and len(sizes) > 1:
        raise typer.BadParameter(
            "--json prints one table size: run the command once for each", param_hint="--seats"
        )
    return sizes
