"""A final's pages. They read nothing of the ladder, so they serve its site and an archive alike."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

from durak_ladder.contest.results import FinalResults, MatchRow
from durak_ladder.errors import NotFoundError
from durak_ladder.ratings.losses import pair_score
from durak_ladder.web.charts import Scale
from durak_ladder.web.rendering import render
from durak_ladder.web.standalone import viewer_data
from durak_rules.records import Record

CROSSTABLE_TEAMS = 16


class Places(NamedTuple):
    """Where things are, as patterns for `str.format`."""

    home: str
    entry: str
    game: str
    static: str
    results: str
    records: str
    ladder: str | None


ON_THE_LADDER = Places(
    "/final",
    "/final/entries/{}",
    "/final/matches/{}/games/{}",
    "/static/{}",
    "/api/final",
    "/api/final/records",
    ladder="/",
)
IN_AN_ARCHIVE = Places(
    "index.html",
    "entry-{}.html",
    "match-{}.html",
    "static/{}",
    "results.json",
    "games.jsonl.gz",
    ladder=None,
)


class FinalPages:
    def __init__(self, results: FinalResults, places: Places) -> None:
        self.results, self._places = results, places
        self._rows = {row.entry: row for row in results.standings + results.references}
        self._matches = {match.number: match for match in results.matches}
        self._met: Counter[tuple[int, int]] = Counter()
        self._lost: defaultdict[tuple[int, int], float] = defaultdict(float)
        for match in results.matches:
            for (one, lost), (other, _) in permutations(
                zip(match.entries, match.losses, strict=True), 2
            ):
                self._met[one, other] += match.games
                self._lost[one, other] += lost

    def home(self) -> str:
        top = [row for row in self.results.standings if row.rank][:CROSSTABLE_TEAMS]
        edges = [edge for row in self._rows.values() if row.started for edge in (row.low, row.high)]
        cells = [[self._between(row.entry, other.entry) for other in top] for row in top]
        return self._page("final.html", top=top, cells=cells, scale=Scale.covering(edges))

    def entry(self, number: int) -> str:
        if number not in self._rows:
            raise NotFoundError(f"the final has no entry {number}")
        met = [(row, self._between(number, other)) for other, row in self._rows.items()]
        return self._page(
            "final_entry.html",
            row=self._rows[number],
            opponents=[(row, *cell) for row, cell in met if cell],
            matches=[match for match in self.results.matches if number in match.entries],
        )

    def game(self, match_number: int, number: int, packed: Callable[[int], bytes]) -> str:
        """`packed` gives a match's records."""
        match = self.match(match_number)
        if number > match.games:
            raise NotFoundError(f"match {match.number} of the final has games 1 to {match.games}")
        line = gzip.decompress(packed(match.number)).splitlines()[number - 1]
        games = [viewer_data(number, Record.parse(line.decode()))]
        return self._page("final_game.html", match=match, number=number, games=games)

    def match(self, number: int) -> MatchRow:
        if number not in self._matches:
            raise NotFoundError(f"the final has no match {number}")
        return self._matches[number]

    def _between(self, one: int, other: int) -> tuple[float, int] | None:
        if not (games := self._met[one, other]):
            return None
        return pair_score(self._lost[one, other], self._lost[other, one]), games

    def _page(self, template: str, **values: object) -> str:
        results = self.results
        common = {"results": results, "plan": results.plan, "rows": self._rows, "to": self._places}
        return render(template, **common, **values)
