"""Runs the games of one leg: deals, applies answers, keeps time and declares forfeits."""

import asyncio
from collections.abc import Callable, Sequence
from time import monotonic

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee import wire
from durak_referee.player import Player
from durak_referee.result import Cause, Fault, Game
from durak_referee.spec import MatchSpec
from durak_referee.table import Deal, Seat, Table
from durak_rules.deals import deck_for, seating_for

TICK = 0.05
# The dealer wakes every tick, so a longer gap means that the referee itself was held up.
LONGEST_CHARGE = 4 * TICK
# No clock pays for the referee's work on repeated answers, so their number has a limit.
MAX_REPEATED_ANSWERS = 2000
MAX_REASON = 2000


class Dealer:
    def __init__(
        self, spec: MatchSpec, leg: int, players: Sequence[Player], on_game: Callable[[Game], None]
    ) -> None:
        self.spec, self.players = spec, players
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.watch: Callable[[Table], None] | None = None
        """Called with each table that may have changed."""
        self.deal: Callable[[int], Deal] = self._deal_from_seed
        self._leg, self._on_game = leg, on_game
        self._tables: dict[int, Table] = {}
        self._dealt = 0
        self._idle_since = monotonic()

    def batch_for(self, player: Player) -> bytes | None:
        self._run_clocks()
        batch = player.next_batch(next(iter(self._tables.values()), None))
        self._idle_since = monotonic()
        return batch

    def on_reply(self, player: Player, reply: pb.Reply) -> None:
        self._run_clocks()
        if player.clock and player.clock.fault():
            player.check()
        if player.ended.done():
            return
        owed = player.owed
        before = len(owed)
        as_sent: dict[int, pb.Answer] = {}
        for turn_id, index in wire.answers(reply):
            seat = owed.pop(turn_id, None)
            if seat is None:
                self._on_stray_answer(player, turn_id)
                if player.ended.done():
                    break
                continue
            table = seat.table
            position = table.position
            moves = position.legal_moves
            if table.doomed:
                self._forfeit(*table.doomed)
            elif index < len(moves):
                position.play(moves[index])
                if position.outcome:
                    self._finish(table, None)
                else:
                    table.seats[position.to_move].ask()
            else:
                if not as_sent:  # of a flood of answers, no more than these are ever read
                    first = reply.answers[: before + MAX_REPEATED_ANSWERS]
                    as_sent = {answer.turn_id: answer for answer in reversed(first)}
                fault = _refusal(as_sent[turn_id], len(moves))
                self._forfeit(seat, player.process.explain(fault) if player.process else fault)
        player.answered(before - len(owed))
        self.carry_on()

    def on_hello(self, player: Player) -> None:
        self._excuse_waits_for(player)
        self.carry_on()

    def drop(self, player: Player, fault: Fault) -> None:
        """The bot's process has failed, which costs it one game, or all if it is given up."""
        self._run_clocks()
        self._excuse_waits_for(player)
        recovery, suspects = player.recovery, list(player.owed.values())
        recovery.count(had_started=player.connected.done())
        if recovery.strikes > self.spec.restarts:
            detail = f"{fault.detail}; given up, with no restart left"
            player.given_up = fault._replace(detail=detail)
        if not suspects:
            recovery.unpaid.append(fault)
        elif len(suspects) > 1 and not player.given_up:
            recovery.search(fault, suspects)
            player.take_back_turns()
        owed, player.owed = player.owed, {}
        for seat in owed.values():
            doomed = seat.table.doomed
            if doomed and doomed[0] is not seat:  # a rival has lost this one already
                self._forfeit(*doomed)
                recovery.unpaid.append(fault)
            else:
                self._forfeit(seat, fault)
        self.carry_on()

    def carry_on(self) -> None:
        """Fills the free tables, and wakes the streams that have something to send."""
        players, deals = self.players, self.spec.deals
        room = min([self.spec.tables, *(p.tables for p in players if not p.given_up)])
        while True:
            while len(self._tables) < room and self._dealt < len(deals):
                self._open_table()
            if not any(map(self._collect_forfeits, players)):
                break
        if self.watch:
            for table in self._tables.values():
                self.watch(table)
        for player in players:
            if player.waiting or player.games_over:
                player.has_news.set()
        if not self._tables and self._dealt == len(deals) and not self.done.done():
            self.done.set_result(None)
        self._idle_since = monotonic()

    def stop(self) -> None:
        """Abandons the games under way: nobody is asked again, and nobody loses."""
        for player in self.players:
            player.take_waiting()
        if not self.done.done():
            self.done.set_result(None)

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self._run_clocks()
            for player in self.players:
                player.check()
                if player.is_away:
                    self._excuse_waits_for(player)
            self._idle_since = monotonic()

    def _run_clocks(self) -> None:
        """Charges only time in which the dealer was idle: its own work costs no bot anything."""
        now = monotonic()
        waited = min(now - self._idle_since, LONGEST_CHARGE)
        self._idle_since = now
        for player in self.players:
            if player.owed:
                player.thinking += waited
                if player.clock:
                    player.clock.run(waited)
            if player.owed or player.is_away:
                player.report.awaited_seconds += waited

    def _excuse_waits_for(self, absent: Player) -> None:
        for player in self.players:
            if player is not absent:
                player.excuse_wait()

    def _collect_forfeits(self, player: Player) -> bool:
        """Ends waiting games for the bot's past faults. False if there was none to end."""
        if not player.waiting:
            return False
        recovery = player.recovery
        if recovery.unpaid and not recovery.suspects:
            seat = next(iter(player.waiting.values()))
            player.take_turn(seat)
            self._forfeit(seat, recovery.unpaid.pop(0))
            return True
        if player.given_up:
            for seat in player.take_waiting().values():
                self._forfeit(seat, player.given_up)
            return True
        return False

    def _deal_from_seed(self, number: int) -> Deal:
        seed, leg = self.spec.seed, self._leg
        seating = seating_for(seed, number, leg, len(self.players), self.spec.mirrored)
        return Deal(seed, number, leg, deck_for(seed, number), seating)

    def _open_table(self) -> None:
        deal = self.deal(self.spec.deals[self._dealt])
        self._dealt += 1
        table = self._tables[self._dealt] = Table(deal, self._dealt, self.players)
        table.seats[table.position.to_move].ask()

    def _on_stray_answer(self, player: Player, turn_id: int) -> None:
        if not 0 < turn_id <= len(player.games_asked) or turn_id in player.waiting:
            player.end_stream(Fault(Cause.PROTOCOL, f"it answered an unknown turn, id {turn_id}"))
            return
        fault = Fault(Cause.PROTOCOL, f"it answered turn {turn_id} twice")
        player.repeated_answers += 1
        if player.repeated_answers > MAX_REPEATED_ANSWERS:
            player.end_stream(fault)
        table = self._tables.get(player.games_asked[turn_id - 1])
        if table and not table.doomed:
            seat = next(seat for seat in table.seats if seat.player is player)
            if not table.position.is_out(seat.number):
                table.doomed = seat, fault

    def _forfeit(self, seat: Seat, fault: Fault) -> None:
        seat.table.position.forfeit(seat.number)
        self._finish(seat.table, fault)

    def _finish(self, table: Table, fault: Fault | None) -> None:
        del self._tables[table.game_id]
        game = table.game(fault)
        for seat in table.seats:
            if not seat.player.given_up:
                # A rival's reason could carry its name or its cards.
                cause = str(fault) if fault and seat.number in game.outcome.losers else ""
                seat.player.games_over.append(seat.game_over(cause))
                if not cause:
                    seat.player.recovery.saw_through(table)
        if self.watch:
            self.watch(table)
        table.seats = []  # frees the game at once, without the cycle collector
        table.doomed = None
        self._on_game(game)


def _refusal(answer: pb.Answer, legal_moves: int) -> Fault:
    if answer.HasField("resign"):
        return Fault(Cause.RESIGNED, answer.resign[:MAX_REASON])
    if answer.HasField("move_index"):
        detail = f"move_index {answer.move_index} is not among the {legal_moves} legal move(s)"
        return Fault(Cause.ILLEGAL, detail)
    return Fault(Cause.ILLEGAL, "the answer had neither move_index nor resign")
