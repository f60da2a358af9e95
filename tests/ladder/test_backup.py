from contextlib import closing

import pytest

from durak_ladder.arena.settings import Settings, load_settings
from durak_ladder.store.backup import back_up
from durak_ladder.store.database import Store


@pytest.mark.parametrize(
    ("key", "encoding"), [("db", "utf-8"), ("DB", "utf-8"), ("db", "utf-8-sig"), ("db", "utf-16")]
)
def test_a_backup_leaves_out_the_database_however_the_settings_were_saved(tmp_path, key, encoding):
    with closing(Store(tmp_path / "data", create=True)) as store:
        text = f'{key} = "postgresql:///live"\nseats = [2]\n'
        (store.folder / "arena.toml").write_text(text, encoding)
        back_up(store, tmp_path / "backup")
    assert load_settings(tmp_path / "backup/arena.toml") == Settings(seats=(2,))
