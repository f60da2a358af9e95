"""Reads what a person types, and understands it as a move."""

import asyncio
import os
import re
import threading
from contextlib import suppress

from durak_rules import PASS, TAKE, IllegalMoveError, Move, NotationError, View
from durak_rules.illegal import broken_rule

HELP = (
    "Type a move's number, or its cards (7h, 10♥, or 7c 7h to lead both), "
    "t to take, p to pass, ? for help or q to quit."
)
MAX_LINE = 200


def typed_move(text: str, view: View) -> Move:
    """A legal move, or else an error whose message tells the person what is wrong."""
    text, moves = text.strip().lower(), view.legal_moves
    if re.fullmatch(r"[0-9]+\.?", text):
        number = int(text.rstrip("."))
        if not 1 <= number <= len(moves):
            raise NotationError(f"there is no move {number}: the list ends at {len(moves)}")
        return moves[number - 1]
    # Parts the cards of 7c7h, and joins that of 7 h.
    cards = re.sub(r"(10|[6-9tjqka])\s*([cdhs♣♦♥♠♧♢♡♤][\ufe0e\ufe0f]?)", r" \1\2 ", text)
    words = {"t": TAKE, "take": TAKE, "p": PASS, "pass": PASS}
    move = words.get(text) or Move.parse(cards)
    if move not in moves:
        raise IllegalMoveError(broken_rule(view, move))
    return move


async def read_line() -> str | None:
    """The next line of standard input, or None at its end."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        line = _blocking_line()
        with suppress(RuntimeError):  # the loop has closed meanwhile
            loop.call_soon_threadsafe(lines.put_nowait, line)

    # Ctrl-C would wait for an executor's thread, and so for the Enter key.
    threading.Thread(target=read, daemon=True).start()
    return await lines.get()


def _blocking_line() -> str | None:
    # A daemon thread inside sys.stdin would hold its lock while the interpreter exits.
    line = b""
    with suppress(OSError):
        while not line.endswith(b"\n") and (byte := os.read(0, 1)):
            line = line[:MAX_LINE] + byte
    return line.decode(errors="replace") if line else None
