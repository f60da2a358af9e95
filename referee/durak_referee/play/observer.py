"""Lets a caller follow games while they are played."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from durak_referee.play.table import Table
from durak_referee.result import Fault
from durak_rules import View


class Observer(ABC):
    has_seen_enough = False
    """Set this to abandon the games under way: nobody is asked again, and nobody loses."""

    @abstractmethod
    def see(self, table: Table) -> None:
        """Receives each table that may have changed, with all its cards, until its game ends."""

    def hear(self, table: Table, choice: int | Fault) -> int | Fault:
        """Receives each answer before it is played. Only a rerun of a record may change it."""
        return choice


class SeatObserver(Observer):
    """Passes on only what one bot may know: its view of each deal, and of each later change."""

    def __init__(self, bot_index: int, on_view: Callable[[View], None]) -> None:
        self._bot_index, self._on_view = bot_index, on_view
        self._told: dict[int, int] = {}

    def see(self, table: Table) -> None:
        position, told = table.position, self._told.pop(table.game_id, None)
        if not position.outcome:
            self._told[table.game_id] = len(position.history)
        if told != len(position.history) or position.outcome:
            self._on_view(position.view(table.deal.seating.index(self._bot_index), told or 0))
