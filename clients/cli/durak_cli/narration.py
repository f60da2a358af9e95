"""Shows a game as it is played."""

from collections.abc import Sequence

from durak_cli.terminal import say
from durak_referee.table import Table
from durak_referee.text import one_line
from durak_rules.cards import format_cards
from durak_rules.words import Narrator, outcome_words


class Commentary:
    """Follows one table at a time."""

    def __init__(self, bots: Sequence[str]) -> None:
        self._bots = [one_line(name) for name in bots]
        self._table: Table | None = None

    def watch(self, table: Table) -> None:
        position = table.position
        names = [self._bots[bot] for bot in table.deal.seating]
        if table is not self._table:
            self._table, self._told, self._narrator = table, 0, Narrator(names)
            say(f"\nGame {table.game_id}, trump {position.trump_card}", style="bold")
            for seat, name in enumerate(names):
                say(f"  seat {seat}, {name}: {format_cards(position.hand(seat))}")
        for event in position.history[self._told :]:
            say(f"  {self._narrator.tell(event)}")
        self._told = len(position.history)
        if position.outcome:
            say(outcome_words(position.outcome, names), style="bold")
