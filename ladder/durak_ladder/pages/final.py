"""A final's pages. They show nothing of the ladder, so they serve its site and an archive alike."""

import gzip
from typing import NamedTuple

from durak_ladder.contest.final.results import FinalResults
from durak_ladder.errors import NotFoundError
from durak_ladder.pages.rendering import Scale, final_path, render, viewer_data
from durak_ladder.pages.show import Show
from durak_ladder.ratings.sums.losses import Meetings
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import finals
from durak_rules.records import Record

CROSSTABLE_TEAMS = 16


class FinalAddresses(NamedTuple):
    """The addresses that a final's pages link to, as patterns for `str.format`."""

    home: str
    entry: str
    game: str
    show: str
    static: str
    results: str
    records: str
    ladder: str | None


def on_the_ladder(name: str) -> FinalAddresses:
    home = final_path(name)
    pages = home, home + "/entries/{}", home + "/matches/{}/games/{}", home + "/show"
    return FinalAddresses(*pages, "/static/{}", f"/api{home}", f"/api{home}/records", ladder="/")


IN_AN_ARCHIVE = FinalAddresses(
    "index.html",
    "entry-{}.html",
    "match-{}.html",
    "show.html",
    "static/{}",
    "results.json",
    "games.jsonl.gz",
    ladder=None,
)


class FinalPages:
    def __init__(self, results: FinalResults, store: Store, addresses: FinalAddresses) -> None:
        self.results, self._store, self._to = results, store, addresses
        self._rows = {row.entry: row for row in results.standings + results.references}
        self._matches = {match.number: match for match in results.matches + results.mark_matches}
        self._meetings = Meetings()
        for match in results.matches:
            self._meetings.add(match.entries, match.games, enumerate(match.losses))
        self.show = Show(results, lambda match: list(map(Record.parse, self._lines(match))))

    def home(self) -> str:
        top = [row for row in self.results.standings if row.rank][:CROSSTABLE_TEAMS]
        edges = [edge for row in self._rows.values() if row.started for edge in (row.low, row.high)]
        cells = [[self._meetings.between(row.entry, other.entry) for other in top] for row in top]
        return self._page("final/home.html", top=top, cells=cells, scale=Scale.covering(edges))

    def entry(self, number: int) -> str:
        if number not in self._rows:
            raise NotFoundError(f"the final has no entry {number}")
        met = [(row, self._meetings.between(number, other)) for other, row in self._rows.items()]
        return self._page(
            "final/entry.html",
            row=self._rows[number],
            opponents=[(row, *cell) for row, cell in met if cell],
            matches=[match for match in self.results.matches if number in match.entries],
        )

    def record(self, match_number: int, number: int) -> Record:
        if not (match := self._matches.get(match_number)):
            raise NotFoundError(f"the final has no match {match_number}")
        if number > match.games:
            raise NotFoundError(f"match {match.number} of the final has games 1 to {match.games}")
        return Record.parse(self._lines(match.number)[number - 1])

    def game(self, match_number: int, number: int) -> str:
        record, to = self.record(match_number, number), self._to
        analysis = to.ladder and f"{to.game.format(match_number, number)}/analysis"
        games = [viewer_data(number, record, analysis)]
        match = self._matches[match_number]
        return self._page("final/game.html", match=match, number=number, games=games)

    def show_page(self, picks: str | bytes | None) -> str:
        """Until the show's games are picked, the page says so, and reloads itself."""
        return self._page("final/show.html", slides=self.show.slides(picks) if picks else None)

    def _lines(self, match_number: int) -> list[str]:
        with self._store.read() as db:
            packed = finals.records_of(db, self.results.plan.name, match_number)[0]
        return gzip.decompress(packed).decode().splitlines()

    def _page(self, template: str, **values: object) -> str:
        results = self.results
        common = {"results": results, "plan": results.plan, "rows": self._rows, "to": self._to}
        return render(template, results.plan.zone, **common, **values)
