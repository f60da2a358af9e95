"""Gathers an audit's evidence from the ladder, its finals, and games of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, combinations
from random import Random
from statistics import median
from typing import NamedTuple

from durak_ladder.arena.ladder import Ladder
from durak_ladder.contest.audit import collusion, copies
from durak_ladder.contest.audit.earlier import EarlierEntry
from durak_ladder.contest.referees import RefereePool
from durak_ladder.ratings.sums import by_lineup
from durak_ladder.store.bots import entry_choice, versions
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


class CopyGroup(NamedTuple):
    bots: list[str]
    teams: list[str]
    pairs: list[AlikePair]


class FlaggedPair(NamedTuple):
    bots: list[str]
    versions: list[str]
    teams: list[str]
    seats: int
    games: int
    lost: float
    expected: float
    z: float


class Sensitivity(NamedTuple):
    """Says how much the search for collusion could see at one table size."""

    seats: int
    pairs: int
    games: int
    expected: float
    detectable: float | None
    """A typical pair would be flagged if it took this share of the losses instead of `expected`."""


class Audit:
    """Audits every entry, every other version that is playing, and the house bots."""

    def __init__(
        self, ladder: Ladder, referees: RefereePool, on_games: Callable[[int], None]
    ) -> None:
        self._ladder, self._referees, self._on_games = ladder, referees, on_games
        with ladder.store.read() as db:
            self._finalists = {name: finals.entered(db, name) for name in finals.names(db)}
            found = [
                *chain(*self._finalists.values()),
                *entry_choice.entries(db).values(),
                *versions.playing(db),
            ]
            found += versions.house_bots(db)  # This includes any that the organiser removed.
        self._by_id = {version.id: version for version in found}
        self.bots = list(self._by_id.values())

    def find_copies(
        self, seats: int, match_games: int, earlier: Sequence[EarlierEntry] = ()
    ) -> tuple[list[CopyGroup], float | None]:
        """Returns the groups of copies, and the share of moves on which the median pair agrees.

        The `earlier` entries are numbered after today's bots, and compared only with teams' bots.
        """
        seed, bots = new_seed(), self.bots
        # `random` decides by the turn's seed alone, and leads to many kinds of position.
        rival = next(bot for bot in bots if bot.is_house and bot.name == "random")
        names = [(bot.name, label_of(bot), bot.owner) for bot in bots]
        names += [(f"{entry.team}/bot", f"{entry.team}/bot", entry.team) for entry in earlier]

        def probe(index: int) -> MatchSpec:
            tested = bots[index] if index < len(bots) else rival
            spec = self._referees.specs.between([tested, *[rival] * (seats - 1)], seed, PROBE_GAMES)
            if index >= len(bots):  # An earlier entry is no version, so it takes a rival's seat.
                spec = replace(spec, bots=(earlier[index - len(bots)].bot, *spec.bots[1:]))
            return replace(spec, tables=match_games)

        def are_rivals(one: int, other: int) -> bool:
            if other < len(bots):
                return _are_rivals(bots[one], bots[other])
            return one < len(bots) and bots[one].competes

        played = {}
        for index, result in self._referees.results(range(len(names)), probe):
            played[index] = result.games
            self._on_games(PROBE_GAMES)
        folders = [self._ladder.files.folder(bot.digest) for bot in bots]
        files = list(map(copies.file_digests, folders + [entry.folder for entry in earlier]))
        likenesses = copies.likenesses(files, seed, [played[n] for n in range(len(names))])
        pairs = [pair for pair in likenesses if are_rivals(pair.one, pair.other)]
        shares = [pair.same_moves / pair.positions for pair in pairs if pair.positions]
        groups = copies.grouped(len(names), [pair for pair in pairs if pair.is_notable])
        return [_copy_group(group, names) for group in groups], median(shares) if shares else None

    def find_collusion(
        self, seats: int, more_games: int, match_games: int
    ) -> tuple[list[FlaggedPair], Sensitivity]:
        """Tests the stored games for collusion, and plays `more_games` among the suspects."""
        entrants = sorted((bot for bot in self.bots if bot.competes), key=lambda bot: bot.id)
        pairs = {(a.id, b.id) for a, b in combinations(entrants, 2) if _are_rivals(a, b)}
        played, rng = self._stored_sums(seats), Random()
        sides = {bot.id: side_of(bot) for bot in self.bots if not bot.removed}
        playable = {pair for pair in pairs if sides.keys() >= set(pair)}
        examination = collusion.examine(played, seats, pairs)
        matches_left = math.ceil(more_games / match_games)

        def spec(lineup: Sequence[int]) -> MatchSpec:
            seated = [self._by_id[version] for version in lineup]
            return self._referees.specs.between(seated, new_seed(), match_games)

        while lineups := collusion.follow_up_lineups(
            examination, playable, sides, seats, min(matches_left, ROUND_MATCHES), rng
        ):
            for lineup, result in self._referees.results(lineups, spec):
                played.append(by_lineup.sum_games(lineup, result.games))
                self._on_games(match_games)
            examination = collusion.examine(played, seats, pairs)
            matches_left -= len(lineups)

        games = int(by_lineup.unpack_rows(played, seats).games.sum())
        reach = Sensitivity(seats, len(pairs), games, 2 / seats, examination.detectable)
        return [self._flagged_pair(found, seats) for found in examination.flagged], reach

    def _stored_sums(self, seats: int) -> list[bytes]:
        """Returns the sums of these bots' matches on the ladder and in finals, by version id."""
        with self._ladder.store.read() as db:
            rated = write_matches.rated_sums(db, self._by_id, seats)
            return rated + [
                by_lineup.relabelled(match.sums, ids)
                for name, entered in self._finalists.items()
                for match in finals.played(db, name)
                # A pass mark's bot may fill several seats of a table.
                if len(set(ids := [entered[n].id for n in match.lineup])) == len(ids) == seats
            ]

    def _flagged_pair(self, found: collusion.Evidence, seats: int) -> FlaggedPair:
        two = [self._by_id[version] for version in found.pair]
        return FlaggedPair(
            [bot.name for bot in two],
            list(map(label_of, two)),
            [bot.owner for bot in two],
            *(seats, found.games, found.lost, found.expected, found.z),
        )


def _copy_group(
    group: Sequence[copies.Likeness], names: Sequence[tuple[str, str, str]]
) -> CopyGroup:
    """`names` holds each bot's name, its version's label and its team."""
    members = (names[index] for index in sorted({n for pair in group for n in pair[:2]}))
    owners = {name: owner for name, _, owner in members}
    return CopyGroup(
        bots=list(owners),
        teams=list(owners.values()),
        pairs=[AlikePair([names[n][1] for n in pair[:2]], *pair[2:]) for pair in group],
    )


def _are_rivals(one: BotVersion, other: BotVersion) -> bool:
    return one.owner_id != other.owner_id and (one.competes or other.competes)
