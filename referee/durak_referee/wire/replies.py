"""Reads the answers in a bot's message. A stranger wrote these bytes, so keep bounds checks on."""

from collections.abc import Callable, Iterable

from google.protobuf.message import DecodeError

from durak_protocol.v1 import referee_pb2 as pb
from durak_referee.play.dealer import Answer
from durak_referee.play.messages import Noted
from durak_referee.result import Cause, Fault

MAX_MESSAGE = 2 << 20
MAX_REASON = 2000

# Every protobuf library writes a reply with these tags, if its answers all have small indexes.
_REPLY_TAG, _ANSWER_TAG, _TURN_ID_TAG, _MOVE_INDEX_TAG = 0x12, 0x0A, 0x0D, 0x10
_ANSWER_BYTES = 9  # These are a tag, a length, a tag, four bytes of id, a tag and the index.
_LONGEST_PLAIN = 1 << 14  # This fits an answer for every table, and its length fits two bytes.


def read_request(data: bytes) -> pb.PlayRequest | Fault:
    if len(data) > MAX_MESSAGE:
        return Fault(Cause.PROTOCOL, f"its message of {len(data):,} bytes was too large (2 MiB)")
    try:
        return pb.PlayRequest.FromString(data)
    except DecodeError:
        return Fault(Cause.PROTOCOL, "it sent bytes that are not a PlayRequest")


def read_answers(data: bytes, explain: Callable[[Fault], Fault]) -> Iterable[Answer] | Fault:
    """Reads any message after the hello. `explain` may give a resignation its deeper cause."""
    if (plain := plain_answers(data)) is not None:
        return plain
    request = read_request(data)
    if isinstance(request, Fault):
        return request
    if request.HasField("hello"):
        return Fault(Cause.PROTOCOL, "it sent a second Hello")
    # The answers are read lazily, because the dealer stops early in a flood of them.
    return ((answer.turn_id, _choice(answer, explain)) for answer in request.reply.answers)


def plain_answers(data: bytes) -> list[Answer] | None:
    """Reads a reply of the usual form quickly, or returns None to leave it to generated code."""
    first = _start_of_reply(data)
    if not first or (len(data) - first) % _ANSWER_BYTES:
        return None
    answers: list[Answer] = []
    for number in range((len(data) - first) // _ANSWER_BYTES):
        at = first + number * _ANSWER_BYTES
        index = data[at + 8]
        if not (
            data[at] == _ANSWER_TAG
            and data[at + 1] == _ANSWER_BYTES - 2
            and data[at + 2] == _TURN_ID_TAG
            and data[at + 7] == _MOVE_INDEX_TAG
            and index < 0x80
        ):
            return None
        turn_id = 0
        for offset in range(at + 6, at + 2, -1):
            turn_id = turn_id << 8 | data[offset]
        answers.append((turn_id, index))
    return answers


def _start_of_reply(data: bytes) -> int:
    """Returns the offset of the reply's content, or 0 if the message is not exactly one reply."""
    if not 2 <= len(data) <= _LONGEST_PLAIN or data[0] != _REPLY_TAG:
        return 0
    length = 0
    for at in range(1, min(3, len(data))):
        length |= (data[at] & 0x7F) << 7 * (at - 1)
        if data[at] < 0x80:
            return at + 1 if at + 1 + length == len(data) else 0
    return 0


def _choice(answer: pb.Answer, explain: Callable[[Fault], Fault]) -> int | Noted | Fault:
    if answer.HasField("move_index"):
        return Noted(answer.move_index, answer.note) if answer.note else answer.move_index
    if answer.HasField("resign"):
        return explain(Fault(Cause.RESIGNED, answer.resign[:MAX_REASON]))
    return Fault(Cause.ILLEGAL, "the answer had neither move_index nor resign")
