"""Pages that are one file and load nothing: a replay, and the reports of local runs."""

import base64
import hashlib
from collections.abc import Sequence

from markupsafe import Markup

from durak_ladder.local.tournament import Scores
from durak_ladder.local.tournament_settings import TournamentSettings
from durak_ladder.local.tuning.effects import effects
from durak_ladder.local.tuning.folder import Tuning
from durak_ladder.local.tuning.ranges import Template, Value
from durak_ladder.pages.rendering import STATIC, Scale, render, viewer_data
from durak_ladder.ratings.fit import Ratings
from durak_ladder.records.analysis.commentary import commentary
from durak_ladder.records.files import NumberedRecord
from durak_referee.text import one_line

MOST_ANALYSED = 10
"""A page with more games than this has no analysis, as each game can take some seconds."""


def replay_page(title: str, games: Sequence[NumberedRecord]) -> str:
    is_analysed = len(games) <= MOST_ANALYSED
    shown = [
        viewer_data(number, record, commentary(record) if is_analysed else None)
        for number, record in games
    ]
    return _in_one_file(
        "standalone/replay.html",
        styles=["site.css", "table.css", "chances.css", "viewer.css"],
        scripts=["theme.js", "cards.js", "table.js", "chances.js", "commentary.js", "viewer.js"],
        title=one_line(title),
        games=shown,
        most_analysed=None if is_analysed else MOST_ANALYSED,
    )


def report_page(settings: TournamentSettings, scores: Scores, ratings: Ratings) -> str:
    rows = ratings.standings
    return _in_one_file(
        "standalone/tournament.html",
        styles=["site.css"],
        scripts=["theme.js"],
        title="Gauntlet" if settings.flags.gauntlet else "Round robin",
        settings=settings,
        scores=scores,
        rows=rows,
        ratings=ratings,
        anchor=next(iter(ratings.anchors), None),
        scale=Scale.covering([edge for row in rows for edge in (row.low, row.high)]),
        cells=[[scores.between(row.name, other.name) for other in rows] for row in rows],
    )


def tuning_page(template: Template, tuning: Tuning, pick: list[Value], games_each: int) -> str:
    found = effects(template, tuning.rounds, pick, games_each)
    edges = [edge for rows in found for row in rows if row.games for edge in (row.low, row.high)]
    return _in_one_file(
        "standalone/tuning.html",
        styles=["site.css"],
        scripts=["theme.js"],
        title="Tuning",
        bot=template,
        pick=pick,
        check=tuning.check,
        effects=found,
        scale=Scale.covering([0, *edges]),
    )


def _in_one_file(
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
