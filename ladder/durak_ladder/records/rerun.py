"""Deals a recorded game again, with a bot in one seat and the record in the others."""

from typing import NamedTuple

from durak_referee.leg import play_leg
from durak_referee.play.observer import Observer
from durak_referee.play.table import Deal, Table
from durak_referee.result import Cause, Fault, Game
from durak_referee.seats.base import Seat
from durak_referee.seats.callback import CallbackSeat
from durak_referee.spec import PlaySettings
from durak_rules import Move, Record, View

_RECORD_ENDS = Fault(Cause.RESIGNED, "the record ends here")


def has_turn_seeds(record: Record) -> bool:
    return None not in (record.seed, record.deal, record.leg)


def seats_asked(record: Record) -> list[int]:
    """Returns the seat of each turn, including a last turn at which that seat forfeited."""
    *seats, last = [position.to_move for position in record.positions()]
    return [*seats, last] if last in record.outcome.losers else seats


class Question(NamedTuple):
    """Says which turns of a recorded game to put to a bot."""

    game: int
    record: Record
    seat: int
    only_move: int | None = None
    past_differences: bool = False


class BotAnswer(NamedTuple):
    move: int  # Moves are numbered from 1.
    said: Move | Fault
    recorded: Move | None  # It is None where the seat forfeited.
    note: str = ""

    @property
    def differs(self) -> bool:
        return isinstance(self.said, Fault) or self.recorded not in (None, self.said)


class Rerun(Observer):
    """Collects a bot's answers, while the game follows the record whatever the bot says."""

    def __init__(self, question: Question, bot: Seat) -> None:
        self.question, self.bot = question, bot
        self.answers: list[BotAnswer] = []
        self.broke_off = False  # It is set if the bot's process failed, which ends the rerun.
        self._moves_made = (question.only_move or 1) - 1
        self._last_turn = question.only_move or len(seats_asked(question.record))

    async def run(self) -> None:
        game, record, seat, *_ = self.question
        seats = [
            self.bot if index == seat else CallbackSeat(name, _any_move)
            for index, name in enumerate(record.players)
        ]
        origin = record.seed or "", record.deal or 0, record.leg or 0
        seating, opening = tuple(range(len(seats))), record.moves[: self._moves_made]
        deal = Deal(*origin, record.deck, seating, game, opening)
        terms = PlaySettings(time_control=None, restarts=0, notes_of=[seat])
        await play_leg(seats, [deal], terms, self._on_game, self)

    def hear(self, table: Table, choice: int | Fault) -> int | Fault:
        position, recorded = table.position, self._recorded()
        self._moves_made += 1
        if position.to_move == self.question.seat:
            said = position.legal_moves[choice] if isinstance(choice, int) else choice
            note = table.notes.get(len(position.history), "")
            self.answers.append(BotAnswer(self._moves_made, said, recorded, note))
            if self.answers[-1].differs and not self.question.past_differences:
                self.has_seen_enough = True
        return position.legal_moves.index(recorded) if recorded else _RECORD_ENDS

    def see(self, table: Table) -> None:
        self.has_seen_enough |= self._moves_made >= self._last_turn

    def _recorded(self) -> Move | None:
        moves = self.question.record.moves
        return moves[self._moves_made] if self._moves_made < len(moves) else None

    def _on_game(self, game: Game) -> None:
        if game.fault and game.fault is not _RECORD_ENDS:
            self.answers.append(BotAnswer(self._moves_made + 1, game.fault, self._recorded()))
            self.broke_off = True


async def _any_move(view: View) -> Move:
    return view.legal_moves[0]
