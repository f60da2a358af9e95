"""Finds bots with the same files, and bots that choose the same moves.

This misses an edited copy that draws its own random numbers, or that thinks by the clock.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from durak_ladder.ratings.fit import connected_groups
from durak_referee.bots.builds import file_digest
from durak_referee.bots.entries import MARK
from durak_referee.bots.manifest import MANIFEST
from durak_referee.result import Game
from durak_rules import MOVES, Position
from durak_rules.deals import deck_for

ALIKE_SHARE = 0.97
LEAST_POSITIONS = 100

Counts = NDArray[np.int64]


class Likeness(NamedTuple):
    """Says how alike two bots are. `one` and `other` are their indexes among the audited bots."""

    one: int
    other: int
    same_files: bool
    same_moves: int
    positions: int
    """Both bots faced this many positions with more than one legal move."""

    @property
    def is_notable(self) -> bool:
        alike = self.same_moves >= ALIKE_SHARE * self.positions
        return self.same_files or (alike and self.positions >= LEAST_POSITIONS)


def file_digests(folder: Path) -> frozenset[str]:
    """Hashes a bot's files without their names or the manifest, which a copier changes first."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
    return frozenset(
        file_digest(path) for path in files if path.name.lower() not in (MANIFEST, MARK)
    )


def likenesses(
    files: Sequence[frozenset[str]], seed: str, probes: Sequence[Sequence[Game]]
) -> Iterator[Likeness]:
    """Compares every two bots, by their files and by their games in `probes`.

    All bots have played the same rivals on the same deals and turn seeds. So two of them face the
    very same positions, up to the first move on which they differ.
    """
    same, asked = np.zeros((2, len(probes), len(probes)), np.int64)
    for games in zip(*probes, strict=True):
        position = Position(deck_for(seed, games[0].deal), len(games[0].seating))
        _count_agreement(position, 0, list(range(len(games))), games, same, asked)
    for one, other in combinations(range(len(probes)), 2):
        same_files = bool(files[one]) and files[one] == files[other]
        yield Likeness(one, other, same_files, int(same[one, other]), int(asked[one, other]))


def _count_agreement(
    position: Position,
    made: int,
    bots: list[int],
    games: Sequence[Game],
    same: Counts,
    asked: Counts,
) -> None:
    """Adds to `same` and `asked`, from a position that all `bots` reached after `made` moves."""
    while bots := [bot for bot in bots if made < len(games[bot].moves)]:
        by_move = defaultdict(list)
        for bot in bots:
            by_move[games[bot].moves[made]].append(bot)
        if position.to_move == games[0].seating.index(0) and len(position.legal_moves) > 1:
            asked[np.ix_(bots, bots)] += 1
            for alike in by_move.values():
                same[np.ix_(alike, alike)] += 1
        made += 1
        (move, bots), *branches = by_move.items()
        for other_move, alike in branches:
            if len(alike) > 1:
                branch = position.copy()
                branch.play(MOVES[other_move])
                _count_agreement(branch, made, alike, games, same, asked)
        if len(bots) < 2:
            return
        position.play(MOVES[move])


def grouped(size: int, notable: Sequence[Likeness]) -> list[list[Likeness]]:
    """Groups linked pairs, closest first, so that thirty copies of one kit are one finding."""
    notable = sorted(notable, key=lambda p: (p.same_files, p.same_moves / (p.positions + 1)))[::-1]
    linked = np.zeros((size, size), bool)
    for pair in notable:
        linked[pair.one, pair.other] = True
    groups = connected_groups(list(map(str, range(size))), linked)
    return [[pair for pair in notable if str(pair.one) in g] for g in groups if len(g) > 1]
