"""Hands turns to a program as lines, and its answers to the referee."""

import re
import sys
from collections import deque
from collections.abc import Iterator
from time import monotonic

from durak_client import wire
from durak_client.lines import text
from durak_client.lines.program import Program
from durak_client.play import REPLY_EVERY
from durak_client.turn import Turn
from durak_rules import IllegalMoveError, Move, NotationError
from durak_rules.position import RULES

START, PING = f"start rules={RULES}\n".encode(), b"ping\n"
LONGEST_PATIENCE = 0.5
MOST_RESTARTS = 3
"""Of a program that has hardly answered anything."""

_USE_STDERR = "Standard output is for answers alone: print all else to standard error"


class _OutOfStep(Exception):
    """From here on, there is no telling which line answers which turn."""


class Bridge:
    def __init__(self, command: list[str]) -> None:
        """Returns once the program reads its input, so that its start-up is on no clock."""
        self._command = command
        self._answered = self._restarts = 0
        self._given_up = ""
        self._start()
        while not self._program.has_read_all:
            if lines := self._program.exchange(0.002):
                sys.exit(f"Before any turn it printed {_quoted(lines[0])}. {_USE_STDERR}.")
            if self._program.has_ended():
                self._program.exit_alike()

    def replies(self, batch: wire.Response) -> Iterator[list[bytes]]:
        turns = deque(map(Turn, batch.turns))
        news = b"".join(map(text.over_line, batch.games_over))
        while not self._given_up:
            try:
                yield from self._ask(news, turns)
                return
            except _OutOfStep as fault:
                yield [_resignation(turns.popleft(), str(fault))]
                self._restart(str(fault))
                news = b""
        if turns:
            yield [wire.resignation(turn._data, self._given_up) for turn in turns]

    def finish(self) -> None:
        if not self._given_up:
            self._program.finish()

    def _start(self) -> None:
        self._program = Program(self._command)
        self._program.tell(START)
        self._heard: deque[bytes] = deque()

    def _restart(self, why: str) -> None:
        self._program.kill()
        self._restarts += 1
        if self._restarts >= MOST_RESTARTS and self._answered < 2 * self._restarts:
            self._given_up = why
        else:
            self._start()

    def _ask(self, news: bytes, turns: deque[Turn]) -> Iterator[list[bytes]]:
        """Takes from `turns` those that are answered."""
        program, heard = self._program, self._heard
        heard += program.exchange(0)
        if heard and turns:
            raise _OutOfStep(
                f"it printed {_quoted(heard[0])} with no turn to answer. {_USE_STDERR}"
            )
        program.tell(news + b"".join(map(text.turn_line, turns)))
        if not turns:
            heard += program.exchange(0)  # what does not fit goes with the next batch
            return
        answers: list[bytes] = []
        silence, due = _Silence(program, turns[0].clock_ms), monotonic() + REPLY_EVERY
        try:
            while turns:
                lines = program.exchange(max(0, due - monotonic()) if answers else REPLY_EVERY)
                heard += lines
                while heard and turns:
                    answers.append(_answer(turns[0], heard.popleft()))
                    turns.popleft()
                    self._answered += 1
                if answers and (not turns or monotonic() > due):
                    yield answers
                    answers, due = [], monotonic() + REPLY_EVERY
                elif not (lines or answers) and program.has_ended():
                    print("The program ended with a turn still to answer.", file=sys.stderr)
                    program.exit_alike()
                silence.check(has_spoken=bool(lines))
        except _OutOfStep:
            if answers:
                yield answers
            raise


class _Silence:
    """Tells a program that thinks from one whose answer sits in its own buffer.

    The second has gone back to reading, so it takes a further line, and uses no CPU time.
    """

    def __init__(self, program: Program, clock_ms: int) -> None:
        self._program = program
        self._patience = min(LONGEST_PATIENCE, clock_ms / 8000 or LONGEST_PATIENCE)
        self._since = monotonic()
        self._cpu_at_ping: float | None = None

    def check(self, has_spoken: bool) -> None:
        if has_spoken:
            self._since, self._cpu_at_ping = monotonic(), None
        if monotonic() - self._since < self._patience:
            return
        program, before = self._program, self._cpu_at_ping
        cpu = program.cpu_seconds() if program.has_read_all else None
        self._since, self._cpu_at_ping = monotonic(), cpu
        if cpu is None or program.has_more_to_say:
            return
        if before is None or cpu - before > 0.015:  # the kernel counts in hundredths
            program.tell(PING)
        elif program.half_line:
            raise _OutOfStep(f"its answer {_quoted(program.half_line)} must end with a newline")
        else:
            raise _OutOfStep(
                "it read its turn and waits for more, but no answer has arrived. "
                "Print one line for each turn, and flush standard output after it"
            )


def _answer(turn: Turn, line: bytes) -> bytes:
    if line.isdigit() and len(line) < 4 and int(line) < len(turn.legal_moves):
        return wire.answer(turn, turn.legal_moves[int(line)])
    said = line.decode("utf-8-sig", "replace").strip()
    if re.fullmatch(r"-?[0-9]{1,20}", said):
        if 0 <= int(said) < len(turn.legal_moves):
            return wire.answer(turn, turn.legal_moves[int(said)])
        return _resignation(turn, f"its answer {said} is no move. {_choices(turn)}")
    try:
        return wire.answer(turn, Move.parse(said.replace("+", " ")))
    except IllegalMoveError as error:
        return _resignation(turn, f"its answer {_quoted(line)} is an {error}. {_choices(turn)}")
    except NotationError:
        complaint = f"it printed {_quoted(line)}, which is no move. {_USE_STDERR}"
        raise _OutOfStep(f"{complaint}. {_choices(turn)}") from None


def _choices(turn: Turn) -> str:
    legal = ",".join(map(text.move_text, turn.legal_moves))
    return f"Answer with one of legal={legal}, or its index from 0 to {len(turn.legal_moves) - 1}"


def _resignation(turn: Turn, reason: str) -> bytes:
    print(f"Game {turn.game_id}: {reason}.", file=sys.stderr)
    return wire.resignation(turn._data, reason)


def _quoted(line: bytes) -> str:
    return repr(line[:60].decode(errors="replace").strip()) + "..." * (len(line) > 60)
