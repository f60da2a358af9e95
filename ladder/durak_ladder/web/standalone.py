"""Pages that are one file, and load nothing."""

import base64
import hashlib
from collections.abc import Sequence

from markupsafe import Markup

from durak_ladder.records.files import NumberedRecord
from durak_ladder.records.frames import frames_of, shown_names
from durak_ladder.web.rendering import STATIC, render
from durak_referee.text import one_line
from durak_rules.records import Record
from durak_rules.words import outcome_words


def viewer_data(number: int, record: Record) -> dict[str, object]:
    names = shown_names(record.players)
    frames = frames_of(record, names)
    cause = f" ({record.cause})" if record.cause else ""
    frames[-1]["text"] += f". {outcome_words(record.outcome, names)}{cause}"
    return {
        "number": number,
        "players": names,
        "trump": str(record.deck[-1]),
        "losers": record.outcome.losers,
        "frames": frames,
    }


def replay_page(title: str, games: Sequence[NumberedRecord]) -> str:
    return standalone_page(
        "replay_file.html",
        styles=["site.css", "viewer.css"],
        scripts=["theme.js", "cards.js", "viewer.js"],
        title=one_line(title),
        games=[viewer_data(number, record) for number, record in games],
    )


def standalone_page(
    template: str, styles: Sequence[str], scripts: Sequence[str], **values: object
) -> str:
    style, script = (
        "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)
        for names in (styles, scripts)
    )
    policy = f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    return render(template, style=Markup(style), script=Markup(script), policy=policy, **values)


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
