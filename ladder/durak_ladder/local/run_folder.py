"""Keeps the files of a long run in its folder, so that it can go on after any interruption."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from durak_referee.errors import ArenaError

REPORT = "report.html"
ELSEWHERE = "name another folder with --out"


class RunFolder:
    kind: str
    """What messages call the run. Its settings are in the file `<kind>.json`."""
    outputs: tuple[str, ...] = (REPORT,)

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file, self._draft = path / f"{self.kind}.json", path / f".{self.kind}.tmp"
        self._files = [self.settings_file, *(path / name for name in self.outputs), self._draft]

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Creates and locks the folder. The lock ends with the process, even after `kill -9`."""
        if os.path.lexists(self.path) and not os.path.isdir(self.path):
            raise ArenaError(f"{self.path} is not a folder: {ELSEWHERE}")
        with ExitStack() as stack:
            with self.reporting():
                self.path.mkdir(parents=True, exist_ok=True)
                handle = os.open(self.path, os.O_RDONLY)
                stack.callback(os.close, handle)
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise ArenaError(
                        f"another {self.kind} is running in {self.path}: "
                        f"wait for it, or {ELSEWHERE}"
                    ) from None
                self._refuse_foreign_files()
            yield self

    def owns(self, path: Path) -> bool:
        return self.path / path.name in self._files and path.parent.resolve() == self.path.resolve()

    def write(self, name: str, text: str | Iterable[str]) -> None:
        """Replaces a file in one step, so that a crash leaves it either whole or as it was."""
        with self.reporting():
            with self._draft.open("w", encoding="utf-8", errors="replace") as file:
                file.writelines([text] if isinstance(text, str) else text)
                file.flush()
                os.fsync(file.fileno())
            self._draft.replace(self.path / name)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = error.filename or self.path
            raise ArenaError(f"cannot keep the {self.kind} in {where}: {error.strerror}") from None

    def _refuse_foreign_files(self) -> None:
        begun = os.path.lexists(self.settings_file)
        for path in filter(os.path.lexists, self._files):
            if path.is_symlink() or not path.is_file():
                raise ArenaError(f"{path} is not a plain file: move it, or {ELSEWHERE}")
            if not begun and path != self._draft:
                raise ArenaError(
                    f"{path} is in the way, and there is no {self.settings_file.name} to resume "
                    f"from: move it, or {ELSEWHERE}"
                )
