"""Bounces one small message between two Python processes, and prints round trips a second.

The message has two bytes, and travels on one gRPC stream over a Unix socket. The result mostly
shows how soon a host wakes a process, and ranges from 1,300 to 3,500 between hosts. A batch of
turns hardly depends on that, so expect about half the usual ratios on a host that wakes quickly.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import grpc

WARM_UP, TRIPS = 500, 8000
target = sys.argv[1]

if sys.argv[2:] == ["serve"]:
    echo = grpc.stream_stream_rpc_method_handler(lambda messages, _: messages)
    handler = grpc.method_handlers_generic_handler("Echo", {"Echo": echo})
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    server.add_insecure_port(target)
    server.start()
    sys.stdin.read()
    server.stop(None)
else:
    with subprocess.Popen([sys.executable, __file__, target, "serve"], stdin=subprocess.PIPE):
        outbox = SimpleQueue()
        call = grpc.insecure_channel(target).stream_stream("/Echo/Echo")
        replies = call(iter(outbox.get, None), wait_for_ready=True)
        for trip in range(WARM_UP + TRIPS):
            if trip == WARM_UP:
                started = time.perf_counter()
            outbox.put(b"\x08\x01")
            next(replies)
        print(TRIPS / (time.perf_counter() - started))
        outbox.put(None)
        list(replies)
