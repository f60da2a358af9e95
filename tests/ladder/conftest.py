from contextlib import closing

import pytest

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.database import Store


@pytest.fixture
def ladder(tmp_path):
    with closing(Store(tmp_path / "data", create=True)) as store:
        ladder = Ladder(store)
        ladder.open_boards(provisional_games=24, seats=[2, 3, 4])
        yield ladder
