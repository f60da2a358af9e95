"""Deals the cards that a seat has not seen, in a way that agrees with all that it has seen."""

from random import Random

from durak_rules import bits, cards
from durak_rules.bits import Mask
from durak_rules.cards import Card
from durak_rules.view import View


def hands_and_stock(view: View, rng: Random) -> tuple[list[Mask], tuple[Card, ...]]:
    unseen = list(cards.cards_of(view.unseen_mask()))
    _shuffle(unseen, rng)
    hands, dealt = [], 0
    for seat, shown in enumerate(view.shown):
        hands.append(view.hand_mask if seat == view.seat else shown.known)
        dealt += 0 if seat == view.seat else shown.dealt
    if dealt:
        # Showing the lowest trump told everybody that no lower one was dealt.
        undealt = undealt_trumps(view.trump_card, view.lowest_card)
        possible = [card for card in unseen if not undealt & bits.only(card)]
        unseen = [card for card in unseen if undealt & bits.only(card)] + possible
        for seat, shown in enumerate(view.shown):
            if seat != view.seat:
                hands[seat] |= _take(unseen, shown.dealt)
        _shuffle(unseen, rng)
    for seat, shown in enumerate(view.shown):
        hands[seat] |= _take(unseen, shown.size - bits.count(hands[seat]))
    return hands, (*unseen, view.trump_card) if view.stock_size else ()


def undealt_trumps(trump_card: Card, lowest: int) -> Mask:
    """Returns the trumps that everybody knows were not dealt to any hand."""
    trumps = cards.same_suit(trump_card)
    return trumps & bits.only(lowest) - 1 if lowest else trumps


def _take(pile: list[Card], count: int) -> Mask:
    taken = 0
    for _ in range(count):
        taken |= bits.only(pile.pop())
    return taken


def _shuffle(pile: list[Card], rng: Random) -> None:
    """Shuffles exactly as `rng.shuffle` does, whose Python loop would dominate a search."""
    if type(rng) is not Random:
        rng.shuffle(pile)
        return
    random_bits, width = rng.getrandbits, len(pile).bit_length()
    for last in range(len(pile) - 1, 0, -1):
        if last + 1 < 1 << width - 1:
            width -= 1
        while (other := random_bits(width)) > last:
            pass
        pile[last], pile[other] = pile[other], pile[last]
