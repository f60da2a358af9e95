import asyncio

import httpx
from ladders import add_bot, play

from durak_ladder.arena.intake import Intake
from durak_ladder.arena.settings import Settings
from durak_ladder.store import users
from durak_ladder.web import pages
from durak_ladder.web.app import make_app
from durak_ladder.web.site import Site


def test_every_page_reads_its_figures_from_the_store(ladder, monkeypatch):
    monkeypatch.setattr(pages, "BOARD_ROWS", 3)
    add_bot(ladder, "ann", "quitter")
    play(ladder, "quitter", "greedy", resigner="quitter")
    play(ladder, "quitter", "greedy", resigner="quitter")
    with ladder.store.write() as db:
        cookies = {"durak_token": users.replace_token(db, "ann")}
    app = make_app(Site(ladder, Settings(), Intake(ladder, Settings()), grpc_port=1))
    expected = {
        "/": "greedy against quitter: 24 games",
        "/?page=2": "← Previous",
        "/bots/quitter": "24 games</td>",
        "/matches?bot=quitter": "Match 2",
        "/matches/2?end=forfeit": "Game 12",
        "/matches/2/games/12": "quitter@1 forfeits",
        "/me": "at 2 players",
        "/me/logs/quitter?match=2": "a private reason",
        "/api/standings": '"forfeit_rate": 1.0',
        "/api/bots/quitter/opponents": '"games":24,"score":0.0',
    }

    async def visit():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, cookies=cookies) as client:
            for path, words in expected.items():
                assert words in (await client.get(f"http://127.0.0.1{path}")).text, path

    asyncio.run(visit())
