"""A recorded game as a series of pictures, so that whatever shows it needs no rules."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypedDict

from durak_referee.text import one_line
from durak_rules import TAKE, Card, Move, Position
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
    hands: list[str]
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


def frames_of(record: Record, names: Sequence[str]) -> list[Frame]:
    narrator, positions = Narrator(names), record.positions()
    position = next(positions)
    shown = position.lowest_trump
    text = (
        f"{names[shown.seat]} shows the lowest trump, {shown.card}, and leads"
        if shown
        else f"Nobody holds a trump, so {names[0]} leads"
    )
    frames, told = [_picture(position, 0, text)], 0
    for number, (move, position) in enumerate(zip(record.moves, positions, strict=True), 1):
        made, *following = map(narrator.tell, position.history[told:])
        told = len(position.history)
        if following:
            frames.append(_last_of_bout(frames[-1], move, made))
            frames.append(_picture(position, number, "; ".join(following)))
        else:
            frames.append(_picture(position, number, made, move.cards))
    frames[-1]["to_move"] = -1
    return frames


def _picture(position: Position, move: int, text: str, played: Sequence[Card] = ()) -> Frame:
    seats, public = range(position.seats), position.view(0, len(position.history))
    return Frame(
        move=move,
        settled=not position.attacks,
        text=text,
        bout=position.bout,
        attacker=position.attacker,
        defender=position.defender,
        to_move=position.to_move,
        hands=[_text(position.hand(seat)) for seat in seats],
        known=[_text(public.known_cards(seat)) for seat in seats],
        out=[position.is_out(seat) for seat in seats],
        attacks=format_cards(position.attacks),
        defences=format_cards(position.defences),
        taken=position.taken and bool(position.attacks),
        played=format_cards(played),
        stock=len(position.stock),
        discard=_text(position.discard),
    )


def _last_of_bout(before: Frame, move: Move, text: str) -> Frame:
    """The position has cleared the table by now, so the move is drawn onto the frame before."""
    seat, cards, frame = before["to_move"], list(map(str, move.cards)), before.copy()

    def without_cards(hands: list[str]) -> list[str]:
        left = " ".join(card for card in hands[seat].split() if card not in cards)
        return [*hands[:seat], left, *hands[seat + 1 :]]

    if seat == before["defender"]:
        frame["defences"] = " ".join(before["defences"].split() + cards)
    else:
        frame["attacks"] = " ".join(before["attacks"].split() + cards)
    frame["hands"], frame["known"] = without_cards(before["hands"]), without_cards(before["known"])
    frame["move"], frame["to_move"], frame["settled"] = before["move"] + 1, -1, False
    frame["text"], frame["played"] = text, " ".join(cards)
    frame["taken"] = before["taken"] or move is TAKE
    return frame
