"""Turns a game into frames, so that a page or a terminal can show it without knowing the rules."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypedDict

from durak_referee.text import one_line
from durak_rules import MOVES, Card, Position, View
from durak_rules.cards import format_cards
from durak_rules.records import Record
from durak_rules.words import Narrator, seat_names

# Most hands and piles are the same from one picture to the next.
_text = lru_cache(maxsize=256)(format_cards)
_PLAYED = [format_cards(move.cards) for move in MOVES]

HandOf = Callable[[int], tuple[Card, ...]]


class Picture(TypedDict):
    """A frame of a table that has just been dealt or cleared. Cards are text, as in `7H 8C`."""

    text: str
    bout: int
    attacker: int
    defender: int
    to_move: int  # It is -1 if nobody is to move.
    sizes: tuple[int, ...]
    hands: list[str]  # These hold as much of each hand as the viewer may know.
    known: list[str]  # These hold the cards of each hand that all seats know.
    out: list[bool]
    stock: int
    discard: str


# A step is a move's words, its cards and the next seat. table.js draws it onto the frame before.
Step = tuple[str, str, int]
Frame = Picture | Step


def shown_names(players: Iterable[str]) -> list[str]:
    """Returns names that are safe to print, and different for each seat."""
    return seat_names([one_line(name) for name in players])


class FrameBuilder:
    """Collects a game's frames. It must see a view of the deal, and one after each move."""

    def __init__(self, names: Sequence[str], reword: Callable[[str], str] = str) -> None:
        self.frames: list[Frame] = []
        self._names, self._tell, self._reword = names, Narrator(names).tell, reword

    def see(self, view: View, hand_of: HandOf | None = None) -> None:
        """Adds the frames for a view. They show no hidden card unless `hand_of` is given."""
        if not self.frames:
            self.frames.append(picture(view, hand_of, self._reword(self._opening(view))))
        elif view.events:
            made, *following = view.events
            assert made.move
            text, played = self._reword(self._tell(made)), _PLAYED[made.move.index]
            self.frames.append((text, played, -1 if following else view.to_move))
            if following:
                text = self._reword("; ".join(map(self._tell, following)))
                self.frames.append(picture(view, hand_of, text))

    def _opening(self, view: View) -> str:
        if shown := view.lowest_trump:
            return f"{self._names[shown.seat]} shows the lowest trump, {shown.card}, and leads"
        return f"Nobody holds a trump, so {self._names[0]} leads"


def frames_of(record: Record, names: Sequence[str]) -> list[Frame]:
    builder, position = FrameBuilder(names), Position(record.deck, len(record.players))
    builder.see(position.view(0), position.hand)
    for move in record.moves:
        told = len(position.history)
        position.play(move)
        builder.see(position.view(0, told), position.hand)
    return builder.frames


def picture(view: View, hand_of: HandOf | None, text: str) -> Picture:
    seats = range(view.seats)
    known = [_text(view.known_cards(seat)) for seat in seats]
    if hand_of:
        hands = [_text(hand_of(seat)) for seat in seats]
    else:
        hands = [_text(view.hand) if seat == view.seat else known[seat] for seat in seats]
    return {
        "text": text,
        "bout": view.bout,
        "attacker": view.attacker,
        "defender": view.defender,
        "to_move": view.to_move,
        "sizes": view.hand_sizes,
        "hands": hands,
        "known": known,
        "out": [shown.is_out for shown in view.shown],
        "stock": view.stock_size,
        "discard": _text(view.discard),
    }
