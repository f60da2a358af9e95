"""Python packages that a bot brings in its folder."""

import os
import sys
from pathlib import Path

from durak_referee.spec import BotKind, BotSpec

BROUGHT = "python-packages"


def python_path(bot: BotSpec, command: list[str], seen_at: str | None = None) -> dict[str, str]:
    """The variable that puts them after all that Python has, so that they can shadow nothing."""
    folder = Path(bot.folder)
    if bot.kind is not BotKind.FILES:
        if not command[0].startswith(os.path.join(os.path.dirname(sys.executable), "python")):
            return {}
        folder = Path(folder, command[1] if len(command) > 1 else "").parent
    if bot.kind is BotKind.HOUSE or not os.path.isdir(folder / BROUGHT):
        return {}
    own = [path for path in sys.path if os.path.isabs(path)]
    return {"PYTHONPATH": os.pathsep.join([*own, os.path.join(seen_at or folder, BROUGHT)])}
