import pytest
from ladders import add_bot

from durak_ladder.names import checked_name
from durak_ladder.store.bots.upload_names import Naming, name_for


def named(ladder, user, wanted, naming=Naming.DEFAULT, digest="new"):
    with ladder.store.read() as db:
        return checked_name(name_for(db, user, wanted, naming, digest))


def test_each_owner_has_a_bot_for_a_common_name(ladder):
    ann, bob = add_bot(ladder, "ann", "bot"), add_bot(ladder, "bob", "bot-cy")
    cy = add_bot(ladder, "cy", "other")
    assert [named(ladder, user, "bot") for user in (ann, bob, cy)] == ["bot", "bot-bob", "bot-cy-2"]
    add_bot(ladder, "bob", "bot-bob")
    ladder.remove("bot")
    assert [named(ladder, user, "bot") for user in (ann, bob)] == ["bot-ann", "bot-bob"]
    assert named(ladder, ann, "greedy") == "greedy-ann"
    assert named(ladder, ann, "greedy", Naming.EXACT) == "greedy"


def test_a_new_bot_is_no_version_of_an_old_one_unless_it_is_that_upload_again(ladder):
    ann = add_bot(ladder, "ann", "bot", content="one")
    assert named(ladder, ann, "bot", Naming.NEW) == "bot-ann"
    assert named(ladder, ann, "bot", Naming.NEW, digest="bot-one") == "bot"


@pytest.mark.parametrize(
    ("owner", "wanted", "name"),
    [("R&D / Ёж!", "bot", "bot-R-D-Ёж"), ("o" * 40, "b" * 40, "b" * 19 + "-" + "o" * 20)],
)
def test_any_owners_name_makes_a_bots_name(ladder, owner, wanted, name):
    add_bot(ladder, "ann", wanted)
    assert named(ladder, add_bot(ladder, owner, "other"), wanted) == name
