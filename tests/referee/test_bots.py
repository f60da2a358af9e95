import os
import shlex
import shutil
import sys

import pytest
from support import sdk_bot, write_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.bots.programs import command_for
from durak_referee.errors import ArenaError
from durak_referee.match import play_match
from durak_referee.spec import MatchSpec


def test_every_kind_of_bot_plays(tmp_path):
    folder = tmp_path / "my bots é"
    script = sdk_bot(folder / "the bot.py")
    (folder / "Bot.toml").write_bytes(b'\xef\xbb\xbfName = "folder"\r\nrun = "the bot.py"\r\n')
    wrapper = write_bot(
        tmp_path / "wrapper", f"#!/bin/sh\nexec {shlex.join([sys.executable, str(script)])}\n"
    )
    archives = [
        shutil.make_archive(str(tmp_path / "packed"), kind, tmp_path, folder.name)
        for kind in ("zip", "gztar")
    ]
    command = shlex.join([sys.executable, str(script), "--flag"])
    for kinds in ([str(script), str(folder), str(wrapper), command], [*archives, "GREEDY"]):
        with open_bots(kinds) as bots:
            result = play_match(MatchSpec(bots, "kinds", range(2), mirrored=False))
        assert [game.fault for game in result.games] == [None, None]


@pytest.mark.parametrize(("name", "runtime"), [("bot.js", ["node"]), ("Bot.JAR", ["java", "-jar"])])
def test_a_program_gets_its_runtime_or_a_message_that_names_it(
    tmp_path, monkeypatch, name, runtime
):
    program = write_bot(tmp_path / name, "")
    monkeypatch.setenv("PATH", str(tmp_path))
    with open_bots([str(program)]) as (bot,):
        with pytest.raises(ArenaError, match=f"needs {runtime[0]}"):
            command_for(bot)
        write_bot(tmp_path / runtime[0], "").chmod(0o755)
        assert command_for(bot) == [str(tmp_path / runtime[0]), *runtime[1:], str(program)]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["greedy", "greedy", "greedy"], ["greedy", "greedy#2", "greedy#3"]),
        (["old/bot.py", "new/bot.py"], ["old/bot", "new/bot"]),
        (["old/bot.py", "old/bot.py"], ["bot", "bot#2"]),
        (["old/greedy.py", "greedy"], ["old/greedy", "greedy"]),
    ],
)
def test_two_bots_with_one_name_are_told_apart(tmp_path, monkeypatch, arguments, names):
    monkeypatch.chdir(tmp_path)
    for argument in arguments:
        if os.sep in argument:
            write_bot(tmp_path / argument, "")
    with open_bots(arguments) as bots:
        assert [bot.name for bot in bots] == names


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (None, "has no bot.toml"),
        ('name = "x"', "needs run"),
        ("run = bot.py", "not valid TOML"),
        ('run = "\'bot.py"', "not a command line"),
        ('run = "bot.py"\nfiles = ["../secret"]', "only name things in its folder"),
        ('run = "bot.py"\nfiles = ["**/a/**/b"]', "one \\*\\* at most"),
        ('run = "bot.py"\nname = 3', "name must be text"),
        ('run = "bot.py"\nname = " "', "name must be text"),
        ('run = ["python", "bot.py"]', "run must be the command that starts the bot, such as"),
        ('run = "a\\u0000"', "run must be the command"),
        ('run = "a"\nfiles = ["a", 1]', r"files must be a list, .* not \['a', 1\]"),
        ('run = "a"\nfiles = "bin\\bot"', "files has a .* write paths with /"),
        (f'run = "a"\nfiles = {["*"] * 21}', "files may have 20 patterns"),
    ],
)
def test_a_wrong_manifest_is_explained(tmp_path, manifest, words):
    if manifest:
        (tmp_path / "bot.toml").write_text(manifest)
    with pytest.raises(ArenaError, match=words), open_bots([str(tmp_path)]):
        pass


def test_a_manifest_may_have_one_pattern_alone_spare_spaces_and_unknown_keys(tmp_path):
    (tmp_path / "bot.toml").write_text("name = ' a '\nrun = 'b c'\nfiles = ' d\\e '\nlater = 1")
    with open_bots([str(tmp_path)]) as (bot,):
        assert (bot.name, bot.run, bot.files) == ("a", ("b", "c"), ("d/e",))


@pytest.mark.parametrize(
    "manifest",
    [
        "run = \"'\\u001b" + "x" * 50_000 + '"',
        'run = "a"\nfiles = ["/' + "x" * 50_000 + '"]',
        'run = "a"\nfiles = [' + "1," * 25_000 + "]",
        "run = 0x" + "f" * 9000,
        "run" + ".a" * 2000 + " = 1",
        f"[{'x' * 20_000}]\n" * 2,
    ],
    ids=["command", "pattern", "list", "number", "nesting", "key"],
)
def test_a_strangers_manifest_gets_a_short_and_printable_message(tmp_path, manifest):
    (tmp_path / "bot.toml").write_text(manifest)
    with pytest.raises(ArenaError, match=r"^bot\.toml") as caught, open_bots([str(tmp_path)]):
        pass
    assert len(str(caught.value)) < 400 and str(caught.value).isprintable()
