"""Stores a finished game as a line of JSON, and checks that it was played by the rules."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from durak_rules.cards import Card, NotationError, format_cards, parse_cards
from durak_rules.deals import deck_for, seed_hash
from durak_rules.events import SEAT_COUNTS, End, Outcome
from durak_rules.illegal import IllegalMoveError
from durak_rules.moves import Move
from durak_rules.position import RULES, Position

FORMAT = 1


class RecordError(ValueError):
    """A record is malformed, or the rules contradict it."""


@dataclass(frozen=True, slots=True)
class Record:
    players: tuple[str, ...]
    deck: tuple[Card, ...]
    moves: tuple[Move, ...]
    outcome: Outcome
    seed: str | None = None
    deal: int | None = None
    leg: int | None = None
    cause: str | None = None
    seed_hash: str | None = None
    match: int | None = None
    part: int | None = None
    """The first deal of the game's part of a local run. It is set once that part has a forfeit."""
    notes: Mapping[int, str] = field(default_factory=dict, hash=False)
    """What the bots noted on their moves, by the move's number, from 1."""

    @staticmethod
    def parse(line: str, strict: bool = False) -> "Record":
        """Reads one line of a record file, and ignores keys that it does not know.

        With `strict`, it refuses a line whose seed, deal or seed hash `verify` could not check.
        """
        fields = _fields(line)
        players, losers = _players_and_losers(fields)
        moves = []
        for number, text in enumerate(_required(fields, "moves", list, "a list of moves"), 1):
            if not isinstance(text, str):
                raise RecordError(f'move {number} must be text, such as "7H" or "take"')
            try:
                moves.append(Move.parse(text))
            except NotationError as error:
                raise RecordError(f"move {number}: {error}") from None
        end = _required(fields, "end", str, "text").strip().lower()
        if end not in list(End):
            raise RecordError(f'"end" is {end[:20]!r}, and must be one of {", ".join(End)}')
        extras = {key: _as(kind, fields.get(key)) for key, kind in _EXTRAS.items()}
        if strict:
            _require_checkable(fields, extras)
        outcome, notes = Outcome(End(end), losers), _notes(fields.get("notes"))
        return Record(players, _deck(fields), tuple(moves), outcome, **extras, notes=notes)

    @property
    def has_seeded_deck(self) -> bool:
        return self.seed is not None and self.deal is not None

    def to_json(self) -> str:
        extras = {key: getattr(self, key) for key in _EXTRAS} | {"notes": self.notes or None}
        return json.dumps(
            {
                "format": FORMAT,
                "rules": RULES,
                "players": self.players,
                "deck": format_cards(self.deck),
                "moves": list(map(str, self.moves)),
                "end": self.outcome.end,
                "losers": self.outcome.losers,
                **{key: value for key, value in extras.items() if value is not None},
            }
        )

    def positions(self) -> Iterator[Position]:
        """Yields the position as dealt, and then the position after each move."""
        return map(Position.copy, self._replayed())

    def position(self, move: int) -> Position:
        """Returns the position before this move, counted from 1. One past the last is the end."""
        if not 1 <= move <= len(self.moves) + 1:
            raise IndexError(f"there is no move {move}: the moves are 1 to {len(self.moves)}")
        return next(islice(self._replayed(), move - 1, None))

    def _replayed(self) -> Iterator[Position]:
        """Yields the same position object after each move, changed in place."""
        try:
            position = Position(self.deck, len(self.players))
        except NotationError as error:
            raise RecordError(str(error)) from None
        yield position
        for number, move in enumerate(self.moves, 1):
            try:
                position.play(move)
            except IllegalMoveError as error:
                raise RecordError(f"move {number} ({move}) is illegal: {error}") from None
            yield position

    def verify(self) -> None:
        """Replays the game, and raises `RecordError` at the first thing that is wrong."""
        *_, position = self._replayed()
        end, losers = self.outcome
        if position.outcome is None:
            if end is not End.FORFEIT:
                raise RecordError(
                    f"the moves stop while seat {position.to_move} is still to move, "
                    f'but "end" is {end}'
                )
            if len(losers) != 1 or position.is_out(losers[0]):
                raise RecordError("a forfeit has one loser, who is still in the game")
        elif position.outcome != self.outcome:
            raise RecordError(
                f"the moves end in {position.outcome.end} with losers "
                f"{list(position.outcome.losers)}, but the record says {end} with {list(losers)}"
            )
        if self.seed is not None:
            if self.seed_hash is not None and seed_hash(self.seed) != self.seed_hash.lower():
                raise RecordError('"seed" is not the seed whose hash was published')
            if self.deal is not None and deck_for(self.seed, self.deal) != self.deck:
                raise RecordError(f"the deck is not deal {self.deal} of the record's seed")


Origin = tuple[str, int, int]
"""The seed, deal and leg of a game that was not played on a ladder."""


