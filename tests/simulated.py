"""Simulates a ladder with its own board and scheduler, and with dice in place of bots."""

from random import Random

import numpy as np

from durak_ladder.arena.boards.board import Board, Ledger
from durak_ladder.arena.scheduling.scheduler import Scheduler
from durak_ladder.ratings.sums.losses import WHOLE_LOSS
from durak_ladder.settings import Settings
from durak_ladder.store.matches.fits import BoardListing

DEFAULTS = Settings()
ANCHOR, GAMES, SLOTS = 1, 60, 4


def chances(elo):
    odds = 10 ** (-(np.asarray(elo) - np.mean(elo)) / 400)
    return odds / odds.sum()


def match_sums(lineup, losses, forfeits=None):
    """Returns a match's sums as the store keeps them, for games with one loser each."""
    lost = WHOLE_LOSS * np.asarray(losses)
    forfeits = 0 * lost if forfeits is None else forfeits
    parts = [lineup, [sum(losses)], forfeits, lost, WHOLE_LOSS * np.diag(lost).ravel()]
    return np.concatenate(parts).astype("<i4").tobytes()


def history(seats, versions, playing, seed=0, contemporaries=True, matches_each=10):
    """Returns the line-ups and losses of a long-lived ladder, and the versions left playing.

    Each new version replaces a random one, and plays its matches against those who play then, or
    else against any versions at all. The anchor stays throughout.
    """
    rng, dice = Random(seed), np.random.default_rng(seed)
    elo = np.linspace(1500, 1800, versions + 1) + dice.normal(0, 100, versions + 1)
    leavers = Random(-1 - seed)  # The same versions leave at every table size.
    field, matches = list(range(1, playing + 1)), []
    for version in range(1, versions + 1):
        if version > playing:
            field[leavers.randrange(1, playing)] = version
        for _ in range(matches_each):
            drawn = rng.sample(field if contemporaries else range(1, versions + 1), seats)
            lineup = sorted([version, *[rival for rival in drawn if rival != version][: seats - 1]])
            matches.append((lineup, dice.multinomial(GAMES, chances(elo[lineup]))))
    return matches, field


def listing_of(playing, fresh_after=None, provisional_games=DEFAULTS.provisional_games):
    listed = frozenset(playing)
    return BoardListing(ANCHOR, listed, listed, dict(fresh_after or {}), provisional_games)


class Simulated:
    """A ladder whose versions go by ids. Each is its owner's only one, and none is ever benched."""

    def __init__(self, seats, bots, seed):
        self.seats, self.dice = seats, np.random.default_rng([seats, bots, seed])
        self.elo = dict(enumerate(self.dice.normal(1500, 100, bots), ANCHOR))
        self.elo[ANCHOR] = 1500
        self.playing = set(self.elo)
        self.whole_forfeits = {}  # A version forfeits this share of its matches whole.
        self.matches, self.fresh_after = 0, {}
        self.played = []  # Each match has its line-up, its losses, and whether they were forfeits.
        self.ledger, self.board = Ledger(seats), None
        self.scheduler = Scheduler(Settings(seats=(seats,)), Random(seed))

    def refit(self, played=None):
        self.ledger.start_afresh(self.fresh_after)
        if played:
            self.ledger.add(played)
        self.board = Board(self.ledger, listing_of(self.playing, self.fresh_after), self.board)

    def play_until(self, enough=lambda: False):
        """Plays until `enough()` holds, or until the ladder rests."""
        self.refit()
        while not enough():
            sides, lineups = {version: version for version in sorted(self.playing)}, []
            for _ in range(SLOTS):
                if lineup := self.scheduler.choose({self.seats: self.board}, sides, lineups):
                    lineups.append(lineup)
            if not lineups:
                return
            self.refit(dict(enumerate(map(self._play, lineups), self.matches + 1)))
            self.matches += len(lineups)

    def is_ranked(self, version):
        return self.board.fresh_games(version) >= DEFAULTS.provisional_games

    def are_settled(self, versions):
        return all(self.board.rating_of(v)[1] <= DEFAULTS.rest_margin for v in versions)

    def error_of(self, version):
        """Returns how far a version's Elo is above the truth, and its margin."""
        elo, margin = self.board.rating_of(version)
        return elo - self.elo[version], margin

    def _play(self, lineup):
        for version in lineup:
            if self.dice.random() < self.whole_forfeits.get(version, 0):
                lost = GAMES * (np.array(lineup) == version)
                self.played.append((lineup, lost, True))
                return match_sums(lineup, lost, forfeits=lost)
        lost = self.dice.multinomial(GAMES, chances([*map(self.elo.get, lineup)]))
        self.played.append((lineup, lost, False))
        return match_sums(lineup, lost)

    def export(self):
        """Yields the games as records, with only the keys that ratings read."""
        for match, (lineup, losses, forfeited) in enumerate(self.played, 1):
            players = ["greedy" if version == ANCHOR else str(version) for version in lineup]
            end = "forfeit" if forfeited else "fool"
            for seat, lost in enumerate(losses):
                yield from [
                    {"players": players, "losers": [seat], "end": end, "match": match}
                ] * lost
