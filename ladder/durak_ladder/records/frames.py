"""A game as a series of pictures, so that whatever shows it needs no rules."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypedDict

from durak_referee.text import one_line
from durak_rules import TAKE, Card, Move, View
from durak_rules.cards import format_cards
from durak_rules.records import Record
from durak_rules.words import Narrator, seat_names

# Most hands and piles are the same from one frame to the next.
_text = lru_cache(maxsize=256)(format_cards)


class Frame(TypedDict):
    """Cards are text, as in `7H 8C`. Each move has a frame, and so has the end of each bout."""

    move: int
    """How many moves have been made."""
    settled: bool
    """The table has just been dealt or cleared."""
    text: str
    bout: int
    attacker: int
    defender: int
    to_move: int
    """-1 for nobody."""
    sizes: list[int]
    hands: list[str]
    """As much of each as whoever watches may know."""
    known: list[str]
    """The cards of each hand that all seats know."""
    out: list[bool]
    attacks: str
    defences: str
    taken: bool
    played: str
    stock: int
    discard: str


def shown_names(players: Iterable[str]) -> list[str]:
    """Safe to print, and different for each seat."""
    return seat_names([one_line(name) for name in players])


class Film:
    """The frames of a game so far. It must see a view of the deal, and one after each move."""

    def __init__(self, names: Sequence[str]) -> None:
        self.frames: list[Frame] = []
        self._names, self._narrator = names, Narrator(names)

    def see(self, view: View, hand_of: Callable[[int], tuple[Card, ...]] | None = None) -> None:
        """Without `hand_of`, the frames hold only what the view does."""
        frames = self.frames
        if not frames:
            frames.append(_settled(view, hand_of, 0, self._opening(view)))
        elif view.events:
            made, *following = map(self._narrator.tell, view.events)
            move = view.events[0].move
            assert move
            # At a bout's end the view has a cleared table, so a move is drawn on the frame before.
            frames.append(_after(frames[-1], move, made, -1 if following else view.to_move))
            if following:
                frames.append(_settled(view, hand_of, frames[-1]["move"], "; ".join(following)))

    def _opening(self, view: View) -> str:
        if shown := view.lowest_trump:
            return f"{self._names[shown.seat]} shows the lowest trump, {shown.card}, and leads"
        return f"Nobody holds a trump, so {self._names[0]} leads"


def frames_of(record: Record, names: Sequence[str]) -> list[Frame]:
    film, told = Film(names), 0
    for position in record.positions():
        view = position.view(0, told)
        told += len(view.events)
        film.see(view, position.hand)
    film.frames[-1]["to_move"] = -1
    return film.frames


def _settled(
    view: View, hand_of: Callable[[int], tuple[Card, ...]] | None, move: int, text: str
) -> Frame:
    seats = range(view.seats)
    known = [_text(view.known_cards(seat)) for seat in seats]
    if hand_of:
        hands = [_text(hand_of(seat)) for seat in seats]
    else:
        hands = [_text(view.hand) if seat == view.seat else known[seat] for seat in seats]
    return Frame(
        move=move,
        settled=True,
        text=text,
        bout=view.bout,
        attacker=view.attacker,
        defender=view.defender,
        to_move=view.to_move,
        sizes=list(view.hand_sizes),
        hands=hands,
        known=known,
        out=[view.is_out(seat) for seat in seats],
        attacks="",
        defences="",
        taken=False,
        played="",
        stock=view.stock_size,
        discard=_text(view.discard),
    )


def _after(before: Frame, move: Move, text: str, to_move: int) -> Frame:
    seat, frame = before["to_move"], before.copy()
    frame["move"], frame["to_move"], frame["settled"] = before["move"] + 1, to_move, False
    frame["text"], frame["played"] = text, (played := _text(move.cards))
    if move is TAKE:
        frame["taken"] = True
    elif played:
        if seat == before["defender"]:
            frame["defences"] = f"{before['defences']} {played}".lstrip()
        else:
            frame["attacks"] = f"{before['attacks']} {played}".lstrip()
        frame["hands"] = _without(before["hands"], seat, played)
        frame["known"] = _without(before["known"], seat, played)
        frame["sizes"] = before["sizes"].copy()
        frame["sizes"][seat] -= len(move.cards)
    return frame


def _without(hands: list[str], seat: int, played: str) -> list[str]:
    hands = hands.copy()
    hands[seat] = " ".join([card for card in hands[seat].split() if card not in played])
    return hands
