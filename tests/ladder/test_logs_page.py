"""The page of a version's logs accounts for all its forfeits."""

import re

from ladders import add_bot, play, random_games
from visiting import visitor

from durak_ladder.store.bots import logs
from durak_ladder.store.people import users
from durak_referee.result import BotReport


def owner_of(ladder, bot):
    add_bot(ladder, "ann", bot)
    with ladder.store.write() as db:
        cookie = {"Cookie": f"durak_token={users.replace_token(db, 'ann')}"}
    get = visitor(ladder)
    return lambda query="": get(f"/me/logs/{bot}{query}", cookie).raise_for_status().text


def listed(page):
    return re.findall(r"<b>(Match \d+|Qualifying)</b>(?: <span[^>]*>(\d+) forfeit)?", page)


def test_forfeits_come_first_with_their_opponents_counts_and_games(ladder):
    get = owner_of(ladder, "a")
    play(ladder, "a", "greedy", games=2, resigner="a")
    play(ladder, "a", "random", "heuristic", games=6, resigner="a")
    play(ladder, "a", "greedy", games=2, resigner="greedy")
    page = get()
    assert listed(page) == [("Match 2", "6"), ("Match 1", "2"), ("Match 3", ""), ("Qualifying", "")]
    assert "forfeited 8 games in 2 matches" in page and "Forfeited 6 of 6 games" in page
    assert all(text in page for text in ('"/matches/2"', "/bots/random", "/bots/heuristic"))
    games = list("123456")
    assert re.findall(r'"/matches/2/games/(\d+)"', page) == games
    assert re.findall(r"\[referee\] game (\d+): resigned: a private reason", page) == games
    assert "/games/" not in get("?match=3") and "qualifying log" in get("?match=0")


def test_forfeits_outlast_their_log_and_fill_pages(ladder, monkeypatch):
    monkeypatch.setattr(logs, "LOGS_KEPT", 2)
    get = owner_of(ladder, "a")
    for _ in range(11):
        play(ladder, "a", "greedy", games=1, resigner="a")
    assert listed(get("?page=2")) == [("Match 1", "1"), ("Qualifying", "")]
    assert "This log is gone" in (oldest := get("?match=1")) and "/matches/1/games/1" in oldest


def test_a_log_counts_the_forfeits_that_it_has_no_room_to_explain():
    games = random_games("seed", 2, logs.FORFEITS_EXPLAINED + 12, resigner=0)
    *explained, rest = logs.log_text(BotReport(), games).splitlines()
    assert len(explained) == logs.FORFEITS_EXPLAINED and rest == "[referee] and 12 more: resigned"
