"""What goes wrong is told in a visitor's words, and the command line keeps its hints."""

import html
import re
from functools import partial

import pytest
from ladders import add_bot, play
from support import durak
from visiting import new_ladder, visitor

from durak_ladder.store.people import users
from durak_ladder.web.problems import words_for_page
from durak_referee.errors import SandboxError


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    with new_ladder(tmp_path_factory.mktemp("errors")) as ladder:
        add_bot(ladder, "ann", "ace")
        add_bot(ladder, "bob", "iBot")
        play(ladder, "iBot", "greedy", games=2)
        yield ladder


@pytest.fixture(scope="module")
def get_as_ann(ladder):
    with ladder.store.write() as db:
        cookie = {"Cookie": f"durak_token={users.replace_token(db, 'ann')}"}
    return partial(visitor(ladder), headers=cookie)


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
def test_a_page_shows_no_internal_name_and_spells_names_as_they_are(get_as_ann, path, words):
    page = get_as_ann(path)
    assert html.unescape(re.search(r'class="lead">(.*)</p>', page.text)[1]) == words


def test_a_fault_of_the_machine_goes_to_the_log_and_not_to_the_page(caplog):
    words = words_for_page(SandboxError("/srv/arena is missing"))
    assert "tell the organiser" in words and "doctor" not in words and "/srv" not in words
    assert "/srv/arena is missing" in caplog.text


def test_the_organiser_is_still_told_of_their_powers(ladder):
    told = durak("user", "add", "ann", "--data", ladder.store.folder, status=1).stderr
    assert "replace that user's token" in told
