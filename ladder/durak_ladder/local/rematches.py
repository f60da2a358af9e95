"""Seats other bots at the games of a record file, and finds the games that end differently."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from durak_ladder.names import name_key, names_meant, split_version
from durak_ladder.records.filter import GameFilter
from durak_referee.errors import ArenaError
from durak_referee.result import Game
from durak_referee.spec import MatchSpec, Rematch
from durak_rules import Card, Outcome, Record
from durak_rules.deals import seating_for

MOST_GAMES = 100_000


class Change(NamedTuple):
    game: int
    """The game's number in the file."""
    players: tuple[str, ...]
    """The bots that played it again, by seat."""
    before: Record
    after: Outcome


class Rematches:
    """Holds a file's games at the table size of `match`. Those with one deck make one deal."""

    def __init__(self, file: Path, match: MatchSpec) -> None:
        seats, self.skipped = len(match.bots), 0
        by_deck: dict[tuple[Card, ...], list[tuple[int, Record]]] = {}
        for number, record in GameFilter().games(file):
            if number > MOST_GAMES:
                raise ArenaError(f"{file} has over {MOST_GAMES:,} games: give --decks a part of it")
            if len(record.players) != seats:
                self.skipped += 1
            elif record.deck in by_deck or len(by_deck) < len(match.deals):
                by_deck.setdefault(record.deck, []).append((number, replace(record, moves=())))
        if not by_deck:
            raise ArenaError(f"{file} has no game of {seats} players: name a bot for each seat")
        self._deals = list(by_deck.values())
        records = [record for games in self._deals for _, record in games]
        # The bot that a file is about is in the most games, so the first bot takes its seats.
        games_of = Counter(_bot(name) for record in records for name in _as_named(record))
        self._ranks = {bot: rank for rank, (bot, _) in enumerate(games_of.most_common())}
        losers = [{_bot(r.players[seat]) for seat in r.outcome.losers} for r in records]
        self.are_losses = bool(set.intersection(*losers))
        """One bot lost every game, so they were chosen for that, and scores would mislead."""
        self.stand_ins: dict[str, dict[str, None]] = {name: {} for name in match.names}
        """For each bot, these are the players of other names whose seats it takes."""
        rematches = {
            deal: [self._rematch(record, match.names) for _, record in games]
            for deal, games in enumerate(self._deals)
        }
        self.match = replace(match, deals=range(len(rematches)), rematches=rematches)
        self.changes: list[Change] = []

    def compare(self, games: Sequence[Game]) -> None:
        """Adds those of a deal's games to `changes` that other seats have lost this time."""
        for game, (number, record) in zip(games, self._deals[games[0].deal], strict=True):
            if game.outcome.losers != record.outcome.losers:
                players = game.players(self.match.names)
                self.changes.append(Change(number, players, record, game.outcome))

    def _rematch(self, record: Record, bots: Sequence[str]) -> Rematch:
        """Gives each bot the seat of its namesake, and the other bots the other seats in order."""
        players, seating = record.players, dict[int, int]()
        free = sorted(range(len(bots)), key=lambda seat: self._ranks[_bot(players[seat])])
        for index, bot in enumerate(bots):
            meant = names_meant(bot, [players[seat] for seat in free])
            if namesakes := [seat for seat in free if players[seat] in meant]:
                seating[namesakes[0]] = index
                free.remove(namesakes[0])
        others = [index for index in range(len(bots)) if index not in seating.values()]
        for seat, index in zip(free, others, strict=True):
            seating[seat] = index
            self.stand_ins[bots[index]][players[seat]] = None
        seed, deal = record.seed, record.deal
        origin = None if seed is None or deal is None else (seed, deal, record.leg or 0)
        return Rematch(record.deck, tuple(seating[seat] for seat in sorted(seating)), origin)


def _bot(player: str) -> str:
    return name_key(split_version(player)[0])


def _as_named(record: Record) -> Sequence[str]:
    """Returns the players in the order in which `durak match` was given them, if that is known."""
    if record.seed is None or record.deal is None:
        return record.players
    seating = seating_for(record.seed, record.deal, record.leg or 0, len(record.players), True)
    return [name for _, name in sorted(zip(seating, record.players, strict=True))]
