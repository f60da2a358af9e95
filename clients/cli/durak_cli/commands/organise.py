"""What an organiser does in a data folder, whether or not its server is running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from durak_cli import options
from durak_cli.options import DEFAULT_DATA, Data, Db
from durak_cli.output.terminal import counted, say, say_table
from durak_ladder.errors import NotFoundError
from durak_ladder.store.names import split_version

if TYPE_CHECKING:
    from durak_ladder.arena.ladder import Ladder
    from durak_ladder.store.database import Store

user = typer.Typer(help="Manage a ladder's users.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME")]


def _store(data: Path, db: str | None, create: bool = False) -> "closing[Store]":
    from durak_ladder.locations import database_url
    from durak_ladder.store.database import Store

    return closing(Store(data, create, database_url(data, db)))


@contextmanager
def _ladder(data: Path, db: str | None) -> Iterator["Ladder"]:
    from durak_ladder.arena.ladder import Ladder

    with _store(data, db) as store:
        yield Ladder(store)


@user.command("add")
def add_user(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Add a user, and print their token. It cannot be shown again."""
    from durak_ladder.store import users

    with _store(data, db, create=True) as store, store.write() as connection:
        token = users.add_user(connection, name)
    print(token)


@user.command("replace")
def replace_token(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Print a new token for a user. The old one stops working."""
    from durak_ladder.store import users

    with _store(data, db) as store, store.write() as connection:
        token = users.replace_token(connection, name)
    print(token)


@user.command("list")
def list_users(data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """List the users."""
    from durak_ladder.store import users

    with _store(data, db) as store, store.read() as connection:
        rows = [
            [
                account.name,
                "disabled" if account.disabled else "active",
                f"{account.created:%Y-%m-%d}",
            ]
            for account in users.list_users(connection)
        ]
    say_table(["User", "State", "Added"], rows)


@user.command()
def disable(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Refuse a user's token, and take their bots off the boards."""
    with _ladder(data, db) as ladder:
        ladder.set_disabled(name, True)
    say(f"{name} is disabled.")


@user.command()
def enable(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Undo `disable`."""
    with _ladder(data, db) as ladder:
        ladder.set_disabled(name, False)
    say(f"{name} is enabled.")


def void(
    match: options.MatchId,
    reason: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Shown to all. Repeat it to give more.")
    ] = None,
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Take a match out of the ratings."""
    with _ladder(data, db) as ladder:
        if not ladder.void(
            match, "; ".join(filter(None, reason or ())) or "voided by the organiser"
        ):
            raise NotFoundError(f"there is no match {match} to void: `durak matches` lists them")
    say(f"Match {match} is void, and the ratings are refitted.")


def remove(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Remove a bot for good: delete its files and void its matches."""
    bot, number = split_version(name)
    if number is not None:
        raise typer.BadParameter(f"a bot is removed with all its versions: name it as {bot!r}")
    with _ladder(data, db) as ladder:
        count = ladder.remove(name)
    say(f"{name} is removed, with {counted(count, 'match')}, and the ratings are refitted.")


def export(data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Print every rated game, as a record file."""
    from durak_ladder.store.read_matches import rated_records

    with _store(data, db) as store:
        for record in rated_records(store):
            print(record.to_json())


def backup(
    target: Annotated[Path, typer.Argument(metavar="NEW_DIR")],
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Copy a ladder, also while it runs. The copy is a data folder."""
    from durak_ladder.store.backup import back_up

    with _store(data, db) as store:
        back_up(store, target)
    say(f"The backup is in {target}.")


def copy_db(url: Annotated[str, typer.Argument(metavar="URL")], data: Data = DEFAULT_DATA) -> None:
    """Copy a ladder from SQLite into an empty PostgreSQL database. Stop its server first."""
    from durak_ladder.store.copying import move_to_postgres

    move_to_postgres(data, url)
    say("The ladder is in PostgreSQL. Give its URL as db in arena.toml, DURAK_DB or --db.")
