"""Deals a recorded game again, with a bot in one seat and the record in the others."""

from collections.abc import Coroutine
from typing import Any

from durak_referee.dealer import Dealer
from durak_referee.in_process import answer_turns
from durak_referee.leg import run_dealer
from durak_referee.player import Player
from durak_referee.result import BotReport, Fault, Game
from durak_referee.spec import BotSpec, MatchSpec
from durak_referee.table import Deal, Table
from durak_rules import Move, View
from durak_rules.records import Record


def has_turn_seeds(record: Record) -> bool:
    return None not in (record.seed, record.deal, record.leg)


class Rerun:
    """Ends at the first answer that is not the record's, or else with the record."""

    def __init__(self, record: Record, seat: int, bot: BotSpec) -> None:
        self.record, self.seat = record, seat
        self.agreed = 0
        """How many of the record's moves, by all seats, have been made again."""
        self.other_move: Move | None = None
        """What the bot played where the record has another move, or its forfeit."""
        self.fault: Fault | None = None
        deal, leg = record.deal or 0, record.leg or 0
        spec = MatchSpec(
            (bot,), record.seed or "", range(deal, deal + 1), time_control=None, restarts=0
        )
        players = [Player(BotReport()) for _ in record.players]
        self.player = players[seat]
        self.dealer = Dealer(spec, leg, players, self._on_game)
        as_recorded = Deal(spec.seed, deal, leg, record.deck, tuple(range(len(players))))
        self.dealer.deal, self.dealer.watch = lambda _: as_recorded, self._watch

    async def run(self, keeper: Coroutine[Any, Any, None]) -> None:
        """`keeper` keeps the bot present, as `player`."""
        others = [player for player in self.dealer.players if player is not self.player]
        recorded = [answer_turns(player, self.dealer, self._recorded_move) for player in others]
        await run_dealer(self.dealer, [keeper, *recorded])

    async def _recorded_move(self, _: View) -> Move | None:
        moves = self.record.moves
        return moves[self.agreed] if self.agreed < len(moves) else None

    def _watch(self, table: Table) -> None:
        position, recorded = table.position, self.record.moves
        made = [event.move for event in position.history if event.move]
        if tuple(made) != recorded[: len(made)]:
            self.other_move = made[-1]
            self.dealer.stop()
            return
        self.agreed = len(made)
        # After the last move, only a seat that forfeited there has a turn left.
        at_end = self.agreed == len(recorded) and not position.outcome
        if at_end and position.to_move not in self.record.outcome.losers:
            self.dealer.stop()

    def _on_game(self, game: Game) -> None:
        if self.seat in game.outcome.losers:
            self.fault = game.fault
