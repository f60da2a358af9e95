"""`durak serve` runs a ladder and keeps its log. `durak doctor` checks its sandbox."""

import gc
import logging
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import IO, Annotated

from typer import Exit, Option

from durak_cli.admin.data_folder import DEFAULT_DATA, Data, HostingFlags, prepare_to_play
from durak_cli.admin.signals import HangUp, uninterrupted
from durak_cli.options import MAX_PORT, number
from durak_cli.output.install import mention_fast_build
from durak_cli.output.terminal import indented, say
from durak_ladder.deadline import in_its_zone
from durak_ladder.locations import DEFAULT_PORT, is_wildcard, join_address
from durak_ladder.settings import Settings, load_settings, settings_file
from durak_referee.doctor import diagnose, runtime_problem, without_tracebacks
from durak_referee.running.sandbox.runtimes import installed
from durak_referee.text import one_line

LINES = 5
SECONDS = 10
LONGEST_LINE = 1000
VISITORS = "ladder.visitors"
"""This logger takes whatever a client can make the ladder log as often as it likes."""


def serve(
    flags: HostingFlags,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="The settings. Default: arena.toml in the data folder."),
    ] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, number(f"The gRPC port. Default: {DEFAULT_PORT}.", 0, MAX_PORT)
    ] = None,
    web_port: Annotated[
        int | None, number("The website's port. Default: 8080, or any free one.", 0, MAX_PORT)
    ] = None,
    tls_cert: Annotated[str | None, Option(metavar="FILE", help="A PEM certificate chain.")] = None,
    tls_key: Annotated[str | None, Option(metavar="FILE", help="That chain's PEM key.")] = None,
) -> None:
    """Host a ladder and its website. The flags override its settings, which SIGHUP reloads."""
    # FastAPI is slow to load, and `durak --help` and `durak doctor` import this module too.
    from durak_ladder.server.assembly import open_arena

    file = config

    def read_settings() -> Settings:
        nonlocal file
        file = file or settings_file(flags.data)  # A file that has gone must not mean the defaults.
        given = {"host": host, "port": port, "web_port": web_port} | flags.overrides()
        return load_settings(file, tls_cert=tls_cert, tls_key=tls_key, **given)

    @contextmanager
    def each_round() -> Iterator[None]:
        with uninterrupted():
            if hang_up.has_come():
                arena.reload(read_settings)
            yield

    hang_up, settings = HangUp(), read_settings()
    _start_logging()
    prepare_to_play(settings)
    with open_arena(flags.data, settings) as arena:
        gc.freeze()  # Otherwise each full collection walks the libraries, and delays all pages.
        mention_fast_build()
        _say_first_steps(flags.data, settings, arena.port, arena.web_port)
        arena.runner.run(each_round)


def _say_first_steps(data: Path, settings: Settings, port: int, web_port: int) -> None:
    host = "127.0.0.1" if is_wildcard(settings.host) else settings.host
    address = join_address(host, port)
    flags = f"--server {shlex.quote(address)}"
    if settings.tls_cert:
        flags = f"--server NAME_IN_CERTIFICATE:{port}"
    elif settings.insecure:
        flags += " --insecure"
    say(f"The website is at http{'s' * bool(settings.tls_cert)}://{join_address(host, web_port)}/")
    if settings.public_url:
        say(f"Visitors reach it at {settings.public_url}/")
    if settings.closes_at:
        say(f"The deadline is {in_its_zone(settings.closes_at)}.")
    say(f"The ladder is open at {address}. To enter a bot, in another terminal:\n")
    folder = shlex.quote(str(data.absolute()))
    say(f"    export DURAK_TOKEN=$(durak user add me --data {folder})")
    say(f"    durak submit bot.py {flags} --wait")
    say(f"    durak standings {flags}\n")


def doctor(data: Data = DEFAULT_DATA) -> None:
    """Check that the sandbox works, under the limits in the data folder's arena.toml."""
    limits = load_settings(settings_file(data)).limits
    mention_fast_build()
    with _errors_held_back() as held:
        problem = diagnose(limits)
        held.seek(0)
        said = without_tracebacks(held.read().decode(errors="replace"))
    if problem:
        cause = f"{problem.cause}\n{said}".strip()
        say(f"The sandbox does not work here:\n{indented(cause)}", style="red")
        say(f"To mend it:\n{indented(problem.fix)}")
        raise Exit(1)
    say("The sandbox works: two house bots played a game in it.", style="green")
    for runtime, ending in (("node", ".js"), ("java", ".jar")):
        if not (found := installed(runtime)):
            say(f"{ending} bots need {runtime}: install it.")
        elif problem := runtime_problem(found[0], limits):
            say(f"{ending} bots cannot run: {problem.cause}", style="yellow")
            say(indented(problem.fix))
        else:
            say(f"{ending} bots run on {found[0]}.")


@contextmanager
def _errors_held_back() -> Iterator[IO[bytes]]:
    """Collects standard error in a file, as a referee that dies writes its traceback there."""
    with tempfile.TemporaryFile() as held, open(os.dup(2), "wb") as terminal:
        os.dup2(held.fileno(), 2)
        try:
            yield held
        finally:
            os.dup2(terminal.fileno(), 2)


def _start_logging() -> None:
    handler = _RationedHandler()
    layout = "%(asctime)s %(levelname)-7s %(message)s"
    handler.setFormatter(_OneLineFormatter(layout, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("ladder").setLevel(logging.INFO)


def _is_ladders_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "ladder" and record.name != VISITORS


class _OneLineFormatter(logging.Formatter):
    """Keeps each message on one line, so that a bot's text cannot forge a line of the log."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = one_line(super().formatMessage(record))
        return line if _is_ladders_own(record) else line[:LONGEST_LINE]


class _RationedHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes all of the ladder's own lines, and rations the rest, so no client can flood the log.

    Each other logger may write `LINES` lines of each level in `SECONDS`, so noise hides no error.
    gRPC's C core writes past this handler, but only if the user sets GRPC_VERBOSITY.
    """

    def __init__(self) -> None:
        super().__init__()
        self._seen: Counter[tuple[str, int]] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        if not _is_ladders_own(record):
            if not self._seen:
                timer = Timer(SECONDS, self._report_left_out)
                timer.daemon = True
                timer.start()
            self._seen[record.name, record.levelno] += 1
            if self._seen[record.name, record.levelno] > LINES:
                return
        super().emit(record)

    def close(self) -> None:
        self._report_left_out()
        super().close()

    def _report_left_out(self) -> None:
        assert self.lock
        with self.lock:
            left_out = sum(max(0, count - LINES) for count in self._seen.values())
            self._seen.clear()
        if left_out:
            words = f"Left out {left_out:,} more lines about clients in the last {SECONDS} s"
            self.handle(logging.LogRecord("ladder", logging.WARNING, "", 0, words, None, None))
