"""What becomes of a version that is qualifying when its owner changes the bot meanwhile."""

import pytest
from ladders import add_bot, states

from durak_ladder.arena.uploads.notices import outlook
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.versions import Quota, Upload
from durak_ladder.store.people import history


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
def test_the_notice_tells_what_then_happens(ladder, change, notice, after):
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
