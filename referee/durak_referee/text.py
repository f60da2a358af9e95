"""Makes users' text safe for terminals and for the system."""

import os
import re

# These are all controls but tab and newline, lone surrogates, and marks of writing direction.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def for_system(text: str) -> str:
    """Converts a file name or an argument so that the system gets UTF-8, whatever its locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def printable(text: str) -> str:
    """Makes escape sequences visible, so that they cannot drive a terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
