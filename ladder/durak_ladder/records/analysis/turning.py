"""Picks the game that is most worth watching: the one that turned latest against its loser."""

import json
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import NamedTuple

from durak_ladder.records.analysis.commentary import Chances, chances_of
from durak_ladder.records.analysis.mistakes import FILE_NODES, review
from durak_rules import Record


class Duel(NamedTuple):
    """A game with one loser, and the seats of those rivals that the audience cares about."""

    record: Record
    rivals: tuple[int, ...]


Choices = tuple[tuple[Duel, ...], ...]


def turning_move(duel: Duel, chances: Sequence[Chances]) -> int:
    """Returns the number of moves after which the loser last stood no worse than some rival."""
    (loser,) = duel.record.outcome.losers
    still_open = (
        point.move
        for point in chances
        if point.scores and any(point.scores[loser] >= point.scores[seat] for seat in duel.rivals)
    )
    return max(still_open, default=0)


def latest_turns(choices: Choices) -> str:
    """Returns JSON with a pick from each choice, or null. No game is picked twice.

    The pick has the fewest moves after its turn, and is the shortest of any such games.
    """
    picks: list[dict[str, object] | None] = []
    taken = set()
    for duels in choices:
        judged = []
        for index, duel in enumerate(duels):
            if duel.record not in taken:
                chances = chances_of(review(1, duel.record, FILE_NODES, estimated=()))
                turn = turning_move(duel, chances)
                moves = len(duel.record.moves)
                judged.append(((moves - turn, moves), index, turn, chances))
        if not judged:
            picks.append(None)
            continue
        _, index, turn, chances = min(judged)
        taken.add(duels[index].record)
        picks.append({"index": index, "turn": turn, "chances": [p._asdict() for p in chances]})
    return json.dumps(picks)


def main(site: Connection, choices: Choices) -> None:
    """Runs in the process that the website starts to pick the games of a show."""
    site.send(latest_turns(choices).encode())
