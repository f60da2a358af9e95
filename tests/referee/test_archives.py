"""Wrong archives are refused with a reason, in bounded memory, and write nothing elsewhere."""

import gzip
import io
import stat
import struct
import tarfile
import tracemalloc
import zipfile
from random import Random

import pytest

from durak_referee.bots import archives
from durak_referee.bots.arguments import find_bot
from durak_referee.bots.packing import digest_of, pack, stage
from durak_referee.errors import BotError

BOT = {"bot.toml": b'run = "bot.py"', "bot.py": b"print(1)", "model": Random(1).randbytes(300)}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def header(name, **fields):
    entry = tarfile.TarInfo(name)
    for key, value in fields.items():
        setattr(entry, key, value)
    return entry.tobuf()


def tar(files, then=b""):
    blocks = [header(n, size=len(d)) + d + bytes(-len(d) % 512) for n, d in files.items()]
    return b"".join(blocks) + then + bytes(10_240)


def tar_gz(files, then=b""):
    return gzip.compress(tar(files, then), mtime=0)


def with_index_field(data, offset, layout, value):
    """Changes what a zip's index says of its last file."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(changed)


@pytest.fixture
def refuse(tmp_path):
    def check(data, words, size=None):
        upload, target = tmp_path / "upload", tmp_path / "deep" / "target"
        with upload.open("wb") as file:
            file.write(data)
            file.truncate(size)
        tracemalloc.start()
        try:
            with pytest.raises(BotError, match=words):
                stage(upload, "bot.zip", target)
            assert tracemalloc.get_traced_memory()[1] < 30 * 10**6
        finally:
            tracemalloc.stop()
        written = set(tmp_path.rglob("*")) - {upload, target.parent}
        assert all(path.is_relative_to(target) and not path.is_symlink() for path in written)
        assert sum(path.stat().st_size for path in written) < 10**6

    return check


@pytest.mark.parametrize("packed", [zipped, tar_gz])
@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "{}/out", "C:\\out"])
def test_a_path_that_leaves_the_folder_is_refused(refuse, tmp_path, packed, name):
    refuse(packed(BOT | {name.format(tmp_path): b"x"}), "points outside the bot's folder")


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_link_or_special_file_in_a_tar_is_refused(refuse, kind):
    refuse(tar_gz(BOT, header("odd", type=kind, linkname="../../upload")), "odd is a link")


@pytest.mark.parametrize("target", ["odd", ".", "{}/upload", "missing", "model/x", "x" * 999])
def test_a_link_to_no_file_of_the_archive_is_refused(refuse, tmp_path, target):
    link = header("odd", type=tarfile.SYMTYPE, linkname=target.format(tmp_path))
    refuse(tar_gz(BOT, link), "odd is a link")


def test_links_count_as_the_copies_that_they_become(refuse, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED", 50_000)
    links = [header(str(n), type=tarfile.LNKTYPE, linkname="model") for n in range(5)]
    refuse(tar_gz(BOT | {"model": bytes(10_000)}, b"".join(links)), "1 GB unpacked")


def test_a_link_in_a_zip_is_refused(refuse):
    link = zipfile.ZipInfo("odd")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    refuse(zipped(BOT | {link: b"..", "odd/out": b"x"}), "odd is a link")


@pytest.mark.parametrize("packed", [zipped, tar_gz])
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a": b"", "a/b": b""}, "both a file and a folder"),
        ({"a/b": b"", "a": b""}, "both a file and a folder"),
        ({"a" * 256: b""}, "too long or too deep"),
        ({"a/" * 41 + "b": b""}, "too long or too deep"),
        ({"a.py": b"", "b.py": b""}, "has no bot.toml"),
        ({}, "has no bot.toml"),
    ],
)
def test_files_that_make_no_bot_are_refused(refuse, packed, files, words):
    refuse(packed(files), words)


DAMAGED = {
    "a web page": b"<html>Not found</html>",
    "half a zip": zipped(BOT)[:300],
    "half a tar.gz": tar_gz(BOT)[:300],
    "a tar cut between files": tar(BOT)[:2048],
    "a tar with a wrong header": tar(BOT).replace(b"model", b"modem"),
    "a tar.gz with a wrong checksum": tar_gz(BOT)[:-8] + bytes(8),
    "a zip that understates a size": with_index_field(zipped({"a": bytes(10**7)}), 24, "<I", 9),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_archive_is_refused(refuse, damage):
    refuse(DAMAGED[damage], "not a whole zip or tar.gz")


@pytest.mark.parametrize("packed", [zipped, tar_gz])
def test_a_changed_byte_is_refused_or_changes_no_file(tmp_path, packed):
    whole, upload, rng = packed(BOT), tmp_path / "upload", Random(1)
    upload.write_bytes(whole)
    digest, refused = digest_of(stage(upload, "bot.zip", tmp_path / "whole")), 0
    for attempt in range(150):
        data = bytearray(whole)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        upload.write_bytes(data)
        try:
            assert digest_of(stage(upload, "bot.zip", tmp_path / str(attempt))) == digest
        except BotError:
            refused += 1
    assert refused > 75


def test_a_zip_with_a_password_is_refused(refuse):
    refuse(with_index_field(zipped(BOT), 8, "<H", 1), "has a password")


def test_a_zip_with_another_compression_is_refused(refuse):
    refuse(with_index_field(zipped(BOT), 10, "<H", zipfile.ZIP_LZMA), "with deflate")


def test_an_archive_over_200_mb_is_refused(refuse):
    refuse(zipped(BOT), "200 MB packed", size=200 * 10**6 + 1)


def test_a_zip_that_declares_over_1_gb_is_refused(refuse):
    refuse(with_index_field(zipped(BOT), 24, "<I", 10**9), "1 GB unpacked")


def test_a_tar_that_declares_over_1_gb_is_refused(refuse):
    refuse(tar_gz(BOT, header("big", size=10**9)), "1 GB unpacked")


def test_a_tar_header_that_declares_a_huge_name_is_refused(refuse):
    refuse(tar_gz(BOT, header("x", type=tarfile.GNUTYPE_LONGNAME, size=10**9)), "oversized header")


@pytest.mark.parametrize("count", [20_001, 500_000])
def test_a_zip_of_over_20_000_files_is_refused(refuse, count):
    one = zipped({"a": b""})
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    index = one[start:end] * count
    ending = struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, len(index), start, 0)
    refuse(one[:start] + index + ending, "20,000 files")


def test_a_tar_of_too_many_files_is_refused(refuse, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", len(BOT))
    refuse(tar_gz(BOT | {"one more": b""}), "20,000 files")


@pytest.mark.parametrize(
    ("bot", "size", "words"),
    [("big", 200 * 10**6 + 1, "200 MB packed"), (".", 10**9, "1 GB unpacked")],
)
def test_a_bot_past_a_limit_is_refused_before_it_is_sent(tmp_path, bot, size, words):
    (tmp_path / "bot.toml").write_text('run = "big"')
    with (tmp_path / "big").open("wb") as file:
        file.truncate(size)
    with pytest.raises(BotError, match=words):
        pack(find_bot(str(tmp_path / bot), tmp_path), tmp_path)
