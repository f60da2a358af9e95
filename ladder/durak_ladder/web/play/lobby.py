"""Starts friendlies within the arena's limits, and remembers the latest ones."""

from collections.abc import Sequence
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
from durak_ladder.web.play.friendly import Friendly, Visitor
from durak_referee.errors import ArenaError
from durak_referee.spec import MatchSpec
from durak_rules.deals import new_seed

MOST_RIVALS = 3
REMEMBERED = 100


class Lobby:
    """Call `rivals` and `spec_for` in a thread, and all else on the site's event loop."""

    def __init__(self, ladder: Ladder, settings: Settings, intake: Intake) -> None:
        self._store, self._settings, self._intake = ladder.store, settings, intake
        self._specs = Specs(settings, ladder.files)
        self._games: dict[str, Friendly] = {}  # The oldest comes first.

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

    def find(self, game_id: str) -> Friendly:
        if game := self._games.get(game_id):
            return game
        raise NotFoundError("this game is no longer kept: start another under Play")

    def game_of(self, browser: str) -> Friendly | None:
        """Returns the game that this browser is playing, if there is one."""
        return next((game for game in self._running(browser) if not game.ending), None)

    async def start(self, visitor: Visitor, spec: MatchSpec) -> Friendly:
        """Starts a game, and calls off any other that this browser is playing."""
        while running := self._running(visitor.browser):
            game = running[0]
            if game.rivals == spec.names and not (game.has_moved or game.ending):
                return game  # The form was sent twice.
            await game.call_off("You left this game for another")
        self._check_room(visitor)
        game = Friendly(visitor, spec, self._settings.play_idle_seconds)
        self._games[game.id] = game
        over = [game for game in self._games.values() if not game.is_running]
        for forgotten in over[:-REMEMBERED]:
            del self._games[forgotten.id]
        return game

    def _running(self, browser: str | None = None) -> list[Friendly]:
        games = self._games.values()
        return [g for g in games if g.is_running and browser in (None, g.visitor.browser)]

    def _check_room(self, visitor: Visitor) -> None:
        running, settings = self._running(), self._settings
        if sum(g.visitor.address == visitor.address for g in running) >= settings.play_games_each:
            raise LimitError("your network has as many games as it may: try again when one is over")
        if len(running) >= settings.play_games:
            raise LimitError("all tables are taken: try again in a few minutes")
