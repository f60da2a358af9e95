"""The form that starts a challenge, and the pages of an owner's challenges."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from durak_ladder.arena.uploads import challenges as requests
from durak_ladder.errors import NotFoundError
from durak_ladder.pages.rendering import viewer_data
from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.matches import challenges
from durak_ladder.web import forms
from durak_ladder.web.account.my_bots import signed_in
from durak_ladder.web.account.uploads import receive
from durak_ladder.web.problems import status_of, words_for_page
from durak_ladder.web.public.replays import analysis_of
from durak_ladder.web.site import Id, PageNumber, Site, TheSite, paged
from durak_protocol.metadata import CHALLENGE_GAMES, MOST_CHALLENGE_GAMES
from durak_referee.errors import ArenaError
from durak_rules import Record

GAMES_SHOWN = 30
VERSIONS_OFFERED = 50

router = APIRouter(include_in_schema=False)
Rivals = Annotated[list[str], Query(alias="rival", max_length=3)]


@router.get("/me/challenge")
def show_form(site: TheSite, request: Request, rivals: Rivals) -> Response:
    return _form(site, request, rivals)


@router.post("/me/challenge")
async def start(site: TheSite, request: Request, rivals: Rivals) -> Response:
    size = max(0, forms.declared_size(request) - forms.SMALL_FORM)
    connection = request.state.connection
    try:
        user = await run_in_threadpool(signed_in, site, request)
        with connection.uploading():
            async with site.intake.admitting(user, size, connection, is_entry=False) as arrival:
                form, file_name, _ = await receive(request, arrival, site.intake)
                forms.require_ours(request, form)
                bot = "" if file_name else forms.text_of(form, "bot")
                games, form_id = forms.text_of(form, "games"), forms.text_of(form, "form_id")
                if not (bot or file_name):
                    raise ArenaError("there was no file: choose the bot's file or archive first")
                count = int(games[:9]) if games.isdecimal() else 0
                wanted = requests.Request(bot, rivals, count, file_name, form_id)
                challenge = await site.intake.challenge(arrival, wanted)
    except ArenaError as error:
        return await run_in_threadpool(_form, site, request, rivals, error)
    return RedirectResponse(f"/me/challenges/{challenge.id}", 303)


def _form(
    site: Site, request: Request, rivals: list[str], error: ArenaError | None = None
) -> Response:
    user = signed_in(site, request)
    with site.read() as db:
        owned = read_bots.versions_owned_by(db, user, 0, VERSIONS_OFFERED)
        named = [versions.label_of(versions.find_version(db, rival)) for rival in rivals]
    return forms.private_page(
        request,
        "account/new_challenge.html",
        status_of(error) if error else 200,
        problem=error and f"there was no challenge — {words_for_page(error)}",
        user=user,
        rivals=named,
        own=[versions.label_of(version) for version in owned if version.status in versions.PROVEN],
        games={"default": CHALLENGE_GAMES, "most": MOST_CHALLENGE_GAMES},
        form_id=secrets.token_hex(8),
    )


@router.get("/me/challenges/{number}")
def show(
    site: TheSite, request: Request, number: Id, lost: bool = False, page: PageNumber = 1
) -> Response:
    user = signed_in(site, request)
    with site.read() as db:
        challenge = challenges.find(db, user, number)
        lines = challenges.lines_of(db, challenge) if challenge.summary else []
        log = challenges.log_of(db, challenge)
    games = []
    for game, record in enumerate(map(Record.parse, lines), 1):
        losers = [record.players[seat] for seat in record.outcome.losers]
        if not lost or challenge.bots[0] in losers:
            cause = (record.cause or "").partition(":")[0]
            games.append((game, len(record.moves), record.outcome.end, losers, cause))
    values = {
        "challenge": challenge,
        "log": log,
        "lost": lost,
        "page": paged(games, page, GAMES_SHOWN),
    }
    return forms.private_page(request, "account/challenge.html", 200, user=user, **values)


@router.post("/me/challenges/{number}/cancel")
def cancel(site: TheSite, request: Request, number: Id, _: forms.CheckedForm) -> Response:
    site.ladder.cancel_challenge(signed_in(site, request), number)
    return RedirectResponse(f"/me/challenges/{number}", 303)


@router.get("/me/challenges/{number}/records")
def records(site: TheSite, request: Request, number: Id) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="challenge-{number}.jsonl"',
        "Cache-Control": "no-store",
    }
    text = "".join(f"{line}\n" for line in _lines(site, request, number))
    return Response(text, headers=headers, media_type="application/jsonl")


@router.get("/me/challenges/{number}/games/{game}")
def replay(site: TheSite, request: Request, number: Id, game: Id) -> Response:
    lines = _lines(site, request, number, game)
    shown = viewer_data(game, Record.parse(lines[game - 1]), f"{request.url.path}/analysis")
    values = {"number": number, "game": game, "last": len(lines), "games": [shown]}
    return forms.private_page(request, "account/challenge_game.html", 200, **values)


@router.get("/me/challenges/{number}/games/{game}/analysis")
async def analysis(site: TheSite, request: Request, number: Id, game: Id) -> Response:
    lines = await run_in_threadpool(_lines, site, request, number, game)
    response = await analysis_of(request, Record.parse(lines[game - 1]))
    response.headers["Cache-Control"] = "no-store"
    return response


def _lines(site: Site, request: Request, number: int, at_least: int = 0) -> list[str]:
    user = signed_in(site, request)
    with site.read() as db:
        lines = challenges.lines_of(db, challenges.find(db, user, number))
    if len(lines) < at_least:
        raise NotFoundError(f"challenge {number} has {len(lines):,} games")
    return lines
