"""Lists the commands of `durak`, runs one, and reports its errors."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import FrameType
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

from durak_cli.options import with_flag_set
from durak_cli.output import install, terminal
from durak_referee.errors import ArenaError, BotError

# Each section of `durak --help` names modules, and the commands that each module defines.
COMMANDS = {
    "Write a bot": {
        "author.new": "new",
        "author.bring": "bring",
        "author.check": "check",
        "author.play": "play",
        "author.train": "train",
    },
    "Play on this machine": {
        "local.match": "match",
        "local.tournament": "tournament",
        "local.tune": "tune",
        "author.referee": "referee",
    },
    "Study records": {
        "records.verify": "verify trace",
        "records.rate": "rate",
        "records.replay": "replay",
        "records.analyse": "analyse",
        "author.rerun": "rerun",
    },
    "Enter a ladder": {
        "remote.own_bots": "login submit log activate retire entry download",
        "remote.challenges": "challenge challenges",
    },
    "Read a ladder": {
        "remote.results": "standings versions matches head-to-head records",
        "author.bring": "platform",
    },
    "Host a ladder": {
        "admin.serve": "serve doctor",
        "admin.users": "user",
        "admin.upkeep": "history void remove export backup copy-db",
    },
    "Run a contest": {"admin.final": "final", "admin.audit": "audit", "admin.upkeep": "status"},
}
MODULE_OF = {
    name: f"durak_cli.{module}"
    for section in COMMANDS.values()
    for module, names in section.items()
    for name in names.split()
}


class _Overview(TyperGroup):
    """Lists the commands by section in plain text. Typer's panels show `<bool>` beside flags."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, section in COMMANDS.items():
            names = " ".join(section.values()).split()
            with formatter.section(title):
                formatter.write_dl([(n, self.commands[n].get_short_help_str(200)) for n in names])


def build_app(arguments: Sequence[str] = ()) -> Typer:
    """Imports only the command that the arguments name, if they name one, so it starts sooner."""
    names = [name for name in arguments[:1] if name in MODULE_OF] or list(MODULE_OF)
    app = Typer(
        cls=_Overview,
        callback=_durak,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [] if arguments == ["--version"] else names:
        command = getattr(import_module(MODULE_OF[name]), name.replace("-", "_"))
        if isinstance(command, Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(with_flag_set(command))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(install.version_line())
        raise Exit


def _durak(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Programs play throw-in Durak against each other, for Elo."""


def _on_signal(number: int, _: FrameType | None) -> None:
    # Exiting unwinds the stack as Ctrl-C does, so bots are stopped and files are closed.
    sys.exit(128 + number)


def main() -> None:
    install.warn_if_stale()  # This comes first, because stale binaries may fail to load.
    # These must be set before gRPC loads. Its own resolver can miss the name servers of a VPN.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_DNS_RESOLVER", "native")
    app = build_app(sys.argv[1:])
    gc.freeze()  # Later garbage collections then skip all that was imported.
    signal.signal(signal.SIGTERM, _on_signal)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup ignores it.
        signal.signal(signal.SIGHUP, _on_signal)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="durak")
    except ArenaError as error:
        terminal.note(f"Error: {error}", style="red")
        if isinstance(error, BotError) and error.log:
            terminal.note(f"The end of its output:\n{terminal.indented(error.log)}")
        sys.exit(1)
