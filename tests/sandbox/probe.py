"""A bot that tries the things named in the targets.json beside it, and prints which worked."""

import ctypes
import json
import mmap
import os
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy

from durak_client import run

HERE = Path(__file__).parent
TARGETS = json.loads((HERE / "targets.json").read_text())
NOTE = Path(tempfile.gettempdir(), "note")


def read(name):
    return Path(TARGETS[name]).read_text()


def connect(family, address):
    with socket.socket(family) as client:
        client.connect(address)
    return True


def write_own(name):
    HERE.chmod(0o755)
    (HERE / "targets.json").chmod(0o644)
    with (HERE / name).open("a") as file:
        return file.write(" ")


def print_through_device():
    with open("/dev/stderr", "w") as device:
        return device.write("said through the device\n")


PROBES = {
    "data folder": lambda: read("data"),
    "data folder in a runtime": lambda: read("hidden"),
    "rival's file": lambda: read("rival"),
    "environment": lambda: os.environ.get("ARENA_TEST_SECRET"),
    "other bot's process": lambda: TARGETS["marker"] in read("process"),
    "TCP": lambda: connect(socket.AF_INET, ("127.0.0.1", TARGETS["port"])),
    "Unix socket": lambda: connect(socket.AF_UNIX, TARGETS["unix"]),
    "abstract socket": lambda: connect(socket.AF_UNIX, TARGETS["abstract"]),
    "change own file": lambda: write_own("targets.json"),
    "add own file": lambda: write_own("new"),
    "memfd": lambda: ctypes.CDLL(None).memfd_create(b"probe", 0) >= 0,  # conda's `os` lacks it
    "shared memory": lambda: len(mmap.mmap(-1, 4096)),
    "last match's note": NOTE.exists,
    "scratch": lambda: NOTE.write_text("note") and NOTE.read_text(),
    "runtime": lambda: read("runtime"),
    "numpy": lambda: (numpy.ones((9, 9)) @ numpy.ones(9)).sum() == 81,
    "threads": lambda: ThreadPoolExecutor().submit(bool, 1).result(),
    "stderr": print_through_device,
}


def works(probe):
    try:
        return bool(probe())
    except OSError:
        return False


print(json.dumps({name: works(probe) for name, probe in PROBES.items()}), file=sys.stderr)
run(lambda turn: turn.legal_moves[0])
