"""Tests each team's entry, the deadline, reference bots and the history, on both databases."""

from datetime import timedelta

import pytest
from contests import FIRST, LAST, add_files, add_team
from ladders import add_bot, states

from durak_ladder.arena.uploads.notices import outlook
from durak_ladder.deadline import in_words
from durak_ladder.errors import DeniedError
from durak_ladder.store.bots import entry_choice, read_bots, versions
from durak_ladder.store.bots.versions import Quota, Upload, label_of
from durak_ladder.store.db.schema import now
from durak_ladder.store.people import history, users
from durak_referee.errors import ArenaError


def entries(ladder):
    with ladder.store.read() as db:
        return sorted(map(label_of, entry_choice.entries(db).values()))


def changes(ladder, user):
    with ladder.store.read() as db:
        return [change[2:] for change in history.of_team(db, user.id)]


def test_the_entry_is_the_newest_playing_version_unless_another_is_chosen(ladder):
    ann = add_bot(ladder, "ann", "old")
    add_bot(ladder, "ann", "new", "1")
    add_bot(ladder, "ann", "new", "2")
    add_bot(ladder, "ann", "new", "3", failure="it crashed")
    add_bot(ladder, "bob", "broken", failure="it crashed")
    assert entries(ladder) == ["new@2"]
    ladder.choose(ann, "new@1")
    add_bot(ladder, "ann", "new", "4")
    assert entries(ladder) == ["new@1"]
    ladder.choose(ann, "")
    assert entries(ladder) == ["new@4"]
    with ladder.changing() as db:
        versions.bench(db, versions.find_version(db, "new"), "it forfeits")
    assert entries(ladder) == ["new@4"]  # Benching depends on the load, so it must not count.
    ladder.retire(ann, "new")
    assert entries(ladder) == ["old@1"]
    ladder.activate(ann, "new", 3)
    with pytest.raises(ArenaError, match="new@3 failed to qualify"):
        ladder.choose(ann, "new@3")
    with pytest.raises(DeniedError, match="belongs to bob"):
        ladder.choose(ann, "broken")
    ladder.choose(ann, "old")
    ladder.remove("old")
    assert entries(ladder) == ["new@4"]
    ladder.set_disabled("ann", True)
    assert entries(ladder) == []


@pytest.mark.parametrize(("failure", "entry"), [(None, "late@1"), ("it crashed", "early@1")])
def test_a_version_that_is_chosen_while_it_qualifies_counts_only_if_it_does(ladder, failure, entry):
    token = add_team(ladder.store, "A")
    late = add_files(ladder.store, token, "late", LAST, qualified=False)
    add_files(ladder.store, token, "early", FIRST)
    with ladder.store.read() as db:
        user = users.authenticate(db, token)
    ladder.choose(user, "late")
    assert entries(ladder) == ["early@1"]
    ladder.record_qualifier(late, failure, "")
    ladder.record_qualifier(late, None if failure else "a second opinion", "")
    assert entries(ladder) == [entry]


def test_the_history_tells_which_member_did_what_and_who_came_late(ladder):
    token = add_team(ladder.store, "A", "One", "Two")
    digest = add_files(ladder.store, token, "ace", FIRST).digest
    add_bot(ladder, "bob", "other")
    with ladder.store.read() as db:
        user = users.authenticate(db, token)
    ladder.retire(user, "ace")
    ladder.activate(user, "ace", 3)
    for _ in range(2):
        ladder.choose(user, "ace")
        ladder.note_terms({"closes_at": "noon"})
    ladder.closes_at = now() - timedelta(seconds=1)
    for _ in range(history.REFUSALS_AN_HOUR + 5):
        with pytest.raises(DeniedError, match="the deadline has passed"):
            ladder.refuse_late(user, "retiring ace", now())
    assert changes(ladder, user) == [
        *[("(organiser)", "added", name) for name in ("A", "One", "Two")],
        ("One", "uploaded", f"ace@1, digest {digest}"),
        ("(ladder)", "qualified", "ace@1"),
        ("One", "retired", "ace"),
        ("One", "activated", "ace@1"),
        ("One", "chose", "ace@1"),
        ("(organiser)", "set", "closes_at = noon"),
        *[("One", "too late", "retiring ace")] * history.REFUSALS_AN_HOUR,
    ]
    assert entries(ladder) == ["ace@1", "other@1"]


def test_reference_bots_meet_each_other_and_have_no_cap_no_deadline_and_no_entry(ladder):
    with ladder.store.write() as db:
        token = users.add_user(db, "staff", reference=True)
        staff = users.authenticate(db, token)
    marks = [add_files(ladder.store, token, f"mark{n}", FIRST) for n in range(5)]
    assert len(set(map(read_bots.side_of, marks))) == 5
    ladder.closes_at = now() - timedelta(days=1)
    assert not ladder.is_late(staff, now())
    assert entries(ladder) == []


@pytest.mark.parametrize(
    ("time", "words"),
    [
        (timedelta(seconds=59), "less than a minute"),
        (timedelta(minutes=61, seconds=59), "1 hour 1 minute"),
        (timedelta(days=2, minutes=59), "2 days"),
        (timedelta(days=1, hours=5, minutes=9), "1 day 5 hours"),
    ],
)
def test_the_time_left_is_never_overstated(time, words):
    assert in_words(time) == words


def upload(ladder, user, content):
    with ladder.changing() as db:
        return versions.add_version(db, user, Upload("a", f"a-{content}", [], 1), Quota(3, 1))[0]


@pytest.mark.parametrize(
    ("change", "notice", "after"),
    [
        (lambda *_: None, "a@2 takes over from a@1 once", ["playing", "retired"]),
        (lambda ladder, ann: ladder.retire(ann, "a@1"), "a@2 plays once", ["playing", "retired"]),
        (lambda ladder, ann: ladder.retire(ann, "a"), "only if you", ["retired", "retired"]),
        (lambda ladder, ann: ladder.activate(ann, "a", 3), "only if you", ["retired", "playing"]),
        (lambda ladder, ann: upload(ladder, ann, "one"), "only if you", ["retired", "playing"]),
    ],
)
def test_the_notice_says_what_becomes_of_a_qualifying_version(ladder, change, notice, after):
    ann = add_bot(ladder, "ann", "a", "one")
    new = upload(ladder, ann, "two")
    change(ladder, ann)
    with ladder.store.read() as db:
        assert notice in outlook(db, "a")
    ladder.record_qualifier(new, None, "")
    assert [version.state for version in states(ladder, "a")] == after


def test_the_history_has_every_change_and_no_repeat(ladder):
    ann = add_bot(ladder, "ann", "a", "one")
    for change in (
        lambda: upload(ladder, ann, "two"),
        lambda: upload(ladder, ann, "one"),
        lambda: ladder.retire(ann, "a"),
        lambda: ladder.activate(ann, "a@1", 3),
        lambda: ladder.choose(ann, "a@1"),
    ):
        change()
        change()
    with ladder.store.read() as db:
        done = [change.action for change in history.of_team(db, ann.id) if change.actor == "ann"]
    assert done == ["uploaded"] * 3 + ["retired", "activated", "chose"]
