"""A bot's games across matches, by the command and by the API."""

import json

import httpx
import pytest
from hosting import Arena
from ladders import add_bot, play

from durak_cli.remote.results import RECORDS_AT_ONCE
from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.matches import read_matches


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("records"), sandbox=False, provisional_games=0)
    with arena.store() as store:
        ladder = Ladder(store)
        ann, bob = add_bot(ladder, "ann", "ace", "one"), add_bot(ladder, "bob", "Жук")
        play(ladder, "ace", "Жук")
        play(ladder, "ace", "greedy", resigner="greedy")
        add_bot(ladder, "ann", "ace", "two")
        ladder.void(play(ladder, "ace", "Жук").id, "a mistake")
        play(ladder, "ace", "Жук", "random")
        play(ladder, "ace", "random", games=RECORDS_AT_ONCE + 4, resigner="ace")
        play(ladder, "Жук", "greedy")
        ladder.retire(ann, "ace")
        ladder.retire(bob, "Жук")
        arena.games = [json.loads(game.to_json()) for game in read_matches.rated_records(store)]
    with arena.without_search():
        yield arena


@pytest.mark.parametrize(
    ("bot", "against", "lost"),
    [
        ("ace", [], False),
        ("ACE@1", [], True),
        ("ace", ["Жук"], True),
        ("ace", ["Жук", "greedy"], False),
    ],
)
def test_the_command_and_the_api_give_just_the_chosen_games(arena, bot, against, lost):
    def is_chosen(game):
        seats = [n for n, name in enumerate(game["players"]) if name.startswith(bot.lower())]
        met = not against or any(name.split("@")[0] in against for name in game["players"])
        return seats and met and (not lost or seats[0] in game["losers"])

    wanted = sorted(filter(is_chosen, arena.games), key=lambda game: -game["match"])
    flags = [f"--against={name}" for name in against] + ["--lost"] * lost
    printed = arena.durak("records", "--bot", bot, *flags).stdout
    assert list(map(json.loads, printed.splitlines())) == wanted != []
    path = f"{arena.site}/api/bots/{bot}/records"
    assert httpx.get(path, params={"against": against, "lost": lost}).text == printed


def test_a_wrong_choice_is_told_apart_from_one_without_games(arena):
    done = arena.durak("records", "--bot", "ace", "--against", "greedy", "--lost")
    assert (done.stdout, done.stderr) == ("", "No game matches.\n")
    assert "no bot x" in arena.durak("records", "--bot", "ace", "--against", "x", status=1).stderr
    assert httpx.get(f"{arena.site}/api/bots/ace/records?against=x").status_code == 404
    for words in ([], [1, "--lost"], [1, "--bot", "ace"], ["--bot", "ace", "--bot", "greedy"]):
        assert (
            "either a match's id, or one --bot" in arena.durak("records", *words, status=2).stderr
        )
