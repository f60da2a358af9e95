import html
import re

import pytest
from ladders import add_bot, board, play, result_of, schedule, states
from visiting import visitor

from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.db import schema
from durak_ladder.store.matches import write_matches
from durak_rules import Record


def figure_and_chart(page):
    """Returns the Elo and margin above the chart, those under it, and where its line ends."""
    figure = re.search(r'<dt>Elo</dt><dd>(\d+) <span class="margin">±(\d+)', page).groups()
    caption = re.search(r"now (\d+) ±(\d+)", page).groups()
    ticks = [int(tick) for tick in re.findall(r'<text x="-8"[^>]*>(\d+)', page)]
    y = float(re.search(r'<polyline points="[^"]* 10000,([\d.]+)"', page)[1])
    return figure, caption, ticks[-1] - y / 10_000 * (ticks[-1] - ticks[0])


@pytest.mark.parametrize("change", ["void", "remove", "rivals play"])
def test_a_chart_ends_on_the_rating_above_it(ladder, change):
    get = visitor(ladder)
    add_bot(ladder, "ann", "ace")
    add_bot(ladder, "bob", "rival")
    first = play(ladder, "ace", "rival", resigner="rival")
    play(ladder, "rival", "greedy")
    play(ladder, "ace", "random", resigner="random")
    play(ladder, "ace", "greedy")
    before = figure_and_chart(get("/bots/ace").text)[0]
    if change == "void":
        ladder.void(first.id, "a test")
    elif change == "remove":
        ladder.remove("rival")
    else:
        for _ in range(3):
            play(ladder, "rival", "greedy", resigner="greedy")
    page = get("/bots/ace").text
    opponents = page.partition('id="opponents"')[2].partition("</section>")[0]
    assert ("/bots/rival" in opponents) == (change == "rivals play")
    figure, caption, drawn = figure_and_chart(page)
    assert figure == caption != before
    assert drawn == pytest.approx(board(ladder)["ace"].elo, abs=0.5)


def test_a_career_gains_a_point_with_each_fit_and_a_long_one_is_thinned(ladder, monkeypatch):
    def points():
        with ladder.store.read() as db:
            career = read_bots.career(db, versions.find_version(db, "greedy").id, 2)
        return [point.games for point in career.history]

    for _ in range(5):
        play(ladder, "greedy", "random", games=2)
    last = schedule(ladder, ["greedy", "heuristic"], games=2)
    with ladder.changing() as db:
        write_matches.finish(db, last, result_of(last))
        db.execute(schema.unrated.insert().values(match_id=last.id))
    assert points() == [2, 4, 6, 8, 10]
    ladder.refit()
    monkeypatch.setattr(read_bots, "MOST_POINTS", 2)
    assert points() == [2, 8, 12]


def test_a_disabled_owners_bots_are_not_said_to_play(ladder):
    get = visitor(ladder)
    add_bot(ladder, "ann", "ace")
    add_bot(ladder, "ann", "ace", "second")
    add_bot(ladder, "ann", "ace", "third", failure="it crashed")
    ladder.set_disabled("ann", True)
    told = [version["state"] for version in get("/api/bots/ace").json()["versions"]]
    assert told == ["failed", "disabled", "retired"]
    page = get("/bots/ace").text
    assert "<b>Disabled.</b> The organiser" in page
    assert "playing" not in page
    assert "Play against it" not in page
    assert states(ladder, "greedy")[0].state == "playing"
    ladder.set_disabled("ann", False)
    assert states(ladder, "ace")[1].state == "playing"


def test_only_a_bot_that_plays_can_be_played_against(ladder):
    add_bot(ladder, "ann", "a+b")
    add_bot(ladder, "ann", "a+b", "second")
    get = visitor(ladder)
    assert '<a class="button" href="/play?bot=a%2Bb">Play against it' in get("/bots/a+b").text
    assert "Play against it" not in get("/bots/a+b?version=1").text
    assert "Play against it" not in visitor(ladder, play_games=0)("/bots/a+b").text


