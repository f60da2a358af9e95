"""The fast reader and writer agree with the generated code, and leak no hidden card."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from durak_client import Turn
from durak_client import wire as client_wire
from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.play import messages
from durak_referee.play.dealer import Dealer
from durak_referee.play.player import Player
from durak_referee.play.table import Deal
from durak_referee.spec import PlaySettings
from durak_referee.wire.batches import BatchWriter
from durak_rules import MOVES, Position
from durak_rules.deals import deck_for
from durak_rules.events import EVENTS, End

batch = BatchWriter().write


def names(cards):
    return [f"CARD_{card}" for card in cards]


def plain_move(move):
    kind = "PLAY" if move.cards else str(move).upper()
    return pb.Move(kind=f"MOVE_KIND_{kind}", cards=names(move.cards))


def plain_event(event):
    return pb.Event(
        kind=f"EVENT_KIND_{event.kind.name}",
        seat=event.seat,
        move=event.move and plain_move(event.move),
        count=event.count,
        card=event.card and f"CARD_{event.card}",
    )


def plain_turn(view, **ids):
    lowest = view.lowest_trump
    same = "seat stock_size attacker defender taken limit bout idle_bouts".split()  # noqa: SIM905
    return pb.Turn(
        **ids,
        **{name: getattr(view, name) for name in same},
        **{name: names(getattr(view, name)) for name in ("hand", "discard", "attacks", "defences")},
        phase=f"PHASE_{view.phase.name}",
        legal_moves=map(plain_move, view.legal_moves),
        trump_card=f"CARD_{view.trump_card}",
        lowest_trump=lowest and pb.LowestTrump(seat=lowest.seat, card=f"CARD_{lowest.card}"),
        events=map(plain_event, view.events),
        players=[
            pb.Player(
                hand_size=view.hand_sizes[seat],
                known_cards=names(view.known_cards(seat)),
                dealt_count=view.shown[seat].dealt,
                passed=view.has_passed(seat),
                out=view.is_out(seat),
            )
            for seat in range(view.seats)
        ],
    )


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_fast_paths_equal_the_generated_code_at_every_step(seats):
    rng = Random(seats)
    for deal in range(20):
        position, told = Position(deck_for("wire", deal), seats), [0] * seats
        while not position.outcome:
            view = position.view(position.to_move, told[position.to_move])
            told[view.seat] = len(position.history)
            # Long games take more than one byte to count their bouts, and can make long turns.
            if deal % 10 == 0:
                view = replace(view, bout=view.bout + 120, events=list(position.history))
            ids = {k: rng.getrandbits(32) for k in ("id", "game_id", "random_seed")}
            clock, budget = rng.choices([0, 90, 10_000, 2**32 - 1], k=2)
            data = batch([messages.Turn(**ids, view=view)] * 2, [], clock, budget)
            plain = plain_turn(view, clock_ms=clock, budget_ms=budget, **ids)
            assert pb.PlayResponse.FromString(data).batch.turns[:] == [plain] * 2
            turn = Turn(client_wire.read_response(data).turns[0])
            assert turn.view == Turn(plain.SerializeToString()).view == view
            assert (turn.game_id, turn.random_seed) == (ids["game_id"], ids["random_seed"])
            assert (turn.clock_ms, turn.budget_ms) == (clock, budget)
            assert (turn.hand, turn.trump, turn.phase) == (view.hand, view.trump, view.phase)
            position.play(rng.choice(position.legal_moves))
        view, outcome = position.view(0, told[0] * (deal % 2)), position.outcome
        data = batch([], [messages.GameOver(deal, view, outcome, "why")], 0, 0)
        assert pb.PlayResponse.FromString(data).batch.games_over[:] == [
            pb.GameOver(
                game_id=deal,
                end=f"END_{outcome.end.name}",
                losers=outcome.losers,
                cause="why",
                events=map(plain_event, view.events),
            )
        ]


def test_the_sdk_writes_answers_as_the_generated_code_does():
    indexes = range(len(MOVES))
    data = client_wire.request([client_wire.move_answer(7**11 + i, i) for i in indexes])
    expected = [pb.Answer(turn_id=7**11 + i, move_index=i) for i in indexes]
    assert pb.PlayRequest.FromString(data).reply.answers[:] == expected


def test_the_sdk_agrees_with_the_generated_code_on_its_rarer_messages():
    hello = pb.Hello(seat_token="é" * 200, revision=1, tables=1024)
    assert pb.PlayRequest.FromString(client_wire.hello("é" * 200, 1, 1024)).hello == hello
    turn = pb.Turn(id=2**32 - 1, clock_ms=70_000, budget_ms=300).SerializeToString()
    reply = pb.Reply.FromString(client_wire.resignation(turn, "ж" * 900))
    assert reply.answers[:] == [pb.Answer(turn_id=2**32 - 1, resign="ж" * 900)]
    assert client_wire.clock_and_budget(turn) == (70_000, 300)
    assert pb.Turn.FromString(client_wire.with_budget(turn, 129)).budget_ms == 129
    events = [event for event in EVENTS if event.count or event.kind in ("moved", "went_out")]
    for end in End:
        fields = {"game_id": 2**31, "seat": 3, "losers": [0, 3], "cause": "ж"}
        over = pb.GameOver(**fields, end=f"END_{end.name}", events=map(plain_event, events))
        read = client_wire.game_over(over.SerializeToString())
        assert read == (2**31, 3, (end, (0, 3)), events, "ж")


def test_the_sdk_ignores_events_and_fields_that_it_does_not_know():
    view = Position(deck_for("wire", 0)).view(0)
    view = Position(deck_for("wire", 0)).view(view.to_move)
    response = pb.PlayResponse(batch={"turns": [plain_turn(view)]})
    future = pb.Turn(events=[pb.Event(kind=99, count=1000)]).SerializeToString() + b"\xf8\x07\x01"
    response.batch.turns[0].MergeFromString(future)
    data = response.SerializeToString()
    assert Turn(client_wire.read_response(data).turns[0]).view == view


def turns_of(seat, deck, seats, moves):
    """Returns the bytes that the seat gets from a real dealer."""
    players, turns, moves = [Player() for _ in range(seats)], [], iter(moves)
    dealer = Dealer(
        players, [Deal("", 0, 0, deck, tuple(range(seats)))], PlaySettings(), lambda _: None
    )
    for player in players:
        player.tables = 1
    dealer.carry_on()
    while asked := [(p, turn) for p in players for turn in dealer.turns_for(p) or []]:
        [(player, turn)] = asked
        if player is players[seat]:
            turns.append(batch([turn], [], 0, 0))
        if move := next(moves, None):
            dealer.take_answers(player, [(turn.id, turn.view.legal_moves.index(move))])
    return [*turns, batch([], players[seat].take_games_over(), 0, 0)]


@settings(max_examples=200)
@given(st.integers(2, 4), st.integers(0, 3), st.integers(0, 50), st.integers(0, 2**32))
def test_cards_that_a_seat_has_not_seen_leave_no_trace_in_its_turns(seats, seat, length, seed):
    rng, seat, deck = Random(seed), seat % seats, deck_for(str(seed), 0)
    position, moves = Position(deck, seats), []
    while not position.outcome and (len(moves) < length or position.to_move != seat):
        moves.append(rng.choice(position.legal_moves))
        position.play(moves[-1])

    # The seen cards are worked out from the moves, so as not to trust the view under test.
    lowest = position.lowest_trump
    seen = {deck[-1], *position.hand(seat), *(card for move in moves for card in move.cards)}
    seen |= {lowest.card} if lowest else set()
    hidden = [index for index, card in enumerate(deck) if card not in seen]
    other = list(deck)
    for _ in range(len(hidden) * 3):
        a, b = rng.choices(hidden, k=2)
        other[a], other[b] = other[b], other[a]
        if Position(other, seats).lowest_trump != lowest:  # Everybody saw that card.
            other[a], other[b] = other[b], other[a]

    assert len(hidden) < 8 or other != list(deck)
    assert turns_of(seat, other, seats, moves) == turns_of(seat, deck, seats, moves)
