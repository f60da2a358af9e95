"""What a replay says of its game. `main` is the process in which the website works it out."""

import json
import sys

from durak_ladder.analysis.chances import chances_of
from durak_ladder.analysis.proofs import GAME_NODES
from durak_ladder.analysis.review import review
from durak_rules import Record


def commentary(record: Record) -> dict[str, object]:
    """The mistakes are those of `durak analyse --game`."""
    found = review(1, record, GAME_NODES, range(len(record.players)))
    return {
        "mistakes": [
            {**mistake._asdict(), "played": str(mistake.played), "better": str(mistake.better)}
            for mistake in found.mistakes
        ],
        "chances": [chances._asdict() for chances in chances_of(found)],
    }


def main() -> None:
    json.dump(commentary(Record.parse(sys.stdin.read())), sys.stdout)
