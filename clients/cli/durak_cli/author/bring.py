"""`durak platform` shows what a ladder's bots run on, and `durak bring` fetches packages for it.

`bring` uses uv, because pip judges a package's conditions by its own Python, not by the target's.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import tomlkit
from typer import Argument, BadParameter, Option

from durak_cli.options import Json
from durak_cli.output.terminal import note, say, say_json, say_table
from durak_cli.remote.connection import CALL_SECONDS, ServerFlags
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.bots.entries import entry_folder
from durak_referee.bots.manifest import find_manifest, read_manifest
from durak_referee.bots.programs import OWN_PACKAGES, package_key
from durak_referee.config_files import small_text
from durak_referee.errors import ArenaError
from durak_referee.running.host import Platform, this_platform
from durak_referee.text import one_line

# The SDK is built on these packages, so a bot always gets the arena's copies.
ARENAS_OWN = ("numpy", "protobuf", "grpcio")
_GLIBCS = (17, 28, *range(31, 41))  # uv has a target for each of these minor versions.
_MARK = "# `durak bring` replaces all of this folder.\n*\n"
# A ladder's versions go into a file that can also hold uv's options, so only plain pins pass.
_PIN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*==\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?")


def platform(flags: ServerFlags, json: Json = False) -> None:
    """Show the processor, runtimes and packages that a ladder's bots get."""
    its = _ladders_platform(flags)
    if json:
        say_json(asdict(its))
        return
    say(one_line(f"{its.system} on {its.processor} {its.processor_model}, {its.c_library}"))
    for title, versions in (("Runtime", its.runtimes), ("Python package", its.python_packages)):
        say()
        say_table([title, "Version"], versions.items())


def _ladders_platform(flags: ServerFlags) -> Platform:
    with flags.connect() as (ladder, _):
        its = ladder.GetPlatform(pb.GetPlatformRequest(), CALL_SECONDS)
    machine = its.system, its.processor, its.processor_model, its.c_library
    lists = (dict(sorted(found.items())) for found in (its.runtimes, its.python_packages))
    return Platform(*machine, *lists)


def bring(
    flags: ServerFlags,
    folder: Annotated[Path, Argument(metavar="BOT_DIR")],
    package: Annotated[
        list[str] | None, Argument(metavar="PACKAGE", help="A package to add to those in bot.toml.")
    ] = None,
    here: Annotated[bool, Option("--here", help="Fetch for this machine instead.")] = False,
) -> None:
    """Fetch Python packages into a bot's folder, built for its ladder."""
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
        target = this_platform() if here else _ladders_platform(flags)
    except ArenaError as error:
        raise ArenaError(f"{error}\nWith --here, it fetches for this machine instead.") from None
    note(f"Fetching for {_in_words(target)}...")
    settings[keys.get("packages", "packages")] = wanted
    if bot.files and OWN_PACKAGES not in bot.files:
        settings[keys["files"]] = [*bot.files, OWN_PACKAGES]
    try:
        chosen = fetch(wanted, folder, target)
        manifest.write_text(settings.as_string(), encoding="utf-8")
    except OSError as error:
        raise ArenaError(f"cannot write in {folder}: {error.strerror}") from None
    say(f"{folder / OWN_PACKAGES} holds {', '.join(chosen) or 'nothing, as the arena has it all'}.")
    if _in_words(target) != _in_words(this_platform()):
        note(
            f"This machine has {_in_words(this_platform())}. If the bot does not start here, give "
            f"the arena its own copies, which come first: pip install {shlex.join(wanted)}"
        )


def _wanted(listed: object, added: list[str]) -> list[str]:
    """Joins the requirements. If two name the same package, the later one is kept."""
    by_name = {}
    for each in [*(listed if isinstance(listed, list) else [listed]), *added]:
        text = each.strip() if isinstance(each, str) else ""
        if not (name := re.fullmatch(r"([A-Za-z0-9][\w.-]*)([ \[<>=!~;@].*)?", text)):
            raise ArenaError(f"{each!r} is not a package: write onnxruntime, or 'scipy>=1.14'")
        by_name[package_key(name[1])] = text
    if not by_name:
        raise BadParameter("name a package, as bot.toml lists none")
    return list(by_name.values())


def fetch(wanted: Sequence[str], folder: Path, platform: Platform) -> list[str]:
    """Replaces the folder's packages, and returns their pins. A failure changes nothing."""
    target, mark = folder / OWN_PACKAGES, folder / OWN_PACKAGES / ".gitignore"
    if target.exists() and not (
        mark.is_file() and mark.read_bytes().split() == _MARK.encode().split()
    ):
        raise ArenaError(f"{target} was not made by this command, which would replace it: move it")
    with tempfile.TemporaryDirectory(prefix=".bring-", dir=folder) as scratch:
        fresh = Path(scratch, "fresh")
        pins = [f"{name}=={version}" for name, version in platform.python_packages.items()]
        Path(scratch, "pins").write_text("\n".join(filter(_PIN.fullmatch, pins)))
        flags = ["--no-header", "--no-annotate", *(f"--no-emit-package={n}" for n in ARENAS_OWN)]
        flags += ["--constraints", Path(scratch, "pins").absolute().as_uri(), "-"]
        chosen = _uv(["compile", *flags], "\n".join(wanted), platform)
        fresh.mkdir()
        flags = ["--no-deps", "--link-mode=copy", f"--target={fresh}", "--requirements", "-"]
        _uv(["install", *flags], chosen, platform)
        shutil.rmtree(fresh / "bin", ignore_errors=True)  # Its scripts name this machine's Python.
        (fresh / mark.name).write_text(_MARK)
        if target.exists():
            target.rename(Path(scratch, "old"))
        fresh.rename(target)
    return chosen.splitlines()


def _uv(words: list[str], requirements: str, platform: Platform) -> str:
    python = platform.runtimes.get("python", "")
    command = [sys.executable, "-P", "-m", "uv", "pip", *words, "--quiet", "--only-binary=:all:"]
    command += [f"--python={sys.executable}", "--no-python-downloads"]
    if platform != this_platform():  # A named target is the oldest of its kind, such as macOS 13.
        command += [f"--python-version={python}", f"--python-platform={_target(platform)}"]
    done = subprocess.run(command, input=requirements, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ArenaError(
            f"these packages cannot be had ready-built for {_in_words(platform)}, beside the "
            f"versions that are installed there. Nothing was changed.\n{done.stderr.rstrip()}"
        )
    return done.stdout


def _target(platform: Platform) -> str:
    if platform.system == "Darwin":
        return f"{platform.processor}-apple-darwin"
    if glibc := re.match(r"glibc 2\.(\d+)", platform.c_library):
        newest = max((minor for minor in _GLIBCS if minor <= int(glibc[1])), default=_GLIBCS[0])
        return f"{platform.processor}-manylinux_2_{newest}"
    return f"{platform.processor}-unknown-linux-musl"


def _in_words(platform: Platform) -> str:
    python = ".".join(platform.runtimes.get("python", "").split(".")[:2])
    return f"Python {python} on {platform.processor} with {platform.c_library or platform.system}"
