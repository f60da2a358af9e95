"""A bot that does not start is told why, outside the sandbox as inside it."""

import os
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support import durak, sdk_bot, write_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.bots.manifest import read_manifest
from durak_referee.bots.programs import command_for
from durak_referee.errors import BotError
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec, Sandbox

SDK_BOT = b"from durak_client import run\nrun(lambda turn: turn.legal_moves[0])\n"
TRUE = Path(shutil.which("true")).read_bytes()
RUN = {"bot.toml": b'run = "bot.py"'}
CASES = {
    "a module": ({"bot.py": b"import torchh"}, "bot.py", "library or runtime.*torchh"),
    "a library": ({"bot": TRUE.replace(b"libc.so.6\0", b"libQ.so.6\0")}, "bot", "runtime.*libQ"),
    "a loader": ({"bot": TRUE.replace(b"/ld-linux", b"/ld-liqux")}, "bot", "library or runtime"),
    "a command": ({"bot": b"#!/bin/sh\nsnake"}, "bot", "library or runtime.*snake"),
    "not built": ({"bot.toml": b'run = "bot"\nfiles = ["bot"]'}, ".", "build it first"),
    "no run": ({"bot.py": b"def choose(turn): pass"}, "bot.py", r"must call run\(choose\)"),
    "a shadow": (RUN | {"bot.py": SDK_BOT, "socket.py": b""}, ".", "socket.py hides Python's"),
    "a shadow beside a harmless one": (
        RUN | {"bot.py": SDK_BOT, "antigravity.py": b"", "dataclasses.py": b""},
        ".",
        "dataclasses.py hides Python's",
    ),
    "UTF-16": ({"bot.py": SDK_BOT.decode().encode("utf-16")}, "bot.py", "save it as UTF-8"),
    ".txt": ({"bot.py.txt": SDK_BOT}, "bot.py.txt", r"bot\.py\.txt is not.*added \.txt"),
    "a hidden .txt": ({"bot.py.txt": SDK_BOT}, "bot.py", "rename it to bot.py"),
    ".txt in a folder": (RUN | {"bot.py.txt": SDK_BOT}, ".", "rename it to bot.py"),
    "bot.toml.txt": ({"bot.toml.txt": b""}, ".", "rename it to bot.toml"),
    "a capital": (RUN | {"Bot.py": SDK_BOT}, ".", "There is Bot.py.*rename it to bot.py"),
    "a capital in a bare word": ({"bot.toml": b'run = "bot"', "BOT": TRUE}, ".", "There is BOT,"),
    "a capital in an argument": (
        {"bot.toml": b'run = "python bot.py"', "Bot.py": SDK_BOT},
        ".",
        "There is Bot.py",
    ),
    "a capital in a folder": (
        {"bot.toml": b'run = "src/bot.py"', "Src/bot.py": SDK_BOT},
        ".",
        "There is Src,",
    ),
    "a capital in files": (
        {"bot.toml": b'run = "python x.py"\nfiles = "x.py"', "X.py": SDK_BOT},
        ".",
        "There is X.py",
    ),
    "a notebook": ({"nb.ipynb": b"{}"}, "nb.ipynb", r"nb\.ipynb is not.*notebook: export it"),
    "source": ({"bot.cpp": b"int main() {}"}, "bot.cpp", "source code: build it"),
    "7z": ({"bot.7z": b"7z"}, "bot.7z", "use zip or tar.gz"),
}


def play(argument, limits=None):
    with open_bots([argument, "greedy"], staged=bool(limits)) as bots:
        return play_match(MatchSpec(bots, "1", range(1), mirrored=False, sandbox=limits))


