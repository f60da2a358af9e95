"""Chooses games from a record file, as they are read."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from durak_ladder.names import names_meant
from durak_ladder.records.files import NumberedRecord, checked, lines_of
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.events import End
from durak_rules.files import Line
from durak_rules.records import Record, RecordError, parse_result, player_name

MOST_NAMES_LISTED = 50
HELD_IN_MEMORY = 8 << 20


@dataclass(frozen=True)
class GameFilter:
    """A game must meet each field that is set: all of `bots`, and one value of any other field."""

    losers: Sequence[str] = ()
    endings: Sequence[End] = ()
    bots: Sequence[str] = ()
    lost_both: Sequence[str] = ()
    any_of: Sequence[str] = ()

    def games(self, file: Path) -> Iterator[NumberedRecord]:
        lines = lines_of(file)
        with SpooledTemporaryFile(HELD_IN_MEMORY, "w+") as held:  # A pipe cannot be read twice.
            try:
                typed = [*self.losers, *self.bots, *self.lost_both, *self.any_of]
                meant = _look_up(file, typed, lines, held)
                held.seek(0)
            except OSError as error:
                raise ArenaError(
                    f"cannot keep a temporary copy of {file} ({error.strerror}): "
                    "set TMPDIR to a folder with room, or give names just as the file has them"
                ) from None
            numbered = enumerate(chain(map(json.loads, held), lines), 1)
            games: Iterator[NumberedRecord] = ((n, checked(file, line)) for n, line in numbered)
            if self.lost_both:
                names = {name for each in self.lost_both for name in meant[each]}
                games = _lost_from_every_seat(games, names)
            yield from (game for game in games if self._accepts(game[1], meant))

    def _accepts(self, record: Record, meant: dict[str, set[str]]) -> bool:
        losers = {record.players[seat] for seat in record.outcome.losers}
        return (
            (not self.losers or any(meant[typed] & losers for typed in self.losers))
            and (not self.endings or record.outcome.end in self.endings)
            and all(meant[typed].intersection(record.players) for typed in self.bots)
            and (not self.any_of or any(meant[t].intersection(record.players) for t in self.any_of))
        )


def _look_up(
    file: Path, typed: Collection[str], lines: Iterator[Line], held: IO[str]
) -> dict[str, set[str]]:
    """Returns the bots that each typed name means, and copies the lines that it reads to `held`.

    Only the end of the file shows that a name is not in it just as it was typed.
    """
    exact, names, damaged = set(map(player_name, typed)), set[str](), False
    while not (exact <= names or damaged) and (line := next(lines, None)):
        print(json.dumps(line), file=held)
        try:
            names.update(parse_result(line[1])[0])
        except RecordError:  # The line is reported later, after the games before it.
            damaged = True
    meant = {name: set(names_meant(name, names)) for name in typed}
    for name in typed:
        if not (meant[name] or damaged):
            listed = ", ".join(map(one_line, sorted(names)[:MOST_NAMES_LISTED]))
            if (more := len(names) - MOST_NAMES_LISTED) > 0:
                listed += f" and {more:,} more"
            raise ArenaError(f"{file} has no bot named {name!r}: its bots are {listed}")
    return meant


def _lost_from_every_seat(
    games: Iterable[NumberedRecord], names: set[str]
) -> Iterator[NumberedRecord]:
    """Yields the legs of each deal that one of the bots lost from every seat.

    A deal is a deck and a line-up, because a record need not have `deal` or `leg`.
    """
    unfinished: dict[tuple[str, bytes, tuple[str, ...]], dict[int, NumberedRecord | None]] = {}
    for number, record in games:
        for name in names.intersection(record.players):
            deal = name, bytes(record.deck), tuple(sorted(record.players))
            losses = unfinished.setdefault(deal, {})
            loser, *sharing = record.outcome.losers
            lost = not sharing and record.players[loser] == name
            seat = loser if lost else record.players.index(name)
            losses[seat] = (number, record) if lost else None
            if len(losses) == len(record.players):
                del unfinished[deal]
                if all(losses.values()):
                    yield from sorted(filter(None, losses.values()), key=lambda game: game[0])
