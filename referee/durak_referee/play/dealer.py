"""Runs the games of one leg: deals, gives out turns, takes answers and declares forfeits."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from durak_referee.play.messages import Noted, Turn
from durak_referee.play.observer import Observer
from durak_referee.play.player import Player
from durak_referee.play.table import Deal, Seat, Table
from durak_referee.result import Cause, Fault, Game
from durak_referee.spec import PlaySettings
from durak_rules.illegal import broken_rule
from durak_rules.moves import Move

# No clock pays for the referee's work on repeated answers, so their number has a limit.
MAX_REPEATED_ANSWERS = 2000
MOST_NOTES = 700  # With this many in a game, its record stays within the limit of a line.

Answer = tuple[int, int | Move | Noted | Fault]
"""A turn's id, with a move, an index into its legal moves, or the fault that was given instead."""


class Dealer:
    """The dealer acts only when it is called, so the same calls give the same games."""

    def __init__(
        self,
        players: Sequence[Player],
        deals: Iterable[Deal],
        settings: PlaySettings,
        on_game: Callable[[Game], None],
        observer: Observer | None = None,
    ) -> None:
        self.is_done = False
        self._players, self._settings = list(players), settings
        self._on_game, self._observer = on_game, observer
        self._deals = iter(deals)
        self._next_deal = next(self._deals, None)
        self._tables: dict[int, Table] = {}

    def turns_for(self, player: Player) -> Iterator[Turn] | None:
        """Yields the player's waiting turns, or just one after a fault. Use each turn at once."""
        if self.is_done or not player.waiting:
            return None
        if not player.recovery.strikes:
            return player.ask(player.take_waiting())
        if not player.owed:
            oldest = next(iter(self._tables.values()))
            if seat := player.recovery.next_seat(oldest, player.waiting):
                player.waiting.remove(seat)
                return player.ask([seat])
        return None

    def take_answers(self, player: Player, answers: Iterable[Answer]) -> Fault | None:
        """Plays the answers. If one shows a fault that ends the bot's process, returns that."""
        fault = None
        for turn_id, choice in answers:
            seat = player.settle(turn_id)
            if seat is not None:
                self._apply(seat, choice)
            elif fault := self._on_stray_answer(player, turn_id):
                break
        self.carry_on()
        return fault

    def drop(self, player: Player, fault: Fault, had_started: bool) -> None:
        """Charges a bot for a failed process: one game, or all if it has no restart left."""
        recovery, suspects = player.recovery, player.take_owed()
        recovery.count(had_started)
        if recovery.strikes > self._settings.restarts:
            detail = f"{fault.detail}; given up, with no restart left"
            player.given_up = fault._replace(detail=detail)
        if not suspects:
            recovery.unpaid.append(fault)
        elif len(suspects) > 1 and not player.given_up:
            recovery.search(fault, suspects)
            player.waiting += suspects
        else:
            for seat in suspects:
                seat.close_turn()
                pending = seat.table.pending_forfeit
                if pending and pending[0] is not seat:  # A rival has lost this game already.
                    self._forfeit(pending[0], pending[1])
                    recovery.unpaid.append(fault)
                else:
                    self._forfeit(seat, fault)
        self.carry_on()

    def carry_on(self) -> None:
        """Starts new games at the free tables."""
        room = self._settings.tables
        for player in self._players:
            if player.tables < room and not player.given_up:
                room = player.tables
        while True:
            while len(self._tables) < room and self._next_deal:
                self._open_table(self._next_deal)
            if not self._forfeit_for_past_faults():
                break
        if self._observer is not None:
            self._show_observer(self._tables.values())
        if not self._tables and not self._next_deal:
            self.is_done = True

    def stop(self) -> None:
        """Abandons the games under way: nobody is asked again, and nobody loses."""
        self.is_done = True
        for player in self._players:
            player.take_waiting()

    def _apply(self, seat: Seat, choice: int | Move | Noted | Fault) -> None:
        table, position = seat.table, seat.position
        legal_moves = position.legal_moves
        seat.close_turn()
        if table.pending_forfeit:
            self._forfeit(table.pending_forfeit[0], table.pending_forfeit[1])
            return
        if isinstance(choice, Noted):
            if seat.bot_index in self._settings.notes_of and len(table.notes) < MOST_NOTES:
                table.notes[len(position.history)] = choice.note
            choice = choice.choice
        if isinstance(choice, Move):
            choice = _index_of(choice, seat)
        elif isinstance(choice, int) and not 0 <= choice < len(legal_moves):
            detail = f"move_index {choice} is not among the {len(legal_moves)} legal move(s)"
            choice = Fault(Cause.ILLEGAL, detail)
        if self._observer is not None:
            choice = self._observer.hear(table, choice)
        if not isinstance(choice, int):
            self._forfeit(seat, choice)
        else:
            position.play(legal_moves[choice])
            if position.outcome is None:
                self._queue_turn(seat.seat_to_move())
            else:
                self._finish(table, None)

    def _queue_turn(self, seat: Seat) -> None:
        player = self._players[seat.bot_index]
        player.waiting.append(seat)

    def _forfeit_for_past_faults(self) -> bool:
        """Forfeits waiting games for a bot's unpaid faults, and returns whether there were any."""
        for player in self._players:
            if not player.waiting:
                continue
            recovery = player.recovery
            if recovery.unpaid and not recovery.suspects:
                self._forfeit(player.waiting.pop(0), recovery.unpaid.pop(0))
                return True
            if player.given_up:
                for seat in player.take_waiting():
                    self._forfeit(seat, player.given_up)
                return True
        return False

    def _show_observer(self, tables: Iterable[Table]) -> None:
        if observer := self._observer:
            for table in tables:
                observer.see(table)
            if observer.has_seen_enough:
                self.stop()

    def _open_table(self, deal: Deal) -> None:
        self._next_deal = next(self._deals, None)
        table = self._tables[deal.game_id] = Table(deal)
        self._queue_turn(table.seats[table.position.to_move])

    def _on_stray_answer(self, player: Player, turn_id: int) -> Fault | None:
        """Forfeits the game of a repeated answer, or returns a fault that ends the process."""
        if not 0 < turn_id <= len(player.asked):
            return Fault(Cause.PROTOCOL, f"it answered an unknown turn, id {turn_id}")
        fault = Fault(Cause.PROTOCOL, f"it answered turn {turn_id} twice")
        table = self._tables.get(player.asked[turn_id - 1])  # type: ignore[arg-type]
        if table and not table.pending_forfeit:
            seat = table.seats[table.deal.seating.index(self._players.index(player))]
            if not table.position.is_out(seat.number):
                table.pending_forfeit = seat, fault
        player.repeated_answers += 1
        return fault if player.repeated_answers > MAX_REPEATED_ANSWERS else None

    def _forfeit(self, seat: Seat, fault: Fault) -> None:
        seat.position.forfeit(seat.number)
        self._finish(seat.table, fault)

    def _finish(self, table: Table, fault: Fault | None) -> None:
        del self._tables[table.game_id]
        game = table.game(fault)
        for seat in table.seats:
            player = self._players[seat.bot_index]
            if not player.given_up:
                # A rival's reason could carry its name or its cards.
                cause = str(fault) if fault and seat.number in game.outcome.losers else ""
                player.games_over.append(seat.game_over(cause))
                if player.recovery.strikes and not cause:
                    player.recovery.saw_through(table)
        self._show_observer([table])
        table.clear()
        self._on_game(game)


def _index_of(move: Move, seat: Seat) -> int | Fault:
    for index, legal in enumerate(seat.position.legal_moves):
        if legal is move:
            return index
    rule = broken_rule(seat.position.view(seat.number), move)
    return Fault(Cause.ILLEGAL, f"its move {move} breaks a rule: {rule}")
