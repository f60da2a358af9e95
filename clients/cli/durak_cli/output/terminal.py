"""Prints all of the commands' text, and escapes the control codes in users' names and logs."""

import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from rich.cells import cell_len

from durak_referee.errors import ArenaError
from durak_referee.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import Console

PLAIN_PROGRESS_EVERY = 10.0
# A white face keeps the black suits readable on a dark terminal.
_STYLES = {"DH": "red on bright_white", "CS": "black on bright_white"}

T = TypeVar("T")


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console  # It is slow to load, and --json does not need it.

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str = "", style: str | None = None) -> None:
    """Prints a result on standard output."""
    console().print(printable(text), style=style)


def say_cards(text: str, style: str | None = None) -> None:
    """Prints a result, with each card in the colour of its suit."""
    line = console().render_str(printable(text), style=style or "")
    for suits, colour in _STYLES.items():
        line.highlight_regex(rf"\b(?:[6-9TJQKA]|10)[{suits}]\b", f"not bold not dim {colour}")
    console().print(line)


def say_note(text: str, indent: int) -> None:
    """Prints a bot's note on a move."""
    say(f"{' ' * indent}note: {one_line(text)}", style="italic")


def note(text: str, style: str | None = None) -> None:
    """Prints progress or a warning on standard error."""
    console(stderr=True).print(printable(text), style=style)


def say_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say_csv(text: str) -> None:
    """Prints text that is meant for a file: always in UTF-8, and with an error if that fails."""
    if not sys.stdout:
        raise ArenaError("cannot write to standard output: it is closed")
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.write(text.encode())
    except OSError as error:
        raise ArenaError(f"cannot write to standard output: {error.strerror}") from None


def say_token(token: str) -> None:
    say_csv(f"{token}\n")


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def titled(parts: Mapping[str, T]) -> Iterator[T]:
    """Yields the parts. If there are several, it prints the title of each first."""
    for index, (title, part) in enumerate(parts.items()):
        if len(parts) > 1:
            say(f"\n{title}" if index else title, style="bold")
        yield part


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with `>` aligns its column right. No cell is ever cut or wrapped."""
    lines = [[h.lstrip(">") for h in headers], *([one_line(str(c)) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for header, cell, width in zip(headers, line, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if header.startswith(">") else cell + padding)
        say("  ".join(cells).rstrip(), style="bold" if line is lines[0] else None)


class Progress:
    """Shows a growing count: as a bar on a terminal, and elsewhere as a line now and then."""

    def __init__(self, total: int | None, unit: str, done: int = 0) -> None:
        self.total, self.unit = total, unit
        self.done = self._done_before = done
        self.status = ""
        self._shown = self._started = monotonic()
        self._redraw: Callable[[], None] = self._plain_line

    def advance(self, count: int) -> None:
        self.done += count
        self._redraw()

    def _words(self) -> str:
        of = "" if self.total is None else f" of {self.total:,}"
        return f"{self.done:,}{of} {self.unit}  {self.status}".rstrip()

    def _plain_line(self) -> None:
        if monotonic() - self._shown > PLAIN_PROGRESS_EVERY:
            self._shown = monotonic()
            left = ""
            if self.total and (since := self.done - self._done_before) > 0:
                seconds = (self._shown - self._started) * (self.total - self.done) / since
                left = f"  ({timedelta(seconds=round(seconds))} left)"
            note(self._words() + left)

    @contextmanager
    def shown(self) -> Iterator["Progress"]:
        if not sys.stderr.isatty():
            yield self
            return
        from rich import progress  # It is slow to load, and only a terminal needs it.

        with progress.Progress(
            progress.BarColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        ) as bar:
            bar.console.show_cursor()  # Otherwise Ctrl-Z would leave the shell without a cursor.
            task = bar.add_task(self._words(), total=self.total, completed=self.done)
            self._redraw = lambda: bar.update(task, completed=self.done, description=self._words())
            yield self
