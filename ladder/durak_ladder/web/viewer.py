"""What the replay viewer is given."""

from durak_ladder.records.frames import frames_of, shown_names
from durak_referee.text import one_line
from durak_rules.records import Record
from durak_rules.words import outcome_words


def viewer_data(
    number: int, record: Record, analysis: dict[str, object] | str | None
) -> dict[str, object]:
    """`analysis` is the game's commentary, or the address that gives it."""
    names = shown_names(record.players)
    cause = f" ({one_line(record.cause)})" if record.cause else ""
    return {
        "number": number,
        "players": names,
        "trump": str(record.deck[-1]),
        "losers": record.outcome.losers,
        "frames": frames_of(record, names),
        "ending": f"{outcome_words(record.outcome, names)}{cause}",
        "analysis": analysis,
    }
