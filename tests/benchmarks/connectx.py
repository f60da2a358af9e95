"""Plays kaggle-environments' ConnectX with trivial agents, and prints decisions a second.

It runs in an environment of its own, which `kaggle.py` makes.
"""

import time
from random import Random

from kaggle_environments import make

SECONDS = 5
rng, decisions = Random(1), 0


def agent(observation, configuration):
    global decisions
    decisions += 1
    return rng.choice([c for c in range(configuration.columns) if not observation.board[c]])


env = make("connectx")
env.run([agent, agent])
decisions, started = 0, time.perf_counter()
while time.perf_counter() - started < SECONDS:
    assert all(state.status == "DONE" for state in env.run([agent, agent])[-1])
print(decisions / (time.perf_counter() - started))
