"""Chooses games from a record file, as they are read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from durak_ladder.record_files import games_in
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.events import End
from durak_rules.records import Record

Game = tuple[int, Record]
MOST_NAMES_LISTED = 50


@dataclass(frozen=True)
class GameFilter:
    """A game must meet every condition that is set."""

    loser: str | None = None
    ending: End | None = None
    bot: str | None = None
    lost_both: str | None = None

    def games(self, file: Path) -> Iterator[Game]:
        games = self._checking_names(file)
        if self.lost_both is not None:
            games = _lost_from_every_seat(games, self.lost_both)
        return (game for game in games if self._accepts(game[1]))

    def _accepts(self, record: Record) -> bool:
        losers = [record.players[seat] for seat in record.outcome.losers]
        return (
            self.loser in (None, *losers)
            and self.ending in (None, record.outcome.end)
            and self.bot in (None, *record.players)
        )

    def _checking_names(self, file: Path) -> Iterator[Game]:
        """Only the end of the file shows that a name is not in it."""
        names: set[str] = set()
        for number, record in games_in(file):
            names.update(record.players)
            yield number, record
        for name in (self.loser, self.bot, self.lost_both):
            if name is not None and name not in names:
                listed = ", ".join(map(one_line, sorted(names)[:MOST_NAMES_LISTED]))
                if (more := len(names) - MOST_NAMES_LISTED) > 0:
                    listed += f" and {more:,} more"
                raise ArenaError(f"{file} has no bot named {name!r}: its bots are {listed}")


def _lost_from_every_seat(games: Iterable[Game], name: str) -> Iterator[Game]:
    """Yields the legs of a deal together, once its last one is read.

    A deal is a deck and a line-up, as a record need not have `deal` or `leg`.
    """
    unfinished: dict[tuple[bytes, tuple[str, ...]], dict[int, Game | None]] = {}
    for number, record in games:
        if name not in record.players:
            continue
        deal = bytes(record.deck), tuple(sorted(record.players))
        losses = unfinished.setdefault(deal, {})
        loser, *sharing = record.outcome.losers
        lost = not sharing and record.players[loser] == name
        seat = loser if lost else record.players.index(name)
        losses[seat] = (number, record) if lost else None
        if len(losses) == len(record.players):
            del unfinished[deal]
            if all(losses.values()):
                yield from sorted(filter(None, losses.values()), key=lambda game: game[0])
