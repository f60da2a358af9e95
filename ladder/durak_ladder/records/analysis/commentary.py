"""Each seat's chance of not losing over a game, as seen by somebody who knows all hands.

What a replay says of its game. `main` is the process in which the website works it out.
"""

import json
import sys
from typing import NamedTuple

from durak_client.house.search.evaluation import expected_score
from durak_ladder.records.analysis.mistakes import GAME_NODES, Review, review
from durak_rules import Position, Record


class Chances(NamedTuple):
    move: int
    """How many moves have been made."""
    scores: list[float]
    proven: bool


def chances_of(review: Review) -> list[Chances]:
    """Estimated between bouts, exact at each move of a solved endgame, and last the result."""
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
    """Among three or four, `search` is too sure of who will lose, so its risks are evened out."""
    seats = range(position.seats)
    power = 2 / sum(not position.is_out(seat) for seat in seats)
    risks = [(1 - expected_score(position, seat)) ** power for seat in seats]
    return [round(1 - risk / sum(risks), 2) for risk in risks]


def commentary(record: Record) -> dict[str, object]:
    """The mistakes are those of `durak analyse --game`."""
    found = review(1, record, GAME_NODES, range(len(record.players)))
    return {
        "mistakes": [
            {**mistake._asdict(), "played": str(mistake.played), "better": str(mistake.better)}
            for mistake in found.mistakes
        ],
        "chances": [chances._asdict() for chances in chances_of(found)],
    }


def main() -> None:
    json.dump(commentary(Record.parse(sys.stdin.read())), sys.stdout)
