"""The pages of the ladder: its standings, bots and matches."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from durak_ladder.pages.rendering import Scale
from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.db.schema import HOUSE
from durak_ladder.store.matches import finals, read_matches
from durak_ladder.web.public.rating_chart import rating_chart
from durak_ladder.web.public.replays import Loser, filtered_games
from durak_ladder.web.site import (
    Before,
    BoardSeats,
    Id,
    ListPage,
    MatchSeats,
    PageNumber,
    Site,
    TheSite,
    paged,
)
from durak_referee.result import Cause, Game
from durak_rules import End

BOARD_ROWS = 50
MATRIX_BOTS = 8
LIST_ROWS = 30
SHORT_LIST_ROWS = 12
RECENT_MATCHES = 8

router = APIRouter(include_in_schema=False)


class _Ending(NamedTuple):
    end: End
    losers: tuple[str, ...]
    cause: Cause | None


def _ending(game: Game, names: Sequence[str]) -> _Ending:
    losers = tuple([names[game.seating[seat]] for seat in game.outcome.losers])
    return _Ending(game.outcome.end, losers, game.fault and game.fault.cause)


def _size_tabs(site: Site, chosen: int | None) -> list[int]:
    """A table size that the ladder no longer plays has a tab only while it is chosen."""
    return sorted({*site.settings.seats, chosen} if chosen else site.settings.seats)


@router.get("/")
async def standings(
    site: TheSite, request: Request, seats: BoardSeats = None, page: PageNumber = 1
) -> Response:
    def build(db: sa.Connection) -> str:
        board = read_bots.standings(db, seats)
        is_played = board.seats in site.settings.seats
        listed = [row for row in board.standings if is_played or row.games]
        shown = paged(listed, page, BOARD_ROWS)
        rated = [row for row in shown.rows if row.games]
        ranked = [row for row in rated if row.rank] or rated
        top = [row for row in board.standings if row.games][:MATRIX_BOTS]
        edges = [edge for row in ranked for edge in (row.low, row.high)]
        return site.render(
            "public/standings.html",
            board=board,
            is_played=is_played,
            page=shown,
            sizes=_size_tabs(site, board.seats),
            scale=Scale.covering(edges + [row.elo for row in rated]),
            top=top,
            matrix=read_bots.matrix(db, top, board.seats),
            published=finals.published_names(db),
            only_house=all(row.owner == HOUSE for row in board.standings),
        )

    return await site.public_page(request, build)


@router.get("/bots/{name}")
async def bot(
    site: TheSite,
    request: Request,
    name: str,
    version: Annotated[int | None, Query(ge=1, le=10**8)] = None,
    seats: BoardSeats = None,
    opponents: PageNumber = 1,
    older: PageNumber = 1,
) -> Response:
    def build(db: sa.Connection) -> str:
        row = versions.find_version(db, f"{name}@{version}" if version else name)
        size = read_bots.board_seats(db, seats)
        listed = paged(versions.versions_of(db, row.name), older, SHORT_LIST_ROWS)
        shown, *described = read_bots.describe(db, [row, *listed.rows], viewer=None)
        rating = next((rating for rating in shown.ratings if rating.seats == size), None)
        career = read_bots.career(db, row.id, size)
        return site.render(
            "public/bot.html",
            bot=shown,
            seats=size,
            sizes=_size_tabs(site, size),
            rating=rating,
            career=career,
            chart=rating and rating_chart(career.history, rating),
            versions=ListPage(described, listed.number, listed.last),
            opponents=paged(career.opponents, opponents, SHORT_LIST_ROWS),
            matches=read_matches.latest_matches(db, row.id, size, RECENT_MATCHES),
        )

    return await site.public_page(request, build)


@router.get("/matches")
async def matches(
    site: TheSite, request: Request, bot: str = "", before: Before = 0, seats: MatchSeats = None
) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.list_matches(db, bot, before, LIST_ROWS + 1, seats)
        older = found[LIST_ROWS - 1].id if len(found) > LIST_ROWS else None
        return site.render(
            "public/matches.html",
            matches=found[:LIST_ROWS],
            bot=bot or None,
            before=before,
            older=older,
            seats=seats,
            sizes=_size_tabs(site, seats),
        )

    return await site.public_page(request, build)


@router.get("/matches/{match_id}")
async def match(
    site: TheSite,
    request: Request,
    match_id: Id,
    loser: Loser = None,
    end: End | None = None,
    page: PageNumber = 1,
) -> Response:
    def build(db: sa.Connection) -> str:
        found = read_matches.find_match(db, match_id)
        if loser is None and not end and found.finished:  # Only this page's games are unpacked.
            deals = paged(range(found.games), page, LIST_ROWS)
            games = read_matches.games_of(db, match_id, slice(deals.rows[0], deals.rows[-1] + 1))
            shown = ListPage(games, deals.number, deals.last)
        else:
            shown = paged(filtered_games(db, found, loser, end), page, LIST_ROWS)
        names = [entry.name for entry in found.entries]
        lines = [(game.deal + 1, len(game.moves), _ending(game, names)) for game in shown.rows]
        return site.render(
            "public/match.html",
            match=found,
            page=shown,
            games=lines,
            loser=loser,
            end=end,
            ends=list(End),
        )

    return await site.public_page(request, build)
