"""Uploads work as people really make them."""

import os
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
import unicodedata
import zipfile
from pathlib import Path

import pytest

from durak_referee.bots.arguments import find_bot
from durak_referee.bots.packing import digest_of, left_out_notice, left_out_of, pack, stage
from durak_referee.bots.programs import command_for
from durak_referee.errors import BotError

BOT = {
    "bot.toml": 'name = "Zoë"\nrun = "bin/my bot"\n'.encode(),
    "bin/my bot": "#!/bin/sh\ncat 'modèle/poids.txt'\n".encode(),
    "modèle/poids.txt": b"weights",
}


def nfd(text):
    return unicodedata.normalize("NFD", text)


def folder_of(tmp_path, files):
    folder = Path(tempfile.mkdtemp(dir=tmp_path), "my-bot")
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def zip_of(tmp_path, files):
    path = Path(tempfile.mkdtemp(dir=tmp_path), "my-bot.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)  # This sets no executable bit.
    return path


def staged(tmp_path, upload):
    return stage(upload, upload.name, Path(tempfile.mkdtemp(dir=tmp_path), "files"))


def submitted(tmp_path, path):
    scratch = Path(tempfile.mkdtemp(dir=tmp_path))
    return staged(tmp_path, pack(find_bot(str(path), scratch / "unpacked"), scratch))


def output_of(bot):
    return subprocess.check_output(command_for(bot, bot.folder), cwd=bot.folder, timeout=60)


def contents(bot):
    return {path.relative_to(bot.folder).as_posix() for path in Path(bot.folder).rglob("*")}


def renamed(rename):
    return {rename(name): data for name, data in BOT.items()}


WRAPPED = renamed("my-bot/{}".format)
WINDOWS_SCRIPT = BOT["bin/my bot"].replace(b"\n", b"\r\n")
ZIPS = {
    "its contents": BOT,
    "the folder": WRAPPED,
    "the folder and a README": WRAPPED | {"README.md": b"Hello"},
    "by Finder": WRAPPED | {"__MACOSX/my-bot/._bot.toml": b"x", "my-bot/.DS_Store": b"x"},
    "backslashes": {"my-bot\\": b""} | renamed(lambda name: f"my-bot/{name}".replace("/", "\\")),
    "decomposed accents": renamed(nfd),
    "in another order": dict(reversed(BOT.items())),
    "a CRLF shebang": BOT | {"bin/my bot": WINDOWS_SCRIPT},
    "a BOM before the shebang": BOT | {"bin/my bot": b"\xef\xbb\xbf" + WINDOWS_SCRIPT},
    "dot-names": BOT | {".env": b"x", ".ssh/id": b"x", "bin/.history": b"x"},
    "the folder and a dot-folder": WRAPPED | {".old/bot.toml": b"x"},
    "a virtual environment": BOT | {".venv/pyvenv.cfg": b"", ".venv/lib/more.py": b""},
}


@pytest.mark.parametrize("route", [staged, submitted])
@pytest.mark.parametrize("way", ZIPS)
def test_a_bot_runs_and_is_the_same_version_however_it_was_zipped(tmp_path, way, route):
    bot = route(tmp_path, zip_of(tmp_path, ZIPS[way]))
    assert (bot.name, output_of(bot)) == ("Zoë", b"weights")
    assert contents(bot) == {*BOT, "bin", "modèle"}
    assert digest_of(bot) == digest_of(submitted(tmp_path, folder_of(tmp_path, BOT)))


@pytest.mark.parametrize("kind", ["gztar", "tar"])
@pytest.mark.parametrize("base", [".", "my-bot"])
def test_a_tar_is_the_same_version_as_its_folder(tmp_path, kind, base):
    folder = folder_of(tmp_path, BOT)
    root = folder if base == "." else folder.parent
    bot = staged(tmp_path, Path(shutil.make_archive(str(tmp_path / "bot"), kind, root, base)))
    assert output_of(bot) == b"weights"
    assert digest_of(bot) == digest_of(submitted(tmp_path, folder))


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize("route", [staged, submitted])
def test_an_archive_with_links_is_the_same_version_as_its_folder(tmp_path, route, kind):
    folder = folder_of(tmp_path, BOT | {"venv/pyvenv.cfg": b"", "venv/lib/more.py": b""})
    os.link(folder / "modèle/poids.txt", folder / "hard")
    links = {
        "bin/soft": "../hard",
        "chain": "bin/soft",
        "venv/lib64": "lib",
        "venv/python": sys.executable,
        "__pycache__": "/nowhere",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    if kind == "tar":
        archive = Path(shutil.make_archive(str(tmp_path / "b"), "gztar", folder))
    else:
        entries = {zipfile.ZipInfo(name): target for name, target in links.items()}
        for entry in entries:
            entry.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive = zip_of(tmp_path, BOT | {"venv/pyvenv.cfg": b"", "hard": b"weights"} | entries)
    bot = route(tmp_path, archive)
    assert digest_of(bot) == digest_of(submitted(tmp_path, folder))
    assert Path(bot.folder, "chain").read_bytes() == b"weights"
    assert not any(path.is_symlink() for path in Path(bot.folder).rglob("*"))


def test_a_link_that_files_leaves_out_is_no_reason_to_refuse_an_archive(tmp_path):
    folder = folder_of(tmp_path, BOT | {"bot.toml": BOT["bot.toml"] + b'files = ["bin", "mod*"]'})
    (folder / "data").symlink_to(tmp_path)
    bot = staged(tmp_path, Path(shutil.make_archive(str(tmp_path / "b"), "gztar", folder)))
    assert contents(bot) == {*BOT, "bin", "modèle"}


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (r"bot.py --match '\d+'", ["bot.py", "--match", r"\d+"]),
        (r'bot.py "\d\w" \d+ a\\b \bin', ["bot.py", r"\d\w", r"\d+", r"a\b", r"\bin"]),
        (r"bot.py two\ words \"q\" ''", ["bot.py", "two words", '"q"', ""]),
        (r".\bot.py --model=net\a.npz net\b.npz", ["./bot.py", "--model=net/a.npz", r"net\b.npz"]),
        (r"""bot.py "net\a b" 'net\a b'""", ["bot.py", "net/a b", "net/a b"]),
    ],
)
def test_a_backslash_is_mended_only_in_the_name_of_one_of_the_bots_files(tmp_path, run, words):
    files = dict.fromkeys(["bot.py", "net/a.npz", "net/a b"], b"")
    folder = folder_of(tmp_path, files | {"bot.toml": f"run = '''{run} '''".encode()})
    assert find_bot(str(folder), tmp_path).run == submitted(tmp_path, folder).run == tuple(words)


