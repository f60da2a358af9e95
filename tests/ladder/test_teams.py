"""Renames teams, moves their members and extends their deadlines, on both databases."""

from datetime import timedelta, timezone

import pytest
from contests import FIRST, LAST, add_files, add_team, add_teams
from ladders import board

from durak_ladder.arena.uploads.clerk import carry_out
from durak_ladder.contest.extensions import extend
from durak_ladder.contest.final import entries, freezing
from durak_ladder.contest.roster.enrolment import enrol
from durak_ladder.contest.roster.importing import preview
from durak_ladder.contest.roster.reading import Roster, Student
from durak_ladder.settings import Settings
from durak_ladder.store.bots import logs
from durak_ladder.store.bots.inbox import Ticket
from durak_ladder.store.bots.naming import Naming, name_for
from durak_ladder.store.bots.versions import Quota
from durak_ladder.store.db.schema import now
from durak_ladder.store.people import history, members, users
from durak_ladder.store.people.history import Action
from durak_referee.errors import ArenaError

DAY = timedelta(days=1)


def holder(ladder, token):
    with ladder.store.read() as db:
        return users.authenticate(db, token)


def roster(*rows):
    return Roster("class.csv", [Student(line, *row) for line, row in enumerate(rows, 2)])


def imported(ladder, *rows, may_move=False):
    with ladder.store.write() as db:
        return enrol(db, roster(*rows), may_move)


def test_a_renamed_team_keeps_its_tokens_bots_waiting_requests_and_roster(ladder):
    add_files(ladder.store, add_team(ladder.store, "Rival"), "bot", FIRST)
    token = imported(ladder, ("Olws", "Mira", "m@example.org")).tokens[0][-1]
    add_files(ladder.store, token, "bot-Olws", LAST)
    sender = {"owner_id": holder(ladder, token).id, "owner": "Olws", "member": "Mira"}
    request = {"arrived": now(), "action": Action.CHOSE, "bot": "bot-Olws", "quota": Quota(3, 1)}
    ticket = Ticket(id=ladder.inbox.new_folder().name, **sender, **request)
    with ladder.store.write() as db:
        with pytest.raises(ArenaError, match="the name rival is taken"):
            users.rename(db, "olws", "rival")
        users.rename(db, "olws", "Owls", "ta")
    ladder.refit()
    assert holder(ladder, token).name == board(ladder)["bot-Olws"].owner == "Owls"
    again = imported(ladder, ("Olws", "Mira", "m@example.org"), ("Olws", "Omar", ""))
    assert ([row[0] for row in again.tokens], again.new_teams, again.moves) == (["Owls"], 0, [])
    assert "Reads Olws as Owls" in again.summary[-1]
    with pytest.raises(ArenaError, match="line 3: Olws is the old name of Owls"):
        imported(ladder, ("Owls", "Mira", "m@example.org"), ("Olws", "Stranger", ""))
    with ladder.store.write() as db:
        user = users.authenticate(db, token)
        assert name_for(db, user, "bot", Naming.DEFAULT, "new") == "bot-Olws"
        assert name_for(db, user, "bot", Naming.NEW, "new") == "bot-Owls"
        users.rename(db, "Rival", "Olws")
    carry_out(ladder, ticket, 0)
    with ladder.store.read() as db:
        changes = [change[1:] for change in history.of_team(db, user.id)]
    assert ("Owls", "ta", "renamed from", "Olws") in changes
    assert ("Owls", "Mira", "chose", "bot-Olws@1") in changes


def test_a_roster_moves_members_only_when_asked_and_strands_no_bots(ladder):
    one, two = (row[-1] for row in imported(ladder, ("A", "One", ""), ("A", "Two", "")).tokens)
    add_files(ladder.store, one, "bot", FIRST)
    moved = [("A", "One", ""), ("B", "Two", "2@example.org", {"ID": "007"})]
    [move] = preview(ladder.store, roster(*moved)).moves
    assert move.startswith("Two from A to B, going by the name alone")
    with pytest.raises(ArenaError, match=r"Add --move.*\n  line 3: Two from A to B"):
        imported(ladder, *moved)
    with pytest.raises(ArenaError, match="everybody would leave A"):
        imported(ladder, ("C", "One", ""), ("C", "Two", ""), may_move=True)
    assert holder(ladder, two).name == "A"
    assert not imported(ladder, *moved, may_move=True).tokens
    assert holder(ladder, two).name == "B"
    assert imported(ladder, ("B", "Two", "", {"Lab": "3"})).corrected == 1
    with ladder.store.read() as db:
        assert members.find_member(db, None, "2@EXAMPLE.org").details == {"ID": "007", "Lab": "3"}


