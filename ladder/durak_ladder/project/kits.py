"""The starter kits, which `durak new` writes and the website offers."""

import io
import zipfile
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import tomlkit

from durak_ladder.project.source import files_in, project_files
from durak_referee.bots.manifest import MANIFEST


class Language(StrEnum):
    python = "python"
    go = "go"
    rust = "rust"
    node = "node"
    java = "java"
    cpp = "cpp"
    c = "c"


class Kit(NamedTuple):
    title: str
    folder: str


KITS = {
    Language.python: Kit("Python", "clients/python/kit/"),
    Language.go: Kit("Go", "clients/go/"),
    Language.rust: Kit("Rust", "clients/rust/"),
    Language.node: Kit("TypeScript", "clients/node/"),
    Language.java: Kit("Java", "clients/java/"),
    Language.cpp: Kit("C++", "clients/cpp/"),
    Language.c: Kit("C", "clients/c/"),
}
KIT_NAME = "my-bot"
PROTO_FOLDER = "proto/durak_protocol/v1/"


def starter_bot(language: Language, name: str) -> dict[Path, bytes]:
    """Returns the files of a new bot, with all that it needs from outside its kit's folder."""
    contents = {Path(file): data for file, data in files_in(KITS[language].folder).items()}
    if language is not Language.c:  # The C kit uses the line protocol.
        contents[Path("proto/referee.proto")] = project_files()[f"{PROTO_FOLDER}referee.proto"]
    if language is Language.cpp:
        contents[Path("src/durak.h")] = project_files()["clients/c/src/durak.h"]
    manifest = tomlkit.parse(contents[Path(MANIFEST)])
    manifest["name"] = name
    contents[Path(MANIFEST)] = manifest.as_string().encode(errors="replace")
    return contents


@cache
def kit_archive(language: Language) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in starter_bot(language, KIT_NAME).items():
            # A zip has no time zone, so the server's time could lie in the future and confuse make.
            entry = zipfile.ZipInfo(f"{KIT_NAME}/{name.as_posix()}", (2020, 1, 1, 0, 0, 0))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
