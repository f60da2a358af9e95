"""Opens the files of --record, --logs, --html and `download`.

Each flag may replace an earlier output of its own kind, and refuses to overwrite anything else.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path

from durak_ladder.local.tournament_folder import is_tournament_file
from durak_ladder.records.files import RecordWriter, is_stream
from durak_referee.errors import ArenaError
from durak_referee.running.log_file import is_own_log
from durak_referee.spec import BotSpec
from durak_rules.files import MAX_LINE
from durak_rules.records import Record, RecordError


def open_record(
    path: Path | None, bots: Iterable[BotSpec]
) -> AbstractContextManager[RecordWriter | None]:
    if not path:
        return nullcontext()
    _require_replaceable(path, "--record", "a record file", _is_records, bots)
    return closing(RecordWriter(path))


def check_log(path: Path, bots: Sequence[BotSpec], record: Path | None) -> None:
    if record and os.path.realpath(path) == os.path.realpath(record):
        raise ArenaError(f"--logs and --record would both write {path}: change one of them")
    _require_replaceable(
        path, "--logs", "an unchanged log of an earlier run", lambda _: is_own_log(path), bots
    )


def write_page(path: Path, html: str) -> None:
    _require_replaceable(path, "--html", "a replay page", _is_replay_page, ())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if is_stream(path) else "wb") as file:
            file.write(html.encode(errors="replace"))
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None


def write_new(path: Path, data: bytes) -> None:
    """Writes a file whole or not at all, unless it is there with the same content."""
    draft = path.with_name(f".{path.name}.part")
    try:
        if os.path.lexists(path) and path.read_bytes() != data:
            raise ArenaError(f"{path} is in the way: move it, or choose another name with --out")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None


def _require_replaceable(
    path: Path, flag: str, kind: str, is_kind: Callable[[bytes], bool], bots: Iterable[BotSpec]
) -> None:
    real = Path(os.path.realpath(path))  # This resolves `new/../x` even if `new` is missing.
    if is_stream(path) or not os.path.isfile(real):
        return
    try:
        with real.open("rb") as file:
            head = file.read(MAX_LINE)
        if owner := next((bot for bot in bots if any(map(real.samefile, bot.sources))), None):
            reason = f"is a file of the bot {owner.name}"
        elif is_tournament_file(real):
            reason = "belongs to a tournament"
        elif head.strip() and not is_kind(head):
            reason = f"is not {kind}"
        else:
            return
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None
    raise ArenaError(
        f"{flag} would overwrite {path}, which {reason}: move it, or choose another name"
    )


def _is_records(head: bytes) -> bool:
    with suppress(RecordError, UnicodeError):
        return bool(Record.parse(head.lstrip().partition(b"\n")[0].decode()))
    return False


def _is_replay_page(head: bytes) -> bool:
    return b" Durak Arena</title>" in head and b'<select id="game">' in head
