"""Clients that hold things open on a test's own server, in raw HTTP/1.1 and HTTP/2."""

import re
import resource
import socket
import struct
from contextlib import ExitStack

import httpx

from durak_protocol.v1 import ladder_pb2 as pb

LADDER = "/durak_protocol.v1.LadderService/"
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
WATCH = "/grpc.health.v1.Health/Watch"


class Loiterers(ExitStack):
    def __init__(self, arena):
        super().__init__()
        self.arena = arena
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))

    def web(self, data=b""):
        return self._connect(self.arena.site, data)

    def rpc(self, data=b""):
        return self._connect(self.arena.server, data)

    def browser(self, token):
        """Signed in, with its forms' token in `csrf`."""
        options = {"trust_env": False, "timeout": 30, "cookies": {"durak_token": token}}
        client = self.enter_context(httpx.Client(base_url=self.arena.site, **options))
        client.csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/me").text)[1]
        return client

    def _connect(self, address, data):
        port = int(address.rpartition(":")[2])
        connection = self.enter_context(socket.create_connection(("127.0.0.1", port), 30))
        connection.sendall(data)
        return connection


def form(browser, content=bytes(10**5), path="/me/upload"):
    """The head and the body of a browser's upload."""
    fields = {"data": {"csrf": browser.csrf}, "files": {"file": ("bot.py", content)}}
    request = browser.build_request("POST", path, **fields)
    lines = [f"POST {path} HTTP/1.1", *map(": ".join, request.headers.items()), "\r\n"]
    return "\r\n".join(lines).encode(), request.read()


def calls(count, method, *messages, token="", end=False):
    """An HTTP/2 connection that starts `count` calls, and has no room for their answers."""
    data = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _frame(4, 0, 0, struct.pack(">HI", 4, 0))
    data += _frame(4, 1, 0, b"")
    fields = {":method": "POST", ":scheme": "http", ":path": method, ":authority": "test"}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    fields |= {"authorization": f"Bearer {token}"} if token else {}
    head = "".join(f"\0{len(k):c}{k}{len(v):c}{v}" for k, v in fields.items()).encode()
    body = b"".join(struct.pack(">BI", 0, m.ByteSize()) + m.SerializeToString() for m in messages)
    for stream in range(1, 2 * count, 2):
        data += _frame(1, 4, stream, head) + (_frame(0, end, stream, body) if body else b"")
    return data


def wait_for_ends(connection, count):
    """Reads HTTP/2 frames until the server has ended `count` calls."""
    with connection.makefile("rb") as file:
        while count:
            head = file.read(9)
            file.read(int.from_bytes(head[:3]))
            count -= head[3] == 1 and head[4] & 1  # These are the headers that end a stream.


def upload_header(size):
    return pb.SubmitRequest(header=pb.Upload(file_name="bot.py", size=size))


def _frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def is_closed(connection):
    """Reads nothing that would give a blocked server room to go on."""
    state = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0]
    return state != 1  # established
