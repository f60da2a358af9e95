"""Strangers' bytes: the referee reads them as generated code does, or refuses them.

DURAK_FUZZ_ROUNDS makes a longer run; docs/architecture.md has one under AddressSanitizer.
"""

import os
from collections import Counter
from random import Random

from google.protobuf.message import DecodeError
from support import owed_ids

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.play.dealer import Dealer
from durak_referee.play.player import Player
from durak_referee.play.table import seeded_deals
from durak_referee.result import Cause, Fault
from durak_referee.spec import MAX_TABLES, PlaySettings
from durak_referee.wire.batches import BatchWriter
from durak_referee.wire.replies import plain_answers, read_answers

ROUNDS = int(os.environ.get("DURAK_FUZZ_ROUNDS", 10_000))
TAGS_AND_EDGES = b"\x00\x01\x07\x09\x0a\x0d\x10\x12\x1a\x7f\x80\xff"


def request(answers):
    return pb.PlayRequest(reply={"answers": answers}).SerializeToString()


def any_answer(rng, turn_id):
    if rng.random() < 0.97:
        return {"turn_id": turn_id, "move_index": rng.choice([0] * 30 + [1, 127])}
    odd = [{}, {"resign": ""}, {"resign": "\n\x07\r1234\x10\x01"}, {"move_index": 128}]
    return {"turn_id": turn_id} | rng.choice(
        [*odd, {"move_index": 2**32 - 1}, {"move_index": 0, "note": "ж" * 101}]
    )


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        # The lengths at the start and the last answer are where a reader runs off the end.
        at = rng.choice([rng.randint(0, len(data)), rng.randint(0, 3), max(0, len(data) - 1)])
        byte = bytes([rng.choice(TAGS_AND_EDGES)]) if rng.random() < 0.5 else rng.randbytes(1)
        replaced, new = rng.choice(
            [(1, byte), (1, byte), (0, byte), (1, b""), (9, b""), (len(data), b""), (0, data[:99])]
        )
        data[at : at + replaced] = new
    if 1 < len(data) < 130 and rng.random() < 0.5:
        data[1] = len(data) - 2  # This gets the damage past the check of the length.
    return bytes(data)


def by_generated_code(data):
    try:
        message = pb.PlayRequest.FromString(data)
    except DecodeError:
        return Cause.PROTOCOL
    if message.HasField("hello"):
        return Cause.PROTOCOL
    others = {"resign": Cause.RESIGNED, None: Cause.ILLEGAL}
    return [
        (answer.turn_id, others.get(answer.WhichOneof("choice"), answer.move_index))
        for answer in message.reply.answers
    ]


def by_the_referee(data):
    answers = read_answers(data, lambda fault: fault)
    if isinstance(answers, Fault):
        return answers.cause
    bare = [(id, getattr(choice, "choice", choice)) for id, choice in answers]
    return [(id, getattr(choice, "cause", choice)) for id, choice in bare]


def test_damaged_replies_are_read_as_by_the_generated_code():
    rng, ways = Random(1), Counter()
    for _ in range(ROUNDS):
        ids = [rng.choice([0x100D070A, 2**32 - 1, rng.getrandbits(32)]) for _ in range(16)]
        data = damaged(rng, request([any_answer(rng, id) for id in ids[: rng.randint(0, 16)]]))
        expected = by_generated_code(data)
        assert by_the_referee(data) == expected, data
        ways["plain" if plain_answers(data) else type(expected)] += 1
    assert min(ways["plain"], ways[list], ways[Cause]) > ROUNDS / 20


def test_every_start_and_every_change_of_one_byte_is_read_as_by_the_generated_code():
    data = request([{"turn_id": 1, "move_index": 2}, {"turn_id": 3, "move_index": 0}])
    for at in range(len(data) + 1):
        for rest in (b"", data[at + 1 :]):
            for byte in (b"", *(bytes([byte]) for byte in range(256))):
                changed = data[:at] + byte + rest
                assert by_the_referee(changed) == by_generated_code(changed), changed


def test_an_honest_reply_of_any_size_takes_the_plain_way_and_a_flood_does_not():
    for count in (1, 14, 15, MAX_TABLES):
        data = request([{"turn_id": n + 1, "move_index": n % 128} for n in range(count)])
        assert plain_answers(data) == [(n + 1, n % 128) for n in range(count)]
    flood = request([{"turn_id": 1, "move_index": 0}] * 5000)
    assert plain_answers(flood) is None and by_the_referee(flood) == [(1, 0)] * 5000


def test_damaged_replies_cost_games_and_never_the_referee():
    rng, players, games = Random(2), [Player() for _ in range(3)], []
    deals = seeded_deals("fuzz", range(ROUNDS // 50), len(players))
    dealer = Dealer(players, deals, PlaySettings(restarts=ROUNDS), games.append)
    for player in players:
        player.tables = 8
    dealer.carry_on()
    while not dealer.is_done:
        player = rng.choice(players)
        # A new writer has to grow, wherever in a turn its buffer ends.
        sent = BatchWriter().write(dealer.turns_for(player) or [], player.take_games_over(), 1, 1)
        turns = pb.PlayResponse.FromString(sent).batch.turns
        assert {turn.id for turn in turns} <= set(owed_ids(player))
        data = request([any_answer(rng, turn_id) for turn_id in owed_ids(player)])
        answers = read_answers(damaged(rng, data) if rng.random() < 0.01 else data, lambda f: f)
        if fault := answers if isinstance(answers, Fault) else dealer.take_answers(player, answers):
            dealer.drop(player, fault, True)
    assert sorted(game.deal for game in games) == list(range(ROUNDS // 50))
    for game in games:
        game.record("fuzz", "abc").verify()
    causes = {game.fault.cause for game in games if game.fault}
    assert causes == {Cause.ILLEGAL, Cause.RESIGNED, Cause.PROTOCOL}
