"""Somebody else's bot runs in the sandbox under every command, and the user's own as it is."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from clusters import Cluster
from support import EXAMPLES, durak, sdk_bot, write_bot

from durak_ladder.local.tournament_settings import entrant
from durak_referee.bots.arguments import open_bots
from durak_referee.bots.entries import write_entry
from durak_referee.errors import BotError

ONE_GAME = "--deals 1 --no-mirror"
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Each bot tries to leave a file here, which it can do only with the user's rights."""
    monkeypatch.chdir(tmp_path)
    for name in ("student", "mine"):
        trace = f"subprocess.run(['touch', '{tmp_path}/{name}.ran']); print('{name} has started')"
        sdk_bot(Path(name, "bot.py"), before=trace)
        Path(name, "bot.toml").write_text(f'name = "{name}"\nrun = "bot.py"')
    shutil.make_archive("student", "zip", "student")
    write_entry(Path("student"), Path("entry"), "theirs", ["bot.py"])
    shutil.copy(EXAMPLES / "games.jsonl", ".")


def ran():
    return {path.stem for path in Path().glob("*.ran")}


def run(line, **options):
    done = durak(*shlex.split(line), input="", **options)
    return done.stdout + done.stderr


COMMANDS = [
    (f"match 'x=student.zip --flag' greedy {ONE_GAME} --tcp", "x printed"),
    pytest.param(f"tournament student.zip greedy {ONE_GAME}", "student printed", marks=slow),
    pytest.param("play student.zip --seed 1 --seat 0", "  student ", marks=slow),
    pytest.param("rerun games.jsonl student.zip --move 1", "student has started", marks=slow),
]


@pytest.mark.parametrize(("line", "sign_of_life"), COMMANDS)
def test_an_archive_has_the_users_rights_only_on_request(line, sign_of_life, sandbox):
    assert sign_of_life in run(line) and not ran()
    run(f"{line} --no-sandbox")
    assert ran() == {"student"}


@slow
def test_an_archive_is_checked_in_the_sandbox(sandbox):
    assert "student passed" in run("check student.zip") and not ran()


@pytest.mark.parametrize(
    "line",
    [
        "match student.zip mine --record new.jsonl",
        "check entry",
        pytest.param("tournament student.zip mine --forfeit --out new", marks=slow),
        pytest.param("play student.zip", marks=slow),
        pytest.param("referee student.zip --port 0", marks=slow),
        pytest.param("rerun games.jsonl student.zip --move 1", marks=slow),
    ],
)
def test_without_a_sandbox_it_is_refused_before_anything_is_run_or_written(line, tmp_path):
    write_bot(tmp_path / "bin/bwrap", "#!/bin/sh\necho bubblewrap 0.6.1").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert "add --no-sandbox" in run(line, status=1, env=env)
    assert not ran() and not list(Path().glob("new*"))


@slow
def test_the_users_own_bots_run_as_they_are_beside_it_also_when_resumed(sandbox):
    bots = f"student.zip entry mine '{sys.executable} mine/bot.py'"
    line = f"tournament {bots} --seats 4 --deals 26 --no-mirror --jobs 1 --out cup"
    assert "student printed" in run(line) and ran() == {"mine"}
    games = Path("cup/games.jsonl")
    for flag, unguarded in (("", {"mine"}), ("--no-sandbox", {"mine", "student"})):
        games.write_text("".join(games.read_text().splitlines(keepends=True)[:25]))
        Path("mine.ran").unlink()
        assert "Resuming after 25" in run(f"{line} {flag}") and ran() == unguarded


@slow
def test_a_cluster_sandboxes_it_too_and_gets_an_entrys_dot_files(tmp_path, sandbox):
    write_bot(Path("entry/.weights"), "")
    Path("entry/bot.py").write_text(f"open('.weights')\n{Path('entry/bot.py').read_text()}")
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("one")
        said = run(f"match student.zip entry mine {ONE_GAME} --cluster {cluster.address}")
    assert "theirs printed" in said and ran() == {"mine"}


def test_an_entry_is_somebody_elses_however_it_is_named(tmp_path):
    sdk_bot(Path("entry/old/other.py"))
    shutil.copytree("entry", "copy")
    Path("link.py").symlink_to("entry/bot.py")
    stored = shutil.copytree("student", f"data/bots/{'0' * 64}")
    ways = ["entry", "entry/bot.toml", "entry/bot.py -v", "x=copy -v", "link.py", stored]
    for way in [*ways, "entry/old/other.py"]:
        with open_bots([way, "mine/bot.py"]) as (theirs, mine):
            assert theirs.sandbox and Path(theirs.folder, theirs.run[0]).is_file()
            assert theirs.run[1:] == (("-v",) if way.endswith("-v") else ())
            assert (mine.sandbox, mine.folder) == (None, str(tmp_path / "mine"))


@pytest.mark.parametrize(
    ("folder", "line"), [(".", "env entry/bot.py"), (".", "env entry"), ("entry", "env -i")]
)
def test_a_command_line_cannot_take_an_entry_out_of_the_sandbox(monkeypatch, folder, line):
    monkeypatch.chdir(folder)
    with pytest.raises(BotError, match="--no-sandbox"), open_bots([line]):
        pass
    with open_bots([line], no_sandbox=True) as (bot,):
        assert bot.run == tuple(line.split())


def test_an_entry_cannot_link_the_users_files_into_its_sandbox():
    Path("entry/token").symlink_to("../games.jsonl")
    with pytest.raises(BotError, match="a link out of"), open_bots(["entry"]):
        pass


def test_no_packages_are_fetched_for_an_entry():
    assert "is a team's entry" in run("bring entry --here", status=1)


@pytest.mark.parametrize(("name", "shown"), [("greedy", "greedy#2"), ("a\n\x1b", r"a\n\x1b")])
def test_a_strangers_manifest_steers_no_name_and_no_read(tmp_path, name, shown):
    write_bot(Path("mine/private.py"), "import bot")
    words = f"bot.py {tmp_path}/mine/private.py --x={'../' * 9}{tmp_path}/games.jsonl"
    Path("student/bot.toml").write_text(f'name = {json.dumps(name)}\nrun = "{words}"')
    with open_bots([shutil.make_archive("student", "zip", "student")]) as (bot,):
        assert bot.name == shown and [path.name for path in bot.sources] == ["bot.py"]
        assert entrant(bot, lambda _: False).imports == {}


@slow
def test_a_dot_file_that_was_left_out_is_named_where_it_is_missed(sandbox):
    sdk_bot(Path("mine/bot.py"), before="open('.env')")
    Path("mine/.env").touch()
    shutil.make_archive("mine", "zip", "mine")
    for line in ("match mine.zip greedy", "check mine"):
        assert "left out: .env." in run(line, status=1)
