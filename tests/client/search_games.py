"""Summarises what `search` does in a few seeded games.

search_games.jsonl is what this printed on release 144e118. Never write it anew from a later one.
"""

import json
from bisect import bisect_left
from random import Random
from zlib import crc32

from durak_client.house import search
from durak_client.house.search.endgame import best_moves
from durak_rules import OutOfNodes, Position
from durak_rules.deals import deck_for

MOST_NODES = 1000


class LocalTurn:
    """A `Turn` without the referee."""

    def __init__(self, position, seed=0):
        self.view, self.rng = position.view(position.to_move), Random(seed)

    def sample(self):
        return Position.sample(self.view, self.rng)

    def __getattr__(self, name):
        return getattr(self.view, name)


def nodes_needed(position):
    """Returns the least budget that solves the endgame, or else `MOST_NODES`."""

    def is_enough(budget):
        try:
            return bool(best_moves(position, budget))
        except OutOfNodes:
            return False

    return bisect_left(range(MOST_NODES), True, key=is_enough)


def summary_of_game(seats, deal):
    """Returns a game's moves, a checksum of the turns' random numbers, and its endgames' costs."""
    position = Position(deck_for("search", deal), seats)
    moves, draws, nodes = [], [], []
    while not position.outcome:
        if not position.stock and sum(not position.is_out(seat) for seat in range(seats)) == 2:
            nodes.append(nodes_needed(position))
        turn = LocalTurn(position, len(moves))
        moves.append(search.choose(turn))
        draws.append(turn.rng.getrandbits(32))
        position.play(moves[-1])
    text, checksum = ", ".join(map(str, moves)), crc32(str(draws).encode())
    return {"seats": seats, "deal": deal, "moves": text, "rng": checksum, "nodes": nodes}


if __name__ == "__main__":
    for deal, seats in enumerate([2, 2, 3, 4]):
        print(json.dumps(summary_of_game(seats, deal)))
