"""One game under way, and who sits at it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from durak_referee import wire
from durak_referee.result import Fault, Game
from durak_referee.spec import MatchSpec
from durak_rules import Position
from durak_rules.deals import deck_for, seating_for, turn_seeds

if TYPE_CHECKING:
    from durak_referee.player import Player


class Table:
    def __init__(
        self, spec: MatchSpec, deal: int, leg: int, game_id: int, players: Sequence["Player"]
    ) -> None:
        self.seed, self.deal, self.leg, self.game_id = spec.seed, deal, leg, game_id
        self.seating = seating_for(spec.seed, deal, leg, len(players), spec.mirrored)
        self.position = Position(deck_for(spec.seed, deal), len(players))
        self.seats = [Seat(self, number, players[bot]) for number, bot in enumerate(self.seating)]
        self.doomed: tuple[Seat, Fault] | None = None
        """A forfeit that takes effect once the outstanding turn is answered."""

    def game(self, fault: Fault | None) -> Game:
        assert self.position.outcome
        moves = bytes([event.move.index for event in self.position.history if event.move])
        return Game(self.deal, self.leg, self.seating, moves, self.position.outcome, fault)


class Seat:
    __slots__ = ("_seeds", "_told", "number", "player", "table", "turn_ids")

    def __init__(self, table: Table, number: int, player: "Player") -> None:
        self.table, self.number, self.player = table, number, player
        self.turn_ids: list[int] = []
        self._seeds: tuple[int, ...] = ()
        self._told = (0, 0)  # where the history stood at this seat's last two turns

    def turn(self, turn_id: int, clock_ms: int) -> bytes:
        table, asked = self.table, len(self.turn_ids)
        if asked == len(self._seeds):
            self._seeds = turn_seeds(table.seed, table.deal, table.leg, self.number, 2 * asked + 68)
        self.turn_ids.append(turn_id)
        position, since = table.position, self._told[1]
        self._told = (since, len(position.history))
        view = position.view(self.number, since)
        return wire.turn(view, turn_id, table.game_id, self._seeds[asked], clock_ms)

    def take_back_turn(self) -> None:
        """Makes the next turn a repeat of the last, for a bot that never saw it through."""
        self.turn_ids.pop()
        self._told = (0, self._told[0])

    def game_over(self, cause: str) -> bytes:
        position = self.table.position
        assert position.outcome
        view = position.view(self.number, self._told[1])
        return wire.game_over(view, self.table.game_id, position.outcome, cause)
