from random import Random

from durak_rules.cards import DECK, cards_of, mask_of


def test_cards_of_undoes_mask_of_at_every_size():
    rng = Random(1)
    for count in list(range(len(DECK) + 1)) * 20:
        cards = rng.sample(DECK, count)
        assert cards_of(mask_of(cards)) == tuple(sorted(cards))
