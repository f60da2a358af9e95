"""The pages at which a visitor plays against bots.

The server judges every move. The browser posts a move with the number of frames that it has seen,
so a repeat does nothing, and it polls for news until the game is over.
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
from durak_ladder.store.matches.friendlies import StoredFriendly
from durak_ladder.web import forms
from durak_ladder.web.play.friendly import Friendly, Visitor
from durak_ladder.web.play.lobby import MOST_RIVALS, Lobby
from durak_ladder.web.play.referee import VISITOR
from durak_ladder.web.play.words import idle_words, prompt
from durak_ladder.web.problems import status_of, words_for_page
from durak_ladder.web.public.replays import analysis_of
from durak_ladder.web.site import POLL_SECONDS, Site, TheSite, address_of
from durak_referee.errors import ArenaError
from durak_referee.spec import HOUSE_BOTS
from durak_rules import IllegalMoveError, Move, NotationError, Record

FIRST_RIVAL = "greedy"
LEVELS = dict(zip(HOUSE_BOTS, ("Very easy", "Easy", "Medium", "Hard", "Very hard"), strict=True))
QUICK_REPLY_SECONDS = 0.06
"""A reply within this time goes out with the visitor's own move, and both are drawn at once."""
_FRESH = {"Cache-Control": "no-store"}

Seen = Annotated[int, Query(ge=0, description="How many frames the browser has.")]


async def _require_play(site: TheSite) -> None:
    if not site.settings.play_games:
        raise NotFoundError("playing in the browser is turned off in this arena")


async def _state(site: TheSite, key: str) -> StoredFriendly:
    return await _lobby_of(site).state_of(key)


State = Annotated[StoredFriendly, Depends(_state)]


async def _own_game(site: TheSite, request: Request, state: State) -> Friendly | None:
    """Returns None if the game is over, and its table is gone or is somebody else's."""
    game = _lobby_of(site).table_of(state.key)
    if game and forms.same_secret(forms.browser_of(request), game.visitor.browser):
        return game
    if state.ending:
        return None
    raise DeniedError("this game is being played in another browser: its replay comes here later")


async def _record(state: State) -> Record:
    """Once a game has been played out, anybody who has its address may see its record."""
    if state.record:
        return Record.parse(state.record)
    raise DeniedError("this game has not been played out, so its cards are secret")


OwnGame = Annotated[Friendly | None, Depends(_own_game)]
FinishedRecord = Annotated[Record, Depends(_record)]
router = APIRouter(prefix="/play", include_in_schema=False, dependencies=[Depends(_require_play)])


@router.get("")
async def lobby(site: TheSite, request: Request) -> Response:
    return await _lobby_page(site, request, request.query_params.getlist("bot") or [FIRST_RIVAL])


async def _lobby_page(
    site: Site, request: Request, names: Sequence[str], problem: str = "", status: int = 200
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
            status,
            levels={name: level for name, level in LEVELS.items() if name in house},
            others=sorted(others, key=lambda rival: -ratings.get(rival.name, float("-inf"))),
            ratings=ratings,
            board_seats=board.seats,
            chosen=chosen + [None] * (MOST_RIVALS - len(chosen)),
            under_way=under_way and under_way.state,
            problem=problem,
            idle_limit=idle_words(site.settings.play_idle_seconds),
        )

    return await run_in_threadpool(page)


@router.post("")
async def start(site: TheSite, request: Request, form: forms.CheckedForm) -> Response:
    names = [name for name in form.getlist("bot") if name and isinstance(name, str)]
    visitor = Visitor(forms.browser_of(request), address_of(request))
    try:
        spec = await run_in_threadpool(_lobby_of(site).spec_for, names)
        game = await _lobby_of(site).start(visitor, spec, forms.text_of(form, "may_end"))
    except ArenaError as error:
        return await _lobby_page(site, request, names, words_for_page(error), status_of(error))
    return RedirectResponse(f"/play/{game.state.key}", 303)


@router.get("/{key}")
async def table(site: TheSite, request: Request, state: State, game: OwnGame) -> Response:
    if game:
        page, so_far = "play/game.html", _news(game, 0)
        return await run_in_threadpool(forms.private_page, request, page, game=state, news=so_far)
    if state.record:
        return RedirectResponse(f"/play/{state.key}/replay", 303)
    return await _lobby_page(site, request, state.rivals, f"That game is over: “{state.ending}.”")


@router.get("/{key}/news")
async def news(state: State, game: OwnGame, seen: Seen = 0) -> Response:
    return await _reply(state, game, seen)


@router.post("/{key}/move")
async def move(state: State, game: OwnGame, seen: Seen, form: forms.CheckedForm) -> Response:
    try:
        if game:
            game.play(Move.parse(forms.text_of(form, "move")), seen)
            await game.wait_for_news(seen + 1, QUICK_REPLY_SECONDS)
    except (NotationError, IllegalMoveError) as error:
        return await _reply(state, game, seen, refused=str(error))
    return await _reply(state, game, seen)


@router.get("/{key}/hint")
async def hint(game: OwnGame) -> Response:
    """Tells what the champion would play, knowing only what the visitor knows."""
    seen, view = (len(game.frames), game.question) if game else (0, None)
    move = view and str(await run_in_threadpool(champion.choose, view))
    return JSONResponse({"move": move, "seen": seen}, headers=_FRESH)


@router.post("/{key}/give-up")
async def give_up(state: State, game: OwnGame, seen: Seen, _: forms.CheckedForm) -> Response:
    if game:
        game.give_up()
    return await _reply(state, game, seen)


async def _reply(
    state: StoredFriendly, game: Friendly | None, seen: int, refused: str = ""
) -> Response:
    if not game:
        return JSONResponse({"frames": [], "legal": [], **_ending(state)}, headers=_FRESH)
    await game.wait_for_news(seen, POLL_SECONDS)
    return JSONResponse(_news(game, seen) | {"refused": refused}, headers=_FRESH)


def _news(game: Friendly, seen: int) -> dict[str, object]:
    """Returns all that a browser is told. Until the game ends, its one source is the views."""
    asked = game.question
    return {
        "players": game.names,
        "seat": game.seat,
        "trump": game.view and str(game.view.trump_card),
        "frames": game.frames[seen:],
        "legal": list(map(str, asked.legal_moves)) if asked else [],
        "prompt": prompt(asked) if asked else "",
        "last_seconds": game.last_seconds,
        **_ending(game.state),
    }


def _ending(state: StoredFriendly) -> dict[str, object]:
    losers = Record.parse(state.record).outcome.losers if state.record else ()
    return {"ending": state.ending, "losers": losers}


@router.get("/{key}/replay")
def replay(site: TheSite, state: State, record: FinishedRecord) -> Response:
    shown = viewer_data(1, record, f"/play/{state.key}/analysis")
    games = [shown | {"seat": record.players.index(VISITOR)}]
    return HTMLResponse(site.render("play/replay.html", game=state, games=games))


@router.get("/{key}/analysis")
async def analysis(request: Request, record: FinishedRecord) -> Response:
    return await analysis_of(request, record)


@router.get("/{key}/record")
async def download(record: FinishedRecord) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="game.jsonl"'}
    return Response(f"{record.to_json()}\n", headers=headers, media_type="application/jsonl")


@cache
def _lobby_of(site: Site) -> Lobby:
    return Lobby(site.ladder, site.settings, site.intake)
