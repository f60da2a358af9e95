"""Ways to keep the tests of the commands cheap. Most of their time goes into starting processes."""

from durak_ladder.arena.ladder import Ladder
from durak_referee.spec import HOUSE_BOTS

# With these flags a match starts one referee, and each bot once.
ONE_START = ["--no-mirror", "--jobs", "1"]
ONE_GAME = ["--deals", "1", *ONE_START]


def with_only_greedy(arena):
    """Removes the other house bots, whose matches with each other no test here looks at."""
    with arena.store() as store:
        for name in sorted(HOUSE_BOTS.keys() - {"greedy"}):
            Ladder(store).remove(name)
    return arena
