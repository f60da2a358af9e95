"""A ladder's website without a server, for tests of what its pages say."""

import asyncio

import httpx

from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.settings import Settings
from durak_ladder.web.app import make_app
from durak_ladder.web.site import Site
from durak_referee.running.host import this_platform


def visitor(ladder, **settings):
    """A function that gets a path from one site, which keeps its cache from call to call."""
    settings = Settings(**settings)
    app = make_app(Site(ladder, settings, Intake(ladder, settings), 1, this_platform))

    async def get(path, headers):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://127.0.0.1{path}", headers=headers)

    return lambda path, headers=None: asyncio.run(get(path, headers))
