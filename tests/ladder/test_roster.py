"""Tests reading a class list, enrolling it, and the CSV that comes out."""

import csv
import io
import os
import resource
import shutil
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, durak

from durak_ladder.contest.roster.columns import Picks
from durak_ladder.contest.roster.enrolment import enrol
from durak_ladder.contest.roster.importing import import_roster
from durak_ladder.contest.roster.reading import open_sheet, read_roster
from durak_ladder.contest.spreadsheets import as_csv, unescaped
from durak_ladder.errors import TokenError
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import history, members, users
from durak_ladder.store.people.users import issue_token
from durak_referee.errors import ArenaError

TWO = [("Kløver", "Søren Bø", "a@example.org"), ("R&D", "B, C", "b@example.org")]
PLAIN = 'team,name,email\nKløver,Søren Bø,a@example.org\nR&D,"B, C",b@example.org\n'


def roster_of(data, encoding="", **picks):
    data, picks = data if isinstance(data, bytes) else data.encode(), Picks(**picks)
    return read_roster(open_sheet("my class.csv", data, picks, encoding), picks)


def read(data, **picks):
    return [student[1:4] for student in roster_of(data, **picks).students]


def imported(ladder, text, header="team,name,email\n", may_move=False):
    with ladder.store.write() as db:
        return enrol(db, roster_of(header + text), may_move)


def holder(ladder, token):
    with ladder.store.read() as db:
        return users.authenticate(db, token)


@pytest.fixture
def roster(tmp_path):
    return shutil.copyfile(EXAMPLES / "roster.csv", tmp_path / "my class.csv")


def full_output():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


def test_the_command_prints_and_saves_a_token_for_each_member_once(tmp_path, roster):
    command = ["user", "import", roster, "--data", tmp_path / "new"]
    first, saved = durak(*command), tmp_path / "my class-tokens.csv"
    rows = list(csv.DictReader(io.StringIO(first.stdout)))
    assert [(row["team"], row["name"], row["email"]) for row in rows] == [
        ("R&D", "Student 1", "s1@example.org"),
        ("R&D", "Student 2", "s2@example.org"),
        ("Kløver", "'=Student 3", "s3@example.org"),
    ]
    assert len({row["token"] for row in rows}) == 3
    again = durak(*command)
    assert again.stdout == "team,name,email,token\n" and "whose tokens stay: 3" in again.stderr
    assert "--member" in durak("user", "replace", "r&d", *command[3:], status=1).stderr

    roster.write_text("team,name\nLate,Comer")
    later = durak(*command).stdout
    assert {path.name: path.read_text() for path in tmp_path.glob("*tokens*")} == {
        saved.name: f"\ufeff{first.stdout}",
        "my class-tokens-2.csv": f"\ufeff{later}",
    }
    assert saved.stat().st_mode & 0o777 == 0o600 and str(saved) in first.stderr


def test_a_failing_output_adds_nobody_and_a_piped_roster_is_saved_too(tmp_path, roster):
    data = ["--data", tmp_path / "new"]
    full = durak("user", "import", roster, *data, status=1, preexec_fn=full_output)
    assert "No space left" in full.stderr and not list(tmp_path.glob("*tokens*"))
    piped = durak(
        "user", "import", "/dev/stdin", *data, input=PLAIN + "R&D,Student 1,s1@example.org"
    )
    assert piped.stdout.count("durak_") == 3
    assert (tmp_path / "new/roster-tokens.csv").read_text("utf_8_sig") == piped.stdout


