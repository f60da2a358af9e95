"""Text from users: read however it was saved, and shown without its control characters."""

import codecs
import re

# All controls but tab and newline, lone surrogates, and marks that reverse the writing direction.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def encoding_of(start: bytes) -> str:
    """Notepad and PowerShell write UTF-16 or a BOM without asking."""
    utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if utf16 else "utf-8-sig"


def printable(text: str) -> str:
    """Makes escape sequences visible, so that they cannot drive a terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")
