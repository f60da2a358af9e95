"""The private file in which an import keeps the tokens of its new members."""

import os
from itertools import count
from pathlib import Path

from durak_ladder.store.files import flush
from durak_referee.errors import ArenaError


def save_tokens(text: str, roster: Path, data: Path) -> Path:
    """Writes a new file beside the roster, or in the data folder if there is no such place."""
    roster = roster.resolve()  # /dev/stdin can be a file, or a pipe
    has_place = roster.is_file() and os.access(roster.parent, os.W_OK)
    stem = roster.parent / roster.stem if has_place else data / "roster"
    names = (Path(f"{stem}-tokens{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        path.touch(0o600, exist_ok=False)
        try:
            path.write_bytes(text.encode("utf_8_sig"))  # or Excel would garble the names
            flush(path)
            flush(path.parent)
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise ArenaError(f"nothing is imported: cannot write {path}: {error.strerror}") from None
    return path
