"""Packs this very install for pip, and a starter kit for a browser."""

import gzip
import io
import tarfile
import zipfile

import tomlkit

from durak_ladder.project.files import project_files
from durak_ladder.project.kits import Language, starter_bot
from durak_referee.form import digest

KIT_NAME = "my-bot"
_PACKED_AT = 1_600_000_000
"""Any fixed time after 1980, where a wheel's calendar starts: the same files pack the same."""


def source_archive() -> bytes:
    """It builds as a checkout does, so it suits any system, and compiles where it can."""
    contents = {name: path.read_bytes() for name, path in project_files().items()}
    # pip installs over an older download only if the versions differ.
    project = tomlkit.parse(contents["pyproject.toml"])
    release = project.unwrap()["project"]["version"].partition("+")[0]
    contents["pyproject.toml"] = _with_version(project, release)
    version = f"{release}+{digest(contents)[:10]}"
    contents["pyproject.toml"] = _with_version(project, version)

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in contents.items():
            entry = tarfile.TarInfo(f"durak_arena-{version}/{name}")
            entry.size, entry.mtime = len(data), _PACKED_AT
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), compresslevel=6, mtime=0)


def _with_version(project: tomlkit.TOMLDocument, version: str) -> bytes:
    project["project"]["version"] = version
    return project.as_string().encode()


def kit_archive(language: Language) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in starter_bot(language, KIT_NAME).items():
            # A time in the future, as the server's zone can be, would confuse make.
            entry = zipfile.ZipInfo(f"{KIT_NAME}/{name.as_posix()}", (2020, 1, 1, 0, 0, 0))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