@pytest.mark.parametrize("in_sandbox", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_cause_and_the_fix_are_named(tmp_path, request, case, in_sandbox):
    if in_sandbox:
        request.getfixturevalue("sandbox")
    if sys.platform != "linux" and case in ("a library", "a loader"):
        pytest.skip("it takes a Linux binary")
    if sys.platform != "linux" and "capital" in case:
        pytest.skip("it takes a file system in which capitals matter")
    files, argument, words = CASES[case]
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        (tmp_path / name).chmod(0o755)
    with pytest.raises(BotError, match=words):
        play(str(tmp_path / argument), Sandbox() if in_sandbox else None)


@pytest.mark.parametrize("name", ["socket.py", "struct.py"])
def test_a_bot_named_like_a_standard_module_is_told_so(tmp_path, name):
    with pytest.raises(BotError, match=f"{name} hides Python's module"):
        play(str(sdk_bot(tmp_path / name)))


@pytest.mark.parametrize(("name", "code_page"), [("бот.py", "cp866"), ("Michał.py", "cp852")])
def test_a_name_in_a_zips_dos_code_page_is_named_as_the_near_miss(tmp_path, name, code_page):
    path, stand_in = tmp_path / "bot.zip", "#" * len(name)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bot.toml", f'run = "{name}"')
        archive.writestr(stand_in, SDK_BOT)
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), name.encode(code_page)))
    said = durak("match", path, "greedy", "--no-sandbox", status=1).stderr
    assert f"There is {name.encode(code_page).decode('cp437')}, which may be {name}" in said


def test_a_near_miss_is_never_sought_outside_the_bots_folder(tmp_path):
    write_bot(tmp_path / "Secret/file", "")
    folder = write_bot(tmp_path / "it/bot.toml", 'run = "../secret/../it/bot.py"').parent
    with pytest.raises(BotError, match="there is no file") as caught:
        command_for(read_manifest(folder, "it"), seen_at="/bot")
    assert "Secret" not in str(caught.value)


def test_python_is_no_near_miss_of_a_folder_where_the_path_lacks_it(tmp_path, monkeypatch):
    (tmp_path / "Python").mkdir()
    write_bot(tmp_path / "bot.toml", 'run = "python bot.py"')
    monkeypatch.setenv("PATH", "")
    assert command_for(read_manifest(tmp_path, "it")) == [sys.executable, "bot.py"]


def test_a_name_that_hides_nothing_in_use_is_not_blamed_for_a_crash(tmp_path):
    with pytest.raises(BotError) as caught:
        play(str(sdk_bot(tmp_path / "turtle.py", before="1 / 0")))
    assert str(caught.value).endswith("did not start: it exited with status 1 before it connected")


def test_a_shell_script_from_windows_runs_where_it_is(tmp_path):
    sdk_bot(tmp_path / "bot.py", before="assert sys.argv[1:] == ['a b']")
    lines = [
        "\ufeff#!/bin/sh",
        'cd "$(dirname "$0")"',
        f'{shlex.quote(sys.executable)} bot.py "$@"',
    ]
    script = write_bot(tmp_path / "go.sh", "\r\n".join([*lines, ""]))
    assert play(shlex.join([str(script), "a b"])).games[0].fault is None
    assert script.read_bytes().count(b"\r") == 3


@pytest.mark.parametrize("packed", [False, True])
def test_the_hosts_locale_decides_no_game(tmp_path, packed):
    folder = tmp_path / "mine"
    sdk_bot(folder / "бот.py", "print('trump', sys.argv[1], open('масть').read())")
    (folder / "масть").write_text("♠")
    (folder / "bot.toml").write_text('run = "бот.py ♥"')
    bot = shutil.make_archive(str(folder), "gztar", folder) if packed else folder
    # Python's own name for a locale without UTF-8, which every machine has.
    ascii_host = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    env = os.environ | ascii_host | {"PYTHONIOENCODING": "latin-1"}
    done = durak("match", bot, "greedy", "--deals", 1, "--no-mirror", "--logs", tmp_path, env=env)
    assert "forfeited" not in done.stderr
    assert re.fullmatch("(trump ♥ ♠\n)+", (tmp_path / "mine.log").read_text())
