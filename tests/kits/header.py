"""Checks that a position that durak.h has sampled agrees with the true one."""

from durak_cli.records.verify import position_fields
from durak_rules import DECK


def assert_agrees(sample, position):
    view, true = position.view(position.to_move), position_fields(position)
    hands, stock = sample["hands"], sample["stock"]
    assert sample == true | {"hands": hands, "stock": stock}
    assert hands[view.seat] == true["hands"][view.seat]
    assert tuple(map(len, hands)) == view.hand_sizes
    assert len(stock) == view.stock_size and stock[-1:] == true["stock"][-1:]
    assert sorted(sum(hands, stock)) == sorted(sum(true["hands"], true["stock"]))
    lowest = view.lowest_card or max(DECK) + 1
    possible = {str(card) for card in DECK if card.suit != view.trump or card >= lowest}
    for seat, hand in enumerate(hands):
        known = set(map(str, view.known_cards(seat)))
        assert known <= set(hand)
        assert len(possible.intersection(hand) - known) >= view.shown[seat].dealt
