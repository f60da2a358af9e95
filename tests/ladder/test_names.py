"""What a typed name means, in records and on a ladder."""

import pytest
from ladders import add_bot, play

from durak_ladder.names import names_meant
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
