"""Following games while they are played."""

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
        """Gets each table that may have changed, with all its cards, and last at its game's end."""

    def hear(self, table: Table, choice: int | Fault) -> int | Fault:
        """Gets each answer before it counts. Only a game that follows a record may change it."""
        return choice


class SeatObserver(Observer):
    """Passes on only what one seat may know: a view of each deal, and then one for each change."""

    def __init__(self, place: int, on_view: Callable[[View], None]) -> None:
        self._place, self._on_view = place, on_view
        self._told: dict[int, int] = {}

    def see(self, table: Table) -> None:
        position, told = table.position, self._told.pop(table.game_id, None)
        if not position.outcome:
            self._told[table.game_id] = len(position.history)
        if told != len(position.history) or position.outcome:
            self._on_view(position.view(table.deal.seating.index(self._place), told or 0))
