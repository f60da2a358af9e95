"""The rules of throw-in Durak for 2 to 4 players, and the records of its games.

The names exported here are public, and docs/writing-a-bot.md lists their public attributes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from durak_rules.cards import DECK, Card, NotationError
from durak_rules.events import End, Event, EventKind, Outcome
from durak_rules.illegal import IllegalMoveError
from durak_rules.moves import MOVES, PASS, TAKE, Move
from durak_rules.position import Position
from durak_rules.solver import OutOfNodes, Solution, solve
from durak_rules.view import Phase, View

if TYPE_CHECKING:
    from durak_rules.files import read_records
    from durak_rules.records import Record, RecordError
else:
    _ON_DEMAND = {"read_records": "files", "Record": "records", "RecordError": "records"}

    def __getattr__(name: str) -> object:
        """Imports the readers of records late, because they would slow the start of every bot."""
        if name not in _ON_DEMAND:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_ON_DEMAND[name]}"), name)


__all__ = [
    "DECK",
    "MOVES",
    "PASS",
    "TAKE",
    "Card",
    "End",
    "Event",
    "EventKind",
    "IllegalMoveError",
    "Move",
    "NotationError",
    "OutOfNodes",
    "Outcome",
    "Phase",
    "Position",
    "Record",
    "RecordError",
    "Solution",
    "View",
    "read_records",
    "solve",
]