def test_a_namesake_does_not_replace_a_member_and_a_correction_is_named(ladder):
    imported(ladder, ("A", "Wei Li", "1@a.org", {"ID": "1"}))
    assert len(imported(ladder, ("A", "Wei Li", "2@a.org", {"ID": "2"})).tokens) == 1
    corrected = imported(ladder, ("A", "Wei Li", "3@a.org", {"ID": "2"}))
    assert corrected.summary[-1] == "Changes: Wei Li <2@a.org> to Wei Li <3@a.org>"


def test_a_token_is_replaced_by_name_or_address_but_never_by_a_guess(ladder):
    imported(ladder, ("A", "Sam", "1@a.org"), ("B", "Sam", "2@a.org"), ("B", "Kim", ""))
    with ladder.store.write() as db:
        users.add_user(db, "boss", staff=True)
        new = [members.replace_token_of(db, who, "ta") for who in ("2@A.org", "kim")]
        assert [users.authenticate(db, token)[1:3] for token in new] == [("B", "Sam"), ("B", "Kim")]
        refusals = {"sam": "1@a.org in A, 2@a.org in B", "b": "is a team", "": "nobody has"}
        for who, words in (refusals | {"boss": "only the organiser"}).items():
            with pytest.raises(ArenaError, match=words):
                members.replace_token_of(db, who, "ta")
        with pytest.raises(ArenaError, match="boss is no team"):
            members.move(db, members.find_member(db, None, "kim"), "boss")


def test_staff_read_every_log_but_change_no_bot_and_do_not_compete(ladder):
    tokens = add_teams(ladder.store, one=FIRST, two=LAST)
    with ladder.store.write() as db:
        staff = users.authenticate(db, users.add_user(db, "ta", staff=True))
        assert [team.name for team in users.competitors(db)] == ["ONE", "TWO"]
        assert logs.log_of(db, staff, "one", 0, True) == ""
        with pytest.raises(ArenaError, match="belongs to ONE"):
            logs.log_of(db, users.authenticate(db, tokens["two"]), "one", 0, True)
    for change in (ladder.retire, ladder.choose):
        with pytest.raises(ArenaError, match="belongs to ONE"):
            change(staff, "one")


def test_an_extension_is_for_one_team_and_the_final_waits_for_it(ladder):
    tokens = add_teams(ladder.store, one=FIRST, two=LAST)

    add_team(ladder.store, "idle")

    def late():
        return [
            name for name, token in tokens.items() if ladder.is_late(holder(ladder, token), now())
        ]

    with pytest.raises(ArenaError, match="no deadline to extend"):
        extend(ladder, "one", now())
    ladder.closes_at = (now() - DAY).astimezone(timezone(timedelta(hours=-6), "CST"))
    for wrong, words in [
        (now() - 2 * DAY, "not after"),
        (now() + 400 * DAY, "over a year"),
        (None, "no extension"),
    ]:
        with pytest.raises(ArenaError, match=words):
            extend(ladder, "one", wrong)
    assert extend(ladder, "one", now() + DAY).endswith(" UTC-06:00.")
    assert late() == ["two"]
    with ladder.store.read() as db, pytest.raises(ArenaError, match="the extension of ONE"):
        entries.require_closed(db, ladder)
    with pytest.raises(ArenaError, match="end its extension after that"):
        extend(ladder, "one", None)
    extend(ladder, "one", now())
    extend(ladder, "idle", now() + DAY)
    assert "withdrawn" in extend(ladder, "idle", None)
    assert late() == ["one", "two"]
    with ladder.store.write() as db:
        entries.require_closed(db, ladder)
        freezing.freeze(db, *freezing.draft(db, Settings(), freezing.FinalOptions(), 1))
    with pytest.raises(ArenaError, match="frozen, so an extension would not count"):
        extend(ladder, "one", now() + DAY)
