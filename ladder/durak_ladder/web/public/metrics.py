"""Gives the ladder's public figures to Prometheus. They tell nothing about the final."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.matches import write_matches
from durak_ladder.web.site import Site, TheSite

# `generate_latest` writes this version of the format, though the library knows newer ones.
_KIND = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(include_in_schema=False)


@dataclass(eq=False)
class _Figures(Collector):
    """Every figure is a gauge and none is a counter, as voiding a match takes its games back."""

    site: Site
    db: sa.Connection

    def collect(self) -> Iterator[Metric]:
        site, db = self.site, self.db
        played = GaugeMetricFamily("durak_matches", "Matches.", labels=["state", "seats"])
        games = GaugeMetricFamily("durak_games", "Their games.", labels=["state", "seats"])
        totals = write_matches.totals(db, site.settings.seats)
        for (state, seats), (count, its_games) in totals.items():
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

    return await site.public_page(request, build, kind=_KIND)
