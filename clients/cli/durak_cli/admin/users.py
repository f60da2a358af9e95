"""`durak user` manages the users of a ladder, their teams and their tokens."""

from pathlib import Path
from typing import Annotated

from sqlalchemy import Connection
from typer import Argument, Option

from durak_cli.admin.data_folder import DataFlags
from durak_cli.options import command_group
from durak_cli.output.terminal import counted, note, say, say_csv, say_table, say_token
from durak_ladder.contest.roster.enrolment import import_students
from durak_ladder.contest.roster.reading import read_roster
from durak_ladder.store.people import members, users
from durak_ladder.store.people.users import issue_token
from durak_referee.errors import ArenaError

Name = Annotated[str, Argument(metavar="NAME")]


def add(
    flags: DataFlags,
    name: Name,
    reference: Annotated[
        bool, Option("--reference", help="Its bots play like house bots, and win no prize.")
    ] = False,
) -> None:
    """Add a user, and print their token, which is shown only once."""
    with flags.open_store(create=True) as store:
        issue_token(
            store, lambda connection: users.add_user(connection, name, reference), say_token
        )


def import_(
    flags: DataFlags,
    roster: Annotated[
        Path, Argument(metavar="ROSTER", help="A CSV file: team, name and perhaps email.")
    ],
) -> None:
    """Add new teams and members, and print and save their tokens."""
    students = read_roster(roster)
    with flags.open_store(create=True) as store:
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


def replace(
    flags: DataFlags,
    name: Name,
    member: Annotated[str | None, Option(metavar="TEXT", help="A name or email address.")] = None,
) -> None:
    """Print a new token for a user or a member. The old one stops working."""

    def new_token(connection: Connection) -> str:
        if member is not None:
            return members.replace_token(connection, members.find_member(connection, name, member))
        if team := members.members_of(connection, name):
            names = ", ".join(each.name for each in team)
            raise ArenaError(f"{name} is a team: say whose token with --member. It has {names}")
        return users.replace_token(connection, name)

    with flags.open_store() as store:
        issue_token(store, new_token, say_token)


def drop(
    flags: DataFlags,
    team: Annotated[str, Argument(metavar="TEAM")],
    member: Annotated[str, Argument(metavar="MEMBER", help="A name or email address.")],
) -> None:
    """Take a member out of a team. Their token stops working."""
    with flags.open_store() as store, store.write() as connection:
        found = members.find_member(connection, team, member)
        members.drop(connection, found)
    say(f"{found.name} is no longer in {found.team}.")


def list_(flags: DataFlags) -> None:
    """List the users and teams."""
    with flags.open_store() as store, store.read() as connection:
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


def disable(flags: DataFlags, name: Name) -> None:
    """Refuse a user's tokens. Their bots leave the boards, and unfinished matches are voided."""
    with flags.open_ladder() as ladder:
        ladder.set_disabled(name, True)
    say(f"{name} is disabled.")


def enable(flags: DataFlags, name: Name) -> None:
    """Undo `disable`."""
    with flags.open_ladder() as ladder:
        ladder.set_disabled(name, False)
    say(f"{name} is enabled.")


user = command_group(
    "Manage a ladder's users and teams.", add, import_, replace, drop, list_, disable, enable
)
