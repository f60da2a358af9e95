"""The `durak` command: its list of commands, and how it ends."""

import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from durak_cli import terminal
from durak_cli.commands import match, rate, referee, tournament, verify
from durak_referee.errors import ArenaError, BotError, HostError

app = typer.Typer(
    help="Programs play throw-in Durak against each other, for Elo.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (match.match, tournament.tournament, referee.referee, verify.verify, rate.rate):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("durak-arena"))
        raise typer.Exit


@app.callback()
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
        if isinstance(error, HostError) and "sandbox" in str(error):
            terminal.note("`durak doctor` says how to mend the sandbox.")
        if isinstance(error, BotError) and error.log:
            terminal.note(f"The end of its output:\n{terminal.indented(error.log)}")
        sys.exit(1)
