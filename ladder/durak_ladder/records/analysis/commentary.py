"""Works out a replay's commentary: the mistakes, and each seat's chance of not losing."""

import json
from multiprocessing.connection import Connection
from typing import NamedTuple

from durak_client.house.search.evaluation import expected_score
from durak_ladder.records.analysis.mistakes import GAME_NODES, Review, review
from durak_rules import Position, Record


class Chances(NamedTuple):
    move: int
    """The number of moves that have been made."""
    scores: list[float]
    proven: bool


def chances_of(review: Review) -> list[Chances]:
    """Gives estimates between bouts, exact scores in a solved endgame, and last the result."""
    record, found = review.record, []
    seats = range(len(record.players))
    for made, position in enumerate(record.positions()):
        if made == len(record.moves):
            found.append(Chances(made, [record.outcome.score(seat) for seat in seats], True))
        elif solved := review.proof.scores.get(made + 1):
            found.append(Chances(made, [solved.get(seat, 1.0) for seat in seats], True))
        elif not position.attacks:
            found.append(Chances(made, _estimated(position), False))
    return found


def _estimated(position: Position) -> list[float]:
    """Evens out the risks of three or four seats, where `search` is too sure of the loser."""
    seats = range(position.seats)
    power = 2 / sum(not position.is_out(seat) for seat in seats)
    risks = [(1 - expected_score(position, seat)) ** power for seat in seats]
    return [round(1 - risk / sum(risks), 2) for risk in risks]


def commentary(record: Record) -> dict[str, object]:
    """Returns the commentary as plain data. Its mistakes are those of `durak analyse --game`."""
    found = review(1, record, GAME_NODES, range(len(record.players)))
    return {
        "mistakes": [
            {**mistake._asdict(), "played": str(mistake.played), "better": str(mistake.better)}
            for mistake in found.mistakes
        ],
        "chances": [chances._asdict() for chances in chances_of(found)],
    }


def main(site: Connection, record: Record) -> None:
    """Runs in the process that the website starts to analyse a game."""
    site.send(json.dumps(commentary(record)).encode())
