"""Throw-in Durak for 2 to 4 players, and its records.

The names exported here are public; docs/writing-a-bot.md lists their public attributes.
"""

from durak_rules.cards import DECK, Card
from durak_rules.errors import IllegalMoveError, NotationError
from durak_rules.events import End, Event, EventKind, Outcome
from durak_rules.files import read_records
from durak_rules.moves import MOVES, PASS, TAKE, Move
from durak_rules.position import Position
from durak_rules.records import Record, RecordError
from durak_rules.solver import OutOfNodes, Solution, solve
from durak_rules.view import Phase, View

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
