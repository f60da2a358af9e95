import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from contests import FIRST, LAST, add_files, add_team

from durak_ladder.settings import Settings, load_settings
from durak_ladder.store.backup import back_up
from durak_ladder.store.db.database import Store
from durak_ladder.store.folders import new_folder
from durak_referee.errors import ArenaError


@pytest.mark.parametrize(
    ("key", "encoding"), [("db", "utf-8"), ("DB", "utf-8"), ("db", "utf-8-sig"), ("db", "utf-16")]
)
def test_a_backup_leaves_out_the_database_however_the_settings_were_saved(tmp_path, key, encoding):
    with closing(Store(tmp_path / "data", create=True)) as store:
        text = f'{key} = "postgresql:///live"\nseats = [2]\n'
        (store.folder / "arena.toml").write_text(text, encoding)
        back_up(store, tmp_path / "backup")
    assert load_settings(tmp_path / "backup/arena.toml") == Settings(seats=(2,))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "line",
    [
        'db = "postgresql://me:sesame@one:5432,two:5433/live"',
        '# db = "postgres://me:sesame@one/live"',
        'db = "postgresql:///live?password=sesame',
        'db = "postgresql://me:sesame@one/live"\nbroken',
    ],
)
def test_a_backup_holds_no_password_even_from_a_comment_or_a_broken_file(tmp_path, line, encoding):
    with closing(Store(tmp_path / "data", create=True)) as store:
        (store.folder / "arena.toml").write_text(f"seats = [2]\n{line}\n", encoding)
        back_up(store, tmp_path / "backup")
    copied = (tmp_path / "backup/arena.toml").read_bytes().replace(b"\0", b"")
    assert b"seats = [2]" in copied and b"sesame" not in copied


def backed_up(tmp_path, data, mode=0o644):
    with closing(Store(tmp_path / "data", create=True)) as store:
        (store.folder / "arena.toml").write_bytes(data)
        (store.folder / "arena.toml").chmod(mode)
        back_up(store, tmp_path / "backup")
    return tmp_path / "backup/arena.toml"


# What stands between « and » is not to be in the copy.
ANNOTATED = """\
«DB = \'\'\'
host=live\'\'\' # the database
»# Zoë's ladder

Web-Port   = 8_081  # behind the proxy
«# db = "postgres://me:sesame@old/live"
»invite_code = 'a #b'« # the same as # Password = sesame»
seats = [
    4,  # mostly
    2,«  # see postgresql://me:sesame@one/live»
]  # no threes
"""
BROKEN = """\
«"Db" = "host=live"
»# Zoë's ladder
port =
«database = "postgresql://me:sesame@one/live"
»"""


@pytest.mark.parametrize("text", [ANNOTATED, BROKEN], ids=["sound", "broken"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_backup_keeps_all_else_as_it_was_written(tmp_path, text, encoding, newline):
    text = text.replace("\n", newline)
    copy = backed_up(tmp_path, re.sub("[«»]", "", text).encode(encoding))
    assert copy.read_bytes().decode() == re.sub("«[^»]*»", "", text)


def test_settings_without_a_secret_keep_their_bytes_and_permissions(tmp_path):
    data = "# Zoë\r\nseats = [ 2 ] # only\r\n".encode("utf-16")
    copy = backed_up(tmp_path, data, 0o440)
    assert (copy.read_bytes(), copy.stat().st_mode & 0o777) == (data, 0o440)


def test_an_invite_code_is_not_taken_for_a_login(tmp_path):
    code = b'invite_code = "password: spades"'
    assert backed_up(tmp_path, code + b" # password=sesame\n").read_bytes() == code + b"\n"


def test_a_file_that_is_too_large_to_read_loses_its_password_too(tmp_path):
    padding = b"# \xff\n" * 20_000
    assert backed_up(tmp_path, padding + b"# password=sesame\n").read_bytes() == padding


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda folder: (folder / "bot.py").unlink()])
def test_a_backup_that_would_lack_files_fails_and_leaves_nothing(tmp_path, lose):
    with closing(Store(tmp_path / "data", create=True)) as store:
        token = add_team(store, "A")
        _, lost = (add_files(store, token, "ace", source) for source in (FIRST, LAST))
        lose(store.folder / "bots" / lost.digest)
        with pytest.raises(ArenaError, match="files of ace@2 are missing"):
            back_up(store, tmp_path / "backups/monday")
    assert not any((tmp_path / "backups").iterdir())


def test_a_new_folder_is_private_and_clears_the_drafts_of_killed_commands_alone(tmp_path):
    dies = f"""if True:
        import os, pathlib
        from durak_ladder.store.folders import new_folder
        with new_folder(pathlib.Path({str(tmp_path)!r}, "killed"), "export"):
            os._exit(0)"""
    with new_folder(tmp_path / "slow", "backup") as running:
        subprocess.run([sys.executable, "-c", dies], check=True)
        assert len(list(tmp_path.iterdir())) == 2
        with new_folder(tmp_path / "quick", "export"):
            pass
        assert set(tmp_path.iterdir()) == {running.parent, tmp_path / "quick"}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o700}
