import hashlib
import struct
from collections import Counter
from itertools import permutations

import pytest

from durak_rules import DECK
from durak_rules.cards import format_cards
from durak_rules.deals import _shuffled, deck_for, new_seed, seating_for, seed_hash, turn_seeds

every_table_size = pytest.mark.parametrize("seats", [2, 3, 4])
SEEDS = ["", "example", "42", "дурак/1"]


def documented_shuffle(items, key):
    """Follows the steps of docs/rules.md."""
    items, stream = list(items), iter(hashlib.shake_256(key.encode("utf-8")).digest(1000))
    for n in range(len(items), 1, -1):
        j = next(byte for byte in stream if byte < 256 // n * n) % n
        items[n - 1], items[j] = items[j], items[n - 1]
    return items


def test_a_seed_gives_the_same_deck_for_ever():
    assert format_cards(deck_for("example", 0)) == (
        "AH 9D 9H KC QD 6D AD QS KD TH TS AC 7C 6H 6C AS 8C 7D "
        "QH 7S TD JH 7H 6S JC 9C KH JS KS 8S JD 8D QC TC 8H 9S"
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_deck_is_shuffled_as_documented(seed):
    cards = [rank + suit for rank in "6789TJQKA" for suit in "CDHS"]
    for deal in range(100):
        expected = documented_shuffle(cards, f"durak/deck/{deal}/{seed}")
        assert list(map(str, deck_for(seed, deal))) == expected


@every_table_size
@pytest.mark.parametrize("seed", SEEDS)
def test_the_seating_is_drawn_as_documented(seed, seats):
    for number in range(10):
        order = documented_shuffle(range(seats), f"durak/seating/{number}/{seed}")
        for shift in range(seats):
            expected = tuple(order[(seat + shift) % seats] for seat in range(seats))
            assert seating_for(seed, number, shift, seats, mirrored=True) == expected
            assert seating_for(seed, number * seats + shift, 0, seats, mirrored=False) == expected


def test_every_card_is_as_likely_at_every_index():
    deals = 20_000
    counts = Counter(pair for deal in range(deals) for pair in enumerate(deck_for("fair", deal)))
    expected = deals / 36
    squares = sum((counts[index, card] - expected) ** 2 for index in range(36) for card in DECK)
    # For permutations, 35/36 of Pearson's sum is chi-square with 35² degrees of freedom.
    # The bounds are four standard deviations.
    assert abs(squares / expected * 35 / 36 - 35**2) < 4 * (2 * 35**2) ** 0.5


@every_table_size
def test_the_legs_of_a_mirrored_deal_give_every_bot_every_seat(seats):
    for deal in range(20):
        legs = [seating_for("s", deal, leg, seats, mirrored=True) for leg in range(seats)]
        assert len({pair for seating in legs for pair in enumerate(seating)}) == seats**2


@every_table_size
def test_unmirrored_deals_give_every_bot_every_seat_equally_often(seats):
    seatings = [seating_for("s", deal, 0, seats, mirrored=False) for deal in range(60)]
    counts = Counter(pair for seating in seatings for pair in enumerate(seating))
    assert list(counts.values()) == [60 // seats] * seats**2


@every_table_size
@pytest.mark.parametrize("mirrored", [True, False])
def test_every_order_round_the_table_occurs(seats, mirrored):
    seatings = {seating_for("s", deal, 0, seats, mirrored) for deal in range(400)}
    assert seatings == set(permutations(range(seats)))


def test_turn_seeds_differ_by_match_deal_leg_seat_and_turn():
    seeds = [
        number
        for seed in ("a", "b")
        for deal in range(4)
        for leg in range(4)
        for seat in range(4)
        for number in struct.unpack("<10I", turn_seeds(seed, deal, leg, seat, 10))
    ]
    assert len(set(seeds)) == 2 * 4 * 4 * 4 * 10
    for bit in range(32):
        assert 0.4 < sum(number >> bit & 1 for number in seeds) / len(seeds) < 0.6, bit


def test_a_seed_gives_the_same_turn_seeds_for_ever():
    """Otherwise a recorded game could not be rerun, nor a tournament resumed."""
    seeds = struct.unpack("<3I", turn_seeds("example", 5, 1, 2, 3))
    assert seeds == (3728055269, 2131659514, 3926477107)


def test_asking_for_more_turn_seeds_keeps_the_earlier_ones():
    assert turn_seeds("s", 1, 0, 1, 200)[:20] == turn_seeds("s", 1, 0, 1, 5)


def test_a_new_seed_is_256_fresh_bits():
    assert len(bytes.fromhex(new_seed())) == 32
    assert new_seed() != new_seed()


def test_the_published_hash_of_a_seed_is_its_sha256():
    assert seed_hash("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_a_shuffle_that_runs_out_of_bytes_reads_on():
    assert list(_shuffled(DECK, "key", length=3)) == documented_shuffle(DECK, "key")
