"""Reads the archive of the committed source, which `hatch_build.py` puts beside this file.

The website hands out only what is in it, and so nothing that an organiser adds to a checkout.
"""

import io
import tarfile
from functools import cache
from pathlib import Path

from durak_referee.errors import HostError


@cache
def source_archive() -> bytes:
    try:
        return Path(__file__).with_name("source.tar.gz").read_bytes()
    except FileNotFoundError:
        raise HostError("this install lacks its kits and manual: run `make setup`") from None


@cache
def project_files() -> dict[str, bytes]:
    """Returns the archive's files, by their paths in a checkout."""
    with tarfile.open(fileobj=io.BytesIO(source_archive())) as archive:
        return {
            entry.name.partition("/")[2]: file.read()
            for entry in archive
            if (file := archive.extractfile(entry))
        }


def files_in(folder: str) -> dict[str, bytes]:
    """Returns all files under `folder`, which ends in a slash, by their paths inside it."""
    files = project_files().items()
    return {name.removeprefix(folder): data for name, data in files if name.startswith(folder)}
