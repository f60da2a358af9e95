import pytest
from rules.helpers import deal, hands, legal, midgame, play

from durak_rules import DECK, Card, NotationError, Position
from durak_rules.cards import format_cards


def test_the_deck_is_nine_ranks_in_four_suits():
    assert [str(card) for card in DECK] == [r + s for r in "6789TJQKA" for s in "CDHS"]


@pytest.mark.parametrize("seats", [0, 1, 5])
def test_a_game_needs_two_to_four_players(seats):
    with pytest.raises(ValueError, match="2, 3 or 4 players"):
        Position(DECK, seats)


@pytest.mark.parametrize(
    ("deck", "words"),
    [(DECK[1:], "35 and lacks 6C"), ((*DECK[:-1], DECK[0]), "lacks AS"), (DECK + DECK[:1], "37")],
)
def test_a_deck_holds_each_card_once(deck, words):
    with pytest.raises(NotationError, match=words):
        Position(deck)


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_each_seat_gets_six_cards_in_a_row_and_the_rest_is_the_stock(seats):
    deck = DECK[::-1]
    position = Position(deck, seats)
    for seat in range(seats):
        assert set(position.hand(seat)) == set(deck[6 * seat : 6 * seat + 6])
    assert position.stock == deck[6 * seats :]


def test_the_last_card_of_the_deck_sets_trumps():
    view = deal("6C 7C 8C 9C TC JC", "6D 7D 8D 9D TD JD", trump="8H").view(1)
    assert (str(view.trump_card), view.trump, view.stock_size) == ("8H", "H", 24)


def test_the_lowest_trump_is_shown_to_all_and_its_holder_leads_any_card():
    position = deal("6C 7C 8C 9C TC 9S", "6D 7D 8D 9D TD JD", "6H 7H 9H TH 8S KS", trump="6S")
    assert (position.to_move, legal(position)) == (2, "6H, 7H, 8S, 9H, TH, KS")
    for seat in range(3):
        assert position.view(seat).lowest_trump == (2, Card.parse("8S"))
        assert format_cards(position.view(seat).known_cards(2)) == "8S"


def test_seat_zero_leads_when_nobody_holds_a_trump():
    position = deal("7C 8C 9C TC JC QC", "6D 7D 8D 9D TD JD")
    assert (position.to_move, position.view(1).lowest_trump) == (0, None)


@pytest.mark.parametrize(
    ("cards", "attacker", "defender"),
    [
        (("6C", "7C", "8C"), 0, 1),
        (("6C", "7C", "8C"), 2, 0),
        (("6C", "", "8C"), 0, 2),
        (("", "6C", "7C", ""), 2, 1),
    ],
)
def test_the_attacker_attacks_the_next_seat_that_is_still_in(cards, attacker, defender):
    position = play(midgame(*cards, attacker=attacker), cards[attacker])
    assert position.to_move == position.defender == defender


def test_a_throw_in_does_not_change_the_attacker():
    position = play(midgame("6C AC", "7C 8D 9H", "7D AD"), "6C, 7C, pass, 7D, 8D")
    assert (position.attacker, position.defender) == (0, 1)


def test_a_lead_is_any_cards_of_one_rank():
    position = midgame("7C 7D 7S 9H", "6C 6D 6H")
    assert legal(position) == "7C, 7D, 7S, 7C 7D, 7C 7S, 7D 7S, 7C 7D 7S, 9H"


def test_the_cards_of_a_lead_go_down_in_suit_order():
    position = play(midgame("7C 7D 7S", "6C 6D 6H"), "7S 7C 7D")
    assert format_cards(position.attacks) == "7C 7D 7S"


def test_the_first_bout_holds_five_attack_cards():
    position = deal("6C 6D 6H 6S 7D 7H", "7C 8C 9C TC JC QC")
    play(position, "6C 6D 6H 6S, 7C, take, 7D")
    assert (position.bout, len(position.hand(1)), position.limit) == (2, 11, 6)


def test_a_later_bout_holds_six_attack_cards():
    position = midgame("6C 6D 6H 6S 7D 7H 7S", "7C 8C 9C TC JC QC KC AC")
    play(position, "6C 6D 6H 6S, 7C, take, 7D")
    assert legal(position) == "7H, 7S, pass"
    assert hands(play(position, "7H"))[0] == "7S"
    assert position.attacks == ()


