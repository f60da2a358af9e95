"""Chooses the host's files that a sandbox shows, which are never a whole home or project folder."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")


class Layout(NamedTuple):
    mounts: list[Path]
    """The real paths to show, none of which lies within another."""
    detours: list[Path]
    """The links on the way to the mounts, and the folders that must exist but stay empty."""


@cache
def layout(*tools: str) -> Layout:
    """Lays out the system, Python, Node, Java and these tools, at the paths that the host uses."""
    wanted = [*map(Path, _SYSTEM), Path("/etc/ld.so.cache"), Path("/etc/alternatives")]
    wanted += [*Path("/etc").glob("java*"), *_python()]
    for program in [*installed("node", "java"), *tools]:
        wanted += _program(Path(program))
    wanted = [path for path in wanted if os.path.exists(path)]
    mounts: list[Path] = []
    for path in sorted({path.resolve() for path in wanted}):
        if not within(path, mounts):
            mounts.append(path)
    # Python 3.15 warns of each missing folder that an editable install names.
    searched = [Path(path) for path in sys.path if os.path.isabs(path) and os.path.isdir(path)]
    detours = {step for path in wanted + searched for step in _detours(path)}
    detours |= {path.resolve() for path in searched}
    return Layout(mounts, sorted(step for step in detours if not within(step, mounts)))


def installed(*programs: str) -> list[str]:
    return [str(Path(path).absolute()) for path in map(shutil.which, programs) if path]


@cache
def packages() -> list[Path]:
    """Returns the folders of the packages that a Python bot needs, without importing them."""
    names = ("durak_client", "durak_rules", "durak_protocol", "grpc", "numpy")
    return [Path(spec.origin).parent for spec in map(find_spec, names) if spec and spec.origin]


def within(path: Path, roots: Iterable[Path]) -> bool:
    return any(path.is_relative_to(root) for root in roots)


def _python() -> Iterator[Path]:
    # A virtual environment finds its standard library from the program that it was made with.
    yield from map(Path, (sys.executable, sys._base_executable))  # type: ignore[attr-defined]
    for prefix in (sys.prefix, sys.base_prefix):
        yield from (Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg"))
    # conda has time zones of its own.
    yield from map(Path, filter(None, sysconfig.get_config_var("TZPATH").split(os.pathsep)))
    # In an editable install our packages lie in a checkout, whose other files must stay hidden.
    yield from (p if p.name.startswith("durak") else p.parent for p in packages())


def _program(path: Path) -> Iterator[Path]:
    yield path
    real = path.resolve()
    if real.parent.name == "bin":
        yield real.parent.parent / "lib"
        if path.name == "java":
            yield real.parent.parent / "conf"
    # conda keeps Java in a folder of its own, and the libraries that it needs further up.
    yield from [up / "lib" for up in real.parents if os.path.isdir(up / "conda-meta")][:1]


def _detours(path: Path) -> Iterator[Path]:
    for step in (path, *path.parents):
        if step.name == "..":
            yield step.parent.resolve()
        elif step.is_symlink():
            folder = step.parent.resolve()
            yield folder / step.name
            yield from _detours(folder / step.readlink())
