"""Describes what a ladder plays: rated matches, qualifying games and challenges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from durak_ladder.settings import Settings
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.matches.challenges import Challenge
from durak_ladder.store.matches.write_matches import Fixture
from durak_referee.bots.arguments import house_bot
from durak_referee.spec import BotKind, BotSpec, MatchSpec, TimeControl
from durak_rules.deals import new_seed

QUALIFYING_GAMES = {2: 6, 3: 3, 4: 4}


class Specs:
    """Makes the `MatchSpec` of a job, with the ladder's clocks and sandbox."""

    def __init__(self, settings: Settings, files: BotFiles) -> None:
        self._files, self._settings = files, settings
        self.sandbox = replace(settings.limits, hidden=(str(files.root.parent),))

    @property
    def _common(self) -> MatchSpec:
        """The clocks are read anew for each match, as a reload may have changed them."""
        return MatchSpec(
            bots=(),
            seed="",
            deals=range(0),
            mirrored=False,
            in_background=True,
            time_control=TimeControl(self._settings.bank_ms, self._settings.move_ms),
            sandbox=self.sandbox if self._settings.sandbox else None,
        )

    def match(self, fixture: Fixture, sandbox_works: bool = True) -> MatchSpec:
        spec = self.between(fixture.versions, fixture.seed, fixture.games)
        return spec if sandbox_works or not is_house_only(fixture) else replace(spec, sandbox=None)

    def between(self, lineup: Sequence[BotVersion], seed: str, games: int) -> MatchSpec:
        bots = tuple(replace(self._bot(version), qualified=True) for version in lineup)
        return replace(self._common, bots=bots, seed=seed, deals=range(games))

    def qualifiers(self, version: BotVersion) -> list[MatchSpec]:
        """Returns a few games for each table size. Any forfeit fails, so no bot is restarted."""
        rival = replace(house_bot("greedy"), qualified=True)
        return [
            replace(
                self._common,
                bots=(self._bot(version), *[rival] * (seats - 1)),
                seed=new_seed(),
                deals=range(QUALIFYING_GAMES[seats]),
                restarts=0,
            )
            for seats in self._settings.seats
        ]

    def challenge(self, challenge: Challenge, lineup: Sequence[BotVersion]) -> MatchSpec:
        match = self.between(lineup, challenge.seed, challenge.games)
        bots = list(match.bots)
        if upload := challenge.upload:
            folder, run = str(self._files.candidates / upload["folder"]), tuple(upload["run"])
            bots.insert(
                0, BotSpec("", BotKind.FILES, run, folder, line_tables=upload["line_tables"])
            )
        named = (replace(bot, name=name) for bot, name in zip(bots, challenge.bots, strict=True))
        return replace(match, bots=tuple(named), notes_of=[0])

    def _bot(self, version: BotVersion) -> BotSpec:
        if version.is_house:
            return house_bot(version.name)
        folder = str(self._files.folder(version.digest))
        name, run = label_of(version), tuple(version.run)
        return BotSpec(name, BotKind.FILES, run, folder, line_tables=version.line_tables)


def is_house_only(fixture: Fixture) -> bool:
    return all(version.is_house for version in fixture.versions)


class Qualifier(NamedTuple):
    """The qualifying games of one upload."""

    version: BotVersion
    specs: Sequence[MatchSpec]
    """These matches are still to be played, one for each table size."""
    log: str = ""
    cut_off_after: float = 0.0
    """The most seconds that this job ran before it was cut off to make way for another."""


Job = Fixture | Qualifier


def title_of(job: Job) -> str:
    if isinstance(job, Qualifier):
        return f"The qualifier of {label_of(job.version)}"
    return f"Match {job.id} ({', '.join(map(label_of, job.versions))})"