def test_a_table_sizes_tab_lists_its_own_matches(ladder):
    get = visitor(ladder)
    four = ("greedy", "random", "heuristic", "search")
    for lineup in (four, four[:2], four[:3], four, four[1:3]):
        play(ladder, *lineup, games=1)

    def listed(path):
        return [int(number) for number in re.findall(r">Match (\d+)<", get(path).text)]

    assert listed("/bots/greedy?seats=4") == [4, 1]
    assert listed("/bots/greedy") == [2]
    more = re.search(r'href="([^"]+)">All its matches', get("/bots/greedy?seats=4").text)[1]
    assert listed(html.unescape(more)) == [4, 1]
    assert listed("/matches?bot=greedy") == [4, 3, 2, 1]
    assert listed("/matches?seats=2") == [5, 2]
    older = get("/matches?bot=greedy&seats=4&before=4").text
    assert 'href="/matches?bot=greedy&amp;seats=4">← Newest' in older
    assert [match["id"] for match in get("/api/matches?seats=3").json()["matches"]] == [3]


def test_par_and_the_bench_are_explained_where_they_show(ladder):
    get = visitor(ladder)
    add_bot(ladder, "ann", "ace")
    play(ladder, "ace", "greedy", "random", "heuristic")
    play(ladder, "ace", "greedy")
    assert "with 4 players par, the mark on each bar, is 75%" in get("/matches/1").text
    assert "with 2 players par, the mark on each bar, is 50%" in get("/matches/2").text
    assert "75% with 4" in get("/matches").text
    assert "is 50% at any table size" in get("/bots/ace?seats=4").text
    assert "Benched" not in get("/").text
    with ladder.changing() as db:
        versions.bench(db, versions.find_version(db, "ace"), "a private reason")
    assert "<dt>Benched</dt><dd>It failed to start or forfeited" in get("/").text
    assert "<b>Benched.</b> It failed to start or forfeited" in get("/bots/ace").text


def test_names_stay_text_in_the_lists_that_escape_for_themselves(ladder):
    get = visitor(ladder)
    add_bot(ladder, "ann", "o'neil")
    play(ladder, "o'neil", "greedy", resigner="o'neil")
    for path, count in (("/matches", 1), ("/matches/1", 13)):
        page = get(path).text
        assert page.count("<bdi>o&#39;neil</bdi>") == count
        assert "o'neil" not in page


def test_links_to_games_keep_the_filter(ladder):
    get = visitor(ladder)
    play(ladder, "greedy", "random", resigner="greedy")
    loser = [e["name"] for e in get("/api/matches/1").json()["entries"]].index("greedy")
    page = get(f"/matches/1?loser={loser}&end=forfeit").text
    assert f'href="/matches/1/games/3?loser={loser}&amp;end=forfeit"' in page
    assert 'href="/matches/1/games/3"' in get("/matches/1").text


def test_removed_bots_are_told_apart_everywhere_without_their_names(ladder):
    add_bot(ladder, "ann", "rude")
    add_bot(ladder, "bob", "worse")
    play(ladder, "rude", "worse", games=2)
    add_bot(ladder, "bob", "worse", content="2")
    play(ladder, "greedy", "worse", games=2)
    for name in ("rude", "worse"):
        ladder.remove(name)
    get = visitor(ladder)
    first, second = (get(f"/api/matches/{n}").json()["entries"] for n in (1, 2))
    one, other = (entry["name"] for entry in first)
    assert one != other == second[1]["name"]
    for number, labels in [(1, {f"{one}@1", f"{other}@1"}), (2, {"greedy", f"{other}@2"})]:
        line = get(f"/api/matches/{number}/records").text.splitlines()[0]
        assert set(Record.parse(line).players) == labels
    for path in ("/matches", "/matches/1", "/matches/1/games/1", "/api/matches/1/records"):
        page = get(path).text
        assert one in page and other in page, path
        assert not re.search(r"rude|worse|/bots/%28", page), path
