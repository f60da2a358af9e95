import pytest
from rules.helpers import hands, legal, midgame, play

from durak_rules import End, EventKind, IllegalMoveError, Outcome

FOUR_HANDS = ("6D 7D 8D 9D TD", "6H 7H 8H 9H TH", "6C 8C 9C TC JC", "7C 6S 7S 8S 9S TS")


def test_the_attacker_draws_first_then_the_others_clockwise_and_the_defender_last():
    position = midgame(*FOUR_HANDS, stock="AC KC AD AH KS AS", attacker=2)
    play(position, "6C, 7C, pass, pass, pass")
    assert hands(position) == [
        "6D 7D 8D 9D TD AD",
        "6H 7H 8H 9H TH AH",
        "8C 9C TC JC KC AC",
        "6S 7S 8S 9S TS KS",
    ]
    assert str(position.stock) == "(AS,)"


def test_a_player_draws_all_they_need_even_if_none_is_left_for_the_next():
    position = play(midgame("6C 8D", "7C 9D", stock="AC AD AS"), "6C, 7C, pass")
    assert hands(position) == ["8D AC AD AS", "9D"]


def test_a_player_with_six_cards_or_more_draws_nothing():
    position = midgame("6C 6D 7D 8D 9D TD JD", "6H 7H 8H 9H TH JH", stock="AC AS")
    assert len(play(position, "6C, take, pass").stock) == 2


def test_the_face_up_trump_is_drawn_last_and_in_sight_of_all():
    position = play(midgame("6C 6D 7D 8D 9D TD", "7C 9H", stock="AC KC QS"), "6C, 7C, pass")
    draws = [(e.seat, e.count, str(e.card)) for e in position.history if e.kind is EventKind.DREW]
    assert draws == [(0, 1, "None"), (1, 2, "QS")]
    assert str(position.view(0).known_cards(1)) == "(9H, QS)"


def test_an_empty_hand_is_out_only_if_it_draws_nothing():
    position = play(midgame("6C", "7C", "8C", stock="AS"), "6C, 7C")
    assert [position.is_out(seat) for seat in range(3)] == [False, True, False]


def test_the_defender_may_answer_the_attackers_last_card():
    position = play(midgame("6C", "7C 8C"), "6C")
    assert (position.outcome, position.is_out(0)) == (None, False)
    assert legal(position) == "7C, 8C, take"


@pytest.mark.parametrize(
    ("cards", "moves", "leader"),
    [
        pytest.param(("6C AC", "7C AD", "AH"), "6C, 7C, pass, pass", 1, id="who beat the attack"),
        pytest.param(("6C AC", "7C AD", "AH"), "6C, take, pass, pass", 2, id="left of who took"),
        pytest.param(("6C AC", "7C", "AH"), "6C, 7C", 2, id="left of who went out"),
        pytest.param(("6C AC", "7C AD"), "6C, take, pass", 0, id="the attacker again of two"),
        pytest.param(
            ("6C AC", "7C AD", "6D", "AH"), "6C, take, pass, 6D", 3, id="never who is out"
        ),
    ],
)
def test_the_next_lead_goes_to(cards, moves, leader):
    position = play(midgame(*cards), moves)
    assert (position.attacks, position.attacker, position.to_move) == ((), leader, leader)


def test_a_player_who_took_may_throw_in_during_the_next_bout():
    position = play(midgame("6C 8D AC", "7C AD", "6D AH"), "6C, take, pass, pass, 6D, 8D, pass")
    assert (position.to_move, legal(position)) == (1, "6C, pass")


@pytest.mark.parametrize(
    ("cards", "moves", "end", "losers"),
    [
        pytest.param(("6C", "7C 8C"), "6C, 7C", "fool", (1,), id="the defender keeps a card"),
        pytest.param(("6C", "7C"), "6C, take", "fool", (1,), id="the defender takes"),
        pytest.param(("6C 8C", "7C"), "6C, 7C", "fool", (0,), id="the attacker keeps a card"),
        pytest.param(("6C", "7C", "8C"), "6C, 7C", "fool", (2,), id="a bystander keeps a card"),
        pytest.param(("6C", "7C"), "6C, 7C", "draw", (0, 1), id="two go out together"),
        pytest.param(("6C", "", "7C"), "6C, 7C", "draw", (0, 2), id="one was out before"),
        pytest.param(("6C", "7C 7D", "6D"), "6C, 7C, 6D, 7D", "draw", (0, 1, 2), id="three go out"),
    ],
)
def test_the_game_ends_with_a_fool_or_in_a_draw(cards, moves, end, losers):
    position = play(midgame(*cards), moves)
    assert (position.outcome, position.to_move, position.legal_moves) == ((end, losers), -1, ())


def test_sixty_idle_bouts_stall_the_game_for_the_seats_still_in():
    position = midgame("6C 7C", "6D 7D", "", "6H 7H")
    for _ in range(60):
        assert position.outcome is None
        play(position, f"{position.legal_moves[0]}, take")
        while position.attacks:
            play(position, "pass")
    assert position.outcome == (End.STALLED, (0, 1, 3))


@pytest.mark.parametrize(
    ("first", "stock", "moves"),
    [
        pytest.param("6C AC", "", "6C, 7C, pass, pass", id="a discard"),
        pytest.param("6C AC", "AS", "6C, take, pass, pass", id="a draw"),
        pytest.param("6C", "", "6C, take, pass", id="going out"),
    ],
)
def test_progress_restarts_the_count_of_idle_bouts(first, stock, moves):
    position = play(midgame(first, "7C AD", "AH", stock=stock, idle_bouts=59), moves)
    assert (position.outcome, position.idle_bouts) == (None, 0)


def test_a_seat_that_is_still_in_may_forfeit_even_out_of_turn():
    position = midgame("6C", "7C", "8C")
    position.forfeit(2)
    assert (position.outcome, position.legal_moves) == ((End.FORFEIT, (2,)), ())


@pytest.mark.parametrize(("moves", "seat"), [("", 2), ("", 3), ("", -1), ("6C, take", 1)])
def test_only_a_seat_in_a_running_game_can_forfeit(moves, seat):
    with pytest.raises(IllegalMoveError, match="cannot forfeit"):
        play(midgame("6C", "7C", ""), moves).forfeit(seat)


@pytest.mark.parametrize(
    ("losers", "scores"),
    [((1,), [1, 0, 1]), ((0, 2), [1 / 2, 1, 1 / 2]), ((0, 1, 2), [2 / 3, 2 / 3, 2 / 3])],
)
def test_the_losers_share_one_loss(losers, scores):
    assert [Outcome(End.DRAW, losers).score(seat) for seat in range(3)] == pytest.approx(scores)
