"""Makes one streaming gRPC call to a referee, on a plain socket.

Loading grpcio would be half of a bot's start, and its threads most of the time of a small message.
So this module speaks the little of HTTP/2 (RFC 9113) that such a call to grpcio's server needs.
"""

import socket
import struct
from contextlib import suppress

DATA, HEADERS, RST_STREAM, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4
INITIAL_WINDOW_SIZE, MAX_FRAME_SIZE = 4, 5
CONNECTION, STREAM = 0, 1
DEFAULT_WINDOW, DEFAULT_FRAME = 65_535, 16_384
WINDOW = (1 << 24) - 1
UNAVAILABLE = "14"  # A server that shuts down ends its calls with this status.


class CallError(Exception):
    """The referee ended the call with an error. The message is the referee's."""


class Call:
    """Its methods raise `OSError` if the connection fails, and `CallError` at an error status."""

    def __init__(self, target: str, path: str) -> None:
        if target.startswith("unix:"):
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect(target.removeprefix("unix:").removeprefix("//"))
        else:
            host, _, port = target.rpartition(":")
            self._socket = socket.create_connection((host.strip("[]"), int(port)), None)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self._socket.makefile("rb")
        self._received = bytearray()
        self._header_blocks: list[bytes] = []
        self._has_ended = False
        self._read_since_update = 0
        # These count the bytes that we may still send, on the connection and on the stream.
        self._room, self._initial_room = [DEFAULT_WINDOW, DEFAULT_WINDOW], DEFAULT_WINDOW
        headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
        headers |= {"content-type": "application/grpc", "te": "trailers"}
        # Short headers need no compression: a zero is followed by each text with its length.
        block = "".join(f"\0{len(k):c}{k}{len(v):c}{v}" for k, v in headers.items()).encode()
        settings = struct.pack(">HIHI", INITIAL_WINDOW_SIZE, WINDOW, MAX_FRAME_SIZE, WINDOW)
        self._socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._write_frame(SETTINGS, 0, CONNECTION, settings)
        self._write_frame(WINDOW_UPDATE, 0, CONNECTION, WINDOW.to_bytes(4))
        self._write_frame(HEADERS, END_HEADERS, STREAM, block)

    def send(self, message: bytes) -> None:
        data = len(message).to_bytes(5) + message  # The first byte, 0, means "not compressed".
        while data and not self._has_ended:
            if (size := min(len(data), DEFAULT_FRAME, *self._room)) > 0:
                self._write_frame(DATA, 0, STREAM, data[:size])
                data, self._room = data[size:], [room - size for room in self._room]
            else:
                self._read_frame()

    def receive(self) -> bytes | None:
        """Returns the next message, or None once the call has ended in good order."""
        received = self._received
        while len(received) < (end := 5 + int.from_bytes(received[1:5])):
            if self._has_ended:
                self._check_status()
                return None
            self._read_frame()
        message = bytes(memoryview(received)[5:end])
        del received[:end]
        return message

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def _write_frame(self, kind: int, flags: int, stream: int, payload: bytes) -> None:
        with suppress(ConnectionError):  # What is left to read will say why the call has ended.
            self._socket.sendall(
                struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload
            )

    def _read_frame(self) -> None:
        size_and_kind, flags, stream = struct.unpack(">IBI", self._read(9))
        kind, payload = size_and_kind & 0xFF, self._read(size_and_kind >> 8)
        if kind == DATA:
            self._received += payload
            self._read_since_update += len(payload)
            if self._read_since_update > WINDOW // 2:
                for each in (CONNECTION, STREAM):
                    self._write_frame(WINDOW_UPDATE, 0, each, self._read_since_update.to_bytes(4))
                self._read_since_update = 0
        elif kind == HEADERS:
            self._header_blocks.append(payload)
            self._has_ended = bool(flags & END_STREAM)
        elif kind == WINDOW_UPDATE:
            self._room[stream] += int.from_bytes(payload)
        elif kind == PING and not flags & ACK:
            self._write_frame(PING, ACK, CONNECTION, payload)
        elif kind == SETTINGS and not flags & ACK:
            settings = dict(struct.iter_unpack(">HI", payload))
            initial_room = settings.get(INITIAL_WINDOW_SIZE, self._initial_room)
            self._room[STREAM] += initial_room - self._initial_room
            self._initial_room = initial_room
            self._write_frame(SETTINGS, ACK, CONNECTION, b"")
        elif kind == RST_STREAM:
            raise ConnectionResetError

    def _read(self, count: int) -> bytes:
        if len(data := self._input.read(count)) < count:
            raise ConnectionResetError
        return data

    def _check_status(self) -> None:
        if b"grpc-status\x010" in self._header_blocks[-1]:  # This usual "OK" needs no decoder.
            return
        from urllib.parse import unquote

        from hpack import Decoder

        decoder = Decoder()
        headers = dict(
            pair for block in self._header_blocks for pair in decoder.decode(block, True)
        )
        if (status := headers.get(b"grpc-status", b"").decode()) == UNAVAILABLE:
            raise ConnectionResetError
        if status != "0":
            raise CallError(f"{unquote(headers.get(b'grpc-message', b''))} (gRPC status {status})")
