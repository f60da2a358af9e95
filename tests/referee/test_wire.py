"""The two fast paths against the generated code, and the promise that hidden means hidden."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from durak_client import Turn
from durak_client import wire as client_wire
from durak_protocol.v1 import referee_pb2 as pb
from durak_referee import wire
from durak_rules import MOVES, Position
from durak_rules.deals import deck_for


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
                dealt_count=view.shown[seat][2],
                passed=view.has_passed(seat),
                out=view.is_out(seat),
            )
            for seat in range(view.seats)
        ],
    )


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_fast_paths_equal_the_generated_code_at_every_step(seats):
    rng = Random(seats)
    for deal in range(60):
        position, told = Position(deck_for("wire", deal), seats), [0] * seats
        writer = wire.TurnWriter(game_id := rng.getrandbits(32))
        while not position.outcome:
            view = position.view(position.to_move, told[position.to_move])
            told[view.seat] = len(position.history)
            # Long games take more than one byte to count their bouts, and can make long turns.
            if deal % 10 == 0:
                view = view._replace(bout=view.bout + 120, events=list(position.history))
            ids = {k: rng.getrandbits(32) for k in ("id", "random_seed", "clock_ms")}
            entry = writer.turn(view, ids["id"], ids["random_seed"].to_bytes(4, "little"))
            data = wire.batch([entry] * 2, ids["clock_ms"], [])
            plain = plain_turn(view, game_id=game_id, **ids)
            assert pb.PlayResponse.FromString(data).batch.turns[:] == [plain] * 2
            turn = Turn(client_wire.parse_response(data).batch.turns[0])
            assert turn.view == view
            assert (turn.hand, turn.trump, turn.phase) == (view.hand, view.trump, view.phase)
            position.play(rng.choice(position.legal_moves))
        view, outcome = position.view(0, told[0]), position.outcome
        data = wire.batch([], 0, [wire.game_over(view, deal, outcome, "why")])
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


def test_the_sdk_ignores_events_and_fields_that_it_does_not_know():
    view = Position(deck_for("wire", 0)).view(0)
    view = Position(deck_for("wire", 0)).view(view.to_move)
    response = pb.PlayResponse(batch={"turns": [plain_turn(view)]})
    future = pb.Turn(events=[pb.Event(kind=99, count=1000)]).SerializeToString() + b"\xf8\x07\x01"
    response.batch.turns[0].MergeFromString(future)
    data = response.SerializeToString()
    assert Turn(client_wire.parse_response(data).batch.turns[0]).view == view


ids = st.integers(0, 2**32 - 1) | st.sampled_from([0, 0x0A0A0A0A, 0x100D070A])
choices = st.one_of(
    st.fixed_dictionaries({"move_index": st.integers(0, 127) | ids}),
    st.fixed_dictionaries({"resign": st.sampled_from(["", "no", "\n\x07\r1234\x10\x01"])}),
    st.just({}),
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(ids, choices), max_size=3))
def test_the_referee_reads_answers_as_the_generated_code_does(answers):
    reply = pb.Reply(answers=[pb.Answer(turn_id=id, **choice) for id, choice in answers])
    expected = [(id, choice.get("move_index", wire.NO_INDEX)) for id, choice in answers]
    assert list(wire.answers(reply)) == expected


def turns_of(seat, deck, seats, moves):
    position, writer, turns, told = Position(deck, seats), wire.TurnWriter(0), [], 0
    for move in [*moves, None]:
        # As at a real table, the writer has seen the other seats' views too.
        turn = position.outcome or writer.turn(position.view(position.to_move, told), 0, bytes(4))
        if position.to_move == seat:
            turns.append(turn)
            told = len(position.history)
        if move:
            position.play(move)
    return turns


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.integers(2, 4), st.integers(0, 3), st.integers(0, 50), st.integers(0, 2**32))
def test_cards_that_a_seat_has_not_seen_leave_no_trace_in_its_turns(seats, seat, length, seed):
    rng, seat, deck = Random(seed), seat % seats, deck_for(str(seed), 0)
    position, moves = Position(deck, seats), []
    while not position.outcome and (len(moves) < length or position.to_move != seat):
        moves.append(rng.choice(position.legal_moves))
        position.play(moves[-1])

    # Worked out here from the moves, so as not to trust the view under test.
    lowest = position.lowest_trump
    seen = {deck[-1], *position.hand(seat), *(card for move in moves for card in move.cards)}
    seen |= {lowest.card} if lowest else set()
    hidden = [place for place, card in enumerate(deck) if card not in seen]
    other = list(deck)
    for _ in range(len(hidden) * 3):
        a, b = rng.choices(hidden, k=2)
        other[a], other[b] = other[b], other[a]
        if Position(other, seats).lowest_trump != lowest:  # all saw that card
            other[a], other[b] = other[b], other[a]

    assert len(hidden) < 8 or other != list(deck)
    assert turns_of(seat, other, seats, moves) == turns_of(seat, deck, seats, moves)
