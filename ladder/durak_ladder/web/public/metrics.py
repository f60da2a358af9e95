"""The ladder's public figures, for Prometheus. The final is no part of them."""

from collections.abc import Iterator

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.matches import write_matches
from durak_ladder.web.site import Site, TheSite

# The format that `generate_latest` writes, whichever is the library's newest.
_KIND = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(include_in_schema=False)


class _Figures(Collector):
    """All are gauges, as voiding a match takes its games back."""

    def __init__(self, site: Site, db: sa.Connection) -> None:
        self._site, self._db = site, db

    def collect(self) -> Iterator[Metric]:
        site, db = self._site, self._db
        played = GaugeMetricFamily("durak_matches", "Matches.", labels=["state", "seats"])
        games = GaugeMetricFamily("durak_games", "Their games.", labels=["state", "seats"])
        for (state, seats), (count, its_games) in write_matches.totals(
            db, site.settings.seats
        ).items():
            played.add_metric([state, str(seats)], count)
            games.add_metric([state, str(seats)], its_games)
        elo = GaugeMetricFamily("durak_elo", "Ratings on the boards.", labels=["bot", "seats"])
        for seats in site.settings.seats:
            for row in read_bots.standings(db, seats).standings:
                if row.games:
                    elo.add_metric([row.name, str(seats)], row.elo)
        yield from (played, games, elo)
        yield GaugeMetricFamily("durak_bots", "Bots that are playing.", len(versions.playing(db)))
        waiting = len(versions.qualifying(db))
        yield GaugeMetricFamily("durak_qualifying", "Uploads that have yet to qualify.", waiting)
        works = not site.intake.sandbox_problem
        yield GaugeMetricFamily("durak_sandbox_works", "0 while uploads cannot be run.", works)
        if closes_at := site.settings.closes_at:
            name = "durak_deadline_timestamp_seconds"
            yield GaugeMetricFamily(name, "When entries close.", closes_at.timestamp())


@router.get("/metrics")
async def metrics(site: TheSite, request: Request) -> Response:
    def build(db: sa.Connection) -> str:
        return generate_latest(_Figures(site, db)).decode()

    return await site.public_page(request, build, _KIND)
