"""A ladder's website without a server, for tests of what its pages say."""

import asyncio
from contextlib import closing, contextmanager

import httpx

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.settings import Settings
from durak_ladder.store.db.database import Store
from durak_ladder.web.app import make_app
from durak_ladder.web.site import Site
from durak_referee.running.host import this_platform


@contextmanager
def new_ladder(folder):
    with closing(Store(folder, create=True)) as store:
        ladder = Ladder(store)
        ladder.open_boards(provisional_games=1, seats=[2])
        yield ladder


def visitor(ladder, **settings):
    """Returns a function that gets a path from one site, which keeps its cache between calls."""
    settings = Settings(**settings)
    app = make_app(Site(ladder, settings, Intake(ladder, settings), 1, this_platform))

    async def get(path, headers):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://127.0.0.1{path}", headers=headers)

    return lambda path, headers=None: asyncio.run(get(path, headers))