@pytest.mark.parametrize("limit", [100, 2**16], ids=["for the tokens", "for the database"])
def test_a_full_disk_leaves_no_token_that_was_not_stored(tmp_path, limit):
    path, shown = tmp_path / "roster.csv", []
    path.write_text("team,name\n" + "".join(f"T{n},Student\n" for n in range(300)))
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)

    def show(text):
        shown.append(text)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, hard))

    with closing(Store(tmp_path / "data", create=True)) as store:
        store.close()  # Closing empties the write-ahead log.
        try:
            with pytest.raises(ArenaError, match="cannot write" if limit == 100 else "database"):
                import_roster(store, roster_of(path.read_text()), show, path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
        with store.read() as db:
            assert not members.list_members(db)
    assert shown == ["team,name,email,token\n"] and not list(tmp_path.glob("*tokens*"))


def test_a_token_that_cannot_be_shown_changes_nothing(ladder):
    def fail(token):
        assert holder(ladder, token)
        raise ArenaError("no output")

    def state():
        with ladder.store.read() as db:
            return users.list_users(db), history.of_team(db, None)

    tokens = [imported(ladder, "Aces,Ann,").tokens[0][-1]]
    issue_token(ladder.store, lambda db: users.add_user(db, "bob"), tokens.append)
    before = state()
    for make in (
        lambda db: users.add_user(db, "cy"),
        lambda db: users.replace_token(db, "bob"),
        lambda db: members.replace_token(db, members.find_member(db, "Aces", "Ann")),
    ):
        with pytest.raises(ArenaError, match="Nothing has changed"):
            issue_token(ladder.store, make, fail)
    assert state() == before
    assert [holder(ladder, token).actor for token in tokens] == ["Ann", "bob"]


def test_the_commands_notice_an_output_that_is_full_or_closed(tmp_path):
    for command, spoil in [("add", lambda: os.close(1)), ("replace", full_output)]:
        arguments = ["user", command, "ann", "--data", tmp_path]
        assert "Nothing has changed" in durak(*arguments, status=1, preexec_fn=spoil).stderr
        assert durak(*arguments).stdout.startswith("durak_")


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf_8_sig"),
        PLAIN.encode("utf_16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\n\r\n"),
        PLAIN + PLAIN.splitlines()[0],
        f"Teacher,t@example.org\n{PLAIN}",
        PLAIN.replace("team,name,email", "Group, Full Name ,E-Mail Address"),
        "sep=;\nTEAM;NAME;MAIL\nKløver;Søren Bø;a@example.org\nR&D;B, C;b@example.org",
        "Id\tE-mail\tStudent\tTeam name\n"
        "1\ta@example.org\tSøren  Bø\tKløver\n2\tb@example.org\tB, C\tR&D",
        "Spring, 2027\n\n|team|name|email|\n"
        "|Kløver|Søren\xa0Bø|a@example.org\n|R&D|B, C|b@example.org|",
        "Team;Last name;First name;Email\nKløver;Bø;Søren;a@example.org\nR&D;C;B,;b@example.org",
        "Team;Name;Surname;Email\nKløver;Søren;Bø;a@example.org\nR&D;B,;C;b@example.org",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    assert read(data) == TWO


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",Solo,", "line 4: Solo has no team"),
        ("A,,c@example.org", "line 4: it has no name"),
        ("A,C,c at example.org", "line 4: c at example.org is not an email address"),
        ("A,C,A@Example.org", "line 4: it has the same address as line 2"),
        ("A,C,\n\na,c,", "line 6: it has the same team and name"),
        ("A,Last, First,c@example.org", "line 4: it has more cells than the header"),
        ('A,"C,\nA,D,', "line 4: a cell runs over several lines"),
        ("<b>,C,", "line 4: '<b>' cannot be a name"),
        ("A,C\x1b[2J,", "line 4: a name has up to 200 characters, and no control"),
        (",X,\nA,,", "line 4: X has no team.*\n  line 5: it has no name"),
    ],
)
def test_a_bad_row_is_named(rows, message):
    with pytest.raises(ArenaError, match=message):
        read(PLAIN + rows)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "has no header"),
        ("Owls,A,a@example.org", "name its columns team, name"),
        ("name,email\nA,a@example.org", "which column holds the team"),
        ("team,name\n,\n", "has nobody"),
        (b"PK\x03\x04", "is no .xlsx workbook that can be read: save it as CSV"),
        ("team,name\n" + "".join(f"t,{n}\n" for n in range(5001)), "limit of 5,000 members"),
        ("x" * 2_000_001, "limit of 2 MB"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_roster_is_refused(data, message):
    with pytest.raises(ArenaError, match=message):
        read(data)


def test_importing_again_adds_the_new_and_harms_nobody(ladder):
    first = imported(ladder, "A,One,1@example.org\nA,Two,\nB,Three,3@example.org")
    second = imported(ladder, "a,Uno,1@EXAMPLE.org\nA,two,2@example.org\nA,Uno,4@example.org")
    assert [row[:3] for row in second.tokens] == [("A", "Uno", "4@example.org")]
    assert (second.new_teams, second.known, second.corrected, second.unlisted) == (0, 2, 2, 1)
    holders = [holder(ladder, row[-1]) for row in first.tokens + second.tokens]
    assert [user[1:3] for user in holders] == [
        ("A", "Uno"),
        ("A", "two"),
        ("B", "Three"),
        ("A", "Uno"),
    ]
    assert len({user.id for user in holders}) == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("B,One,1@example.org", "One from A to B"),
        ("SQUATTER,Two,", "squatter is a user, and no team"),
        ("House,Two,", "House is a user, and no team"),
    ],
)
def test_a_row_that_would_harm_somebody_stops_the_whole_import(ladder, row, message):
    imported(ladder, "A,One,1@example.org")
    with ladder.store.write() as db:
        users.add_user(db, "squatter")
    with pytest.raises(ArenaError, match=f"line 3: .*{message}"):
        imported(ladder, f"New,Newcomer,\n{row}")
    with ladder.store.read() as db:
        assert [account.name for account in users.list_users(db)] == ["A", "squatter"]


def test_one_members_token_is_replaced_or_dropped_and_a_disabled_team_has_none(ladder):
    one, two, three = (row[-1] for row in imported(ladder, "A,X,1@a.org\nA,X,2@a.org\nA,Y,").tokens)
    with ladder.store.write() as db:
        with pytest.raises(ArenaError, match="2 members named x: give the address"):
            members.find_member(db, "a", "x")
        new = members.replace_token(db, members.find_member(db, "a", "1@a.org"))
        members.drop(db, members.find_member(db, "a", "y"))
    assert holder(ladder, new).name == holder(ladder, two).name == "A"
    for token in (one, three):
        with pytest.raises(TokenError, match="wrong or was replaced"):
            holder(ladder, token)
    ladder.set_disabled("A", True)
    with pytest.raises(TokenError, match="disabled"):
        holder(ladder, two)


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    cells = ["=A1", " +1", "-x", "@y", "a;=B2", "007", "1-2", "1e5", "12", "a-b", -3.5, None]
    written = as_csv(["h"], [cells]).splitlines()[1]
    assert written == "'=A1,' +1,'-x,'@y,a;'=B2,'007,'1-2,'1e5,12,a-b,-3.5,"


@given(st.text(' \t=+-@;,"0123a', min_size=1))
def test_no_cell_starts_a_formula_with_either_separator_and_all_can_be_read_back(text):
    written = as_csv(["h", "i"], [["x", text]])
    for separator in ",;":
        cells = [
            cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row
        ]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert unescaped(list(csv.reader(io.StringIO(written)))[1][1]) == text
