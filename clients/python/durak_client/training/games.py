"""The fast loop over the games of a `DurakBatch`, which checks the arguments beforehand."""

import sys

from durak_client.training import memory
from durak_client.training.rows import Rows
from durak_rules.deals import deck_for
from durak_rules.events import Outcome
from durak_rules.moves import MOVES
from durak_rules.position import Position
from durak_rules.view import View

_NO_EVENTS = sys.maxsize  # The encoder reads no events, so a view need not copy them.


class Games:
    """Game `g` of `count` plays the deals `g`, `g + count`, `g + 2 * count` and so on."""

    def __init__(self, count: int, seats: int, seed: str) -> None:
        self.positions: list[Position] = []
        self._next_deals = list(range(count))
        self._seats, self._seed = seats, seed

    def __reduce__(self) -> tuple[object, ...]:
        return Games, (0, self._seats, self._seed), (self.positions, self._next_deals)

    def __setstate__(self, state: tuple[list[Position], list[int]]) -> None:
        self.positions, self._next_deals = state

    def deal_all(self) -> None:
        self.positions = [self._deal(game) for game in range(len(self._next_deals))]

    def advance(self, actions: bytes | None) -> tuple[Rows, bytearray, dict[int, Outcome]]:
        """Plays an action in each game, if any are given, and encodes for the seats to move.

        Also returns those seats, and the outcomes of the games that ended and were dealt anew.
        One pass does it all, because thousands of positions do not stay in the processor's cache.
        """
        count = len(self.positions)
        rows, to_move, ended = Rows(count), bytearray(count), {}
        view = self.positions[0].view(0, _NO_EVENTS)
        for game in range(count):
            memory.prefetch(self.positions, game)
            position = self.positions[game]
            if actions is not None:
                position.play(MOVES[actions[game]])
            if position.outcome is not None:
                ended[game] = position.outcome
                position = self.positions[game] = self._deal(game)
            to_move[game] = position.to_move
            position.show(view, position.to_move, _NO_EVENTS)
            rows.write(game, view)
        return rows, to_move, ended

    def views(self, games: list[int]) -> list[View]:
        views = []
        for game in games:
            position = self.positions[game]
            views.append(position.view(position.to_move, _NO_EVENTS))
        return views

    def _deal(self, game: int) -> Position:
        deal = self._next_deals[game]
        self._next_deals[game] = deal + len(self._next_deals)
        return Position(deck_for(self._seed, deal), self._seats)
