"""Unpacks a zip or tar.gz from a stranger, in bounded memory and space."""

import gzip
import posixpath
import re
import shutil
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from durak_referee.bots.programs import is_program
from durak_referee.errors import BotError, HostError
from durak_referee.text import for_system

MAX_PACKED = 200 * 10**6
MAX_UNPACKED = 10**9
MAX_FILES = 20_000
MAX_DEPTH = 40
ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")
TOO_LARGE = "the bot is over the limit of 1 GB unpacked: leave out what it does not need to run"
TOO_MANY = "the bot is over the limit of 20,000 files: leave out what it does not need to run"
TOO_LARGE_PACKED = "the bot is over the limit of 200 MB packed: leave out what it does not need"
LOG_RECEIPTS = ".durak-logs"
"""The folder in which `--logs` notes which of the files beside it are its own."""

_LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "__pycache__", ".git", LOG_RECEIPTS)
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
_ZIP_INDEX_BYTES = 6 * 10**6
_TAR_HEADER_BYTES = 64 * 1024
_TAR_PADDING_BYTES = 2**20
_LINK_BYTES = 1000
_LINKS_IN_A_ROW = 10


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def is_litter(name: str) -> bool:
    """Returns whether this is one of the files that systems and tools drop into folders."""
    return name in _LITTER or name[:2] == "._"


def link_error(name: str) -> BotError:
    return BotError(
        f"{name[:200]} is a link to no file of the archive, or a special file: "
        "pack what it stands for, or leave it out with `files` in bot.toml"
    )


def unpack(archive: Path, into: Path) -> tuple[Path, set[Path]]:
    """Returns the bot's folder, which the archive may wrap in others, and the placeholders.

    No link is ever made. A link to a file of the archive becomes a copy, and any other link or
    special file becomes an empty placeholder.
    """
    if archive.stat().st_size > MAX_PACKED:
        raise BotError(TOO_LARGE_PACKED)
    with archive.open("rb") as file:
        magic = file.read(2)
        file.seek(0)
        try:
            if magic == b"PK":
                entries = _zip_entries(file)
            else:
                packed = magic == b"\x1f\x8b"
                entries = _tar_entries(gzip.GzipFile(fileobj=file) if packed else file)
            placeholders = _write_all(entries, into)
        except (*_DAMAGED, ValueError, NotImplementedError) as error:
            raise BotError(f"not a whole zip or tar.gz ({error}): pack it again") from None
    while len(inside := list(into.iterdir())) == 1 and inside[0].is_dir():
        into = inside[0]
    return into, placeholders


class _Entry(NamedTuple):
    name: str
    size: int
    mode: int
    data: IO[bytes] | None
    """A folder or a link has no data."""
    link: str | None = None
    """The name in the archive that a link leads to. It is empty for a special file."""


class _LimitedReader:
    """Refuses to read more than `bytes_left`, because zipfile and tarfile trust headers' sizes."""

    def __init__(self, file: IO[bytes] | BufferedIOBase, bytes_left: int, complaint: str) -> None:
        self._file, self.bytes_left, self._complaint = file, bytes_left, complaint
        self.last = b""

    def read(self, size: int = -1) -> bytes:
        if size > self.bytes_left:
            raise BotError(self._complaint)
        self.last = self._file.read(self.bytes_left if size < 0 else size)
        self.bytes_left -= len(self.last)
        return self.last

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == 0 and not 0 <= offset <= 2 * MAX_UNPACKED:
            raise ValueError("an offset is out of range")
        return self._file.seek(offset, whence)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _zip_entries(file: IO[bytes]) -> Iterator[_Entry]:
    limited = _LimitedReader(file, _ZIP_INDEX_BYTES, TOO_MANY)
    with zipfile.ZipFile(cast(IO[bytes], limited)) as archive:
        limited.bytes_left = 2 * MAX_UNPACKED
        entries = archive.infolist()
        if sum(not entry.filename.endswith(("/", "\\")) for entry in entries) > MAX_FILES:
            raise BotError(TOO_MANY)
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED:
            raise BotError(TOO_LARGE)
        for entry in entries:
            name, mode = entry.filename, entry.external_attr >> 16
            if not entry.flag_bits & 0x800:  # macOS writes UTF-8 without saying so.
                with suppress(UnicodeError):
                    name = name.encode("cp437").decode()
            if entry.flag_bits & 1:
                raise BotError("the zip has a password: pack it again without one")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BotError("the zip uses an unusual compression: pack it again with deflate")
            if name.endswith(("/", "\\")):
                yield _Entry(name, 0, 0, None)
            elif stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
                with archive.open(entry) as data:
                    target = data.read(_LINK_BYTES).decode(errors="surrogateescape")
                link = _link_target(name, target) if stat.S_ISLNK(mode) else ""
                yield _Entry(name, 0, 0, None, link)
            else:
                with archive.open(entry) as data:
                    yield _Entry(name, entry.file_size, mode, data)


