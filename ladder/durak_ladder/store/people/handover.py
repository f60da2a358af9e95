"""Hands out a new token, so that it works if it was shown, and only then."""

from collections.abc import Callable

import sqlalchemy as sa

from durak_ladder.store.db.database import Store
from durak_ladder.store.db.schema import members, users
from durak_ladder.store.people import history
from durak_ladder.store.people.users import hash_of
from durak_referee.errors import ArenaError


def hand_over(
    store: Store, make: Callable[[sa.Connection], str], show: Callable[[str], None]
) -> None:
    """Stores the token that `make` creates, and shows it. If `show` fails, all is undone."""
    with store.write() as db:
        before = {
            table: {row.id: row.token_hash for row in db.execute(table.select())}
            for table in (users, members)
        }
        token = make(db)
        line_id = history.newest_id(db)
    try:
        show(token)
    except ArenaError as error:
        try:
            with store.write() as db:
                history.delete(db, line_id)
                for table, hashes in before.items():
                    _undo_token(db, table, hashes, token)
        except ArenaError:
            raise ArenaError(f"{error}. The new token works all the same: {token}") from None
        raise ArenaError(f"{error}. Nothing has changed") from None


def _undo_token(db: sa.Connection, table: sa.Table, hashes: dict[int, str], token: str) -> None:
    holder = db.scalar(sa.select(table.c.id).filter_by(token_hash=hash_of(token)))
    if holder in hashes:
        db.execute(table.update().filter_by(id=holder).values(token_hash=hashes[holder]))
    elif holder:
        db.execute(table.delete().filter_by(id=holder))
