from contextlib import closing

import pytest
from postgres import running_postgres

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.db.database import Store


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def ladder(request, tmp_path):
    url = ""
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").emptied_database()
    with closing(Store(tmp_path / "data", create=True, url=url)) as store:
        ladder = Ladder(store)
        ladder.open_boards(provisional_games=24, seats=[2, 3, 4])
        yield ladder
