"""Each seat's chance of not losing over a game, as seen by somebody who knows all hands."""

from typing import NamedTuple

from durak_client.house.search.evaluation import expected_score
from durak_ladder.analysis.review import Review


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
            scores = [round(expected_score(position, seat), 3) for seat in seats]
            found.append(Chances(made, scores, False))
    return found
