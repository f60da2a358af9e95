import pickle
from itertools import takewhile

import pytest
from rules.helpers import hands, playout
from rules.oracle import Oracle, order

from durak_rules import DECK, EventKind, Position

pytestmark = pytest.mark.parametrize("seats", [2, 3, 4])


def move_order(move):
    if not move.cards:
        return (99,)
    return move.cards[0].rank, len(move.cards), [card.suit for card in move.cards]


def went_out(event):
    return event.kind is EventKind.WENT_OUT


def state(position):
    views = [position.view(seat) for seat in range(position.seats)]
    return views, position.stock, position.outcome


def test_random_games_keep_the_invariants_and_end(seats):
    for seed in range(60):
        for position in playout(seats, seed):
            held = [position.hand(seat) for seat in range(seats)]
            table = position.attacks + position.defences
            assert sorted(sum(held, position.stock + position.discard + table)) == list(DECK)
            view = position.view(0)
            assert view.hand_sizes == tuple(map(len, held))
            for seat in range(seats):
                assert set(view.known_cards(seat)) <= set(held[seat])
                assert not (position.is_out(seat) and (held[seat] or position.stock))
            if position.outcome:
                continue
            assert len(position.defences) <= len(position.attacks) <= position.limit
            at_the_start = len(held[position.defender]) + len(position.defences)
            assert position.limit == min(5 if position.bout == 1 else 6, at_the_start)
            assert position.legal_moves
            assert list(position.legal_moves) == sorted(set(position.legal_moves), key=move_order)
        end, losers = position.outcome
        holders = tuple(seat for seat in range(seats) if held[seat])
        if holders:
            assert (end, losers) == ("fool" if len(holders) == 1 else "stalled", holders)
        else:
            last = sorted(event.seat for event in takewhile(went_out, reversed(position.history)))
            assert (end, list(losers)) == ("draw", last)


def test_random_games_agree_with_an_independent_implementation(seats):
    for seed in range(100):
        steps = playout(seats, seed)
        position = next(steps)
        deck = " ".join(hands(position)).split() + list(map(str, position.stock))
        oracle = Oracle(deck, seats)
        while not position.outcome:
            assert oracle.outcome is None
            assert position.to_move == oracle.to_move()
            assert list(map(str, position.legal_moves)) == oracle.legal_moves()
            seen = len(position.history)
            next(steps)
            oracle.play(str(position.history[seen].move))
            assert hands(position) == [" ".join(sorted(hand, key=order)) for hand in oracle.hands]
        assert position.outcome == oracle.outcome


def test_the_events_tell_the_hand_sizes_and_the_known_cards(seats):
    for seed in range(20):
        sizes, known, table, seen = [6] * seats, [set() for _ in range(seats)], set(), 0
        for position in playout(seats, seed):
            view = position.view(0, since=seen)
            if not position.history and view.lowest_trump:
                known[view.lowest_trump.seat].add(view.lowest_trump.card)
            for event in view.events:
                if event.kind is EventKind.MOVED:
                    sizes[event.seat] -= len(event.move.cards)
                    known[event.seat] -= set(event.move.cards)
                    table |= set(event.move.cards)
                elif event.kind is EventKind.DREW:
                    sizes[event.seat] += event.count
                    known[event.seat] |= {event.card} - {None}
                elif event.kind is EventKind.WENT_OUT:
                    assert view.is_out(event.seat)
                else:
                    assert event.count == len(table)
                    if event.kind is EventKind.PICKED_UP:
                        sizes[event.seat] += event.count
                        known[event.seat] |= table
                    table = set()
            seen += len(view.events)
            assert list(view.hand_sizes) == sizes
            assert [set(view.known_cards(seat)) for seat in range(seats)] == known


@pytest.mark.parametrize("duplicate", [Position.copy, lambda p: pickle.loads(pickle.dumps(p))])
def test_a_copy_plays_on_alike_and_leaves_the_original_alone(seats, duplicate):
    ahead = []
    for position in playout(seats, 0):
        before = state(position)
        # Copies from up to eight moves ago, and copies of those, have followed the game unread.
        last = next((event.move for event in reversed(position.history) if event.move), None)
        for other in ahead:
            other.play(last)
        ahead = [*map(duplicate, [position, *ahead])]
        if len(ahead) > 8 or position.outcome:
            assert state(ahead.pop()) == before
        other = duplicate(position)
        while other.legal_moves and other.bout < position.bout + 2:
            other.play(other.legal_moves[0])
        assert state(position) == before


def test_a_copy_keeps_its_history_when_the_original_goes_on(seats):
    game = playout(seats, 1)
    copies = [(position.copy(), len(position.history)) for position in game]
    whole = copies[-1][0].history
    assert all(other.history == whole[:length] for other, length in copies)


def test_a_seat_that_is_not_at_the_table_is_refused(seats):
    position = Position(DECK, seats)
    assert position.hand(-1) == position.hand(seats - 1)
    for seat in (seats, -seats - 1, 10**6):
        for method in (position.hand, position.view):
            with pytest.raises(IndexError, match=f"no seat {seat}"):
                method(seat)
