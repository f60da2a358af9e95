"""Writes turns as the lines that docs/any-language.md specifies, and reads the answers."""

import re
from collections.abc import Iterable

from durak_referee.play.dealer import Answer
from durak_referee.play.messages import GameOver, Noted, Turn
from durak_referee.result import Cause, Fault
from durak_rules.bits import Mask
from durak_rules.cards import DECK, NotationError
from durak_rules.events import EVENTS, Event, EventKind
from durak_rules.moves import MOVES, Move
from durak_rules.view import Phase

USE_STDERR = "Standard output is for answers alone: print all else to standard error"


class OpenTurns:
    """Holds the turns that one process has been sent. Its lines answer them in order."""

    def __init__(self) -> None:
        self.choices: list[tuple[Move, ...]] = []
        """The legal moves of each open turn. The turns' ids are consecutive."""
        self._last_id = 0
        self.uses_cards = self.uses_indexes = False
        """The first answer that is not take or pass sets one of these two for good."""

    def write(
        self, turns: Iterable[Turn], games_over: list[GameOver], clock_ms: int, budget_ms: int
    ) -> bytes:
        lines = [_over_line(over) for over in games_over]
        for turn in turns:
            self._open(turn)
            lines.append(_turn_line(turn, clock_ms, budget_ms))
        return "".join(lines).encode()

    def _open(self, turn: Turn) -> None:
        self.choices.append(turn.view.legal_moves)
        self._last_id = turn.id

    def read(self, lines: list[bytes]) -> tuple[list[Answer], bool]:
        """Returns the answers up to the first stray line, and whether they are all legal."""
        answers: list[Answer] = []
        all_legal, first_id = True, self._last_id + 1 - len(self.choices)
        for number in range(min(len(lines), len(self.choices))):
            legal, line = self.choices[number], lines[number]
            said = meaning_of(line)
            if said is None or (self.uses_cards and isinstance(said, int)):
                break
            if isinstance(said, Move):
                all_legal = all_legal and said in legal
                answers.append((first_id + number, _with_note(line, said)))
            elif 0 <= said < len(legal):
                answers.append((first_id + number, _with_note(line, said)))
            else:
                all_legal = False
                fault = Fault(Cause.ILLEGAL, f"its index {said} is out of range. {_choices(legal)}")
                answers.append((first_id + number, fault))
        return answers, all_legal

    def learn_style(self, lines: list[bytes]) -> bool:
        """Returns whether the style is known. `lines` must be all that the open turns brought."""
        if not (self.uses_cards or self.uses_indexes):
            meanings = list(map(meaning_of, lines[: len(self.choices) + 100]))
            self.uses_cards = any(isinstance(said, Move) and said.cards for said in meanings)
            self.uses_indexes = not self.uses_cards and int in map(type, meanings)
        return self.uses_cards or self.uses_indexes

    def complaint(self, lines: list[bytes], answers: int) -> str | None:
        """Says why the line after the answers is stray, or returns None if any line could be."""
        line = lines[answers]
        if meaning_of(line) is None:
            fix = f". {_choices(self.choices[answers])}" if answers < len(self.choices) else ""
            return f"it printed {quoted(line)}, which is no move. {USE_STDERR}{fix}"
        if self.uses_cards and isinstance(meaning_of(line), int):
            return f"it answers with cards, but printed the number {quoted(line)}. {USE_STDERR}"
        return None


def meaning_of(line: bytes) -> Move | int | None:
    """Returns the move or the index that a line starts with, or None if it is no answer."""
    if (usual := _USUAL_ANSWERS.get(line)) is not None:
        return usual
    word = _text(line).partition(" ")[0]
    if re.fullmatch(r"-?[0-9]{1,20}", word):
        return int(word)
    try:
        return Move.parse(word.replace("+", " "))
    except NotationError:
        return None


def _with_note(line: bytes, said: Move | int) -> Move | int | Noted:
    note = line not in _USUAL_ANSWERS and _text(line).partition(" ")[2]
    return Noted(said, note) if note else said


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", "replace").strip()


