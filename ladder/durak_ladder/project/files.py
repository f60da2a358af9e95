"""Finds the project's files by their names in a checkout, however it was installed.

The website hands these out, so a file is listed only if it is known to be ours.
"""

import re
import subprocess
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from durak_ladder.project.kits import KIT_FILES
from durak_ladder.project.root import IS_CHECKOUT, LIBRARY, ROOT
from durak_referee.form import folder_of

_PACKAGES = {
    "proto": ["durak_protocol"],
    "referee": ["durak_rules", "durak_referee"],
    "ladder": ["durak_ladder"],
    "clients/cli": ["durak_cli"],
    "clients/python": ["durak_client"],
}
_IN_A_PACKAGE = ["*.py", "*.pxd", "*.pyi", "*.proto", "py.typed"]
_BELOW_A_PACKAGE = [
    *("migrations/*.py", "migrations/versions/*.py", "templates/**/*.html"),
    *("static/**/*.css", "static/**/*.js", "static/**/*.svg"),
]
_OTHERS = [
    *("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"),
    "tests/examples/games.jsonl",
]


@cache
def project_files() -> dict[str, Path]:
    """Without binaries, and enough to build from."""
    found = {name: ROOT / name for name in (*_OTHERS, *KIT_FILES, *_manual())}
    for parent, packages in _PACKAGES.items():
        for folder in map(folder_of, packages):
            for path in _sources(folder):
                found[f"{parent}/{path.relative_to(folder.parent).as_posix()}"] = path
    if IS_CHECKOUT:
        ours = _tracked() or found.keys()
    else:
        installed = _installed()
        ours = {name for name, path in found.items() if path in installed} or found.keys()
    return {name: path for name, path in sorted(found.items()) if name in ours and path.is_file()}


def _manual() -> list[str]:
    """The pages that the README lists, and the pictures that any of them shows."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = sorted(set(re.findall(r"docs/[\w-]+\.md", readme)))
    text = readme + "".join((ROOT / page).read_text(encoding="utf-8") for page in pages)
    return pages + [f"docs/{name}" for name in re.findall(r"images/[\w-]+\.\w+", text)]


def _sources(package: Path) -> Iterator[Path]:
    """Enters only packages, so never a data folder that was left among them."""
    for pattern in _IN_A_PACKAGE + _BELOW_A_PACKAGE:
        yield from (path for path in package.glob(pattern) if not path.name.startswith("."))
    for inner in package.glob("*/__init__.py"):
        yield from _sources(inner.parent)


def _tracked() -> set[str]:
    """Empty if git cannot tell, as in an unpacked zip."""
    command = ["git", "--git-dir", ".git", "ls-files", "-z"]
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return set()
    return set(done.stdout.decode(errors="replace").split("\0")) - {""}


def _installed() -> set[Path]:
    """Empty if the installer left no record."""
    records = distributions(name="durak-arena", path=[str(LIBRARY)])
    return {LIBRARY / name for record in records for name in record.files or ()}
