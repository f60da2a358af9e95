"""`durak user`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from durak_cli.admin.data_folder import open_ladder, open_store
from durak_cli.options import DEFAULT_DATA, Data, Db, Name
from durak_cli.output.terminal import counted, note, say, say_csv, say_table, say_token
from durak_referee.errors import ArenaError

if TYPE_CHECKING:
    from sqlalchemy import Connection

user = typer.Typer(help="Manage a ladder's users and teams.", no_args_is_help=True)
MEMBER_HELP = "A member's name or address."


@user.command("add")
def add_user(
    name: Name,
    reference: Annotated[
        bool, typer.Option("--reference", help="Its bots play like house bots, and win no prize.")
    ] = False,
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Add a user, and print their token. It cannot be shown again."""
    from durak_ladder.store.people import users
    from durak_ladder.store.people.handover import hand_over

    with open_store(data, db, create=True) as store:
        hand_over(store, lambda connection: users.add_user(connection, name, reference), say_token)


@user.command("import")
def import_roster(
    roster: Annotated[
        Path, typer.Argument(metavar="ROSTER", help="CSV with team, name and perhaps email.")
    ],
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Add a class list's new teams and members. Print their tokens as CSV, and save them too."""
    from durak_ladder.contest.roster.enrolment import import_students
    from durak_ladder.contest.roster.reading import read_roster

    students = read_roster(roster)
    with open_store(data, db, create=True) as store:
        done, saved = import_students(store, roster, students, say_csv)
    note(f"Added {counted(len(done.tokens), 'member')} and {counted(done.new_teams, 'team')}.")
    if saved:
        note(f"Their tokens are saved in {saved}, which only you can read.")
    if done.known:
        note(f"Not printed, as their tokens stay: {counted(done.known, 'earlier member')}.")
    if done.corrected:
        note(f"Corrected the name or address of {counted(done.corrected, 'member')}.")
    if done.unlisted:
        note(f"Not in this list, and still enrolled: {counted(done.unlisted, 'member')}.")


@user.command("replace")
def replace_token(
    name: Name,
    member: Annotated[str | None, typer.Option(metavar="TEXT", help=MEMBER_HELP)] = None,
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Print a new token for a user, or for a team's member. The old one stops working."""
    from durak_ladder.store.people import members, users
    from durak_ladder.store.people.handover import hand_over

    def replace(connection: "Connection") -> str:
        if member is not None:
            return members.replace_token(connection, members.find_member(connection, name, member))
        if team := members.members_of(connection, name):
            names = ", ".join(each.name for each in team)
            raise ArenaError(f"{name} is a team: say whose token with --member. It has {names}")
        return users.replace_token(connection, name)

    with open_store(data, db) as store:
        hand_over(store, replace, say_token)


@user.command()
def drop(
    team: Annotated[str, typer.Argument(metavar="TEAM")],
    member: Annotated[str, typer.Argument(metavar="MEMBER", help=MEMBER_HELP)],
    data: Data = DEFAULT_DATA,
    db: Db = None,
) -> None:
    """Take a member out of a team. Their token stops working, and the team keeps its bots."""
    from durak_ladder.store.people import members

    with open_store(data, db) as store, store.write() as connection:
        found = members.find_member(connection, team, member)
        members.drop(connection, found)
    say(f"{found.name} is no longer in {found.team}.")


@user.command("list")
def list_users(data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """List the users and teams."""
    from durak_ladder.store.people import members, users

    with open_store(data, db) as store, store.read() as connection:
        accounts, enrolled = users.list_users(connection), members.list_members(connection)
    rows = [
        [
            account.name,
            "disabled" if account.disabled else "reference" if account.reference else "active",
            f"{account.created:%Y-%m-%d}",
            ", ".join(member.name for member in enrolled if member.user_id == account.id),
        ]
        for account in accounts
    ]
    say_table(["User", "State", "Added", "Members" if enrolled else ""], rows)


@user.command()
def disable(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Refuse a user's or a team's tokens, and take their bots off the boards."""
    with open_ladder(data, db) as ladder:
        ladder.set_disabled(name, True)
    say(f"{name} is disabled.")


@user.command()
def enable(name: Name, data: Data = DEFAULT_DATA, db: Db = None) -> None:
    """Undo `disable`."""
    with open_ladder(data, db) as ladder:
        ladder.set_disabled(name, False)
    say(f"{name} is enabled.")
