"""The way of an upload or a change, from its last byte to the database."""

import asyncio
import shutil
from types import SimpleNamespace

import pytest
from contests import DEAD, FIRST, LAST, add_team

from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.errors import KeptError, LimitError
from durak_ladder.settings import Settings
from durak_ladder.store.bots import entry_choice, versions
from durak_ladder.store.bots.inbox import PAYLOAD, Inbox
from durak_ladder.store.bots.naming import Naming
from durak_ladder.store.db.schema import now
from durak_ladder.store.people import history, users
from durak_ladder.store.people.history import Action

CONNECTION = SimpleNamespace(last_heard=now)


@pytest.fixture
def ann(ladder):
    token = add_team(ladder.store, "A")
    with ladder.store.read() as db:
        return users.authenticate(db, token)


async def upload(intake, user, source, name="bot", **options):
    async with intake.admitting(user, len(source), CONNECTION) as arrival:
        (arrival.folder / PAYLOAD).write_text(source)
        return await intake.upload(arrival, "bot.py", len(source), name, Naming.EXACT, **options)


def test_only_uploads_that_arrive_count_towards_the_hour(ladder, ann):
    intake = Intake(ladder, Settings(uploads_per_hour=1))

    async def send():
        async with intake.admitting(ann, len(FIRST), CONNECTION) as abandoned:
            (abandoned.folder / PAYLOAD).write_text(FIRST[:9])
        await upload(intake, ann, FIRST)
        with pytest.raises(LimitError, match="an hour"):
            await upload(intake, ann, LAST)

    asyncio.run(send())
    assert not any(ladder.files.incoming.iterdir())


def test_changes_are_limited_so_that_nobody_fills_the_history(ladder, ann, monkeypatch):
    monkeypatch.setattr(history, "CHANGES_AN_HOUR", 3)
    intake = Intake(ladder, Settings())

    async def send():
        await upload(intake, ann, FIRST)
        for bot in ("bot", "", "bot"):
            await intake.change(ann, Action.CHOSE, bot, now())
        with pytest.raises(LimitError, match=r"the limit is 3 choices, .* try again in 60 min"):
            await intake.change(ann, Action.RETIRED, "bot", now())

    asyncio.run(send())


def test_a_change_waits_for_the_uploads_before_it_and_a_repeat_after_a_crash_is_harmless(
    ladder, ann, monkeypatch
):
    async def until_empty(intake):
        async with intake.serving():
            while intake.waiting_of(ann):
                await asyncio.sleep(0.01)

    async def send():
        intake = Intake(ladder, Settings())
        for source in (FIRST, LAST):
            with pytest.raises(KeptError):
                await upload(intake, ann, source, patience=0)
        await intake.change(ann, Action.CHOSE, "bot@2", now())

    with monkeypatch.context() as crash:
        crash.setattr(Inbox, "remove", lambda *_: None)
        asyncio.run(send())
    assert len(ladder.inbox.waiting()) == 3
    asyncio.run(until_empty(Intake(ladder, Settings())))
    with ladder.store.read() as db:
        assert [version.number for version in versions.versions_of(db, "bot")] == [2, 1]
        assert entry_choice.choice_of(db, ann.id).number == 2
    assert not ladder.inbox.waiting()


def test_an_upload_says_what_the_entry_will_be(ladder, ann):
    def told(source, name):
        receipt = asyncio.run(upload(Intake(ladder, Settings()), ann, source, name))
        ladder.record_qualifier(receipt.version, None, "")
        return receipt.notice

    assert told(FIRST, "ace").endswith(
        "ace@1 becomes your entry for the final once it has qualified."
    )
    assert told(LAST, "try").endswith("once it has qualified, in place of ace@1.")
    assert (
        told(FIRST, "ace")
        == "Your entry for the final is try@1, your newest version on the boards."
    )
    ladder.choose(ann, "ace")
    assert told(FIRST, "try").endswith("Your entry for the final is ace@1, as you chose.")


def test_only_a_removal_deletes_files_and_those_of_a_failure_count_towards_the_quota(ladder, ann):
    intake, padded = Intake(ladder, Settings(storage_per_owner_mb=1)), DEAD + "#" * 600_000
    failed = asyncio.run(upload(intake, ann, padded)).version
    ladder.record_qualifier(failed, "it crashed", "")
    with pytest.raises(LimitError, match="over 1 MB"):
        asyncio.run(upload(intake, ann, f"{padded}#"))
    twin = asyncio.run(upload(intake, ann, FIRST, "twin")).version
    asyncio.run(upload(intake, ann, FIRST))
    # As if the database were older than the folder.
    unknown = shutil.copytree(ladder.files.folder(twin.digest), ladder.files.folder("0" * 64))
    theirs = ladder.files.incoming / "homework"
    theirs.mkdir()
    ladder.open_boards(24, [2])
    ladder.inbox.clear_unfinished()
    assert ladder.files.folder(failed.digest).is_dir()
    ladder.remove("bot")
    assert set(ladder.files.root.iterdir()) == {unknown, ladder.files.folder(twin.digest)}
    assert list(ladder.files.incoming.iterdir()) == [theirs]
