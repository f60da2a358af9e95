"""What goes wrong is told in a visitor's words, and the command line keeps its hints."""

import html
import re

import httpx
import pytest
from hosting import Arena
from ladders import add_bot, play
from support import durak

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import users
from durak_ladder.web.problems import words_for_page
from durak_referee.errors import SandboxError

pytestmark = pytest.mark.xdist_group("error pages")


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("errors"), keep_free_mb=10**9, sandbox=False)
    with arena.store() as store:
        ladder = Ladder(store)
        add_bot(ladder, "ann", "ace")
        add_bot(ladder, "bob", "iBot")
        play(ladder, "iBot", "greedy", games=2)
        with store.write() as db:
            arena.token = users.replace_token(db, "ann")
    with arena:
        yield arena


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/matches/one", "In this address, “one” is wrong: it must be a whole number."),
        ("/matches/1/games/0", "In this address, “0” is wrong: it must be at least 1."),
        ("/?seats=5", "In this address, seats is wrong: it must be at most 4."),
        ("/bots/ibot?version=9", "The bot iBot has no version 9: its newest is 1."),
        ("/me/logs/ibot", "The bot iBot belongs to bob, and you are ann."),
        ("/me/logs/ace?match=1", "The bot ace is not in match 1."),
    ],
)
def test_a_page_shows_no_internal_name_and_spells_names_as_they_are(arena, path, words):
    page = httpx.get(arena.site + path, cookies={"durak_token": arena.token}, trust_env=False)
    assert html.unescape(re.search(r'class="lead">(.*)</p>', page.text)[1]) == words


def test_a_fault_of_the_machine_goes_to_the_log_and_not_to_the_page(caplog):
    words = words_for_page(SandboxError("/srv/arena is missing"))
    assert "tell the organiser" in words and "doctor" not in words and "/srv" not in words
    assert "/srv/arena is missing" in caplog.text


def test_the_organiser_is_still_told_of_their_powers(arena):
    told = durak("user", "add", "ann", "--data", arena.data, status=1).stderr
    assert "replace that user's token" in told
