"""The arguments and flags that several commands share.

A single flag is a type alias, such as `Json`. Flags that always come together are the fields of a
dataclass, such as `RunFlags`, which a command takes as one parameter called `flags`.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

Command = Callable[..., None]


def with_flag_set(command: Command) -> Command:
    """Replaces the parameter `flags` by its fields, because Typer needs a parameter per flag."""
    own = dict(signature(command).parameters)
    if "flags" not in own:
        return command
    flag_set = own.pop("flags").annotation
    shared = signature(flag_set).parameters

    @wraps(command)
    def call(**values: object) -> None:
        flags = flag_set(**{name: values.pop(name) for name in shared})
        command(flags=flags, **values)

    call.__signature__ = Signature([*own.values(), *shared.values()])  # type: ignore[attr-defined]
    return call


def command_group(help: str, *subcommands: Command) -> Typer:
    """Joins subcommands under their functions' names. That of `import_` is `import`."""
    group = Typer(help=help, no_args_is_help=True)
    for command in subcommands:
        group.command(command.__name__.removesuffix("_"))(with_flag_set(command))
    return group


def number(help: str, least: int = 1, most: int | None = None, metavar: str = "N") -> object:
    """Declares a flag that takes a whole number."""
    return Option(min=least, max=most, metavar=metavar, help=help)


MAX_DEALS = 10**9
MAX_ID = 2**31 - 1
MAX_JOBS = 1024
MAX_PORT = 65535
BOT = Argument(
    metavar="BOT",
    help="A house bot's name, a program (executable, .py, .js, .jar), a folder or archive with a "
    "bot.toml, or a quoted command line. Quote a folder to give it arguments. NAME=BOT names it.",
)

Bots = Annotated[list[str] | None, BOT]
BotName = Annotated[str, Argument(metavar="NAME[@N]", help="A ladder's bot, or its version N.")]
MatchId = Annotated[int, Argument(min=1, max=MAX_ID, metavar="MATCH_ID")]
RecordFile = Annotated[
    Path, Argument(metavar="FILE", help="A record file, or - for standard input.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[
    str | None, Option(metavar="TEXT", help="The seed that fixes the deals. Default: random.")
]
RecordTo = Annotated[Path | None, Option(metavar="FILE", help="Write the games to this file.")]
TrustBots = Annotated[
    bool, Option("--no-sandbox", help="Run archives and teams' entries with all your rights.")
]
OpenPort = Annotated[
    int | None, number("The port for your bot. Default: 50051, or any free one.", 0, MAX_PORT)
]
Db = Annotated[
    str | None,
    Option(metavar="URL", envvar="DURAK_DB", help="The ladder's PostgreSQL database, if any."),
]


def table_sizes(seats: Sequence[int] | None, json: bool) -> dict[str, int]:
    """Returns the values of --seats by their titles. Without the flag, the only size is 0."""
    sizes = {f"{size} seats": size for size in seats or [0]}
    if json and len(sizes) > 1:
        raise BadParameter(
            "--json prints one table size: run the command once for each", param_hint="--seats"
        )
    return sizes
