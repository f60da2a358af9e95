"""`durak serve` and `durak doctor`.

The log of `durak serve`, which no client can flood.
"""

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
from typing import IO, TYPE_CHECKING, Annotated

import typer

from durak_cli import options
from durak_cli.admin.data_folder import prepare_to_play
from durak_cli.output.install import mention_fast_build
from durak_cli.output.terminal import indented, say
from durak_ladder.deadline import in_its_zone
from durak_ladder.locations import DEFAULT_PORT, is_wildcard, join_address
from durak_ladder.ratings import use_one_thread
from durak_referee.text import one_line

if TYPE_CHECKING:
    from durak_ladder.settings import Settings


def serve(
    data: options.Data = options.DEFAULT_DATA,
    db: options.Db = None,
    config: options.Config = None,
    host: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Unset, 127.0.0.1.")] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help=f"For gRPC. Unset, {DEFAULT_PORT}."),
    ] = None,
    web_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Unset, 8080 or else any free port."),
    ] = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    tls_cert: Annotated[str | None, typer.Option(metavar="FILE", help="A PEM chain.")] = None,
    tls_key: Annotated[str | None, typer.Option(metavar="FILE", help="Its PEM key.")] = None,
    insecure: Annotated[
        bool,
        typer.Option("--insecure", help="Allow tokens and --cluster off loopback without TLS."),
    ] = False,
    no_sandbox: options.NoSandbox = False,
) -> None:
    """Host a ladder: take uploads, play matches and keep the standings."""
    use_one_thread()
    from durak_ladder.server.assembly import open_arena
    from durak_ladder.settings import load_settings, settings_file

    settings = load_settings(
        config or settings_file(data),
        db=db,
        host=host,
        port=port,
        web_port=web_port,
        jobs=jobs,
        cluster=cluster,
        tls_cert=tls_cert,
        tls_key=tls_key,
        insecure=insecure or None,
        sandbox=False if no_sandbox else None,
    )
    start_logging()
    prepare_to_play(settings)
    with open_arena(data, settings) as arena:
        gc.freeze()  # or each full collection holds up all pages while it walks the libraries
        mention_fast_build()
        _say_first_steps(data, settings, arena.port, arena.web_port)
        arena.runner.run()


def _say_first_steps(data: Path, settings: "Settings", port: int, web_port: int) -> None:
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


def doctor(data: options.Data = options.DEFAULT_DATA) -> None:
    """Check that the sandbox works on this machine, and say how to mend it."""
    from durak_ladder.settings import load_settings, settings_file
    from durak_referee.doctor import diagnose, gist, runtime_problem
    from durak_referee.running.sandbox.runtimes import installed

    limits = load_settings(settings_file(data)).limits
    mention_fast_build()
    with _errors_held_back() as held:
        problem = diagnose(limits)
        held.seek(0)
        said = gist(held.read().decode(errors="replace"))
    if problem:
        cause = f"{problem.cause}\n{said}".strip()
        say(f"The sandbox does not work here:\n{indented(cause)}", style="red")
        say(f"To mend it:\n{indented(problem.fix)}")
        raise typer.Exit(1)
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
    """A referee's process that dies writes its traceback to our standard error."""
    with tempfile.TemporaryFile() as held, open(os.dup(2), "wb") as terminal:
        os.dup2(held.fileno(), 2)
        try:
            yield held
        finally:
            os.dup2(terminal.fileno(), 2)


LINES = 5
SECONDS = 10
LONGEST_LINE = 1000
VISITORS = "ladder.visitors"
"""The logger for whatever a client can make the ladder say as often as it likes."""


def start_logging() -> None:
    handler = _Rationed()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("ladder").setLevel(logging.INFO)


def _is_own(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "ladder" and record.name != VISITORS


class _OneLine(logging.Formatter):
    """A bot's words must not pass for a line of ours."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = one_line(super().formatMessage(record))
        return line if _is_own(record) else line[:LONGEST_LINE]


class _Rationed(logging.StreamHandler):  # type: ignore[type-arg]
    """Each source and level has a ration of its own, so that noise hides no error."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: Counter[tuple[str, int]] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        if not _is_own(record):
            if not self._seen:
                timer = Timer(SECONDS, self._sum_up)
                timer.daemon = True
                timer.start()
            self._seen[record.name, record.levelno] += 1
            if self._seen[record.name, record.levelno] > LINES:
                return
        super().emit(record)

    def close(self) -> None:
        self._sum_up()
        super().close()

    def _sum_up(self) -> None:
        assert self.lock
        with self.lock:
            left_out = sum(max(0, count - LINES) for count in self._seen.values())
            self._seen.clear()
        if left_out:
            words = f"Left out {left_out:,} more lines about clients in the last {SECONDS} s"
            self.handle(logging.LogRecord("ladder", logging.WARNING, "", 0, words, None, None))
