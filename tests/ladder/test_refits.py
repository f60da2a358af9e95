"""Ratings are stored a moment after the change that they follow. Nothing goes wrong in between."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from ladders import add_bot, board, play, result_of, schedule, states

from durak_ladder.arena.boards import rater
from durak_ladder.arena.ladder import Ladder
from durak_ladder.ratings import fit
from durak_ladder.store.bots import entry_choice, read_bots, versions
from durak_ladder.store.db import schema
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import fits, read_matches
from durak_referee.errors import HostError


def history(ladder, name):
    with ladder.store.read() as db:
        return read_bots.career(db, versions.find_version(db, name).id, 2).history


def during_the_next_fit(monkeypatch, action):
    real = rater.Board

    def board_after_the_action(*arguments):
        monkeypatch.setattr(rater, "Board", real)
        with ThreadPoolExecutor(1) as other:
            other.submit(action).result(timeout=60)
        return real(*arguments)

    monkeypatch.setattr(rater, "Board", board_after_the_action)


def test_owners_do_not_wait_for_a_fit(ladder, monkeypatch):
    ann = add_bot(ladder, "ann", "a")

    def act():
        with ladder.changing() as db:
            versions.add_version(db, ann, versions.Upload("b", "b", [], 1), versions.Quota(3, 1))
        ladder.retire(ann, "a")
        ladder.activate(ann, "a", 3)

    during_the_next_fit(monkeypatch, act)
    play(ladder, "a", "greedy", games=24)
    assert (board(ladder)["a"].games, board(ladder)["a"].status) == (24, "provisional")


def test_an_upload_or_a_scheduled_match_needs_no_fit(ladder):
    ann, before = add_bot(ladder, "ann", "a"), dict(ladder.boards)
    with ladder.changing() as db:
        versions.add_version(db, ann, versions.Upload("a", "new", [], 1), versions.Quota(3, 1))
    schedule(ladder, ["a", "greedy"])
    ladder.refit()
    assert ladder.boards == before


def test_a_fit_never_replaces_a_newer_one(ladder, monkeypatch):
    first = play(ladder, "random", "greedy")
    during_the_next_fit(monkeypatch, lambda: Ladder(ladder.store).void(first.id, "why"))
    play(ladder, "random", "greedy", games=24)
    assert board(ladder)["greedy"].games == 24
    play(ladder, "random", "greedy")
    assert board(ladder)["greedy"].games == 36


def test_a_fit_replaces_an_older_one_that_was_stored_meanwhile(ladder, monkeypatch):
    organiser = Ladder(ladder.store)
    first = play(ladder, "random", "greedy")
    play(ladder, "random", "greedy", games=24)
    with ladder.store.read() as db:
        older, changes = fits.stored(db), ladder.changes(db)

    def store_the_older():
        with ladder.changing() as db:
            fits.write(db, older, changes)

    during_the_next_fit(monkeypatch, store_the_older)
    organiser.void(first.id, "why")
    assert board(ladder)["greedy"].games == 24


def test_the_standings_are_right_before_the_fit(ladder, monkeypatch):
    owners = {name: add_bot(ladder, f"{name}'s owner", name) for name in "abc"}
    for name in "abc":
        play(ladder, name, "greedy", games=24)
    monkeypatch.setattr(ladder, "refit", lambda: None)
    add_bot(ladder, "dan", "d")
    ladder.retire(owners["a"], "a")
    for _ in range(3):
        play(ladder, "b", "random", resigner="b")
    rows = board(ladder)
    assert (rows["d"].status, rows["d"].games) == ("provisional", 0)
    assert (rows["b"].status, rows["b"].games, rows["b"].forfeit_rate) == ("benched", 60, 0.6)
    assert states(ladder, "b")[0].ratings[0].games == 60
    ranked = [row for row in rows.values() if row.rank]
    assert {row.name for row in ranked} == {"c", "greedy"}
    assert [row.rank for row in ranked] == [1, 2]
    assert all(1 <= row.best_rank <= row.rank <= row.worst_rank <= 2 for row in ranked)


@pytest.mark.parametrize("restart", [False, True])
def test_a_match_whose_fit_was_not_stored_is_rated_later(ladder, monkeypatch, restart):
    def no_space(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(HostError, match="No space"):
        patch.setattr(fits, "note_history", no_space)
        play(ladder, "random", "greedy", games=24)
    assert (board(ladder)["random"].games, history(ladder, "random")) == (24, [])
    with ladder.store.read() as db:
        changes = ladder.changes(db)
    (Ladder(ladder.store) if restart else ladder).refit()
    row, [point] = board(ladder)["random"], history(ladder, "random")
    assert (row.games, row.status, row.elo) == (24, "ranked", round(point.elo, 2))
    with ladder.store.read() as db:
        assert ladder.changes(db) > changes  # Cached pages are then built again.


def test_matches_may_finish_in_any_order(ladder):
    slow = schedule(ladder, ["random", "greedy"])
    play(ladder, "random", "greedy")
    ladder.finish([(slow, result_of(slow))])
    assert ladder.boards[2].fresh_games(slow.versions[0].id) == 24


def test_the_rows_of_old_versions_are_rewritten_only_once_they_have_drifted(ladder, monkeypatch):
    monkeypatch.setattr(fit, "KEPT", 1)
    for content in "12":
        add_bot(ladder, "ann", "a", content)
        play(ladder, "a", "random", games=24)
    play(ladder, "random", "greedy")
    for lag, rewritten in ((10**4, False), (0.001, True)):
        monkeypatch.setattr(rater, "RETIRED_LAG", lag)
        before = states(ladder, "a")
        play(ladder, "random", "greedy")
        assert [a != b for a, b in zip(before, states(ladder, "a"), strict=True)] == [
            True,
            rewritten,
        ]


def test_drifted_rows_that_one_refit_leaves_are_written_by_the_next(ladder, monkeypatch):
    monkeypatch.setattr(fit, "KEPT", 1)
    for content in "1234":
        add_bot(ladder, "ann", "a", content)
        play(ladder, "a", "random", games=24)
    play(ladder, "random", "greedy")
    monkeypatch.setattr(rater, "RETIRED_LAG", 0.001)
    monkeypatch.setattr(rater, "RETIRED_AT_ONCE", 1)
    before = states(ladder, "a")
    play(ladder, "random", "greedy")
    rewritten = []
    for _ in range(4):
        rewritten.append(sum(a != b for a, b in zip(before, states(ladder, "a"), strict=True)))
        ladder.refit()
    assert rewritten == [2, 3, 4, 4]


def test_a_ladder_of_the_second_schema_opens_whole(ladder):
    ann = add_bot(ladder, "ann", "a", "one")
    play(ladder, "a", "greedy", games=24)
    add_bot(ladder, "ann", "a", "two")
    play(ladder, "a", "greedy", games=24)
    unfinished = schedule(ladder, ["a", "greedy"])

    def shown(ladder):
        records = [record.to_json() for record in read_matches.rated_records(ladder.store)]
        return board(ladder), states(ladder, "a"), history(ladder, "a"), records

    before, store = shown(ladder), ladder.store
    with store.write() as db:
        later = "unrated members history amendments final_games final_matches final_entries finals"
        for table in [*later.split(), "challenges", "friendlies"]:
            schema.metadata.tables[table].drop(db)
        added = [("ladder", "fitted"), ("versions", "fresh_after"), ("ratings", "fresh_after")]
        added += [("ladder", "terms"), ("users", "reference"), ("versions", "chosen")]
        added += [("versions", "start_seconds"), ("versions", "game_seconds")]
        added += [("versions", "line_tables"), ("ladder", "offers"), ("versions", "note")]
        added += [("users", "staff"), ("users", "extended_to"), ("matches", "redrawn")]
        for table, column in added:
            db.execute(sa.text(f"ALTER TABLE {table} DROP COLUMN {column}"))
        db.execute(sa.text("UPDATE alembic_version SET version_num = '2'"))
    url = store.engine.url.render_as_string(hide_password=False) if store.on_postgres else ""
    with closing(Store(store.folder, url=url)) as migrated:
        ladder = Ladder(migrated)
        assert shown(ladder) == before
        with migrated.read() as db:
            entry = entry_choice.entry_of(db, ann.id)
        assert (entry.number, entry.game_seconds) == (2, pytest.approx(30 * 0.002, rel=0.05))
        ladder.finish([(unfinished, result_of(unfinished))])
        assert (board(ladder)["a"].games, board(ladder)["a"].status) == (36, "ranked")
        ladder.activate(ann, "a@1", 3)
        assert (board(ladder)["a"].games, board(ladder)["a"].status) == (24, "provisional")