def test_utf8_names_are_read_from_a_zip_that_does_not_flag_them(tmp_path):
    path = zip_of(tmp_path, renamed(lambda name: name.replace("è", "@@")))
    path.write_bytes(path.read_bytes().replace(b"mod@@le", "modèle".encode()))
    assert output_of(staged(tmp_path, path)) == b"weights"


def test_another_content_name_or_file_is_another_version(tmp_path):
    extras = [{}, {"a": b"1"}, {"a": b"2"}, {"b": b"1"}]
    assert len({digest_of(staged(tmp_path, zip_of(tmp_path, BOT | e))) for e in extras}) == 4


def test_one_file_is_the_same_version_renamed_or_zipped(tmp_path):
    source = b"import random\nprint(random.choice([7]))\n"
    folder = folder_of(tmp_path, {"random.py": source, "Mon bot é.PY": source})
    uploads = [*folder.iterdir(), zip_of(tmp_path, {"src/other.py": source})]
    bots = [submitted(tmp_path, upload) for upload in uploads]
    assert {bot.name for bot in bots} == {"random", "Mon bot é", "other"}
    assert len(set(map(digest_of, bots))) == 1
    assert {output_of(bot) for bot in bots} == {b"7\n"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a binary that runs from a copy")
def test_a_binary_that_lost_its_executable_bit_runs(tmp_path):
    files = {"bot.toml": b'run = "./echo hello"', "echo": Path("/bin/echo").read_bytes()}
    assert output_of(staged(tmp_path, zip_of(tmp_path, files))) == b"hello\n"


@pytest.mark.parametrize(
    "manifest",
    [
        b"\xef\xbb\xbf" + BOT["bot.toml"],
        BOT["bot.toml"].replace(b"\n", b"\r\n"),
        BOT["bot.toml"].decode().encode("utf-16"),
        BOT["bot.toml"].decode().encode("cp1252"),
        BOT["bot.toml"].replace(b" ", "\N{NO-BREAK SPACE}".encode()),
        "Name = 'Zoë'\nRun = '.\\bin\\my bot'".encode(),
    ],
    ids=["BOM", "CRLF", "UTF-16", "ANSI", "no-break spaces", "capitals and backslashes"],
)
def test_a_manifest_is_read_as_people_save_it(tmp_path, manifest):
    bot = submitted(tmp_path, folder_of(tmp_path, BOT | {"bot.toml": manifest}))
    assert (bot.name, output_of(bot)) == ("Zoë", b"weights")


@pytest.mark.parametrize(("typed", "on_disk"), [(nfd, str), (str, nfd), (nfd, nfd)])
def test_accents_in_a_manifest_find_their_files_in_either_form(tmp_path, typed, on_disk):
    manifest = typed('run = "zoë.sh 7"\nfiles = ["zoë.sh", "modèle/*"]').encode()
    files = {on_disk("zoë.sh"): b"#!/bin/sh\necho $1", on_disk("modèle/a"): b""}
    folder = folder_of(tmp_path, files | {"bot.toml": manifest})
    bot = submitted(tmp_path, folder)
    assert output_of(bot) == output_of(find_bot(str(folder), tmp_path)) == b"7\n"
    assert "modèle/a" in contents(bot)


@pytest.mark.parametrize("patterns", ['["bin", "modèle/*.txt"]', "['bin\\*', '**/poids.*']"])
def test_only_the_listed_files_are_kept(tmp_path, patterns):
    files = BOT | {"modèle/big.ckpt": b"x", "src/secret.c": b"x"}
    files["bot.toml"] += f"files = {patterns}".encode()
    from_folder = submitted(tmp_path, folder_of(tmp_path, files))
    from_zip = staged(tmp_path, zip_of(tmp_path, files))
    assert contents(from_folder) == contents(from_zip) == {*BOT, "bin", "modèle"}


def test_a_star_leaves_the_repository_and_the_virtual_environment_at_home(tmp_path):
    files = BOT | {".git/config": b"", ".venv/pyvenv.cfg": b""}
    files["bot.toml"] += b'files = ["*"]'
    upload = pack(find_bot(str(folder_of(tmp_path, files)), tmp_path), tmp_path)
    with zipfile.ZipFile(upload) as archive:
        assert set(archive.namelist()) == set(BOT)


DOTTED = {".env", ".ssh/id", ".ssh/.more", "bin/.history"}


@pytest.mark.parametrize(
    ("patterns", "kept", "told"),
    [
        ("[]", [], ".env, .ssh, bin/.history."),
        ('["**/*"]', [], ".env, .ssh, bin/.history."),
        ('["./bin", "modèle"]', [], "bin/.history."),
        ('["*", ".env", "**/.hist*"]', [".env", "bin/.history"], ".ssh."),
        ('[".", ".ssh"]', [".ssh/id"], ".env, .ssh/.more, bin/.history."),
    ],
)
def test_a_dot_name_is_uploaded_only_if_files_names_it(tmp_path, patterns, kept, told):
    files = BOT | dict.fromkeys(DOTTED, b"x")
    files["bot.toml"] += f"files = {patterns}".encode()
    found = find_bot(str(folder_of(tmp_path, files)), tmp_path)
    with zipfile.ZipFile(upload := pack(found, tmp_path)) as archive:
        assert set(archive.namelist()) == {*BOT, *kept}
    from_zip = staged(tmp_path, zip_of(tmp_path, files))
    assert DOTTED & contents(from_zip) == set(kept)
    assert digest_of(from_zip) == digest_of(staged(tmp_path, upload))
    assert left_out_of(found) == from_zip.left_out
    assert f"left out: {told} If" in left_out_notice(from_zip.left_out)
    assert left_out_notice(staged(tmp_path, upload).left_out) == ""


def test_dot_names_neither_spoil_an_upload_nor_flood_its_notice(tmp_path):
    folder = folder_of(tmp_path, {"mine.py": b""} | {f".{n}": b"" for n in range(9)})
    (folder / ".link").symlink_to(tmp_path)
    bot = staged(tmp_path, Path(shutil.make_archive(str(tmp_path / "b"), "gztar", folder)))
    assert digest_of(bot) == digest_of(submitted(tmp_path, folder / "mine.py"))
    assert ".4 and 5 more" in left_out_notice(bot.left_out)
    (folder / "bot.toml").write_text('run = "mine.py"')
    assert contents(submitted(tmp_path, folder)) == {"bot.toml", "mine.py"}


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ('run = "a"\nfiles = ["build/*"]', "build it first"),
        ('run = "a"\nfiles = ["*.b"]', r"only dot-names: name \.b itself"),
        ('run = "a"\nfiles = ["../a"]', "only name things in its folder"),
        ('run = "a"\nfiles = ["/a"]', "only name things in its folder"),
        (r'run = "target\release\bot"', "write paths with /"),
    ],
)
def test_a_wrong_path_in_a_manifest_is_explained(tmp_path, manifest, words):
    with pytest.raises(BotError, match=words):
        staged(tmp_path, zip_of(tmp_path, {"bot.toml": manifest, "a": b"", ".b": b""}))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf8_is_named(tmp_path):
    with pytest.raises(BotError, match=r"caf.* is not UTF-8"):
        submitted(tmp_path, folder_of(tmp_path, BOT | {os.fsdecode(b"caf\xe9"): b""}))


@pytest.mark.parametrize(
    ("head", "words"),
    [
        (b"MZ\x90\x00", "mine is built for Windows, but this machine is Linux on x86_64"),
        (b"\xcf\xfa\xed\xfe", "mine is built for macOS"),
        (b"\x7fELF".ljust(18, b"\0") + b"\xb7\0", "built for Linux on aarch64"),
        (b"int main() {}", "mine is not a program"),
        (b"#!", "is not a program"),
        (b"#!/usr/bin/env no-such-runtime\n", "needs no-such-runtime, which is not installed"),
    ],
)
def test_a_program_that_cannot_run_here_is_told_why(tmp_path, monkeypatch, head, words):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(BotError, match=words):
        command_for(submitted(tmp_path, folder_of(tmp_path, {"mine": head}) / "mine"), "/bot")
