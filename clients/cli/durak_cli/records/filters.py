"""The flags with which `replay`, `analyse` and `rerun` choose games."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from durak_ladder.records.files import NumberedRecord, numbered_games
from durak_ladder.records.filter import GameFilter
from durak_rules.events import End


@dataclass(frozen=True)
class FilterFlags:
    """These flags choose games from a record file."""

    loser: Annotated[list[str] | None, Option(metavar="NAME", help="Choose this bot's losses.")] = (
        None
    )
    ending: Annotated[
        list[End] | None,
        Option(metavar="KIND", case_sensitive=False, help=f"Choose one ending: {', '.join(End)}."),
    ] = None
    lost_both: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Choose the deals that this bot lost from every seat."),
    ] = None
    bot: Annotated[list[str] | None, Option(metavar="NAME", help="Choose this bot's games.")] = None

    @property
    def filter(self) -> GameFilter:
        return GameFilter(self.loser or (), self.ending or (), self.bot or (), self.lost_both or ())

    @property
    def no_match(self) -> str:
        hint = " --lost-both finds only deals that were played from every seat."
        return "No game matches." + hint * bool(self.lost_both)


def chosen_games(
    file: Path, numbers: list[int] | None, wanted: GameFilter
) -> Iterable[NumberedRecord]:
    """Returns the games of --game, or else those that pass the filter."""
    if not numbers:
        return wanted.games(file)
    if wanted != GameFilter():
        raise BadParameter(
            "it counts the games of the whole file, so leave out the filters", param_hint="--game"
        )
    return numbered_games(file, numbers)
