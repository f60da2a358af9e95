"""Checks, compares and looks up the names of users and bots."""

import re
import unicodedata
from collections.abc import Iterable

from durak_referee.errors import ArenaError
from durak_rules.records import player_name

MAX_NAME = 40
_BOT_MARKS = "_-.+'()"
OWNER_MARKS = _BOT_MARKS + "&#!?,:/’"
"""An owner's name never appears in a URL, so it may hold more punctuation than a bot's."""


def checked_name(text: str, marks: str = _BOT_MARKS) -> str:
    name = " ".join(filter(None, unicodedata.normalize("NFC", text).strip().split(" ")))
    allowed = all(unicodedata.category(c)[0] in "LMN" or c in f" {marks}" for c in name)
    if not (allowed and name[:1].isalnum() and len(name) <= MAX_NAME):
        raise ArenaError(
            f"{text[:60]!r} cannot be a name: start with a letter or digit, and use at most "
            f"{MAX_NAME} letters, digits, spaces and {' '.join(marks)}"
        )
    return name


def checked_final_name(text: str) -> str:
    """A final's name appears in addresses and file names, so it is plain and in lower case."""
    if not re.fullmatch(rf"[^\W_][\w.-]{{0,{MAX_NAME - 1}}}", name := name_key(text)):
        raise ArenaError(
            f"{text[:60]!r} cannot be a final's name: start with a letter or digit, and use at "
            f"most {MAX_NAME} letters, digits and _ - . as in week-2"
        )
    return name


def without_owner_marks(owner: str) -> str:
    """Replaces the punctuation that a bot's name cannot hold with spaces."""
    return "".join(" " if c in OWNER_MARKS and c not in _BOT_MARKS else c for c in owner)


def name_key(name: str) -> str:
    """Returns the form in which names are compared. Names with the same key are the same name."""
    folded = unicodedata.normalize("NFKC", name[:200]).casefold()
    return " ".join("".join(c for c in folded if c.isprintable()).split())


def split_version(text: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*)@([0-9]{1,9})", text.strip())
    return (match[1], int(match[2])) if match else (text, None)


def label(name: str, number: int, is_house: bool = False) -> str:
    """Returns a version's name in records. `greedy` stays bare, so that it anchors `durak rate`."""
    return name if is_house and number == 1 else f"{name}@{number}"


def removed_name(bot_id: int) -> str:
    return f"(removed {bot_id})"


def is_removed(name: str) -> bool:
    """Recognises a `removed_name`. Every other name starts with a letter or a digit."""
    return not name[:1].isalnum()


def names_meant(typed: str, names: Iterable[str]) -> list[str]:
    """Returns the names in records that best fit what a user typed.

    The name itself fits better than its versions, and the exact spelling better than its key.
    """
    parts = {name: split_version(name) for name in sorted(set(names))}
    bot, number = split_version(typed)
    for spelling in (player_name, name_key):
        versions = {name: n for name, (its, n) in parts.items() if spelling(its) == spelling(bot)}
        if found := (
            [name for name in parts if spelling(name) == spelling(typed)]
            # A bare name in a record is a first version, as `label` writes that of a house bot.
            or [name for name, n in versions.items() if number in (None, n or 1)]
        ):
            return found
    return []
