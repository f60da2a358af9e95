"""What the public pages say stays true after voids, deadlines and odd results."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from ladders import add_bot, board, play, result_of, schedule
from visiting import new_ladder, visitor

from durak_ladder.arena.boards import redrawing
from durak_ladder.arena.ladder import Ladder
from durak_ladder.pages.rendering import _percent
from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.db.schema import SEASON, now
from durak_ladder.store.matches import finals, friendlies, write_matches
from durak_ladder.store.matches.friendlies import StoredFriendly


@pytest.fixture
def ladder(tmp_path):
    with new_ladder(tmp_path / "ladder") as ladder:
        for name in ("ace", "bee"):
            add_bot(ladder, name, name)
        yield ladder


def chart(ladder, name):
    with ladder.store.read() as db:
        points = read_bots.career(db, versions.find_version(db, name).id, 2).history
    return {point.games: (point.elo, point.margin) for point in points}


def test_two_bots_that_have_not_lost_at_their_table_get_a_dash(ladder):
    play(ladder, "ace", "bee", "random", resigner="random", games=1)
    get = visitor(ladder, seats=[3])
    cells = re.findall(r'<td class="(?:heat[^"]*|muted)"[^>]*>([^<]*)', get("/?seats=3").text)
    assert sorted(cells) == ["0%", "0%", "100%", "100%", "–", "–"]
    page = get("/bots/ace?seats=3").text.partition('id="opponents"')[2].partition("</table>")[0]
    assert re.findall(r'<td class="end">([^<]*)</td><td>', page) == ["–", "100.0%"]
    met = get("/api/bots/ace/opponents?seats=3").json()["opponents"]
    assert [row["undecided"] for row in met] == [True, False]
    assert "Hit an error" in get("/bots/random?seats=3").text
    assert "(hit an error)" in get("/matches/1").text


@pytest.mark.parametrize("decimals", [0, 1])
def test_two_shares_of_a_whole_add_up_to_100_percent(decimals):
    for games in (8, 40, 200, 400, 2000):
        for won in range(games + 1):
            both = [float(_percent(n / games, decimals)[:-1]) for n in (won, games - won)]
            assert sum(both) == pytest.approx(100)


@pytest.mark.parametrize("how", ["void", "remove", "a void that an earlier release made"])
def test_a_chart_after_a_void_is_that_of_a_ladder_without_the_match(
    ladder, tmp_path, monkeypatch, how
):
    with new_ladder(tmp_path / "clean") as clean:
        for name in ("ace", "bee"):
            add_bot(clean, name, name)
        for number, rival in enumerate(["greedy", "bee", "random", "greedy", "random"]):
            monkeypatch.setattr(write_matches, "new_seed", lambda: f"seed {number}")  # noqa: B023
            for each in [ladder] if rival == "bee" else [ladder, clean]:
                play(each, "ace", rival, resigner="bee" if rival == "bee" else None)
        expected = chart(clean, "ace")
    if how == "void":
        ladder.void(2, "a test")
        assert "This match is void" in visitor(ladder)("/matches/2/games/1").text
    elif how == "remove":
        ladder.remove("bee")
    else:
        with ladder.changing() as db:
            write_matches.void(db, 2, "a test")
        Ladder(ladder.store).open_boards(1, [2])
    assert list(expected) == [12, 24, 36, 48]
    assert chart(ladder, "ace") == {n: pytest.approx(at, abs=0.01) for n, at in expected.items()}
    assert "void" not in visitor(ladder)("/matches/1/games/1").text

    monkeypatch.setattr(redrawing, "MOST_FITS", 2)
    ladder.void(1, "another")
    assert list(chart(ladder, "ace")) == [12, 36]
    assert chart(ladder, "ace")[36][0] == pytest.approx(board(ladder)["ace"].elo, abs=0.01)


def test_a_busy_rival_does_not_thin_a_short_chart(ladder, monkeypatch):
    monkeypatch.setattr(redrawing, "MOST_POINTS", 3)
    for pair in [("ace", "bee"), *[("bee", "greedy")] * 3, *[("ace", "greedy")] * 12]:
        play(ladder, *pair, games=2)
    ladder.void(1, "a test")
    assert list(chart(ladder, "bee")) == [2, 4, 6]


def test_matches_that_are_fitted_together_give_one_point(ladder):
    fixtures = [schedule(ladder, ["ace", "greedy"]) for _ in range(2)]
    ladder.finish([(fixture, result_of(fixture)) for fixture in reversed(fixtures)])
    assert list(chart(ladder, "ace")) == [24]


def test_a_table_size_that_is_not_played_calls_no_bot_provisional(ladder):
    play(ladder, "ace", "bee", "random")
    get = visitor(ladder, seats=[2])
    for seats, rows in ((3, 3), (4, 0)):
        page = get(f"/?seats={seats}").text
        assert f"plays no games with {seats} players" in page and "badge" not in page
        assert page.count('<td class="who">') == rows
    assert "Durak is a card game" in get("/").text


def test_links_to_the_final_follow_its_publication_and_invitations_the_deadline(ladder):
    pages = ["/", "/take-part", "/me", "/api/", "/play", "/nowhere"]
    get = visitor(ladder)
    assert re.search("(?i)upload a bot", get("/take-part").text)
    ladder.closes_at = datetime(2020, 1, 1, tzinfo=UTC)
    with ladder.changing() as db:
        finals.freeze(db, SEASON, now(), "{}", [versions.find_version(db, "ace")])
    for page in (get(path).text for path in pages):
        assert not re.search(
            '(?i)href="(/api)?/final|upload (a|the) bot|upload bots|enter a bot', page
        )
    with ladder.changing() as db:
        finals.publish(db, SEASON)
    assert all('href="/final">Final' in get(path).text for path in pages)
    assert 'href="/api/final"' in get("/api/").text


def test_a_visitors_game_is_kept_within_the_limits(ladder, monkeypatch):
    def kept():
        with ladder.store.read() as db:
            return [key for key in "abcde" if friendlies.find(db, key)]

    monkeypatch.setattr(friendlies, "MOST_KEPT", 4)
    games = [("a", 0, "greedy"), ("b", 31, "greedy"), ("c", 29, "ace@1"), ("d", 0, "bee@1")]
    with ladder.store.write() as db:
        for key, days, rival in [*games, games[-1]]:
            friendlies.keep(db, StoredFriendly(key, now() - timedelta(days), [rival]))
    assert kept() == ["a", "c", "d"]
    monkeypatch.setattr(friendlies, "MOST_KEPT", 3)
    with ladder.store.write() as db:
        friendlies.keep(db, StoredFriendly("e", now(), ["greedy"]))
    assert kept() == ["c", "d", "e"]