def test_the_defenders_hand_limits_the_lead():
    assert legal(midgame("7C 7D 7H", "6C 6D")) == "7C, 7D, 7H, 7C 7D, 7C 7H, 7D 7H"


@pytest.mark.parametrize(
    ("moves", "left"),
    [("7C, take, 7D", "7C 7D 8C 8D"), ("7C, 8C, 7D, take", "7C 7D 8C 8D"), ("7C, 8C, 7D, 8D", "")],
)
def test_the_defenders_hand_at_the_start_limits_the_throw_ins(moves, left):
    position = play(midgame("7C 7D 7H", "8C 8D", "7S"), moves)
    assert (position.attacks, hands(position)) == ((), ["7H", left, "7S"])


@pytest.mark.parametrize(
    ("attack", "held", "answers"),
    [
        pytest.param("9H", "8H TH AH", "TH, AH, take", id="a higher card of the suit"),
        pytest.param("AH", "6S KH", "6S, take", id="any trump on a plain card"),
        pytest.param("9S", "8S TS AH", "TS, take", id="only a higher trump on a trump"),
        pytest.param("6H", "6C AC AD", "take", id="no other suit"),
    ],
)
def test_the_defender_beats_the_attack_or_takes(attack, held, answers):
    assert legal(play(midgame(attack, held), attack)) == answers


def test_the_defender_answers_the_earliest_unbeaten_card():
    position = play(midgame("7C 7H", "8C 8H"), "7H 7C")
    assert legal(position) == "8C, take"
    assert legal(play(position, "8C")) == "8H, take"


def test_a_throw_in_is_one_card_that_matches_an_attack_or_defence_rank():
    position = play(midgame("6C 6D 6H 7D 8S", "8C 9C TC JC"), "6C, 8C")
    assert legal(position) == "6D, 6H, 8S, pass"


@pytest.mark.parametrize(
    ("moves", "asked"),
    [
        pytest.param("6C 6D, 7C", 3, id="the defender while a card is unbeaten"),
        pytest.param("6C, 7C", 2, id="the attacker first"),
        pytest.param("6C, 7C, pass", 0, id="then clockwise without the defender"),
        pytest.param("6C, 7C, pass, pass", 1, id="then the last seat"),
        pytest.param("6C, 7C, pass, 6H", 3, id="the defender after a throw-in"),
        pytest.param("6C, 7C, pass, 6H, 7H", 2, id="a defence clears passes"),
        pytest.param("6C, 7C, pass, 6H, take", 2, id="a take clears passes"),
        pytest.param("6C, take, pass, 6H", 0, id="a throw-in clears no pass"),
        pytest.param("6C, take, 6D", 2, id="the same seat again after a take"),
        pytest.param("6C, take, pass, pass, 6S", 0, id="not a seat without cards"),
    ],
)
def test_players_are_asked_in_order(moves, asked):
    position = midgame("6H AH", "6S", "6C 6D AC", "7C 7D 7H 8C 8D", attacker=2)
    assert play(position, moves).to_move == asked


def test_after_a_take_each_player_adds_cards_and_passes_once():
    position = play(midgame("6C 6D AC", "7C 8C 9C TC", "6H AD"), "6C, take, 6D, pass, 6H, pass")
    assert (position.attacks, hands(position)) == ((), ["AC", "6C 6D 6H 7C 8C 9C TC", "AD"])


@pytest.mark.parametrize(("moves", "seat", "only"), [("6C", 1, "take"), ("6C, take", 0, "pass")])
def test_a_player_without_a_choice_is_still_asked(moves, seat, only):
    position = play(midgame("6C AC", "7D 8D"), moves)
    assert (position.to_move, legal(position)) == (seat, only)


def test_a_beaten_table_is_discarded_once_all_have_passed():
    position = play(midgame("6C AC", "7C 8D", "AD"), "6C, 7C, pass")
    before = set(position.discard)
    play(position, "pass")
    assert format_cards(sorted(set(position.discard) - before)) == "6C 7C"
    assert hands(position) == ["AC", "8D", "AD"]


def test_a_defender_who_takes_picks_up_their_own_defences_too():
    position = play(midgame("6C 6D AC", "7C 8H 9H"), "6C, 7C, 6D, take, pass")
    assert hands(position) == ["AC", "6C 6D 7C 8H 9H"]
