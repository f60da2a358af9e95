import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from contests import FIRST, LAST, add_files, add_team

from durak_ladder.settings import load_settings
from durak_ladder.store.copying import back_up, back_up_and_prune
from durak_ladder.store.db.database import Store
from durak_ladder.store.disk import new_folder
from durak_referee.errors import ArenaError


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("data"), create=True)) as store:
        yield store


@pytest.fixture
def backed_up(store, tmp_path):
    """Backs up a ladder with these settings, and returns the backup's arena.toml."""

    def run(text, encoding="utf-8", mode=0o644):
        (store.folder / "arena.toml").unlink(missing_ok=True)
        (store.folder / "arena.toml").write_text(text, encoding)
        (store.folder / "arena.toml").chmod(mode)
        back_up(store, tmp_path / "backup")
        return tmp_path / "backup/arena.toml"

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "secret",
    [
        'db = "postgresql://me:sesame@one:5432,two:5433/live"',
        "DB = '''\nhost=live password=sesame'''",
        '# db = "postgres://me:sesame@one/live"',
        'db_pass = "sesame"',
        'cluster = "postgresql://me:sesame@one/live"',
        'trusted_proxies = ["Password = sesame"]',
        '[host]\npassword = "sesame"',
    ],
)
def test_a_backup_has_neither_the_database_nor_a_password(backed_up, secret, encoding):
    copy = backed_up(f"seats = [\n2,  # sesame\n]  # sesame\n{secret}\n", encoding)
    assert copy.read_text() == "seats = [2]\n"


def test_a_backup_keeps_every_other_setting_and_the_permissions(backed_up, store, caplog):
    copy = backed_up(
        """
        title = "Zoë's ladder"
        Web-Port = 8_081
        invite_code = 'password: #spades'
        closes_at = 2027-03-01T23:59:00+01:00
        seats = [4, 2]
        db = "postgresql:///live"
        """,
        mode=0o440,
    )
    assert load_settings(copy) == load_settings(store.folder / "arena.toml", db="")
    assert copy.stat().st_mode & 0o777 == 0o440 and not caplog.text


def test_a_wrong_value_is_copied_and_an_unknown_setting_is_named(backed_up, caplog):
    assert backed_up('port = "high"\ndatabase = "sesame"').read_text() == 'port = "high"\n'
    assert "with a password: database" in caplog.text and "sesame" not in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        'db = "postgresql:///live?password=sesame',
        'db = "postgresql://me:sesame@one/live"\nbroken',
        "# password=sesame\n" * 20_000,
    ],
    ids=["open quote", "broken line", "too large"],
)
def test_unreadable_settings_give_a_backup_that_will_not_start(backed_up, caplog, text):
    copy = backed_up(text)
    assert "none of your settings" in caplog.text and (copy.parent / "ladder.db").is_file()
    assert "sesame" not in copy.read_text() + caplog.text
    with pytest.raises(ArenaError, match="missing_from_this_backup"):
        load_settings(copy)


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
        from durak_ladder.store.disk import new_folder
        with new_folder(pathlib.Path({str(tmp_path)!r}, "killed"), "export"):
            os._exit(0)"""
    with new_folder(tmp_path / "slow", "backup") as running:
        subprocess.run([sys.executable, "-c", dies], check=True)
        assert len(list(tmp_path.iterdir())) == 2
        with new_folder(tmp_path / "quick", "export"):
            pass
        assert set(tmp_path.iterdir()) == {running.parent, tmp_path / "quick"}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o700}


def test_a_dated_backup_deletes_only_this_ladders_older_ones(store, tmp_path):
    (store.folder / "arena.toml").unlink(missing_ok=True)
    parent = tmp_path / "backups"
    with closing(Store(tmp_path / "another", create=True)) as another:
        theirs = back_up_and_prune(another, parent, 1)
    served = back_up_and_prune(store, parent, 2)
    copied = shutil.copytree(served, parent / f"{served.name} before the exam")
    with closing(Store(served)) as restored, restored.serving():
        pass
    made = [back_up_and_prune(store, parent, 2) for _ in range(4)]
    assert set(parent.iterdir()) == {theirs, served, copied, *made[2:]}
