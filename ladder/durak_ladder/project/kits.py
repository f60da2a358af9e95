"""The starter kits, which `durak new` writes and the website offers."""

from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import tomlkit

from durak_ladder.project.root import ROOT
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
    own_files: str
    """Named one by one, as whoever builds or tries a kit in a checkout leaves others there."""

    @property
    def files(self) -> list[str]:
        return [".gitignore", "Makefile", "README.md", MANIFEST, *self.own_files.split()]


KITS = {
    Language.python: Kit("Python", "clients/python/kit", "bot.py ruff.toml"),
    Language.go: Kit("Go", "clients/go", "bot.go main.go go.mod go.sum"),
    Language.rust: Kit(
        "Rust",
        "clients/rust",
        "Cargo.toml build.rs src/bot.rs src/connection.rs src/main.rs src/panics.rs",
    ),
    Language.node: Kit(
        "TypeScript",
        "clients/node",
        "buf.gen.yaml eslint.config.mjs package.json tsconfig.json src/bot.ts src/main.ts",
    ),
    Language.java: Kit(
        "Java",
        "clients/java",
        "pom.xml src/main/java/bot/Bot.java src/main/java/bot/Connection.java "
        "src/main/java/bot/Main.java",
    ),
    Language.cpp: Kit(
        "C++",
        "clients/cpp",
        ".clang-format .clang-tidy examples/monte_carlo.cc "
        "src/bot.cc src/play.cc src/play.h src/trace.cc src/trace.h",
    ),
    Language.c: Kit(
        "C",
        "clients/c",
        ".clang-format examples/monte_carlo.c src/bot.c src/durak.h src/play.c src/play.h",
    ),
}
KIT_FILES = [f"{kit.folder}/{name}" for kit in KITS.values() for name in kit.files]
_RULES_HEADER = Path("src/durak.h")


def starter_bot(language: Language, name: str) -> dict[Path, bytes]:
    """The files of a new bot that stands alone."""
    kit = KITS[language]
    contents = {Path(file): (ROOT / kit.folder / file).read_bytes() for file in kit.files}
    if language is not Language.c:  # which speaks lines
        proto = files("durak_protocol.v1") / "referee.proto"
        contents[Path("proto/referee.proto")] = proto.read_bytes()
    if language is Language.cpp:
        contents[_RULES_HEADER] = (ROOT / KITS[Language.c].folder / _RULES_HEADER).read_bytes()
    manifest = tomlkit.parse(contents[Path(MANIFEST)])
    manifest["name"] = name
    contents[Path(MANIFEST)] = manifest.as_string().encode(errors="replace")
    return contents
