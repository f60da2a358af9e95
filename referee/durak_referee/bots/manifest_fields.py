"""The fields of `bot.toml`. The file can come from a stranger, and unknown keys are ignored."""

import re
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, Field, field_validator, model_validator

from durak_referee.config_files import RuleError, shortened
from durak_referee.spec import MAX_TABLES


class Manifest(BaseModel, frozen=True, strict=True):
    name: str = Field(description='text, such as name = "my-bot"')
    run: str = Field(description='the command that starts the bot, such as run = "bot.py"')
    files: list[str] = Field(
        default=[], fail_fast=True, description='a list, such as files = ["bot", "model/*"]'
    )
    protocol: Literal["grpc", "lines"] = Field(default="grpc", description='"grpc" or "lines"')
    tables: int = Field(default=MAX_TABLES, ge=1, description="a number of games, from 1")

    @model_validator(mode="before")
    @classmethod
    def _protocol(cls, given: dict[str, object]) -> dict[str, object]:
        values = dict(given)
        if isinstance(protocol := values.get("protocol"), str):
            values["protocol"] = protocol.strip().lower()
        if values.get("protocol") != "lines":
            # A gRPC bot asks for tables in its hello, and may have a use of its own for the key.
            values.pop("tables", None)
        return values

    @property
    def line_tables(self) -> int:
        return min(self.tables, MAX_TABLES) if self.protocol == "lines" else 0

    @field_validator("name")
    @classmethod
    def _name(cls, name: str) -> str:
        if not name.strip():
            raise ValueError
        return name.strip()

    @field_validator("run")
    @classmethod
    def _run(cls, run: str) -> str:
        if not run.strip() or "\0" in run:
            raise ValueError
        return _without_escapes(run)

    @field_validator("files", mode="before")
    @classmethod
    def _one_or_many(cls, files: object) -> object:
        return [files] if isinstance(files, str) else files

    @field_validator("files")
    @classmethod
    def _patterns(cls, files: list[str]) -> list[str]:
        patterns = [_without_escapes(item).strip().replace("\\", "/") for item in files]
        # A ladder matches these against a stranger's files, which must not take long.
        if sum("*" in p for p in patterns) > 20 or any(p.count("**") > 1 for p in patterns):
            raise RuleError("may have 20 patterns with *, each with one ** at most")
        for p in patterns:
            if not p or p.startswith("/") or ".." in PurePosixPath(p).parts:
                raise RuleError(f"may only name things in its folder, not {shortened(repr(p))}")
        return patterns


def _without_escapes(text: str) -> str:
    # "target\release\bot" is valid TOML, but holds a carriage return and a backspace.
    if re.search("[\b\f\r]", text):
        raise RuleError("has a \\ in double quotes, where it starts an escape: write paths with /")
    return text
