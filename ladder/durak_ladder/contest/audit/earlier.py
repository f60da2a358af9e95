"""Opens the entries in an earlier season's export, for an audit to compare today's with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from durak_referee.bots.arguments import open_bots
from durak_referee.bots.manifest import find_manifest
from durak_referee.errors import ArenaError
from durak_referee.spec import BotSpec


class EarlierEntry(NamedTuple):
    team: str
    """The team's name follows that of its export, as in `2026/Aces`."""
    folder: Path
    bot: BotSpec


@contextmanager
def open_exports(exports: Sequence[Path]) -> Iterator[list[EarlierEntry]]:
    """The bots have no sandbox of their own, so play them only with the ladder's `Specs`."""
    folders = []
    for export in dict.fromkeys(path.resolve() for path in exports):
        if not (found := sorted(filter(Path.is_dir, export.glob("teams/*/bot")))):
            raise ArenaError(
                f"{export} has no entries in teams/: name a folder that `durak final export` wrote"
            )
        folders += found
    paths = [str(_program_in(folder)) for folder in folders]
    with open_bots(paths, staged=True, keep_broken=True, no_sandbox=True) as bots:
        yield [
            EarlierEntry(f"{f.parents[2].name}/{f.parent.name}", f, replace(bot, qualified=True))
            for f, bot in zip(folders, bots, strict=True)
        ]


def _program_in(folder: Path) -> Path:
    """Release 9bb03dd exported a bot of one file without a bot.toml."""
    return folder if find_manifest(folder) else next(folder.iterdir(), folder)
