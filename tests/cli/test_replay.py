"""`durak replay`: the list, its filters, and one game in the terminal."""

import json
import os
import random
import re
from dataclasses import replace

import pytest
from support import EXAMPLES, durak, records

from durak_cli.records.replay import say_game
from durak_ladder.records.filter import GameFilter
from durak_rules import Position
from durak_rules.cards import format_cards
from durak_rules.deals import deck_for
from durak_rules.events import End, Outcome
from durak_rules.records import Record

GAMES = EXAMPLES / "games.jsonl"
CARD = re.compile(r"\b[6-9TJQKA][CDHS]\b")
SEED = "secret-seed"


def random_game(seats, deal):
    rng, deck, moves = random.Random(deal), deck_for(SEED, deal), []
    position = Position(deck, seats)
    while not position.outcome:
        moves.append(rng.choice(position.legal_moves))
        position.play(moves[-1])
    return Record(tuple("abcd"[:seats]), deck, tuple(moves), position.outcome, SEED, deal)


def forfeit(players, loser, deal):
    outcome = Outcome(End.FORFEIT, (players.index(loser),))
    return Record(tuple(players), deck_for(SEED, deal), (), outcome, cause="crashed")


def saved(folder, games):
    path = folder / "games.jsonl"
    path.write_text("".join(game.to_json() + "\n" for game in games))
    return path


def listed(*arguments, **options):
    lines = durak("replay", *arguments, **options).stdout.splitlines()
    return [int(line.split()[0]) for line in lines[1:]]


def test_the_list_numbers_every_game_of_a_pipe_from_one():
    assert listed("-", input=GAMES.read_text()) == list(range(1, len(records(GAMES)) + 1))


def test_filters_combine_and_keep_the_numbers_of_the_file(tmp_path):
    played = random_game(2, 1)
    loser = played.players[played.outcome.losers[0]]
    games = [played, forfeit([loser, "x"], "x", 2), forfeit([loser, "y"], loser, 3)]
    file = saved(tmp_path, [*games, forfeit(["x", loser], loser, 4)])
    assert listed(file, "--loser", loser, "--ending", "forfeit") == [3, 4]
    assert listed(file, "--loser", loser, "--bot", "x") == [4]


