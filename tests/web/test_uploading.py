"""Which bot an upload goes to, and what its owner is told, on the site and in a terminal."""

import re
from contextlib import ExitStack

import httpx
import pytest
from contests import FIRST, LAST, add_files
from hosting import Arena, at_once, hidden_fields, post, told
from support import sdk_bot, wait_for, write_bot

from durak_ladder.store.people import history, users
from durak_protocol.v1 import ladder_pb2 as pb

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    """Uploads qualify, but no version needs a match."""
    limits = {"uploads_per_hour": 3, "bots_per_owner": 2, "provisional_games": 0}
    with Arena(tmp_path_factory.mktemp("uploading"), sandbox=False, **limits) as arena:
        yield arena


@pytest.fixture
def author(arena):
    with ExitStack() as stack:

        def signed_in(name, **bots):
            options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
            client = stack.enter_context(httpx.Client(base_url=arena.site, **options))
            client.token = arena.add_user(name)
            with arena.store() as store:
                for bot, sources in bots.items():
                    for source in sources:
                        add_files(store, client.token, bot, source)
            post(client, "/me/sign-in", token=client.token)
            return client

        yield signed_in


def upload(client, source, file_name="bot.py", **fields):
    form = hidden_fields(client.get("/me")) | fields
    return client.post("/me/upload", data=form, files={"file": (file_name, source.encode())})


def selected(page):
    return re.findall(r'<option value="([^"]*)" selected', page.text)


def test_a_second_user_has_a_bot_of_the_same_file_name(arena, author, tmp_path):
    author("ann", bot=[FIRST])
    bob, cy = author("bob"), author("cy")
    assert "The name bot is taken, so this bot is called bot-bob." in told(upload(bob, FIRST))
    assert told(upload(bob, LAST)).startswith("Uploaded bot-bob@2.")
    refusal = upload(bob, FIRST, name="bot", bot="")
    assert told(refusal) == "Nothing was uploaded — the name bot is taken: choose another."
    assert 'name="name" value="bot"' in refusal.text and selected(refusal) == [""]

    write_bot(tmp_path / "kit/bot.toml", 'name = "bot"\nrun = "main.py"')
    write_bot(tmp_path / "kit/main.py", FIRST)
    done = arena.durak("submit", tmp_path / "kit", token=cy.token)
    assert "Submitted bot-cy@1" in done.stdout and "The name bot is taken" in done.stderr
    file = write_bot(tmp_path / "bot.py", LAST)
    assert (again := arena.upload(cy.token, file)).name == "bot-cy" and again.number == 2
    assert "--name" in arena.durak("submit", f"bot={file}", token=cy.token, status=1).stderr


def test_the_form_makes_a_new_version_or_a_new_bot(author):
    di = author("di", ace=[FIRST])
    assert selected(di.get("/me")) == ["ace"]
    assert "Uploaded ace@2" in told(upload(di, LAST, "edited.py", bot="ace"))
    page = upload(di, f"{LAST}# another", "ace.py", bot="")
    assert "Uploaded ace-di@1" in told(page) and selected(page) == ["ace-di"]
    assert not told(di.get("/me"))
    assert told(upload(di, FIRST, name="third")).endswith("one of those, or retire one.")


def test_an_earlier_versions_files_bring_it_back_with_a_notice(author):
    eve = author("eve", king=[FIRST, LAST])
    assert told(upload(eve, FIRST, bot="king")) == (
        "These files are king@1 already. It plays again, in place of king@2."
    )
    assert told(upload(eve, FIRST, bot="king")) == "These files are king@1 already."


def test_forms_that_are_sent_twice_act_once_and_get_one_answer(arena, author):
    fay = author("fay", queen=[FIRST])
    for path, form in [
        ("/me/change", {"retire": "queen@1"}),
        ("/me/change", {"activate": "queen@1"}),
        ("/me/change", {"choose": "queen@1"}),
        ("/me/upload", {"files": {"file": ("queen.py", LAST.encode())}, "bot": ""}),
    ]:
        replies = at_once(fay, path, copies=3, **form)
        assert {reply.status_code for reply in replies} == {303}
        assert len({tuple(reply.cookies.values()) for reply in replies}) == 1
    with arena.db() as db:
        changes = history.of_team(db, users.find_user(db, "fay").id)
    done = [change.action for change in changes if change.actor == "fay"]
    assert done == ["uploaded", "retired", "activated", "chose", "uploaded"]
    assert len(arena.stub.ListVersions(pb.ListVersionsRequest(bot="queen")).versions) == 1
    # Of the hour's three uploads, two are left.
    assert [upload(fay, FIRST, bot="queen").status_code for _ in range(3)] == [200, 200, 429]


def test_a_refusal_spells_a_files_name_as_it_is(author):
    refusal = told(upload(author("gus"), "int main;", "myBot.cpp"))
    assert refusal.startswith("Nothing was uploaded — myBot.cpp is not a program")


def test_a_terminal_retires_one_version_and_the_next_takes_over(arena, author, tmp_path):
    hal, gate = author("hal", jack=[FIRST]), tmp_path / "gate"
    waits = f"while not os.path.exists({str(gate)!r}): time.sleep(0.05)"
    arena.upload(hal.token, sdk_bot(tmp_path / "jack.py", before=waits))
    done = arena.durak("retire", "jack@1", token=hal.token)
    assert "jack@2 plays once it has qualified" in done.stderr
    gate.touch()
    wait_for(lambda: arena.version("jack@2").state == "playing")
    assert "is not playing" in arena.durak("retire", "jack@1", token=hal.token, status=1).stderr
