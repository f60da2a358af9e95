import asyncio

import pytest
from support import sdk_bot

from durak_ladder.arena.intake import Intake
from durak_ladder.errors import LimitError
from durak_ladder.settings import Settings
from durak_ladder.store import users


def test_only_uploads_that_arrive_count_towards_the_hour(ladder, tmp_path):
    intake = Intake(ladder, Settings(uploads_per_hour=1))
    data = sdk_bot(tmp_path / "bot.py").read_bytes()
    with ladder.store.write() as db:
        user = users.authenticate(db, users.add_user(db, "ann"))

    async def upload():
        async with intake.admitting(user, len(data)) as abandoned:
            await intake.write(abandoned, data[:9])
        async with intake.admitting(user, len(data)) as arrival:
            await intake.write(arrival, data)
            await intake.accept(arrival, "bot.py", "", len(data))
        with pytest.raises(LimitError, match="an hour"):
            async with intake.admitting(user, len(data)):
                pass

    asyncio.run(upload())
    assert not any(ladder.files.incoming.iterdir())
