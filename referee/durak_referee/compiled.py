"""Tells whether this install's core is compiled, and from which sources.

The build runs this file too, before anything is installed, so it imports nothing of ours.
"""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("durak_rules", "durak_referee", "durak_client")
STAMP = "compiled.sha256"
"""The file in `durak_rules` that holds the digest of the sources that were compiled."""


def is_compiled() -> bool:
    """Looks at only one module, because the build compiles either all or none."""
    return (folder_of("durak_rules") / f"position{EXTENSION_SUFFIXES[0]}").exists()


def is_stale() -> bool:
    """Returns whether the sources have changed since the binaries were built."""
    return is_compiled() and stamp() != digest(core_sources(map(folder_of, PACKAGES)))


def stamp() -> str:
    try:
        return (folder_of("durak_rules") / STAMP).read_text()
    except OSError:
        return ""


def folder_of(package: str) -> Path:
    """Finds a package without importing it, which could crash with stale binaries."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def core_sources(packages: Iterable[Path]) -> dict[str, bytes]:
    """Returns each .pxd and the .py beside it, by their paths in a wheel."""
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for package in packages
        for declarations in package.rglob("*.pxd")
        for path in (declarations, declarations.with_suffix(".py"))
        if path.is_file()
    }


def digest(files: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name} {len(content)}\n".encode() + content)
    return total.hexdigest()
