"""`durak verify` and `durak trace` both replay recorded games, move by move."""

from collections.abc import Iterable
from typing import Annotated

from durak_cli import options
from durak_cli.output.terminal import counted, note, say, say_json
from durak_ladder.records.files import line_error, lines_of, numbered_games
from durak_ladder.records.filter import GameFilter
from durak_referee.errors import ArenaError
from durak_rules import Position
from durak_rules.records import Record, RecordError

MOST_SHOWN = 20


def verify(file: options.RecordFile) -> None:
    """Check that recorded games were dealt and played by the rules."""
    games = wrong = seeded = 0
    for number, line in lines_of(file):
        games += 1
        try:
            record = Record.parse(line, strict=True)
            record.verify()
            seeded += record.has_seeded_deck
        except RecordError as error:
            wrong += 1
            note(str(line_error(file, number, error)))
            if wrong == MOST_SHOWN:
                raise ArenaError(f"stopped at line {number}, after {wrong} wrong lines") from None
    if wrong:
        raise ArenaError(f"{wrong:,} of {counted(games, 'game')} failed the check")
    say(f"{counted(games, 'game')} verified, and {counted(seeded, 'deck')} checked against a seed.")


def trace(
    file: options.RecordFile,
    game: Annotated[list[int] | None, options.number("Print only this game. Repeatable.")] = None,
) -> None:
    """Print every position and its legal moves, to test a port of the rules."""
    for number, record in numbered_games(file, game) if game else GameFilter().games(file):
        turns = zip(record.moves, record.positions(), strict=False)
        for move, (played, position) in enumerate(turns, 1):
            say_json(
                {"game": number, "move": move, **position_fields(position), "played": str(played)}
            )


def position_fields(position: Position) -> dict[str, object]:
    seats, public = range(position.seats), position.view(position.to_move)
    return {
        "to_move": position.to_move,
        "hands": [_written(position.hand(seat)) for seat in seats],
        "stock": _written(position.stock),
        "trump_card": str(position.trump_card),
        "attacker": position.attacker,
        "defender": position.defender,
        "attacks": _written(position.attacks),
        "defences": _written(position.defences),
        "taken": position.taken,
        "passed": list(filter(public.has_passed, seats)),
        "out": list(filter(position.is_out, seats)),
        "limit": position.limit,
        "bout": position.bout,
        "idle_bouts": position.idle_bouts,
        "legal_moves": _written(position.legal_moves),
    }


def _written(things: Iterable[object]) -> list[str]:
    return list(map(repr, things))