class Result(NamedTuple):
    """The part of a record that ratings need. Only the players and the losers are required."""

    players: tuple[str, ...]
    losers: tuple[int, ...]
    deck: tuple[Card, ...] | None = None
    origin: Origin | None = None
    forfeiter: str | None = None
    part: int | None = None
    match: tuple[str | None, int] | None = None
    """The seed and number of a ladder's match. The seed tells two ladders' matches apart."""


def parse_result(line: str) -> Result:
    fields = _fields(line)
    players, losers = _players_and_losers(fields)
    get = fields.get
    origin = _as(str, get("seed")), _as(int, get("deal")), _as(int, get("leg"))
    match = _as(int, get("match"))
    return Result(
        players,
        losers,
        _deck(fields) if get("deck") else None,
        origin if None not in origin and get("match") is None else None,
        players[losers[0]] if str(get("end")).strip().lower() == End.FORFEIT else None,
        _as(int, get("part")),
        None if match is None else (origin[0], match),
    )


def player_name(text: str) -> str:
    """Gives names that look the same one spelling, as macOS splits accents off their letters."""
    return unicodedata.normalize("NFC", text.strip())


def _notes(written: object) -> dict[int, str]:
    pairs = written.items() if isinstance(written, dict) else ()
    return {move: text for key, text in pairs if (move := _as(int, key)) and isinstance(text, str)}


_EXTRAS = {
    "seed": str,
    "deal": int,
    "leg": int,
    "cause": str,
    "seed_hash": str,
    "match": int,
    "part": int,
}


def _as(kind: type, value: object) -> Any:
    """Converts `value` to `kind`, or returns None. Spreadsheets mix up 7, 7.0 and "7"."""
    if type(value) is kind or value is None:
        return value
    if isinstance(value, str) and (digits := re.fullmatch(r"\s*(\d{1,18})(\.0*)?\s*", value)):
        return int(digits[1])
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return kind(int(value))
    return None


def _require_checkable(fields: dict[str, Any], extras: dict[str, Any]) -> None:
    for key in ("seed", "deal", "seed_hash"):
        if extras[key] is None and fields.get(key) is not None:
            wanted = "a whole number" if _EXTRAS[key] is int else "text in quotes"
            raise RecordError(f'"{key}" must be {wanted}: it is {fields[key]!r:.40}')
    for key in ("seed", "deal"):
        if extras[key] is None and extras["seed_hash"] is not None:
            raise RecordError(
                f'"seed_hash" comes without "{key}", so the deck cannot be checked against it: '
                "get the whole record with `durak records`"
            )


def _fields(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        raise RecordError(
            f"not JSON ({error.msg} at column {error.colno}): "
            "a record file holds one whole JSON object on each line"
        ) from None
    except (RecursionError, ValueError):
        raise RecordError("not a record: its JSON is nested too deeply or too large") from None
    if not isinstance(fields, dict):
        raise RecordError("not a record: a record file holds one JSON object on each line")
    fields = {key.strip().lower(): value for key, value in fields.items()}
    version = fields.get("format", FORMAT)
    if version not in (FORMAT, str(FORMAT)):
        newer = type(version) is int and version > FORMAT
        raise RecordError(
            f'"format" is {version!r:.20}, and this version reads format {FORMAT}: '
            + ("upgrade durak-arena" if newer else "correct it")
        )
    if str(fields.get("rules", RULES)).strip().lower() != RULES:
        raise RecordError(f'"rules" is {fields["rules"]!r:.40}, and only {RULES} is known')
    return fields


def _required(fields: dict[str, Any], key: str, kind: type, words: str) -> Any:
    if not isinstance(fields.get(key), kind):
        raise RecordError(f'"{key}" {"must be" if key in fields else "is missing: add"} {words}')
    return fields[key]


def _deck(fields: dict[str, Any]) -> tuple[Card, ...]:
    try:
        return parse_cards(_required(fields, "deck", str, "the 36 cards as text"))
    except NotationError as error:
        raise RecordError(f'"deck": {error}') from None


def _players_and_losers(fields: dict[str, Any]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    players = _required(fields, "players", list, "a list of names")
    players = [player_name(name) if isinstance(name, str) else "" for name in players]
    if len(players) not in SEAT_COUNTS or not all(players):
        raise RecordError('"players" must list 2, 3 or 4 names, in seat order')
    losers = _required(fields, "losers", list, "a list of seats")
    # Data frames write whole numbers as 1.0.
    losers = [int(s) if isinstance(s, float) and s.is_integer() else s for s in losers]
    seats_exist = all(type(seat) is int and 0 <= seat < len(players) for seat in losers)
    if not losers or not seats_exist or len(set(losers)) < len(losers):
        raise RecordError(
            f'"losers" must list one or more different seats, from 0 to {len(players) - 1}, '
            f"as numbers: it is {losers!r:.40}"
        )
    return tuple(players), tuple(sorted(losers))
