"""The `durak` command: its list of commands, and how it ends."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Annotated

import typer

from durak_cli.output import install, terminal
from durak_referee.errors import ArenaError, BotError

# For each panel of the help: modules, and the commands that are functions of theirs.
COMMANDS = {
    "Write a bot": {
        "author.new": "new",
        "author.bring": "bring",
        "author.check": "check",
        "author.play": "play",
    },
    "Play on this machine": {
        "local.match": "match",
        "local.tournament": "tournament",
        "author.referee": "referee",
    },
    "Study records": {
        "records.verify": "verify trace",
        "records.rate": "rate",
        "records.replay": "replay",
        "records.analyse": "analyse",
        "author.rerun": "rerun",
    },
    "Enter a ladder": {"remote.own_bots": "login submit log activate retire entry"},
    "Read a ladder": {"remote.results": "standings versions matches head-to-head records platform"},
    "Host a ladder": {
        "admin.serve": "serve doctor",
        "admin.users": "user",
        "admin.upkeep": "history void remove export backup copy-db",
    },
    "Run a contest": {"admin.final": "final", "admin.audit": "audit", "admin.upkeep": "status"},
}


def _app(first_word: str) -> typer.Typer:
    """Loads only the command that is asked for, if one is, to start sooner."""
    listed = [
        (name, module, panel)
        for panel, modules in COMMANDS.items()
        for module, names in modules.items()
        for name in names.split()
    ]
    chosen = [row for row in listed if row[0] == first_word]
    app = typer.Typer(
        help="Programs play throw-in Durak against each other, for Elo.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None if chosen else "markdown",  # only the overview needs panels
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, module, panel in chosen or listed:
        command = getattr(import_module(f"durak_cli.{module}"), name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(install.version_line())
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def _on_signal(number: int, _: FrameType | None) -> None:
    # Unwinds like Ctrl-C, so that bots are stopped and files are closed.
    sys.exit(128 + number)


def main() -> None:
    install.warn_if_stale()  # first, as stale binaries may not even load
    app = _app("".join(sys.argv[1:2]))
    gc.freeze()  # spares later collections, and the exit, a walk through all that was imported
    signal.signal(signal.SIGTERM, _on_signal)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _on_signal)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="durak")
    except ArenaError as error:
        terminal.note(f"Error: {error}", style="red")
        if isinstance(error, BotError) and error.log:
            terminal.note(f"The end of its output:\n{terminal.indented(error.log)}")
        sys.exit(1)
