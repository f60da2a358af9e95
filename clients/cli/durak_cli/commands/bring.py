"""`durak bring`."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import tomlkit
import typer

from durak_cli import remote
from durak_cli.output.terminal import note, say
from durak_cli.remote import Login
from durak_referee.bots.brought import BROUGHT, package_key
from durak_referee.bots.entries import entry_folder
from durak_referee.bots.manifest import find_manifest, read_manifest
from durak_referee.config_files import small_text
from durak_referee.errors import ArenaError


def bring(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A bot's folder, with a bot.toml.")],
    package: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PACKAGE]...", help="Added to those that bot.toml lists."),
    ] = None,
    here: Annotated[
        bool, typer.Option("--here", help="Fetch for this machine, and ask no ladder.")
    ] = False,
    server: remote.Server = None,
    tls_ca: remote.Authority = None,
    insecure: remote.Insecure = False,
) -> None:
    """Fetch Python packages into a bot's folder, in the builds that its ladder can run."""
    from durak_cli.packages import fetch, in_words
    from durak_referee.running.host import this_platform

    if not folder.is_dir():
        raise ArenaError(f"{folder} is not a folder: name the bot's, which `durak new` writes")
    if entry_folder(folder):
        raise ArenaError(f"{folder} is a team's entry, which must stay as it is: name your own bot")
    bot, manifest = read_manifest(folder, str(folder)), find_manifest(folder)
    assert manifest
    settings = tomlkit.parse(small_text(manifest))
    keys = {key.lower(): key for key in settings}
    wanted = _wanted(settings.unwrap().get(keys.get("packages", ""), []), package or [])
    try:
        platform = this_platform() if here else Login.of(server, None, tls_ca, insecure).platform()
    except ArenaError as error:
        raise ArenaError(f"{error}\nWith --here, it fetches for this machine instead.") from None
    note(f"Fetching for {in_words(platform)}...")
    settings[keys.get("packages", "packages")] = wanted
    if bot.files and BROUGHT not in bot.files:
        settings[keys["files"]] = [*bot.files, BROUGHT]
    try:
        chosen = fetch(wanted, folder, platform)
        manifest.write_text(settings.as_string(), encoding="utf-8")
    except OSError as error:
        raise ArenaError(f"cannot write in {folder}: {error.strerror}") from None
    say(f"{folder / BROUGHT} holds {', '.join(chosen) or 'nothing, as the arena has it all'}.")
    if in_words(platform) != in_words(this_platform()):
        note(
            f"This machine has {in_words(this_platform())}. If the bot does not start here, give "
            f"the arena its own copies, which come first: pip install {shlex.join(wanted)}"
        )


def _wanted(listed: object, added: list[str]) -> list[str]:
    """Of two that name one package, the later counts."""
    by_name = {}
    for each in [*(listed if isinstance(listed, list) else [listed]), *added]:
        text = each.strip() if isinstance(each, str) else ""
        if not (name := re.fullmatch(r"([A-Za-z0-9][\w.-]*)([ \[<>=!~;@].*)?", text)):
            raise ArenaError(f"{each!r} is not a package: write onnxruntime, or 'scipy>=1.14'")
        by_name[package_key(name[1])] = text
    if not by_name:
        raise typer.BadParameter("name a package, as bot.toml lists none")
    return list(by_name.values())
