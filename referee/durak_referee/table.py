"""One game under way, and who sits at it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from durak_referee import wire
from durak_referee.result import Fault, Game
from durak_rules import Card, Position
from durak_rules.deals import turn_seeds

if TYPE_CHECKING:
    from durak_referee.player import Player


class Deal(NamedTuple):
    """All that sets one game apart."""

    seed: str
    number: int
    leg: int
    deck: Sequence[Card]
    seating: tuple[int, ...]


class Table:
    __slots__ = ("deal", "doomed", "game_id", "position", "seats", "writer")

    def __init__(self, deal: Deal, game_id: int, players: Sequence["Player"]) -> None:
        self.deal, self.game_id = deal, game_id
        self.position = Position(deal.deck, len(players))
        self.writer = wire.TurnWriter(game_id)
        self.seats = [Seat(self, number, players[bot]) for number, bot in enumerate(deal.seating)]
        self.doomed: tuple[Seat, Fault] | None = None
        """A forfeit that takes effect once the outstanding turn is answered."""

    def game(self, fault: Fault | None) -> Game:
        position, deal = self.position, self.deal
        assert position.outcome
        moves = bytes([event.move.index for event in position.history if event.move])
        return Game(deal.number, deal.leg, deal.seating, moves, position.outcome, fault)


class Seat:
    __slots__ = ("_seed_bytes_used", "_seeds", "_told", "_told_before", "number", "player", "table")

    def __init__(self, table: Table, number: int, player: "Player") -> None:
        self.table, self.number, self.player = table, number, player
        self._seeds = b""
        self._seed_bytes_used = 0
        self._told_before = self._told = 0  # how long the history was at its last two turns

    def ask(self) -> None:
        """Writes the seat's turn at once, while the game is in the processor's cache."""
        table, player = self.table, self.player
        used = self._seed_bytes_used = self._seed_bytes_used + 4
        if used > len(self._seeds):
            seed, deal, leg, _, _ = table.deal
            self._seeds = turn_seeds(seed, deal, leg, self.number, 64 + used)
        player.games_asked.append(table.game_id)
        turn_id = len(player.games_asked)
        player.waiting[turn_id] = self
        view = table.position.view_fields(self.number, self._told)
        self._told_before, self._told = self._told, len(table.position.history)
        player.turns.append(table.writer.turn(view, turn_id, self._seeds[used - 4 : used]))

    def ask_again(self) -> None:
        """Repeats the last turn under a new id, for a bot that never saw it through."""
        self._seed_bytes_used -= 4
        self._told = self._told_before
        self.ask()

    def game_over(self, cause: str) -> bytes:
        position = self.table.position
        assert position.outcome
        view = position.view(self.number, self._told)
        return wire.game_over(view, self.table.game_id, position.outcome, cause)
