"""Works out a replay's commentary: the mistakes, and each seat's chance of not losing."""

import json
from multiprocessing.connection import Connection
from typing import NamedTuple

from durak_ladder.records.analysis.estimates import best_moves, view_of
from durak_ladder.records.analysis.mistakes import GAME_NODES, Review, review
from durak_rules import Record

SHARPNESS = 1.2
"""The seats together know more than any one of them, so their pooled risks lie further apart."""


class Chances(NamedTuple):
    move: int
    """The number of moves that have been made."""
    scores: dict[int, float]
    """It is empty from the end of the stock until the endgame is solved."""
    proven: bool


def own_chances(review: Review) -> list[list[Chances]]:
    """Gives each seat's chances by what it could know: at its turns, and when they are certain."""
    record, seats = review.record, range(len(review.record.players))
    positions = list(record.positions())[: len(record.moves)]
    _, estimates = best_moves([view_of(position) for position in positions])
    found: list[list[Chances]] = [[] for _ in seats]
    for made, (position, estimate) in enumerate(zip(positions, estimates, strict=True)):
        solved = review.proof.scores.get(made + 1, {})
        for seat in seats:
            if seat in solved or position.is_out(seat):
                found[seat].append(Chances(made, {seat: solved.get(seat, 1.0)}, True))
            elif not position.stock_size:
                found[seat].append(Chances(made, {}, False))
            elif seat == position.to_move:
                found[seat].append(Chances(made, {seat: round(float(estimate), 3)}, False))
    for seat in seats:
        found[seat].append(Chances(len(positions), {seat: record.outcome.score(seat)}, True))
    return found


def chances_of(review: Review) -> list[Chances]:
    """Gives the chances with all hands known: between bouts, in a solved endgame, and at the end.

    An estimate pools what the seats themselves make of their next turns.
    """
    own, found = own_chances(review), []
    for made, position in enumerate(review.record.positions()):
        nearest = [next(point for point in points if point.move >= made) for points in own]
        scores = {seat: score for point in nearest for seat, score in point.scores.items()}
        if len(scores) < len(own):
            found.append(Chances(made, {}, False))
        elif all(point.proven and point.move == made for point in nearest):
            found.append(Chances(made, scores, True))
        elif not position.attacks and all(p.move < len(review.record.moves) for p in nearest):
            risks = [(1.001 - score) ** SHARPNESS for score in scores.values()]
            shares = [round(1 - risk / sum(risks), 2) for risk in risks]
            found.append(Chances(made, dict(enumerate(shares)), False))
    return found


def commentary(record: Record) -> dict[str, object]:
    """Returns the commentary as plain data. Its mistakes are those of `durak analyse --game`."""
    found = review(1, record, GAME_NODES, range(len(record.players)))
    return {
        "mistakes": [
            {**mistake._asdict(), "played": str(mistake.played), "better": str(mistake.better)}
            for mistake in found.mistakes
        ],
        "chances": [point._asdict() for point in chances_of(found)],
        "own": [[point._asdict() for point in points] for points in own_chances(found)],
    }


def main(site: Connection, record: Record) -> None:
    """Runs in the process that the website starts to analyse a game."""
    site.send(json.dumps(commentary(record)).encode())
