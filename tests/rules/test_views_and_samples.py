from dataclasses import replace
from random import Random

import pytest
from rules.helpers import deal, midgame, play, playout

from durak_rules import DECK, Position

every_table_size = pytest.mark.parametrize("seats", [2, 3, 4])


def ruled_out(position):
    """The trumps that no hand was dealt, as everybody can tell from the shown lowest trump."""
    trumps = {card for card in DECK if card.suit == position.trump_card.suit}
    lowest = position.lowest_trump
    return {card for card in trumps if lowest is None or card < lowest.card}


def assert_dealt_counts_hold(position, view):
    undealt = ruled_out(position)
    for seat, shown in enumerate(view.shown):
        assert len(set(position.hand(seat)) - set(view.known_cards(seat)) - undealt) >= shown.dealt


def test_deals_that_differ_only_in_hidden_cards_look_the_same():
    mine = "6C 6S 7D 8D 9D TD"
    one, other = deal(mine, "7C 6H 7H 8H 9H TH"), deal(mine, "7C JC QC KC AC KS")
    for move in ("", "6C", "7C"):
        assert play(one, move).view(0) == play(other, move).view(0)
        assert one.view(1) != other.view(1)


def test_only_the_seat_to_move_sees_legal_moves():
    position = midgame("6C", "7C", "8C", attacker=1)
    assert [len(position.view(seat).legal_moves) for seat in range(3)] == [0, 1, 0]


@every_table_size
def test_the_unseen_cards_are_the_stock_and_the_unknown_cards_of_other_hands(seats):
    for position in playout(seats, 1):
        view, hidden = position.view(0), set(position.stock[:-1])
        for seat in range(1, seats):
            hidden |= set(position.hand(seat)) - set(view.known_cards(seat))
        assert set(view.unseen) == hidden


@every_table_size
def test_the_true_position_satisfies_the_dealt_counts(seats):
    for seed in range(40):
        for position in playout(seats, seed):
            view = position.view(0)
            assert_dealt_counts_hold(position, view)
            if not position.history:  # Counts of 0 would always hold.
                unknown = [6 - len(view.known_cards(seat)) for seat in range(seats)]
                assert [shown.dealt for shown in view.shown] == unknown


@every_table_size
def test_a_sample_gives_the_same_view_back_at_every_step(seats):
    rng = Random(0)
    for seed in range(15):
        for position in playout(seats, seed):
            if position.outcome:
                break
            for seat in {position.to_move, rng.randrange(seats)}:
                view = position.view(seat)
                sample = Position.sample(view, rng)
                assert sample.view(seat) == replace(view, events=[])
                rest = sample.stock + sample.discard + sample.attacks + sample.defences
                assert sorted(sum(map(sample.hand, range(seats)), rest)) == list(DECK)
                assert sample.stock[-1:] == position.stock[-1:]
                assert_dealt_counts_hold(sample, view)


@every_table_size
def test_a_sample_plays_on_as_the_true_position_does(seats):
    rng = Random(0)
    for position in playout(seats, 2):
        for move in position.legal_moves:
            seat, true = position.to_move, position.copy()
            sample = Position.sample(position.view(seat), rng)
            true.play(move)
            sample.play(move)
            assert (sample.to_move, sample.outcome) == (true.to_move, true.outcome)
            assert sample.history == true.history[len(position.history) :]


@pytest.mark.parametrize(
    ("mine", "theirs", "impossible"),
    [
        ("6C 7C 8C 9C TC JS", "6D 7D 8D 9D TD JD", "6S 7S 8S 9S TS"),
        ("6C 7C 8C 9C TC JC", "6D 7D 8D 9D TD 9S", "6S 7S 8S"),
        ("6C 7C 8C 9C TC JC", "6D 7D 8D 9D TD JD", "6S 7S 8S 9S TS JS QS KS"),
    ],
)
def test_samples_deal_every_unseen_card_but_the_trumps_ruled_out(mine, theirs, impossible):
    view, rng = deal(mine, theirs).view(0), Random(0)
    samples = [Position.sample(view, rng) for _ in range(300)]
    dealt = {card for sample in samples for card in sample.hand(1)}
    assert {str(card) for card in set(view.unseen) - dealt} == set(impossible.split())
    assert {sample.stock[0] for sample in samples} == set(view.unseen)


@pytest.mark.parametrize(("then", "counts"), [("", {0, 1}), ("6D", {0, 1}), ("6S", {0})])
def test_a_seat_that_drew_one_card_has_had_at_most_one_trump_below_the_lowest(then, counts):
    position = play(deal("6C 7C 8C 9C TC KS", "6D 7D 8D 9D TD JC"), "6C, JC, pass")
    play(position, then)
    rng, low = Random(0), ruled_out(position)
    samples = [Position.sample(position.view(0), rng) for _ in range(200)]
    assert {len(low & set(sample.hand(1))) for sample in samples} == counts


def test_a_finished_game_cannot_be_sampled():
    with pytest.raises(ValueError, match="the game is over"):
        Position.sample(play(midgame("6C", "7C"), "6C, 7C").view(0), Random(0))
