"""Writes a final to a folder: its grades, its teams' files, and a site that needs no server."""

import json
import shutil
from pathlib import Path

from durak_ladder.contest.final.grading import copy_entries, grades_csv
from durak_ladder.contest.final.playing import packed_records
from durak_ladder.contest.final.results import FinalResults, results_json
from durak_ladder.contest.spreadsheets import as_file
from durak_ladder.pages.final import IN_AN_ARCHIVE, FinalPages
from durak_ladder.pages.rendering import STATIC
from durak_ladder.records.analysis.turning import latest_turns
from durak_ladder.store.bots.files import BotFiles
from durak_ladder.store.db.database import Store
from durak_ladder.store.disk import new_folder


def export_final(store: Store, name: str, target: Path) -> list[str]:
    """Returns the teams whose files are missing. The folder appears only once it is whole."""
    with store.read() as db:
        fields = results_json(db, name)
    results = FinalResults(**fields)
    with new_folder(target, "export") as draft:
        _write_site(store, results, draft / "site")
        (draft / "site" / IN_AN_ARCHIVE.results).write_text(json.dumps(fields))
        with store.read() as db:
            grades = as_file(grades_csv(db, results))
            lacking = copy_entries(db, results, BotFiles(store.folder), draft / "teams")
        (draft / "grades.csv").write_bytes(grades)
    return lacking


def _write_site(store: Store, results: FinalResults, folder: Path) -> None:
    """Only the first game of each match gets a replay, as pages for all would take gigabytes."""

    def write(name: str, page: str) -> None:
        (folder / name).write_bytes(page.encode(errors="replace"))

    to, pages = IN_AN_ARCHIVE, FinalPages(results, store, IN_AN_ARCHIVE)
    shutil.copytree(STATIC, folder / to.static.format(""), copy_function=shutil.copyfile)
    write(to.home, pages.home())
    write(to.show, pages.show_page(latest_turns(pages.show.choices)))
    for number in range(len(results.plan.entries)):
        write(to.entry.format(number), pages.entry(number))
    for match in results.matches:
        write(to.game.format(match.number), pages.game(match.number, 1))
    with (folder / to.records).open("wb") as file:
        file.writelines(packed_records(store, results.plan.name))
