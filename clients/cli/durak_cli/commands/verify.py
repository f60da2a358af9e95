"""`durak verify`."""

from durak_cli import options
from durak_cli.output.terminal import counted, note, say
from durak_ladder.records.files import line_error, lines_of
from durak_referee.errors import ArenaError
from durak_rules.records import Record, RecordError

MOST_SHOWN = 20


def verify(file: options.RecordFile) -> None:
    """Check that every game of a record file was dealt and played by the rules."""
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
