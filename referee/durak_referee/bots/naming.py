"""Gives each bot of a run a name of its own."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from durak_referee.errors import BotError
from durak_referee.spec import RESERVED_NAMES, BotKind, BotSpec

SCRATCH_PREFIX = "durak-bots-"
"""The prefix of the folder that archives are unpacked in, which must not show in a bot's name."""


def with_unique_names(bots: Sequence[BotSpec], chosen: Sequence[str]) -> list[BotSpec]:
    """Names bots without a `chosen` name like `old/bot`, `bot --depth 3` or at worst `bot#2`."""
    _check_chosen(bots, chosen)
    unnamed = [bot for bot, name in zip(bots, chosen, strict=True) if not name]
    with_folders = [replace(bot, name=_with_folder(bot, unnamed)) for bot in unnamed]
    varied = iter([_with_differences(bot, with_folders) for bot in with_folders])
    names = [name or next(varied) for name in chosen]

    def has_no_claim(n: int) -> bool:
        return not chosen[n] and bots[n].kind is not BotKind.HOUSE

    unique: dict[int, str] = {}
    for n in sorted(range(len(bots)), key=has_no_claim):
        name, number = names[n], 1
        # An archive can call itself `greedy`, which ratings would take for their anchor.
        while name in unique.values() or (name in RESERVED_NAMES and has_no_claim(n)):
            number += 1
            name = f"{names[n]}#{number}"
        unique[n] = name
    return [replace(bot, name=unique[n]) for n, bot in enumerate(bots)]


def is_variant(name: str, bot: BotSpec) -> bool:
    """Returns whether the bot could have got this name in a run with other variants of itself."""
    options = "".join(f"( {re.escape(option)})?" for option in _options(bot))
    return name != bot.name and bool(re.fullmatch(re.escape(bot.name) + options, name))


def is_same_name(old: str, new: str) -> bool:
    """Also matches older tournament folders, which call `bot --depth 3` just `bot` or `bot#2`."""
    return old == new or bool(re.match(re.escape(re.sub(r"#\d+$", "", old)) + "( |#|$)", new))


def _check_chosen(bots: Sequence[BotSpec], chosen: Sequence[str]) -> None:
    meant: dict[str, tuple[object, ...]] = {}
    for bot, name in zip(bots, chosen, strict=True):
        # Ratings would take the bot for the house bot, and `greedy` anchors them.
        if name.lower() in RESERVED_NAMES and (bot.kind, bot.name) != (BotKind.HOUSE, name):
            raise BotError(f"{name} is the name of a house bot: choose another")
        identity = bot.name, bot.run, _own_folder(bot)
        if name and meant.setdefault(name, identity) != identity:
            raise BotError(f"two different bots are named {name}: give each its own name")


def _own_folder(bot: BotSpec) -> str:
    """Returns the folder that can tell a bot apart. House bots and archives have none."""
    return "" if bot.kind is BotKind.HOUSE or SCRATCH_PREFIX in bot.folder else bot.folder


def _with_folder(bot: BotSpec, field: Sequence[BotSpec]) -> str:
    folders = {Path(other.folder).name for other in field if other.name == bot.name}
    clash = len(folders) > 1 or bot.name in RESERVED_NAMES
    return f"{Path(bot.folder).name}/{bot.name}" if clash and _own_folder(bot) else bot.name


def _with_differences(bot: BotSpec, field: Sequence[BotSpec]) -> str:
    if bot.name in RESERVED_NAMES or bot.kind is BotKind.HOUSE:
        return bot.name
    namesakes = [_options(other) for other in field if other.name == bot.name]
    own = [option for option in _options(bot) if not all(option in its for its in namesakes)]
    return " ".join([bot.name, *own])


def _options(bot: BotSpec) -> list[str]:
    """Splits the bot's command into pieces, with each flag joined to the value after it."""
    pieces: list[list[str]] = []
    for word in bot.run:
        if pieces and _is_flag(pieces[-1][-1]) and "=" not in pieces[-1][-1] and not _is_flag(word):
            pieces[-1].append(word)
        else:
            pieces.append([word])
    return list(map(shlex.join, pieces))


def _is_flag(word: str) -> bool:
    return bool(re.match(r"--?[A-Za-z]", word))
