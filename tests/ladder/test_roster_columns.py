"""Reads rosters as course systems export them, and refuses to guess."""

import csv
import io
import os
import zipfile
from datetime import datetime

import openpyxl
import pytest
from support import EXAMPLES, durak

from durak_ladder.contest.roster.columns import Picks
from durak_ladder.contest.roster.reading import open_sheet, read_roster
from durak_referee.errors import ArenaError

ROSTERS = EXAMPLES / "rosters"
MIRA, TOMAS = "mira@example.org", "tomas@example.org"


def roster_of(data, encoding="", **picks):
    if isinstance(data, str):
        data = data.encode() if "\n" in data else (ROSTERS / f"{data}.csv").read_bytes()
    return read_roster(open_sheet("class", data, Picks(**picks), encoding), Picks(**picks))


def workbook(formats=(), **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in formats:
            sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "picks", "students"),
    [
        ("gradebook", {}, [("Owls", "Holt, Mira", MIRA), ("Foxes", "Reed, Tomas", TOMAS)]),
        ("form", {"name": ["4"], "email": "5"}, [("Owls", "Mira Holt", MIRA)]),
        ("form", {"name": ["6"], "email": "7"}, [("Owls", "Tomas Reed", TOMAS)]),
        (
            "lab-and-team",
            {"team": "team number"},
            [("1", "Mira Holt", MIRA), ("2", "Tomas Reed", TOMAS)],
        ),
        (
            "german",
            {"team": "Gruppen", "name": ["Vorname", "Nachname"]},
            [("Eulen", "Mira Holt", MIRA)],
        ),
        ("Team,Name,Name 2\nA,One,\nB,Two,Three\n", {"name": ["name 2"]}, [("B", "Three", "")]),
        (f"Group,Team,Name,Tutor\nLab,A,One,{MIRA}\n", {"email": "none"}, [("A", "One", "")]),
        ("Team,Name,Member ID\nA,One,s12345\n", {}, [("A", "One", "")]),
        (f"Team,Name,Email,Login\nA,One,,{MIRA}\n", {}, [("A", "One", MIRA)]),
    ],
)
def test_an_export_gives_its_students(data, picks, students):
    assert [student[1:4] for student in roster_of(data, **picks).students] == students


@pytest.mark.parametrize(
    ("data", "picks", "words"),
    [
        (
            "form",
            {},
            [
                "4 (Name)",
                "6 (Name), such as Tomas",
                "--name COLUMN --email COLUMN",
                "once for each",
            ],
        ),
        ("form", {"name": ["Name"]}, ["several columns Name: give one of 4 (Name), 6 (Name)"]),
        ("lab-and-team", {}, ["1 (Group), such as Lab A", "4 (Team number)", "Add --team COLUMN,"]),
        ("german", {}, ["1 (Vorname)", "4 (Gruppen)", "--team COLUMN --name COLUMN,"]),
        ("german", {"team": "Team"}, ["no column Team", "4 (Gruppen)"]),
        ("Team,Name,Partner\nA,One,Two (lab 2)\n", {}, ["--name COLUMN", "once for each"]),
        (f"Team,Sender,Member 1,Member 2\nA,{MIRA},One,Two\n", {"name": ["4"]}, ["--email none"]),
        ("Team,Member 1,Member 2\nA,One,Two\n", {}, ["--name COLUMN"]),
        (f"Team,Name,Email,Partner\nA,One,{MIRA},{TOMAS}\n", {}, ["--email COLUMN"]),
        ("Team,Name,Email\nA,One,mira\n", {}, ["3 (Email), such as mira", "--email COLUMN"]),
    ],
)
def test_a_column_in_doubt_is_refused_with_the_columns_and_the_flag(data, picks, words):
    with pytest.raises(ArenaError) as refusal:
        roster_of(data, **picks)
    assert [each for each in words if each not in str(refusal.value)] == []


def test_it_says_how_it_read_the_file_and_keeps_the_other_columns():
    found = roster_of("gradebook")
    for words in ("utf-8", "7 (Team)", "1 (Student)", "4 (SIS Login ID)", "2, 3 (Points Possible)"):
        assert words in found.how_read
    details = {"ID": "11", "SIS User ID": "901", "Section": "CS 2", "Quiz (12)": "9"}
    assert found.students[0].details == details
    assert roster_of("team,name,token,x,x\nA,One,durak_1,2,3\n").students[0].details == {
        "x": "2",
        "x (5)": "3",
    }


def test_each_member_of_a_forms_row_gets_their_own_student_number():
    form = "Team,Name,Number,Name,Number\nOwls,Mira,901,Tomas,902\n"
    found = [roster_of(form, name=[column]).students[0] for column in "24"]
    assert [(s.name, s.details) for s in found] == [
        ("Mira", {"Number": "901"}),
        ("Tomas", {"Number": "902"}),
    ]


def test_the_encoding_is_detected_or_given():
    found = roster_of("windows-1250")
    assert (found.students[0].name, found.students[2].team) == ("Michał Żółkiewicz", "Lišky")
    assert "Windows-1250" in found.how_read
    assert roster_of("team,name\nA,Ян\n".encode("koi8_r"), "koi8-r").students[0].name == "Ян"
    for encoding, words in [
        ("klingon", "no encoding"),
        ("hex", "no encoding"),
        ("utf-8", "read as"),
    ]:
        with pytest.raises(ArenaError, match=words):
            roster_of("windows-1250", encoding)


def test_a_workbook_reads_as_its_cells_are_shown():
    rows = [["Spring term"], [], ["Team", "Name", "Login", "Number", "Joined"]]
    rows += [[7.0, "Mira Holt", MIRA, 901, datetime(2027, 1, 9)]]
    found = roster_of(workbook([("D4", "00000")], Notes=[["Mind the date", "!"]], Class=rows))
    assert found.students == [
        (4, "7", "Mira Holt", MIRA, {"Number": "00901", "Joined": "2027-01-09"})
    ]
    assert "the sheet Class" in found.how_read
    with pytest.raises(ArenaError, match="the sheet A, the sheet B: save each"):
        roster_of(workbook(A=rows, B=rows))


def test_a_workbook_that_unpacks_too_far_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(21 * 10**6))
    for data in (
        file.getvalue(),
        workbook([(f"XFD{n}", "0") for n in range(1, 40)], Class=[["team", "name"]]),
    ):
        with pytest.raises(ArenaError, match="too large for a roster"):
            roster_of(data)


def test_the_command_names_a_move_and_a_cell_with_several_groups(tmp_path):
    def imported(name, *flags, **options):
        (tmp_path / "class.csv").write_bytes((ROSTERS / f"{name}.csv").read_bytes())
        env = os.environ | {"DURAK_DATA": str(tmp_path / "course")}
        return durak("user", "import", tmp_path / "class.csv", *flags, env=env, **options)

    first = imported("groups-week1")
    assert [row["email"] for row in csv.DictReader(io.StringIO(first.stdout))][:2] == [MIRA, TOMAS]
    assert f"new ladder in {tmp_path / 'course'}" in first.stderr and "(login_id)" in first.stderr
    refused = imported("groups-week2", status=1).stderr
    assert "--move" in refused and "new ladder" not in refused
    for said in (refused, imported("groups-week2", "--move").stderr):
        assert "Reed, Tomas from Night Owls to Red Foxes" in said
    assert "Tomas" not in imported("groups-week2").stderr
    said = imported("several-groups", status=1).stderr
    assert "“Lab A, Owls” seems to list" in said and "“Lab B, Owls”" in said
