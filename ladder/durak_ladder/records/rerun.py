"""Deals a recorded game again, with a bot in one seat and the record in the others."""

from durak_referee.leg import play_leg
from durak_referee.play.observer import Observer
from durak_referee.play.table import Deal, Table
from durak_referee.result import Fault, Game
from durak_referee.seats.base import SeatKind
from durak_referee.seats.callback import CallbackSeat
from durak_referee.spec import Terms
from durak_rules import Move, View
from durak_rules.records import Record


def has_turn_seeds(record: Record) -> bool:
    return None not in (record.seed, record.deal, record.leg)


class Rerun(Observer):
    """Ends at the first answer that is not the record's, or else with the record."""

    def __init__(self, record: Record, seat: int, bot: SeatKind) -> None:
        self.record, self.seat, self.bot = record, seat, bot
        self.agreed = 0
        """How many of the record's moves, by all seats, have been made again."""
        self.other_move: Move | None = None
        """What the bot played where the record has another move, or its forfeit."""
        self.fault: Fault | None = None

    async def run(self) -> None:
        record = self.record
        seats = [
            self.bot if seat == self.seat else CallbackSeat(name, self._recorded_move)
            for seat, name in enumerate(record.players)
        ]
        seating = tuple(range(len(seats)))
        deal = Deal(record.seed or "", record.deal or 0, record.leg or 0, record.deck, seating)
        await play_leg(seats, [deal], Terms(time_control=None, restarts=0), self._on_game, self)

    async def _recorded_move(self, _: View) -> Move | None:
        moves = self.record.moves
        return moves[self.agreed] if self.agreed < len(moves) else None

    def see(self, table: Table) -> None:
        position, recorded = table.position, self.record.moves
        made = [event.move for event in position.history if event.move]
        if tuple(made) != recorded[: len(made)]:
            self.other_move = made[-1]
            self.has_seen_enough = True
            return
        self.agreed = len(made)
        # After the last move, only a seat that forfeited there has a turn left.
        at_end = self.agreed == len(recorded) and not position.outcome
        if at_end and position.to_move not in self.record.outcome.losers:
            self.has_seen_enough = True

    def _on_game(self, game: Game) -> None:
        if self.seat in game.outcome.losers:
            self.fault = game.fault
