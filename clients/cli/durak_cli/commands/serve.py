"""`durak serve` and `durak doctor`."""

import gc
import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from durak_cli import numerics, options
from durak_cli.server_log import start_logging
from durak_cli.terminal import indented, note, say
from durak_ladder.addresses import join_address
from durak_ladder.arena.settings import DEFAULT_PORT, SETTINGS_FILE, Settings, load_settings


def serve(
    data: options.Data = options.DEFAULT_DATA,
    db: options.Db = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"Settings. Unset, {SETTINGS_FILE} in the data folder."),
    ] = None,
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
        bool, typer.Option("--insecure", help="Take tokens without TLS, even off loopback.")
    ] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run uploads with this user's full rights.")
    ] = False,
) -> None:
    """Host a ladder: take uploads, play matches and keep the standings."""
    numerics.use_one_thread()
    from durak_ladder.arena.server import open_arena

    settings = load_settings(
        config or _settings_file(data),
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
    os.environ.pop("DURAK_DB", None)  # no referee or bot is to inherit the password
    start_logging()
    if not settings.sandbox:
        note("The sandbox is off: any upload can do all that this user can.", style="yellow")
    with open_arena(data, settings) as arena:
        gc.freeze()  # or each full collection holds up all pages while it walks the libraries
        _say_first_steps(data, settings, arena.port, arena.web_port)
        arena.runner.run()


def _settings_file(data: Path) -> Path | None:
    return data / SETTINGS_FILE if (data / SETTINGS_FILE).is_file() else None


def _say_first_steps(data: Path, settings: Settings, port: int, web_port: int) -> None:
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    address = join_address(host, port)
    flags = f"--server {address}"
    if settings.tls_cert:
        flags = f"--server NAME_IN_CERTIFICATE:{port}"
    elif settings.insecure:
        flags += " --insecure"
    say(f"The website is at http{'s' * bool(settings.tls_cert)}://{join_address(host, web_port)}/")
    say(f"The ladder is open at {address}. To enter a bot, in another terminal:\n")
    folder = shlex.quote(str(data.absolute()))
    say(f"    export DURAK_TOKEN=$(durak user add me --data {folder})")
    say(f"    durak submit bot.py {flags} --wait")
    say(f"    durak standings {flags}\n")


def doctor(data: options.Data = options.DEFAULT_DATA) -> None:
    """Check that the sandbox works on this machine, and say how to mend it."""
    from durak_referee.sandbox.doctor import diagnose

    if problem := diagnose(load_settings(_settings_file(data)).limits):
        say(f"The sandbox does not work here:\n{indented(problem.cause)}", style="red")
        say(f"To mend it:\n{indented(problem.fix)}")
        raise typer.Exit(1)
    say("The sandbox works: two house bots played a game in it.", style="green")
    for runtime, ending in (("node", ".js"), ("java", ".jar")):
        found = shutil.which(runtime)
        say(f"{ending} bots " + (f"run on {found}." if found else f"need {runtime}: install it."))
