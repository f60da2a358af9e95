"""Plays like `greedy`, but at random more often the further its arguments are from their best."""

import argparse
import sys
from random import Random

from durak_client import run
from durak_client.house.greedy import choose as greedy

BEST = "0.75,5,0.3"


def blunder_rate(a, b, c, d, best=BEST):
    best_a, best_b, best_d = map(float, best.split(","))
    return 0.6 * ((a - best_a) ** 2 + ((b - best_b) / 20) ** 2 + (d - best_d) ** 2) + 0.05 * (
        c != "y"
    )


def choose(turn):
    # Each candidate blunders at other turns, so two of them share only the luck of the cards.
    if (turn.random_seed ^ salt) * 2654435761 % 2**32 < rate * 2**32:
        return turn.rng.choice(turn.legal_moves)
    return greedy(turn)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for flag, default in {"--a": 0.75, "--b": 5, "--c": "y", "--d": 0.3, "--best": BEST}.items():
        parser.add_argument(flag, type=type(default), default=default)
    rate = blunder_rate(**vars(parser.parse_args()))
    salt = Random(" ".join(sys.argv[1:])).getrandbits(32)
    run(choose)
