import asyncio

import jinja2
import pytest
import sqlalchemy as sa
from ladders import add_bot, play
from pydantic import TypeAdapter
from visiting import visitor

from durak_ladder.arena.uploads import challenges as requests
from durak_ladder.pages.rendering import render
from durak_ladder.settings import Settings
from durak_ladder.store.db import rows
from durak_ladder.store.matches import challenges
from durak_ladder.store.people import users
from durak_ladder.web.cache import PageCache
from durak_ladder.web.public import ladder as pages


@pytest.fixture
def checked_rows(monkeypatch):
    """Checks each row that the database gives against its annotations, which mypy only trusts."""
    fetch = rows.fetch

    def checked(db, kind, query, **parameters):
        found = fetch(db, kind, query, **parameters)
        return TypeAdapter(list[kind]).validate_python(found, strict=True)

    monkeypatch.setattr(rows, "fetch", checked)


def test_a_template_fails_on_a_field_that_is_not_there():
    with pytest.raises(jinja2.UndefinedError, match="'site' is undefined"):
        render("problem.html", status=404, title="Not found", words="gone")


def test_every_page_reads_its_figures_from_the_store(ladder, checked_rows, monkeypatch):
    monkeypatch.setattr(pages, "BOARD_ROWS", 3)
    ann = add_bot(ladder, "ann", "quitter")
    play(ladder, "quitter", "greedy", resigner="quitter")
    play(ladder, "quitter", "greedy", resigner="quitter")
    add_bot(ladder, "bob", "cheat")
    play(ladder, "cheat", "random")
    ladder.remove("cheat")
    with ladder.store.write() as db:
        cookie = {"Cookie": f"durak_token={users.replace_token(db, 'ann')}"}
    wanted = requests.Request("quitter", ["greedy"])
    challenge = requests.accept(ladder, ann, wanted, Settings(), ladder.files.candidates / "none")
    challenges.end(ladder.store, challenge, "a sad story", "its \0 log", None, [])
    get = visitor(ladder)
    expected = {
        "/": "greedy against quitter: 24 games",
        "/?page=2": "← Previous",
        "/bots/quitter": "24 games</td>",
        "/matches?bot=quitter": "Match 2",
        "/matches": '<span class="muted">(removed ',
        "/matches/2?end=forfeit": "Game 12",
        "/matches/2/games/12": "quitter@1 forfeits",
        "/me": "at 2 players",
        "/me/logs/quitter?match=2": "a private reason",
        "/me/challenges/1": "The challenge has no result: a sad story",
        "/api/bots/quitter/records?against=greedy&lost=true": '"match": 2',
        "/metrics": 'durak_games{seats="2",state="finished"} 24.0',
        "/api/standings": '"forfeit_rate": 1.0',
        "/api/bots/quitter/opponents": '"games":24,"score":0.0',
    }
    for path, words in expected.items():
        assert words in get(path, cookie).text, path


def test_a_page_that_breaks_its_transaction_fails_alone(ladder):
    def sound(db):
        return str(db.scalar(sa.text("SELECT 7")))

    def broken(db):
        return str(db.scalar(sa.text("SELECT missing")))

    async def read():
        cache, builds = PageCache(ladder), enumerate([sound, broken, sound])
        return await asyncio.gather(*(cache.get(*job) for job in builds), return_exceptions=True)

    first, failure, last = asyncio.run(read())
    assert first == last == b"7"
    assert "missing" in str(failure)
