"""Fetches Python packages into a bot's folder, in the builds that suit a ladder.

It uses uv, as pip judges a package's conditions by the Python that runs pip, and not by the target.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from durak_referee.bots.brought import BROUGHT
from durak_referee.errors import ArenaError
from durak_referee.running.host import Platform

# The SDK is built on these, so a bot gets the arena's.
ARENAS_OWN = ("numpy", "protobuf", "grpcio")
_GLIBCS = (17, 28, *range(31, 41))  # those that uv has a name for
_MARK = "# `durak bring` replaces all of this folder.\n*\n"
# A ladder's words go into a file that could also hold options.
_PIN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*==\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?")


def fetch(wanted: Sequence[str], folder: Path, platform: Platform) -> list[str]:
    """Replaces the folder's packages, or else leaves them whole. Returns what it holds now."""
    target, mark = folder / BROUGHT, folder / BROUGHT / ".gitignore"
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
        shutil.rmtree(fresh / "bin", ignore_errors=True)  # its scripts name this machine's Python
        (fresh / mark.name).write_text(_MARK)
        if target.exists():
            target.rename(Path(scratch, "old"))
        fresh.rename(target)
    return chosen.splitlines()


def _uv(words: list[str], requirements: str, platform: Platform) -> str:
    python = platform.runtimes.get("python", "")
    command = [sys.executable, "-P", "-m", "uv", "pip", *words, "--quiet", "--only-binary=:all:"]
    command += [f"--python={sys.executable}", "--no-python-downloads"]
    command += [f"--python-version={python}", f"--python-platform={_target(platform)}"]
    done = subprocess.run(command, input=requirements, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ArenaError(
            f"these packages cannot be had ready-built for {in_words(platform)}, beside the "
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


def in_words(platform: Platform) -> str:
    python = ".".join(platform.runtimes.get("python", "").split(".")[:2])
    return f"Python {python} on {platform.processor} with {platform.c_library or platform.system}"
