"""Tests what a typed name means, and which name an upload gets."""

import pytest
from ladders import add_bot, play

from durak_ladder.names import checked_name, names_meant
from durak_ladder.store.bots.naming import Naming, name_for
from durak_ladder.store.matches import read_matches

NAMES = ["v3@1", "v3@2", "v30@1", "greedy", "bot", "Bot", "bot@2", "Zoë@1", "me@home", "my bot@1"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("v3", ["v3@1", "v3@2"]),
        (" V3@2 ", ["v3@2"]),
        ("v3@3", []),
        ("v", []),
        ("", []),
        ("bot", ["bot"]),
        ("Bot", ["Bot"]),
        ("BOT", ["Bot", "bot"]),
        ("greedy@1", ["greedy"]),
        ("greedy@2", []),
        ("ZOE\u0308", ["Zoë@1"]),
        ("me", []),
        ("Ｍy  bot", ["my bot@1"]),
    ],
)
def test_a_typed_name_means_the_names_that_fit_most_closely(typed, meant):
    assert names_meant(typed, NAMES) == meant


def test_a_name_finds_the_same_matches_on_a_ladder_as_in_its_export(ladder):
    for content in ("one", "two"):
        add_bot(ladder, "ann", "Zoë", content)
        play(ladder, "Zoë", "greedy", games=1)
    play(ladder, "random", "greedy", games=1)
    games = list(read_matches.rated_records(ladder.store))
    names = [name for game in games for name in game.players]
    for typed in ("Zoë", "ZOE\u0308", " ｚoë@1", "Zoë@02", "RANDOM", "random@1"):
        meant = set(names_meant(typed, names))
        with ladder.store.read() as db:
            listed = {match.id for match in read_matches.list_matches(db, typed, 0, 9)}
        assert listed == {game.match for game in games if meant & set(game.players)}, typed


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