def test_a_repeated_filter_takes_any_of_its_values_but_bots_must_all_play(tmp_path):
    pairs = [("ab", "a"), ("ba", "a"), ("bc", "b"), ("cb", "b"), ("ac", "c")]
    games = [forfeit(players, loser, index // 2) for index, (players, loser) in enumerate(pairs)]
    file = saved(tmp_path, [*games, random_game(2, 1)])
    assert listed(file, "--ending", "forfeit", "--ending", "fool") == [1, 2, 3, 4, 5, 6]
    assert listed(file, "--loser", "a", "--loser", "c", "--ending", "forfeit") == [1, 2, 5]
    assert listed(file, "--bot", "a", "--bot", "c") == [5]
    assert listed(file, "--lost-both", "a", "--lost-both", "b") == [1, 2, 3, 4]


def test_each_game_is_shown_from_each_seat_in_the_order_given_even_from_a_pipe(tmp_path):
    file = saved(tmp_path, [forfeit(["a", f"rival{n}"], "a", n) for n in (1, 2, 3)])
    games = ["--game", 3, "--game", 1, "--game", 3]
    text = durak("replay", "-", *games, "--seat", 1, "--seat", 0, input=file.read_text()).stdout
    shown = re.findall(r"Game (\d), trump .., as seat (\d)", text)
    assert shown == [("3", "1"), ("3", "0"), ("1", "1"), ("1", "0")]
    durak("replay", file, *games, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert set(re.findall(r'"rival(\d)"', page)) == {"1", "3"}


def test_a_bare_name_means_its_versions_unless_a_later_game_has_that_very_name(tmp_path):
    games = [forfeit([name, "x"], name, 1) for name in ("v3@1", "v30@1", "v3@2")]
    file = saved(tmp_path, [*games, forfeit(["x", "v3@2"], "v3@2", 1)])
    assert listed("-", "--loser", "V3", input=file.read_text()) == [1, 3, 4]
    assert [number for number, _ in GameFilter(bots=["v3"]).games(file)] == [1, 3, 4]
    assert [number for number, _ in GameFilter(lost_both=["v3"]).games(file)] == [3, 4]
    file = saved(tmp_path, [*games, forfeit(["v3", "x"], "v3", 1), *games])
    assert [number for number, _ in GameFilter(losers=["v3"]).games(file)] == [4]


def test_lost_both_needs_a_loss_from_every_seat_of_one_deal_and_line_up(tmp_path):
    games = [
        *(forfeit("ab", "a", deal) for deal in (1, 2, 3, 3, 4)),
        forfeit("ba", "b", 1),
        forfeit("ba", "a", 2),
        forfeit("ca", "a", 4),
        *(forfeit(players, "a", 5) for players in ("abc", "bca", "cab")),
        *(forfeit(players, "a", 6) for players in ("abc", "bca")),
    ]
    found = GameFilter(lost_both=["a"]).games(saved(tmp_path, games))
    assert [number for number, _ in found] == [2, 7, 9, 10, 11]


def test_a_deal_drawn_from_both_seats_is_not_lost_from_both(tmp_path):
    draw = next(g for g in records(GAMES) if g["end"] == "draw" and len(g["players"]) == 2)
    legs = [Record.parse(json.dumps(draw | {"players": list(names)})) for names in ("ab", "ba")]
    file = saved(tmp_path, legs)
    assert len(list(GameFilter(losers=["a"]).games(file))) == 2
    assert not list(GameFilter(lost_both=["a"]).games(file))


@pytest.mark.slow
def test_lost_both_finds_the_deals_of_a_real_match(tmp_path):
    file = tmp_path / "games.jsonl"
    durak("match", "random", "greedy", "--deals", 30, "--seed", 1, "--jobs", 1, "--record", file)
    games = records(file)
    lost = [g["deal"] for g in games if [g["players"][s] for s in g["losers"]] == ["random"]]
    expected = [n for n, game in enumerate(games, 1) if lost.count(game["deal"]) == 2]
    assert expected and sorted(listed(file, "--lost-both", "random")) == expected


def test_an_unknown_name_is_answered_with_the_names(tmp_path):
    done = durak("replay", saved(tmp_path, [forfeit("ab", "a", 1)]), "--loser", "z", status=1)
    assert "no bot named 'z': its bots are a, b" in done.stderr and not done.stdout


def test_games_are_listed_before_a_damaged_line_is_reached(tmp_path):
    text = forfeit("ab", "a", 1).to_json() + "\n{"
    done = durak("replay", "-", "--loser", "A", "--loser", "later", input=text, status=1)
    assert "forfeit" in done.stdout and "line 2" in done.stderr


def test_a_page_holds_only_the_games_that_match(tmp_path):
    file = saved(tmp_path, [forfeit(["a", "kept"], "a", 1), forfeit(["a", "omitted"], "a", 2)])
    durak("replay", file, "--bot", "kept", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert '"kept"' in page and '"omitted"' not in page


def test_a_game_shows_every_hand_and_every_move_in_colour(tmp_path):
    game = random_game(3, 1)
    env = {"PATH": os.environ["PATH"], "FORCE_COLOR": "1", "TERM": "xterm"}
    coloured = durak("replay", saved(tmp_path, [game]), "--game", 1, env=env).stdout
    assert "\x1b[31;107m7H" in coloured and "\x1b[30;107m7S" in coloured
    text, dealt = re.sub("\x1b.*?m", "", coloured), next(game.positions())
    assert all(format_cards(dealt.hand(seat)) in text for seat in range(3))
    assert "Bout 1:" in text and "Bout 0:" not in text
    assert re.findall(r"(?m)^ +(\d+)\. ", text) == [str(n + 1) for n in range(len(game.moves))]


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_a_seat_is_shown_no_card_before_it_knew_of_it(seats, capsys):
    game = random_game(seats, seats)
    for seat in range(seats):
        say_game(1, game, seat)
        text = capsys.readouterr().out
        unseen = [set(map(str, position.view(seat).unseen)) for position in game.positions()]
        assert SEED not in text and "??" in text
        assert format_cards(next(game.positions()).hand(seat)) in text
        move = 0
        for line in text.splitlines():
            move += bool(re.match(r" +\d+\. ", line))
            assert not unseen[move] & set(CARD.findall(line)), line


def test_the_cause_of_a_forfeit_is_hidden_from_the_other_seats(capsys):
    game = replace(forfeit("ab", "a", 1), cause="crashed\n\x1b[2J")
    for seat, shown in [(None, True), (0, True), (1, False)]:
        say_game(1, game, seat)
        assert (r"a forfeits (crashed\n\x1b[2J)" in capsys.readouterr().out) == shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--seat 0", 2, "--game N"),
        ("--game 1 --seat 2", 2, "seats 0 to 1"),
        ("--game 1 --seat 0 --html page.html", 2, "all hands"),
        ("--game 1 --loser a", 2, "leave out the filters"),
        ("--ending won", 2, "stalled"),
        ("--game 2", 1, "1 to 1"),
        ("--game 2 --game 1", 1, "no game 2"),
        ("--game 1 --seat 2 --seat 0", 2, "seats 0 to 1"),
        ("--loser b --html page.html", 1, "not written"),
        ("--lost-both a", 0, "No game matches"),
    ],
)
def test_a_request_that_shows_nothing_says_why(tmp_path, flags, status, words):
    file = saved(tmp_path, [forfeit("ab", "a", 1)])
    done = durak("replay", file, *flags.split(), status=status, cwd=tmp_path)
    assert words in done.stderr and not done.stdout and not (tmp_path / "page.html").exists()
