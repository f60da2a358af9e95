"""Text from users: read however it was saved, and shown without its control characters."""

import io
import math
import os
import re

_SAMPLE_BYTES = 200_000
# What Notepad, PowerShell and spreadsheets write. More code pages make short files ambiguous.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]
# All controls but tab and newline, lone surrogates, and marks that reverse the writing direction.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(data: io.BufferedIOBase | io.RawIOBase) -> io.TextIOWrapper:
    """The one way from a user's bytes to text. Reading it may raise `UnicodeError`."""
    from charset_normalizer import from_bytes

    stream = io.BufferedReader(data, _SAMPLE_BYTES)
    if len(sample := stream.peek()) == _SAMPLE_BYTES:
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]  # whole lines, in UTF-16 too
    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Left to itself, it takes a short Russian name in UTF-8 for a code page.
    ranked = [match.encoding for match in fitting] or ["utf_8"]
    return io.TextIOWrapper(stream, "utf_8_sig" if "utf_8" in ranked else ranked[0])


def for_system(text: str) -> str:
    """As a file name or an argument, this is UTF-8 whatever the host's locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def printable(text: str) -> str:
    """Makes escape sequences visible, so that they cannot drive a terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
