"""Gathers an audit's evidence from the ladder, the final, and games of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from random import Random
from statistics import median
from typing import NamedTuple

from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.audit import collusion, copies
from durak_ladder.contest.referees import Referees
from durak_ladder.ratings import sums
from durak_ladder.store.bots import choices, versions
from durak_ladder.store.bots.read_bots import side_of
from durak_ladder.store.bots.versions import BotVersion, label_of
from durak_ladder.store.matches import finals, write_matches
from durak_referee.spec import MatchSpec
from durak_rules.deals import new_seed

PROBE_GAMES = 48
ROUND_MATCHES = 30


class AlikePair(NamedTuple):
    versions: list[str]
    same_files: bool
    same_moves: int
    positions: int


class Copies(NamedTuple):
    bots: list[str]
    teams: list[str]
    pairs: list[AlikePair]


class Helpers(NamedTuple):
    bots: list[str]
    versions: list[str]
    teams: list[str]
    seats: int
    games: int
    lost: float
    expected: float
    z: float


class Reach(NamedTuple):
    """How much the search for helpers could see at one table size."""

    seats: int
    pairs: int
    games: int
    expected: float
    detectable: float | None
    """The share of the losses, in place of `expected`, that would give a typical pair away."""


class Audit:
    """Of every entry, and every other version that is playing, house bots included."""

    def __init__(self, ladder: Ladder, referees: Referees, on_games: Callable[[int], None]) -> None:
        self._ladder, self._referees, self._on_games = ladder, referees, on_games
        with ladder.store.read() as db:
            self._finalists = finals.entered(db)
            found = [*self._finalists, *choices.entries(db).values(), *versions.playing(db)]
            found += versions.house_bots(db)  # also one that the organiser has removed
        self._by_id = {version.id: version for version in found}
        self.bots = list(self._by_id.values())

    def find_copies(self, seats: int, match_games: int) -> tuple[list[Copies], float | None]:
        """Also the share of moves on which the median pair agrees."""
        seed, bots = new_seed(), self.bots
        # It decides by the turn's seed alone, and leads to many kinds of position.
        rival = next(bot for bot in bots if bot.is_house and bot.name == "random")

        def probe(place: int) -> MatchSpec:
            lineup = [bots[place], *[rival] * (seats - 1)]
            return replace(
                self._referees.specs.between(lineup, seed, PROBE_GAMES), tables=match_games
            )

        played = {}
        for place, result in self._referees.results(range(len(bots)), probe):
            played[place] = result.games
            self._on_games(PROBE_GAMES)
        files = [copies.contents(self._ladder.files.folder(bot.digest)) for bot in bots]
        pairs = [
            pair
            for pair in copies.likenesses(files, seed, [played[n] for n in range(len(bots))])
            if _are_rivals(bots[pair.one], bots[pair.other])
        ]
        shares = [pair.same_moves / pair.positions for pair in pairs if pair.positions]
        groups = copies.grouped(len(bots), [pair for pair in pairs if pair.is_notable])
        return list(map(self._described, groups)), median(shares) if shares else None

    def find_helpers(
        self, seats: int, more_games: int, match_games: int
    ) -> tuple[list[Helpers], Reach]:
        entrants = sorted((bot for bot in self.bots if bot.competes), key=lambda bot: bot.id)
        pairs = {(a.id, b.id) for a, b in combinations(entrants, 2) if _are_rivals(a, b)}
        played, rng = self._stored(seats), Random()
        sides = {bot.id: side_of(bot) for bot in self.bots if not bot.removed}
        able = {pair for pair in pairs if sides.keys() >= set(pair)}
        findings, left = (
            collusion.examine(played, seats, pairs),
            math.ceil(more_games / match_games),
        )

        def spec(lineup: Sequence[int]) -> MatchSpec:
            seated = [self._by_id[version] for version in lineup]
            return self._referees.specs.between(seated, new_seed(), match_games)

        while lineups := collusion.follow_ups(
            findings, able, sides, seats, min(left, ROUND_MATCHES), rng
        ):
            for lineup, result in self._referees.results(lineups, spec):
                played.append(sums.sum_games(lineup, result.games))
                self._on_games(match_games)
            findings, left = collusion.examine(played, seats, pairs), left - len(lineups)

        games = int(sums.split(sums.rows_of(played, seats), seats).games.sum())
        reach = Reach(seats, len(pairs), games, 2 / seats, findings.detectable)
        return [self._named(found, seats) for found in findings.flagged], reach

    def _stored(self, seats: int) -> list[bytes]:
        """The sums of the matches of these bots, with version ids for the final's numbers."""
        with self._ladder.store.read() as db:
            rated, final = write_matches.rated_sums(db, self._by_id, seats), finals.played(db)
        return rated + [
            sums.relabelled(match.sums, [self._finalists[number].id for number in match.lineup])
            for match in final
            if len(match.lineup) == seats
        ]

    def _described(self, group: Sequence[copies.Likeness]) -> Copies:
        bots = [self.bots[place] for place in sorted({n for pair in group for n in pair[:2]})]
        owners = {bot.name: bot.owner for bot in bots}
        return Copies(
            bots=list(owners),
            teams=list(owners.values()),
            pairs=[AlikePair([label_of(self.bots[n]) for n in p[:2]], *p[2:]) for p in group],
        )

    def _named(self, found: collusion.Evidence, seats: int) -> Helpers:
        two = [self._by_id[version] for version in found.pair]
        return Helpers(
            [bot.name for bot in two],
            list(map(label_of, two)),
            [bot.owner for bot in two],
            *(seats, found.games, found.lost, found.expected, found.z),
        )


def _are_rivals(one: BotVersion, other: BotVersion) -> bool:
    return one.owner_id != other.owner_id and (one.competes or other.competes)
