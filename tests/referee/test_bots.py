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
        (["a=old/bot.py", "old/bot.py", "b=greedy"], ["a", "bot", "b"]),
        (["old/bot.py", "bot=new/bot.py"], ["bot#2", "bot"]),
        (["a=greedy", "a=greedy"], ["a", "a#2"]),
        (
            ["old/bot.py -v --take 10", "old/bot.py -v --take 13"],
            ["bot --take 10", "bot --take 13"],
        ),
        (["old/bot.py --shift -1", "old/bot.py --shift=2"], ["bot --shift -1", "bot --shift=2"]),
        (["dir", "dir --depth 3", "dir --depth 3"], ["dir", "dir --depth 3", "dir --depth 3#2"]),
        (["x=y.py", "x=y.py -v", "deep=dir --depth=3"], ["x=y", "x=y -v", "deep"]),
    ],
)
def test_two_bots_with_one_name_are_told_apart(tmp_path, monkeypatch, arguments, names):
    monkeypatch.chdir(tmp_path)
    for file in ("old/bot.py", "new/bot.py", "old/greedy.py", "x=y.py"):
        write_bot(tmp_path / file, "")
    write_bot(tmp_path / "dir/bot.toml", 'run = "bot.py"')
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
        ('run = "a"\nprotocol = "line"', 'protocol must be "grpc" or "lines", not'),
        ('run = "a"\nprotocol = "lines"\ntables = 0', "tables must be a number of games, from 1"),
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
    (tmp_path / "bot.toml").write_text(
        "name = ' a '\nrun = 'b c'\nfiles = ' d\\e '\ntables = 'oak'"
    )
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


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a=greedy", "a=random"], "two different bots are named a"),
        (["greedy=random"], "name of a house bot"),
        (["a="], "cannot be empty"),
        (["a=missing --flag"], "cannot find missing --flag"),
    ],
)
def test_a_wrong_name_is_explained(arguments, words):
    with pytest.raises(ArenaError, match=words), open_bots(arguments):
        pass


@pytest.mark.parametrize("staged", [False, True])
def test_a_folder_an_archive_and_a_file_take_arguments(tmp_path, monkeypatch, staged):
    monkeypatch.chdir(tmp_path)
    sdk_bot(tmp_path / "my bot/bot.py", before="print(sys.argv[1:])")
    (tmp_path / "my bot/bot.toml").write_text('run = "bot.py -v"')
    shutil.make_archive("packed", "zip", "my bot")
    arguments = ["'my bot' --depth 3", "packed.zip 'a b'", "'my bot/bot.py' 7"]
    with open_bots(arguments, staged) as bots:
        result = play_match(MatchSpec(bots, "arguments", range(1), mirrored=False))
    logs = [report.log.text() for report in result.bots]
    assert logs == ["['-v', '--depth', '3']\n", "['-v', 'a b']\n", "['7']\n"]


def test_a_command_with_a_file_to_run_wins_over_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "env/bot.toml", 'run = "bot.py"')
    write_bot(tmp_path / "x", "")
    with open_bots(["env x", "./env x", "env -v"]) as bots:
        assert [bot.run for bot in bots] == [("env", "x"), ("bot.py", "x"), ("bot.py", "-v")]


@pytest.mark.parametrize("line", [f"{shlex.quote(sys.executable)} -m mine", "/bin/sh -c mine"])
def test_an_interpreter_is_not_packed_as_if_it_were_the_bot(line):
    with pytest.raises(ArenaError, match="is a command line"), open_bots([line], staged=True):
        pass
