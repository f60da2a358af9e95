"""Reads rows as named tuples, whose fields mypy can check. A field is named after its column."""

from collections import ChainMap
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

R = TypeVar("R", bound=NamedTuple)


def select(
    kind: type[NamedTuple], *tables: sa.Table, **named: sa.ColumnElement[Any]
) -> "sa.Select[*tuple[Any, ...]]":
    """Selects a column for each field: the `named` one, or else the first table's of that name."""
    labelled: dict[str, Any] = {name: column.label(name) for name, column in named.items()}
    columns = ChainMap(labelled, *(dict(table.c.items()) for table in tables))
    return sa.select(*(columns[field] for field in kind._fields))


def fetch(db: sa.Connection, kind: type[R], query: sa.Executable, **parameters: object) -> list[R]:
    result = db.execute(query, parameters)
    assert tuple(result.keys()) == kind._fields
    return list(map(kind._make, result.all()))


def first(db: sa.Connection, kind: type[R], query: sa.Executable, **parameters: object) -> R | None:
    return next(iter(fetch(db, kind, query, **parameters)), None)
