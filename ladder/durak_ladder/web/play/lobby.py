"""Starts friendlies within the arena's limits, and finds them again."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import sqlalchemy as sa

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.jobs import Specs
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.errors import LimitError, NotFoundError
from durak_ladder.names import name_key, split_version
from durak_ladder.settings import Settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import BotVersion
from durak_ladder.store.matches import friendlies
from durak_ladder.store.matches.friendlies import KEPT_FOR, StoredFriendly
from durak_ladder.web.play.friendly import Friendly, Visitor, log
from durak_referee.errors import ArenaError, HostError
from durak_referee.spec import MatchSpec
from durak_rules.deals import new_seed

MOST_RIVALS = 3
REMEMBERED = 100
KEEPING_SECONDS = 1.0
"""A visitor waits this long for a busy database, which then stores the game when it can."""
RESTARTED = "The arena was restarted, and this game could not go on"


class Lobby:
    """Call `rivals` and `spec_for` in a thread, and all else on the site's event loop."""

    def __init__(self, ladder: Ladder, settings: Settings, intake: Intake) -> None:
        self._store, self._settings, self._intake = ladder.store, settings, intake
        self._specs = Specs(settings, ladder.files)
        self._games: dict[str, Friendly] = {}  # The oldest comes first.
        self._keeper = ThreadPoolExecutor(1, "friendlies")  # One thread keeps the writes in order.

    def rivals(self, db: sa.Connection) -> list[BotVersion]:
        """Returns the bots on offer. While the sandbox is broken, those are only the house bots."""
        return [v for v in versions.playing(db) if v.is_house or not self._intake.sandbox_problem]

    def spec_for(self, names: Sequence[str]) -> MatchSpec:
        """Each name stands for the version that is playing now, even if it has a version number."""
        if not 1 <= len(names) <= MOST_RIVALS:
            raise ArenaError("choose one to three bots to play against")
        with self._store.read() as db:
            playing = {name_key(version.name): version for version in self.rivals(db)}
        lineup = []
        for name in names:
            if not (version := playing.get(name_key(split_version(name)[0]))):
                raise NotFoundError(f"no bot called {name[:60]} is playing now: choose another")
            lineup.append(version)
        spec = replace(self._specs.between(lineup, new_seed(), games=1), restarts=0)
        if self._intake.sandbox_problem and all(version.is_house for version in lineup):
            return replace(spec, sandbox=None)
        return spec

    def table_of(self, key: str) -> Friendly | None:
        """Returns a game if it is under way, or among the latest since the server started."""
        return self._games.get(key)

    async def state_of(self, key: str) -> StoredFriendly:
        if (game := self._games.get(key)) and not game.state.ending:
            return game.state
        if key.isalnum() and (stored := await asyncio.to_thread(self._read, key, game)):
            return stored._replace(ending=stored.ending or RESTARTED)
        raise NotFoundError(
            f"there is no such game, as games are kept for up to {KEPT_FOR.days} days: "
            "start another under Play"
        )

    def game_of(self, browser: str) -> Friendly | None:
        """Returns the game that this browser is playing, if there is one."""
        return next((game for game in self._running(browser) if not game.is_over), None)

    async def start(self, visitor: Visitor, spec: MatchSpec, may_end: str) -> Friendly:
        """Starts a game. If the browser is playing another, `may_end` must be that one's key."""
        while running := self._running(visitor.browser):
            game = running[0]
            if not game.is_over and game.state.key != may_end:
                if game.state.rivals == spec.names and not game.answers:
                    return game  # The form was sent twice.
                raise ArenaError("no cards were dealt, as that would end your game under way")
            await game.call_off("You left this game for another")
        self._check_room(visitor)
        game = Friendly(visitor, spec, self._settings.play_idle_seconds, self._keep)
        self._games[game.state.key] = game
        over = [game for game in self._games.values() if not game.is_running]
        for forgotten in over[:-REMEMBERED]:
            del self._games[forgotten.state.key]
        await self._keep(game.state)
        return game

    async def _keep(self, game: StoredFriendly) -> None:
        writing = asyncio.wrap_future(self._keeper.submit(self._write, game))
        await asyncio.wait([writing], timeout=KEEPING_SECONDS)

    def _write(self, game: StoredFriendly) -> None:
        try:
            with self._store.write() as db:
                friendlies.keep(db, game)
        except HostError as error:
            log.warning("A game at /play is not stored: %s", error)

    def _read(self, key: str, game: Friendly | None) -> StoredFriendly | None:
        """Returns a game that is over, unless it would show the name of a removed bot."""
        with self._store.read() as db:
            found = game.state if game else friendlies.find(db, key)
            return None if found and friendlies.has_removed_rival(db, found) else found

    def _running(self, browser: str | None = None) -> list[Friendly]:
        games = self._games.values()
        return [g for g in games if g.is_running and browser in (None, g.visitor.browser)]

    def _check_room(self, visitor: Visitor) -> None:
        running, settings = self._running(), self._settings
        if sum(g.visitor.address == visitor.address for g in running) >= settings.play_games_each:
            raise LimitError("your network has as many games as it may: try again when one is over")
        if len(running) >= settings.play_games:
            raise LimitError("all tables are taken: try again in a few minutes")
