"""Plays thousands of games in step, and needs only numpy."""

from functools import cache
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from durak_client.training.games import Games
from durak_rules import MOVES, IllegalMoveError, Outcome, Position, View
from durak_rules.deals import new_seed
from durak_rules.events import SEAT_COUNTS

__all__ = ["DurakBatch", "Step"]

MOST_GAMES = 1_000_000  # That many take about 8 GB.


class Step(NamedTuple):
    """The result of one step, as new arrays with a row for each game."""

    observations: NDArray[np.float32]
    """What the seat to move knows."""
    masks: NDArray[np.int8]
    to_move: NDArray[np.int64]
    rewards: NDArray[np.float64]
    """There is a column for each seat. A row is all 0 unless its game is `done`."""
    done: NDArray[np.bool_]
    """Whether this step ended the row's game. The first three arrays then show its next game."""


class DurakBatch:
    """Games that each take one action a step, and start anew when they end.

    Row `r` plays the deals `r`, `r + games`, `r + 2 * games` and so on of `seed`.
    """

    def __init__(self, games: int, seats: int = 2, seed: int | str | None = None) -> None:
        if not _is_whole(games) or not 1 <= games <= MOST_GAMES:
            raise ValueError(f"games is a whole number from 1 to {MOST_GAMES:,}, not {games!r}")
        if not _is_whole(seats) or seats not in SEAT_COUNTS:
            raise ValueError(f"Durak is for 2, 3 or 4 players, not {seats!r}")
        if not (seed is None or _is_whole(seed) or isinstance(seed, str)):
            raise ValueError(f"seed is a whole number, text or None, not {seed!r}")
        self._count, self._seats = int(games), int(seats)
        self._games = Games(self._count, self._seats, new_seed() if seed is None else str(seed))
        self._legal: NDArray[np.int8] | None = None

    def reset(self) -> Step:
        """Starts the next deal of every row, and drops any game in progress."""
        self._legal = None
        self._games.deal_all()
        return self._advance(None)

    def step(self, actions: ArrayLike) -> Step:
        """Plays `MOVES[actions[r]]` in row `r`. If one action is refused, no game changes."""
        legal = self._dealt()
        chosen = _checked(actions, self._count)
        allowed = legal[np.arange(self._count), chosen]
        if not allowed.all():
            game = int(allowed.argmin())
            try:
                self.position(game).play(MOVES[chosen[game]])
            except IllegalMoveError as error:
                raise IllegalMoveError(f"game {game}, action {chosen[game]}: {error}") from None
        self._legal = None  # If the step is interrupted, only some games have moved.
        return self._advance(chosen.tobytes())

    def position(self, game: int) -> Position:
        """Returns a copy of a row's game, including its hidden cards."""
        self._dealt()
        if not _is_whole(game) or not 0 <= game < self._count:
            raise IndexError(f"there is no game {game!r}: the games are 0 to {self._count - 1}")
        return self._games.positions[game].copy()

    def views(self, rows: ArrayLike) -> list[View]:
        """Returns what the seat to move knows in each of these rows, without the events.

        `rows` lists their numbers, or has True for each row that is wanted.
        """
        self._dealt()
        return self._games.views(np.arange(self._count)[rows].ravel().tolist())  # type: ignore[index]

    def _dealt(self) -> NDArray[np.int8]:
        if self._legal is None:
            raise RuntimeError("no games are in progress: call reset() first")
        return self._legal

    def _advance(self, actions: bytes | None) -> Step:
        rows, to_move, ended = self._games.advance(actions)
        rewards, done = np.zeros((self._count, self._seats)), np.zeros(self._count, np.bool_)
        for game, outcome in ended.items():
            rewards[game], done[game] = rewards_of(outcome, self._seats), True
        masks = rows.masks()
        self._legal = masks.copy()  # The caller may write to the original.
        return Step(rows.observations(), masks, np.array(to_move, np.int64), rewards, done)


@cache
def rewards_of(outcome: Outcome, seats: int) -> tuple[float, ...]:
    """Returns each seat's score minus the table's mean, so that the rewards add up to 0."""
    mean = 1 - 1 / seats
    return tuple([outcome.score(seat) - mean for seat in range(seats)])


def _is_whole(number: object) -> TypeGuard[int]:
    return isinstance(number, int | np.integer) and not isinstance(number, bool)


def _checked(actions: ArrayLike, games: int) -> NDArray[np.uint8]:
    try:
        array = np.asarray(actions)
    except ValueError:  # The actions are nested lists of different lengths.
        array = np.asarray(actions, dtype=object)
    if array.shape != (games,):
        raise ValueError(
            f"step takes one action for each game, in the shape ({games},), not {array.shape}"
        )
    if array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= len(MOVES):
        # This looks at the actions as given, because one float in a list makes all of `array`
        # floats.
        for game, action in enumerate(np.asarray(actions, dtype=object)):
            if not _is_whole(action) or not 0 <= action < len(MOVES):
                raise ValueError(
                    f"game {game}: an action is a whole number from 0 to {len(MOVES) - 1}, "
                    f"such as move.index, not {action!r}"
                )
    return array.astype(np.uint8)
