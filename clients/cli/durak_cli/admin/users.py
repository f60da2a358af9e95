"""`durak user` manages the users of a ladder, their teams and their tokens."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

from sqlalchemy import Connection
from typer import Argument, BadParameter, Option

from durak_cli.admin.data_folder import DataFlags
from durak_cli.options import command_group
from durak_cli.output.terminal import note, say, say_csv, say_table, say_token
from durak_ladder.contest import extensions
from durak_ladder.contest.roster.columns import Picks
from durak_ladder.contest.roster.importing import import_roster
from durak_ladder.contest.roster.reading import open_sheet, read_roster
from durak_ladder.contest.roster.tables import MAX_BYTES
from durak_ladder.store.people import members, users
from durak_ladder.store.people.users import issue_token
from durak_referee.errors import ArenaError

Name = Annotated[str, Argument(metavar="NAME")]
Team = Annotated[str, Argument(metavar="TEAM")]
MemberName = Annotated[str, Argument(metavar="MEMBER", help="A name or email address.")]
_A_TIME = "2027-03-03T23:59:00+01:00"


def _column(what: str) -> object:
    return Option(metavar="COLUMN", help=f"The title or number of the column with {what}")


def add(
    flags: DataFlags,
    name: Name,
    reference: Annotated[
        bool, Option("--reference", help="Its bots play like house bots, and win no prize.")
    ] = False,
    staff: Annotated[
        bool, Option("--staff", help="A reference user who also manages the teams at /staff.")
    ] = False,
) -> None:
    """Add a user, and print their token, which is shown only once."""
    with flags.open_store(create=True) as store:
        issue_token(store, lambda db: users.add_user(db, name, reference, staff), say_token)


def import_(
    flags: DataFlags,
    roster: Annotated[Path, Argument(metavar="ROSTER", help="A class list, as CSV or .xlsx.")],
    team: Annotated[str, _column("the team.")] = "",
    name: Annotated[list[str] | None, _column("the name. Repeat it to join two.")] = None,
    email: Annotated[str, _column("the address, or none.")] = "",
    encoding: Annotated[str, Option(metavar="NAME", help="Default: the one detected.")] = "",
    move: Annotated[
        bool, Option("--move", help="Move the members who are listed in another team.")
    ] = False,
) -> None:
    """Add new teams and members, and print and save their tokens."""
    try:
        with roster.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ArenaError(f"cannot read {roster}: {error.strerror}") from None
    picks = Picks(team, name or (), email)
    found = read_roster(open_sheet(str(roster), data, picks, encoding), picks)
    note(found.how_read)
    with flags.open_store(create=True) as store:
        done, saved = import_roster(store, found, say_csv, roster, move)
    note("\n".join(done.summary))
    if saved:
        note(f"The new tokens are saved in {saved}, which only you can read.")


def replace(
    flags: DataFlags,
    name: Annotated[str, Argument(metavar="NAME", help="A user, or a member's name or address.")],
    member: Annotated[
        str | None, Option(metavar="TEXT", help="A name or address within the team NAME.")
    ] = None,
) -> None:
    """Print a new token for a user or a member. The old one stops working."""

    def new_token(db: Connection) -> str:
        if member is None:
            return members.replace_token_of(db, name)
        return members.replace_token(db, members.find_member(db, name, member))

    with flags.open_store() as store:
        issue_token(store, new_token, say_token)


def move(flags: DataFlags, member: MemberName, team: Team) -> None:
    """Move a member into another team. Their token stays."""
    with flags.open_store() as store, store.write() as db:
        done = members.move(db, members.find_member(db, None, member), team)
    say(done)


def rename(flags: DataFlags, team: Team, new: Annotated[str, Argument(metavar="NEW")]) -> None:
    """Rename a team or a user, who keeps their bots and tokens."""
    with flags.open_store() as store, store.write() as db:
        done = users.rename(db, team, new)
    say(done)


def extend(
    flags: DataFlags,
    team: Team,
    until: Annotated[str, Option(metavar="TIME", help=f"Such as {_A_TIME}, or none to withdraw.")],
) -> None:
    """Give one team a later deadline."""
    time = None
    with suppress(ValueError):
        time = datetime.fromisoformat(until.strip().upper())
    if until.lower() != "none" and not (time and time.tzinfo):
        raise BadParameter(f"give a date, time and offset, such as {_A_TIME}", param_hint="--until")
    with flags.open_with_settings(None) as (ladder, _):
        say(extensions.extend(ladder, team, time))


def drop(flags: DataFlags, team: Team, member: MemberName) -> None:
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
            account.state,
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
    "Manage a ladder's users and teams.",
    *(add, import_, replace, move, rename, extend, drop, list_, disable, enable),
)
