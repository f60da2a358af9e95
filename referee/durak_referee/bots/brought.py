"""Python packages that a bot brings in its folder."""

import os
import re
import sys
from pathlib import Path

from durak_referee.spec import BotKind, BotSpec

BROUGHT = "python-packages"


def package_key(name: str) -> str:
    """Names with one key are one package."""
    return re.sub(r"[-_.]+", "-", name).lower()


def python_path(bot: BotSpec, command: list[str], seen_at: str | None = None) -> dict[str, str]:
    """The variable that puts them after all that Python has, so that they can shadow nothing."""
    home = _home(bot, command)
    if home is None or not os.path.isdir(home / BROUGHT):
        return {}
    own = [path for path in sys.path if os.path.isabs(path)]
    return {"PYTHONPATH": os.pathsep.join([*own, os.path.join(seen_at or home, BROUGHT)])}


def _home(bot: BotSpec, command: list[str]) -> Path | None:
    """The bot's folder, or that of a script which a command line runs with the arena's Python."""
    if bot.kind is BotKind.FILES:
        return Path(bot.folder)
    ours = os.path.join(os.path.dirname(sys.executable), "python")
    if bot.kind is BotKind.COMMAND and command[0].startswith(ours):
        return Path(bot.folder, *command[1:2]).parent
    return None
