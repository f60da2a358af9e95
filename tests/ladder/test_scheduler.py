from random import Random

import pytest
from ladders import add_bot, play
from simulated import Simulated, match_sums

from durak_ladder.arena.scheduling.scheduler import Scheduler
from durak_ladder.settings import Settings, load_settings
from durak_ladder.store.bots import versions
from durak_ladder.store.bots.read_bots import side_of
from durak_referee.errors import ArenaError


def choices(ladder, count, keep_under_way=False, **settings):
    """The names in each of the next line-ups."""
    with ladder.store.read() as db:
        playing = {version.id: version for version in versions.playing(db)}
    sides = {key: side_of(version) for key, version in playing.items()}
    scheduler, chosen = Scheduler(Settings(**settings), Random(1)), []
    for _ in range(count):
        if lineup := scheduler.choose(ladder.boards, sides, chosen if keep_under_way else []):
            chosen.append(lineup)
    return [tuple(sorted(playing[key].name for key in lineup)) for lineup in chosen]


@pytest.fixture
def three_bots(ladder):
    with ladder.store.read() as db:
        names = {version.name for version in versions.playing(db)}
    for name in names - {"random", "greedy", "heuristic"}:
        ladder.remove(name)
    return ladder


def test_two_bots_of_one_owner_never_meet(three_bots):
    for name in ("a1", "a2", "a3"):
        add_bot(three_bots, "ann", name)
    lineups = choices(three_bots, 60, keep_under_way=True)
    assert {len(lineup) for lineup in lineups} == {2, 3, 4}
    anns = {tuple(name for name in lineup if name[0] == "a") for lineup in lineups}
    assert anns - {()} == {("a1",), ("a2",), ("a3",)}


def test_a_new_version_gets_games_first(three_bots):
    play(three_bots, "random", "greedy", "heuristic")
    add_bot(three_bots, "ann", "new")
    lineups = choices(three_bots, 9, seats=(3,), provisional_games=12)
    assert ["new" in lineup for lineup in lineups] == [True] * 9


def test_a_version_that_has_come_back_gets_games_first(three_bots):
    ann = add_bot(three_bots, "ann", "back")
    play(three_bots, "random", "greedy", "heuristic")
    play(three_bots, "back", "greedy", "heuristic", games=24)
    three_bots.retire(ann, "back")
    three_bots.activate(ann, "back", 3)
    three_bots.refit()
    with three_bots.store.read() as db:
        sides = {version.id: side_of(version) for version in versions.playing(db)}
    scheduler = Scheduler(Settings(seats=(3,), provisional_games=12, rest_games=0))
    assert scheduler.in_need(three_bots.boards, sides, []) == {3: {max(sides)}}


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_version_that_no_fit_has_seen_is_new(seats):
    ladder = Simulated(seats, bots=5, seed=0)
    ladder.play_until(lambda: all(map(ladder.is_ranked, ladder.playing)))
    sides, under_way = {v: v for v in (2, 3, 4, 99)}, [(*range(1, seats), 98)]
    for _ in range(5):
        assert 99 in ladder.scheduler.choose({seats: ladder.board}, sides, under_way)


def test_a_rival_that_forfeits_in_bulk_tells_less():
    def rival_of_a_newcomer(forfeits):
        ladder = Simulated(2, bots=4, seed=0)
        played = [match_sums([1, 2], [30, 30])] * 100 + [match_sums([1, 3], [30, 30])] * 10
        played += [match_sums([1, 2], [0, 60], [0, forfeits]), match_sums([1, 2], [60, 0])] * 10
        ladder.refit(dict(enumerate(played, 1)))
        return ladder.scheduler.choose({2: ladder.board}, {2: 2, 3: 3, 4: 4}, [])[0]

    assert [rival_of_a_newcomer(forfeits) for forfeits in (0, 60)] == [2, 3]


def test_the_least_known_bot_plays_but_every_fifth_match_is_the_least_played(three_bots):
    add_bot(three_bots, "ann", "vague")
    play(three_bots, "greedy", "random", games=600)
    play(three_bots, "greedy", "heuristic", games=600)
    for rival in ("greedy", "random", "heuristic"):
        play(three_bots, "vague", rival)
    lineups = choices(three_bots, 5, seats=(2,), provisional_games=12)
    assert lineups == [("greedy", "vague")] * 4 + [("heuristic", "random")]


def test_matches_under_way_count(three_bots):
    for pair in [("greedy", "random"), ("greedy", "heuristic")]:
        play(three_bots, *pair)
    settings = {"seats": (2,), "provisional_games": 0}
    assert len(set(choices(three_bots, 2, **settings))) == 1
    assert len(set(choices(three_bots, 2, keep_under_way=True, **settings))) == 2


def test_the_ladder_rests_when_intervals_are_tight_or_can_never_be(three_bots):
    for rival in ("random", "heuristic"):
        play(three_bots, "greedy", rival, games=120)
    settings = {"seats": (2,), "provisional_games": 12}
    assert choices(three_bots, 1, rest_margin=30, **settings)
    assert not choices(three_bots, 1, rest_margin=100, **settings)
    assert not choices(three_bots, 1, rest_margin=30, rest_games=120, **settings)


def test_flags_override_the_settings_file(tmp_path):
    file = tmp_path / "arena.toml"
    file.write_bytes(b"\xef\xbb\xbfPort = 1\r\nmatch-games = 24\r\ntls_key = 'k.pem'\r\n")
    settings = load_settings(file, port=2, jobs=None)
    assert settings == Settings(port=2, match_games=24, tls_key=str(tmp_path / "k.pem"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("memory = 1", "Did you mean memory_mb"),
        ("match_games = 50", "multiple of 12"),
        ('sandbox = "false"', "true or false"),
        ("seats = [5]", "table sizes"),
        ("port = -1", "from 0 to 65,535"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, line, words):
    (tmp_path / "arena.toml").write_text(line)
    with pytest.raises(ArenaError, match=words):
        load_settings(tmp_path / "arena.toml")
