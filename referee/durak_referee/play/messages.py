"""What a dealer and a player tell each other. A `View` cannot leak a hidden card."""

from durak_rules.events import Outcome
from durak_rules.moves import Move, cut_note
from durak_rules.view import View


class Turn:
    def __init__(self, id: int, game_id: int, random_seed: int, view: View) -> None:
        self.id = id
        self.game_id = game_id
        self.random_seed = random_seed
        self.view = view


class GameOver:
    def __init__(self, game_id: int, view: View, outcome: Outcome, cause: str) -> None:
        self.game_id = game_id
        self.view = view
        self.outcome = outcome
        self.cause = cause
        """Why this player forfeited, if it did."""


class Noted:
    """A choice that came with a note. Most choices have none, and are passed on bare."""

    def __init__(self, choice: int | Move, note: str) -> None:
        self.choice, self.note = choice, cut_note(note)