def _tar_entries(file: IO[bytes] | BufferedIOBase) -> Iterator[_Entry]:
    limited = _LimitedReader(file, _TAR_HEADER_BYTES, "the archive has an oversized header")
    with tarfile.open(fileobj=cast(IO[bytes], limited), mode="r:", encoding="utf-8") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}
            limited.bytes_left = MAX_UNPACKED
            if entry.isdir() or (entry.isreg() and not entry.issparse()):
                yield _Entry(entry.name, entry.size, entry.mode, archive.extractfile(entry))
            else:
                target = entry.linkname[:_LINK_BYTES]
                link = _link_target(entry.name, target) if entry.issym() else target * entry.islnk()
                yield _Entry(entry.name, entry.size, 0, None, link)
            limited.bytes_left = _TAR_HEADER_BYTES
    # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
    if limited.last != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it breaks off")
    file.read(_TAR_PADDING_BYTES)


def _link_target(name: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), target))


def _write_all(entries: Iterator[_Entry], into: Path) -> set[Path]:
    size = files = 0
    folders: set[tuple[str, ...]] = set()
    links: dict[Path, Path | None] = {}
    for count, entry in enumerate(entries):
        parts = _safe_parts(entry.name)
        size += entry.size
        files += entry.data is not None or entry.link is not None
        folders.update(parts[:depth] for depth in range(1, len(parts)))
        if size > MAX_UNPACKED or entry.size < 0:
            raise BotError(TOO_LARGE)
        if files > MAX_FILES or len(folders) > MAX_FILES or count > 2 * MAX_FILES:
            raise BotError(TOO_MANY)
        if any(map(is_litter, parts)):
            continue
        path = into.joinpath(*parts)
        if entry.link is not None:
            links[path] = None
            with suppress(BotError):  # The link leads out of the archive.
                links[path] = into.joinpath(*_safe_parts(entry.link))
        elif entry.data is not None:
            with _writing(path, entry.name), path.open("wb") as file:
                shutil.copyfileobj(entry.data, file)
            path.chmod(0o755 if entry.mode & 0o100 or is_program(path) else 0o644)
    return _replace_links(links, into, MAX_UNPACKED - size)


def _replace_links(links: dict[Path, Path | None], into: Path, room: int) -> set[Path]:
    originals = {}
    for path, target in links.items():
        for _ in range(_LINKS_IN_A_ROW):
            target = target and links.get(target, target)
        if path.exists():
            raise link_error(str(path.relative_to(into)))
        if target and target not in links and target.is_file():
            originals[path] = target
    if sum(original.stat().st_size for original in originals.values()) > room:
        raise BotError(TOO_LARGE)
    for path in links:
        with _writing(path, str(path.relative_to(into))):
            path.open("wb").close()
            if path in originals:
                shutil.copy(originals[path], path)
    return links.keys() - originals


@contextmanager
def _writing(path: Path, name: str) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        raise BotError(f"{name[:200]} is both a file and a folder") from None
    except gzip.BadGzipFile:
        raise
    except OSError as error:
        raise HostError(f"cannot unpack the bot: {error.strerror}") from None


def _safe_parts(name: str) -> tuple[str, ...]:
    path = unicodedata.normalize("NFC", name).replace("\\", "/")
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    if re.match(r"/|[A-Za-z]:/", path) or ".." in parts:
        raise BotError(f"{name[:200]} points outside the bot's folder: pack it with relative paths")
    sizes = [len(part.encode(errors="replace")) for part in parts]
    if len(parts) > MAX_DEPTH or sum(sizes) > 1000 or max(sizes, default=0) > 255:
        raise BotError(f"the path {name[:200]} is too long or too deep")
    return tuple(map(for_system, parts))
