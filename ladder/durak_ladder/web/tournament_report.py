"""A tournament's result as one page."""

from durak_ladder.local.tournament import Scores
from durak_ladder.local.tournament_settings import TournamentSettings
from durak_ladder.ratings.fit import Ratings
from durak_ladder.web.charts import Scale
from durak_ladder.web.standalone import standalone_page


def report_page(settings: TournamentSettings, scores: Scores, ratings: Ratings) -> str:
    rows = ratings.standings
    return standalone_page(
        "tournament_file.html",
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
