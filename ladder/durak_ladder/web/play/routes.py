"""The pages at which a visitor plays against bots.

The server judges every move. The browser posts a move with the number of frames that it has seen,
so a repeat does nothing, and it polls for news while the bots think.
"""

from collections.abc import Sequence
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from durak_client.house import champion
from durak_ladder.errors import DeniedError, NotFoundError
from durak_ladder.names import name_key, split_version
from durak_ladder.pages.rendering import viewer_data
from durak_ladder.store.bots import read_bots
from durak_ladder.web import forms
from durak_ladder.web.play.friendly import Friendly, Visitor, prompt
from durak_ladder.web.play.lobby import MOST_RIVALS, Lobby
from durak_ladder.web.problems import status_of, words_for_page
from durak_ladder.web.public.replays import analysis_of
from durak_ladder.web.site import POLL_SECONDS, Site, TheSite, address_of
from durak_referee.errors import ArenaError
from durak_referee.spec import HOUSE_BOTS
from durak_rules import IllegalMoveError, Move, NotationError, Record

FIRST_RIVAL = "greedy"
LEVELS = dict(zip(HOUSE_BOTS, ("Very easy", "Easy", "Medium", "Hard", "Very hard"), strict=True))

Seen = Annotated[int, Query(ge=0, description="How many frames the browser has.")]


async def _require_play(site: TheSite) -> None:
    if not site.settings.play_games:
        raise NotFoundError("playing in the browser is turned off in this arena")


async def _own_game(site: TheSite, request: Request, game_id: str) -> Friendly:
    game = _lobby_of(site).find(game_id)
    if not forms.same_secret(forms.browser_of(request), game.visitor.browser):
        raise DeniedError("this game is played in another browser: start your own under Play")
    return game


async def _record(site: TheSite, game_id: str) -> Record:
    """Once a game has been played out, anybody who has its address may see its record."""
    if record := _lobby_of(site).find(game_id).record:
        return record
    raise DeniedError("this game has not been played out, so its cards are secret")


OwnGame = Annotated[Friendly, Depends(_own_game)]
FinishedRecord = Annotated[Record, Depends(_record)]
router = APIRouter(prefix="/play", include_in_schema=False, dependencies=[Depends(_require_play)])


@router.get("")
async def lobby(site: TheSite, request: Request) -> Response:
    return await _lobby_page(site, request, request.query_params.getlist("bot") or [FIRST_RIVAL])


async def _lobby_page(
    site: Site, request: Request, names: Sequence[str], error: ArenaError | None = None
) -> Response:
    under_way = _lobby_of(site).game_of(forms.browser_of(request))

    def page() -> Response:
        with site.read() as db:
            rivals, board = _lobby_of(site).rivals(db), read_bots.standings(db, None)
        ratings = {row.name: row.elo for row in board.standings if row.games}
        offered = {name_key(rival.name): rival.name for rival in rivals}
        chosen = [offered.get(name_key(split_version(name)[0])) for name in names[:MOST_RIVALS]]
        house = {rival.name for rival in rivals if rival.is_house}
        others = [rival for rival in rivals if not rival.is_house]
        return forms.private_page(
            request,
            "play/lobby.html",
            status_of(error) if error else 200,
            levels={name: level for name, level in LEVELS.items() if name in house},
            others=sorted(others, key=lambda rival: -ratings.get(rival.name, float("-inf"))),
            ratings=ratings,
            board_seats=board.seats,
            chosen=chosen + [None] * (MOST_RIVALS - len(chosen)),
            under_way=under_way,
            problem=words_for_page(error) if error else "",
        )

    return await run_in_threadpool(page)


@router.post("")
async def start(site: TheSite, request: Request, form: forms.CheckedForm) -> Response:
    names = [name for name in form.getlist("bot") if name and isinstance(name, str)]
    visitor = Visitor(forms.browser_of(request), address_of(request))
    try:
        spec = await run_in_threadpool(_lobby_of(site).spec_for, names)
        game = await _lobby_of(site).start(visitor, spec)
    except ArenaError as error:
        return await _lobby_page(site, request, names, error)
    return RedirectResponse(f"/play/{game.id}", 303)


@router.get("/{game_id}")
async def table(request: Request, game: OwnGame) -> Response:
    return forms.private_page(request, "play/game.html", game=game, news=_news(game, 0))


@router.get("/{game_id}/news")
async def news(game: OwnGame, seen: Seen = 0) -> Response:
    return await _reply(game, seen)


@router.post("/{game_id}/move")
async def move(game: OwnGame, seen: Seen, form: forms.CheckedForm) -> Response:
    try:
        game.play(Move.parse(forms.text_of(form, "move")), seen)
    except (NotationError, IllegalMoveError) as error:
        return await _reply(game, seen, refused=str(error))
    return await _reply(game, seen)


@router.get("/{game_id}/hint")
async def hint(game: OwnGame) -> Response:
    """Tells what the champion would play, knowing only what the visitor knows."""
    seen, view = len(game.frames), game.question
    move = view and str(await run_in_threadpool(champion.choose, view))
    return JSONResponse({"move": move, "seen": seen}, headers={"Cache-Control": "no-store"})


@router.post("/{game_id}/give-up")
async def give_up(game: OwnGame, seen: Seen, _: forms.CheckedForm) -> Response:
    game.give_up()
    return await _reply(game, seen)


async def _reply(game: Friendly, seen: int, refused: str = "") -> Response:
    await game.wait_for_news(seen, POLL_SECONDS)
    news = _news(game, seen) | {"refused": refused}
    return JSONResponse(news, headers={"Cache-Control": "no-store"})


def _news(game: Friendly, seen: int) -> dict[str, object]:
    """Returns all that a browser is told. Until the game ends, its one source is the views."""
    asked, outcome = game.question, game.record and game.record.outcome
    return {
        "players": game.names,
        "seat": game.seat,
        "trump": game.view and str(game.view.trump_card),
        "frames": game.frames[seen:],
        "legal": list(map(str, asked.legal_moves)) if asked else [],
        "prompt": prompt(asked) if asked else "",
        "ending": game.ending,
        "losers": outcome.losers if outcome else [],
    }


@router.get("/{game_id}/replay")
async def replay(site: TheSite, game_id: str, record: FinishedRecord) -> Response:
    game = _lobby_of(site).find(game_id)
    games = [viewer_data(1, record, f"/play/{game_id}/analysis") | {"seat": game.seat}]
    return HTMLResponse(site.render("play/replay.html", game=game, games=games))


@router.get("/{game_id}/analysis")
async def analysis(request: Request, record: FinishedRecord) -> Response:
    return await analysis_of(request, record)


@router.get("/{game_id}/record")
async def download(record: FinishedRecord) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="game.jsonl"'}
    return Response(f"{record.to_json()}\n", headers=headers, media_type="application/jsonl")


@cache
def _lobby_of(site: Site) -> Lobby:
    return Lobby(site.ladder, site.settings, site.intake)
