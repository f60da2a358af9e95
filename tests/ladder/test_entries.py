"""Each team's entry, the deadline, reference bots and the history, on both databases."""

from datetime import timedelta

import pytest
from contests import FIRST, LAST, add_files, add_team
from ladders import add_bot

from durak_ladder.deadline import in_words
from durak_ladder.errors import DeniedError
from durak_ladder.store.bots import choices, read_bots, versions
from durak_ladder.store.bots.versions import label_of
from durak_ladder.store.db.schema import now
from durak_ladder.store.people import history, users
from durak_referee.errors import ArenaError


def entries(ladder):
    with ladder.store.read() as db:
        return sorted(map(label_of, choices.entries(db).values()))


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
    assert entries(ladder) == ["new@4"]  # when a bench comes depends on the ladder's load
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