def quoted(line: bytes) -> str:
    return repr(line[:60].decode(errors="replace").strip()) + "..." * (len(line) > 60)


def _choices(legal: tuple[Move, ...]) -> str:
    return f"Answer with one of legal={_moves(legal)}"


def _turn_line(turn: Turn, clock_ms: int, budget_ms: int) -> str:
    view = turn.view
    sizes = known = dealt = passed = out = ""
    for seat, shown in enumerate(view.shown):
        comma = "," if seat else ""
        sizes = f"{sizes}{comma}{shown.size}"
        dealt = f"{dealt}{comma}{shown.dealt}"
        known += comma + _card_set(shown.known).replace(",", "+") if shown.known else comma
        if shown.has_passed:
            passed += f",{seat}"
        if shown.is_out:
            out += f",{seat}"
    lowest = f"{view.lowest_seat}:{_CARDS[view.lowest_card]}" if view.lowest_card else ""
    return (
        f"turn game={turn.game_id} seat={view.seat} phase={_PHASES[view.phase_index()]} "
        f"budget_ms={budget_ms} trump={_CARDS[view.trump_card]} stock={view.stock_size} "
        f"hand={_card_set(view.hand_mask)} "
        f"attacks={_cards(view.attacks)} defences={_cards(view.defences)} "
        f"seats={len(view.shown)} attacker={view.attacker} defender={view.defender} "
        f"taken={1 if view.taken else 0} limit={view.limit} bout={view.bout} "
        f"idle_bouts={view.idle_bouts} hand_sizes={sizes} known={known} "
        f"dealt={dealt} passed={passed[1:]} out={out[1:]} lowest={lowest} "
        f"discard={_card_set(view.discard_mask)} unseen={_card_set(view.unseen_mask())} "
        f"events={_events(view.events)} seed={turn.random_seed} clock_ms={clock_ms} "
        f"legal={_moves(view.legal_moves)}\n"
    )


def _over_line(over: GameOver) -> str:
    outcome, seat = over.outcome, over.view.seat
    return (
        f"over game={over.game_id} seat={seat} end={outcome.end} "
        f"losers={','.join(map(str, outcome.losers))} score={outcome.score(seat):g} "
        f"events={_events(over.view.events)}\n"
    )


def _card_set(cards: Mask) -> str:
    if not cards:
        return ""
    low, middle, high = cards >> 24 & 0xFFF, cards >> 36 & 0xFFF, cards >> 48
    return f"{_CARD_SETS[low]}{_CARD_SETS[0x1000 + middle]}{_CARD_SETS[0x2000 + high]}"[1:]


def _cards(cards: tuple[int, ...]) -> str:
    return ",".join([_CARDS[card] for card in cards])


def _moves(moves: tuple[Move, ...]) -> str:
    return ",".join([_MOVES[move.index] for move in moves])


def _events(events: list[Event]) -> str:
    return ",".join([_EVENTS[event.index] for event in events])


def _event_text(event: Event) -> str:
    words = [str(event.seat), str(event.kind)]
    if event.kind is not EventKind.WENT_OUT:
        words.append(_MOVES[event.move.index] if event.move else str(event.count))
    return ":".join([*words, str(event.card)] if event.card else words)


def _subsets(names: list[str]) -> list[str]:
    """Lists the text of each subset, with a comma before each name, by the subset's bits."""
    texts = [""]
    for name in names:
        texts += [f"{text},{name}" for text in texts]
    return texts


_CARDS = [""] * DECK[0] + list(map(str, DECK))
_CARD_SETS = [text for first in (24, 36, 48) for text in _subsets(_CARDS[first : first + 12])]
_MOVES = [str(move).replace(" ", "+") for move in MOVES]
_EVENTS = list(map(_event_text, EVENTS))
_PHASES = list(map(str, Phase))
_USUAL_ANSWERS: dict[bytes, Move | int] = {b"%d" % index: index for index in range(len(MOVES))}
_USUAL_ANSWERS.update(zip(map(str.encode, _MOVES), MOVES, strict=True))
