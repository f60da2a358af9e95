"""Builds the seccomp program that denies a bot certain system calls."""

import errno
import platform
import struct

from durak_referee.errors import HostError

# Each call has its numbers on x86_64 and on aarch64.
_DENIED = {
    # Keyrings outlive the sandbox.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These hold memory that shows in no process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "mq_open": (240, 180),
    # No bot needs these, and they are the usual ways into the kernel.
    "ptrace": (101, 117),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}
_MMAP = (9, 222)
_SOCKET = (41, 198)
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_PROCESSORS = ("x86_64", "aarch64")

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # These are offsets in the kernel's `seccomp_data`.
_ALLOW = 0x7FFF0000
_DENY = 0x00050000 | errno.ENOSYS  # Runtimes then fall back, as they do on an old kernel.
_X32_CALLS = 0x40000000
_SHARED_ANONYMOUS = 0x21
_AF_VSOCK = 40


def program() -> bytes:
    if platform.machine() not in _PROCESSORS:
        raise HostError(f"the sandbox needs x86_64 or aarch64, not {platform.machine()}")
    which = _PROCESSORS.index(platform.machine())
    deny, allow = (_RETURN, 0, 0, _DENY), (_RETURN, 0, 0, _ALLOW)
    # Each step is an operation, how many steps to skip if true and if false, and a value.
    steps = [
        (_LOAD, 0, 0, _ARCH),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH[which]),
        deny,
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        deny,
    ]
    for numbers in _DENIED.values():
        steps += [(_IF_EQUAL, 0, 1, numbers[which]), deny]
    # Shared anonymous memory can be hidden by unmapping it, and a vsock reaches a virtual machine's
    # host from any namespace.
    for call, argument, mask, value in (
        (_MMAP, 3, _SHARED_ANONYMOUS, _SHARED_ANONYMOUS),
        (_SOCKET, 0, 0xFFFFFFFF, _AF_VSOCK),
    ):
        steps += [
            (_IF_EQUAL, 0, 5, call[which]),
            (_LOAD, 0, 0, _ARGUMENTS + 8 * argument),
            (_AND, 0, 0, mask),
            (_IF_EQUAL, 0, 1, value),
            deny,
            allow,
        ]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, allow])
