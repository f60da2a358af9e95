"""Keeps a tournament in a folder, so that it can go on after any interruption."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from durak_ladder.local.run_folder import ELSEWHERE, REPORT, RunFolder
from durak_ladder.local.tournament import Scores
from durak_ladder.records.files import line_error, lines_of
from durak_referee.errors import ArenaError
from durak_referee.result import Game
from durak_referee.spec import MatchSpec
from durak_rules import Outcome
from durak_rules.files import Line
from durak_rules.records import Record, RecordError, player_name

if TYPE_CHECKING:  # The settings load pydantic, which a run without a folder does not need.
    from durak_ladder.local.tournament_settings import TournamentSettings

SETTINGS, GAMES, STANDINGS = "tournament.json", "games.jsonl", "standings.json"
BLOCK = 25  # This many deals are kept or dropped together. A line-up's last block may be shorter.


def is_tournament_file(path: Path) -> bool:
    return TournamentFolder(path.parent).owns(path) and os.path.exists(path.with_name(SETTINGS))


class TournamentFolder(RunFolder):
    kind, outputs = "tournament", (GAMES, STANDINGS, REPORT)
    settings: "TournamentSettings"  # `settle` sets it.

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._block: list[str] = []

    def settle(self, settings: "TournamentSettings", any_seed: bool) -> None:
        """Saves the settings, or checks them against those of the games that are here."""
        with self.reporting():
            if (self.path / SETTINGS).exists():
                saved, games = settings.read(self.path / SETTINGS), self.path / GAMES
                if any_seed:
                    settings = settings.model_copy(update={"seed": saved.seed})
                changes = "".join(f"\n  {line}" for line in settings.changes_since(saved))
                if not changes:
                    self.settings = saved
                    return
                # Without games nothing is lost, as when a bot did not start and was then mended.
                if games.exists() and games.stat().st_size:
                    raise ArenaError(
                        f"cannot resume the tournament in {self.path}:{changes}\n"
                        f"Put that back as it was, or {ELSEWHERE}."
                    )
        self.write(SETTINGS, settings.to_json())
        self.settings = settings

    def restore(self, matches: Sequence[MatchSpec], scores: Scores) -> None:
        """Adds the whole blocks to `scores`, and cuts off what follows them."""
        games = self.path / GAMES
        with self.reporting():
            games.open("ab").close()
            with closing(lines_of(games, may_be_empty=True)) as lines:
                for block in self._whole_blocks(lines, matches):
                    for deal in block:
                        scores.add_deal(deal)
                for number, _ in lines:
                    raise self._damaged(number, "the tournament ends before this line")
            if scores.deals < matches[-1].deals.stop:
                # We write the file afresh, as an editor may have saved it in another encoding.
                with closing(lines_of(games, may_be_empty=True)) as lines:
                    self.write(GAMES, (f"{line}\n" for _, line in islice(lines, scores.games)))
                for name in (STANDINGS, REPORT):
                    (self.path / name).unlink(missing_ok=True)

    def add_deal(self, match: MatchSpec, games: Sequence[Game]) -> None:
        self._block += [game.record(match.seed, match.names).to_json() + "\n" for game in games]
        if _ends_block(match, games[0].deal):
            with self.reporting(), (self.path / GAMES).open("ab") as file:
                file.write("".join(self._block).encode())
            self._block.clear()

    def _whole_blocks(
        self, lines: Iterator[Line], matches: Sequence[MatchSpec]
    ) -> Iterator[list[list[tuple[list[str], Outcome, int | None]]]]:
        block = []
        for match in matches:
            names = {player_name(bot.name): bot.name for bot in match.bots}
            for deal in match.deals:
                games = []
                for leg in match.legs:
                    number, line = next(lines, (0, ""))
                    try:
                        record = Record.parse(line)
                    except RecordError as error:
                        if next(lines, None) is None:  # The last line may be half written.
                            return
                        raise self._damaged(number, error) from None
                    found = (record.seed, record.deal, record.leg, sorted(record.players))
                    if found != (match.seed, deal, leg, sorted(names)):
                        raise self._damaged(number, f"not this tournament's deal {deal}, leg {leg}")
                    players = [names[name] for name in record.players]
                    games.append((players, record.outcome, record.part))
                block.append(games)
                if _ends_block(match, deal):
                    yield block
                    block = []

    def _damaged(self, line: int, cause: object) -> ArenaError:
        fix = f"Delete the lines from there on, or {ELSEWHERE}."
        return line_error(self.path / GAMES, line, f"{cause}. {fix}")


def _ends_block(match: MatchSpec, deal: int) -> bool:
    """Counts from the match's first deal, which starts a block even in a resumed line-up."""
    return deal == match.deals[-1] or (deal + 1 - match.deals.start) % BLOCK == 0
