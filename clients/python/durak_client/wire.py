"""The SDK's one fast path: reads turns and writes answers with few message objects.

Making an object of each legal move and event would cost more than the rest of a decision. So
turns are parsed with a copy of the schema in which those stay bytes, and generated code
decodes each distinct string of bytes once. A test holds the result equal to the referee's view.
"""

import struct
from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import MOVES, PASS, TAKE, End, Event, EventKind, Move, Outcome, View
from durak_rules.cards import CARD_BY_NUMBER, mask_of
from durak_rules.events import EVENTS
from durak_rules.view import LowestTrump

T = TypeVar("T")
RawTurn: TypeAlias = Any
RawGameOver: TypeAlias = Any
"""The protocol's messages, but with each `Move`, `Event` and list of cards as bytes."""


def _raw_response() -> Any:
    schema = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    for message in schema.message_type:
        for field in message.field:
            # Every card's number fits one byte, so a packed list of cards is their bytes.
            is_cards = field.type_name.endswith(".Card") and field.label == field.LABEL_REPEATED
            if is_cards:
                field.label = field.LABEL_OPTIONAL
            if is_cards or field.type_name.endswith((".Move", ".Event")):
                field.type = field.TYPE_BYTES
                field.ClearField("type_name")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    name = pb.PlayResponse.DESCRIPTOR.full_name
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


parse_response = _raw_response().FromString


class _Decoded(dict[bytes, T], Generic[T]):
    def __init__(self, decode: Callable[[bytes], T]) -> None:
        self._decode = decode

    def __missing__(self, data: bytes) -> T:
        self[data] = value = self._decode(data)
        return value


def _move(message: pb.Move) -> Move:
    if message.kind == pb.MOVE_KIND_PLAY:
        return _PLAYS[mask_of(message.cards)]
    return TAKE if message.kind == pb.MOVE_KIND_TAKE else PASS


def _event(data: bytes) -> Event | None:
    event = pb.Event.FromString(data)
    made = _move(event.move) if event.kind == pb.EVENT_KIND_MOVED else None
    kind = _EVENT_KINDS.get(event.kind)
    return _EVENTS.get((kind, event.seat, made, event.count, event.card or None))


_PLAYS = {move.mask: move for move in MOVES if move.cards}
_EVENT_KINDS = {pb.EventKind.Value(f"EVENT_KIND_{kind.name}"): kind for kind in EventKind}
_EVENTS: dict[object, Event] = {(e.kind, e.seat, e.move, e.count, e.card): e for e in EVENTS}
_ENDS = {pb.End.Value(f"END_{end.name}"): end for end in End}
_read_event = _Decoded(_event).__getitem__
read_move = _Decoded(lambda data: _move(pb.Move.FromString(data))).__getitem__
read_card = CARD_BY_NUMBER.__getitem__


# Throughout, `[:]` is there because protobuf copies a list much faster than it iterates.
def events(message: RawTurn | RawGameOver) -> list[Event]:
    """Those of a kind that this SDK knows."""
    return [event for event in map(_read_event, message.events[:]) if event]


def outcome(message: RawGameOver) -> Outcome:
    return Outcome(_ENDS[message.end], tuple(message.losers[:]))


def view(turn: RawTurn, legal_moves: tuple[Move, ...]) -> View:
    players, lowest = turn.players[:], turn.lowest_trump
    return View(
        seat=turn.seat,
        to_move=turn.seat,
        legal_moves=legal_moves,
        hand_mask=mask_of(turn.hand),
        trump_card=read_card(turn.trump_card),
        lowest_trump=LowestTrump(lowest.seat, read_card(lowest.card)) if lowest.card else None,
        stock_size=turn.stock_size,
        discard_mask=mask_of(turn.discard),
        bout=turn.bout,
        idle_bouts=turn.idle_bouts,
        attacker=turn.attacker,
        defender=turn.defender,
        limit=turn.limit,
        attacks=tuple(map(read_card, turn.attacks)),
        defences=tuple(map(read_card, turn.defences)),
        taken=turn.taken,
        passed_mask=sum([player.passed << seat for seat, player in enumerate(players)]),
        out_mask=sum([player.out << seat for seat, player in enumerate(players)]),
        shown=tuple([(p.hand_size, mask_of(p.known_cards), p.dealt_count) for p in players]),
        events=events(turn),
    )


_SHORT_ANSWER = struct.Struct("<3sIBB").pack


def move_answer(turn_id: int, index: int) -> bytes:
    """A serialized `Reply` of one answer. Replies that are joined as bytes merge."""
    if index < 128:
        return _SHORT_ANSWER(b"\x0a\x07\x0d", turn_id, 0x10, index)
    return pb.Reply(answers=[pb.Answer(turn_id=turn_id, move_index=index)]).SerializeToString()


def resignation(turn_id: int, reason: str) -> bytes:
    return pb.Reply(answers=[pb.Answer(turn_id=turn_id, resign=reason)]).SerializeToString()


def request(answers: list[bytes]) -> bytes:
    request = pb.PlayRequest()
    request.reply.MergeFromString(b"".join(answers))
    return request.SerializeToString()
