from ladders import board, play, result_of, schedule

from durak_ladder.store.bots import read_bots, versions
from durak_ladder.store.db import schema
from durak_ladder.store.matches import write_matches
from durak_ladder.web import cache


def reader(ladder):
    """A function that gives a bot's career as its page would, and checks it against the store."""
    kept = cache.Careers()

    def career_of(name="greedy"):
        games = board(ladder)[name].games
        with ladder.store.read() as db:
            version = versions.find_version(db, name)
            career = kept.of(db, version.id, 2, games)
            assert career == read_bots.career(db, version.id, 2)
        return career

    return career_of


def test_a_career_is_read_again_only_when_its_matches_change(ladder):
    career_of, first = reader(ladder), play(ladder, "greedy", "random")
    before = career_of()
    play(ladder, "heuristic", "random")
    assert career_of() is before
    ladder.void(first.id, "a test")
    play(ladder, "greedy", "heuristic")  # as many games as before
    assert [row.name for row in career_of().opponents] == ["heuristic"]
    play(ladder, "greedy", "random")
    assert len(career_of().history) == 2


def test_a_career_that_is_read_just_before_a_fit_is_not_kept(ladder):
    career_of, first = reader(ladder), play(ladder, "greedy", "random")
    second = schedule(ladder, ["greedy", "heuristic"])
    with ladder.changing() as db:
        write_matches.finish(db, second, result_of(second))
        db.execute(schema.unrated.insert().values(match_id=second.id))
    assert len(career_of().history) == 1
    ladder.refit()
    assert len(career_of().history) == 2

    with ladder.changing() as db:
        write_matches.void(db, first.id, "a test")
    assert len(career_of().opponents) == 1
    play(ladder, "greedy", "search")  # as many games as the last fit counted
    assert len(career_of().opponents) == 2


def test_few_careers_and_points_are_kept(ladder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_CAREERS", 1)
    monkeypatch.setattr(read_bots, "MOST_POINTS", 2)
    career_of = reader(ladder)
    for _ in range(6):
        play(ladder, "greedy", "random")
    before = career_of()
    assert [point.games for point in before.history] == [12, 48, 72]
    assert career_of("random") is career_of("random")
    assert career_of() is not before
