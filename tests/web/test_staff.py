"""Staff run a course from a browser, and nobody else gets in."""

import csv
import io
import os
import re
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone

import httpx
import pytest
from contests import FIRST, LAST, add_files, add_team
from hosting import Arena, hidden_fields, post, told
from ladders import play
from playwright.sync_api import expect
from support import EXAMPLES, durak, write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import history, users
from durak_ladder.web.staff import overview, rosters, teams

CLOSED = (datetime.now(UTC) - timedelta(hours=1)).astimezone(timezone(timedelta(hours=8)))
MARKUP = "<i>Mira</i>"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    settings = {"closes_at": CLOSED, "sandbox": False, "provisional_games": 0}
    arena = Arena(tmp_path_factory.mktemp("staff"), **settings).without_search()
    with arena.store() as store:
        arena.owl, arena.fox = (
            add_team(store, "Olws", MARKUP),
            add_team(store, "Foxes", "Omar", "Ines"),
        )
        add_files(store, arena.owl, "owl", FIRST)
        add_files(store, arena.fox, "fox", LAST)
        arena.match = play(Ladder(store), "owl", "fox").id
    with arena.db() as db:
        arena.owls = f"/staff/teams/{users.find_user(db, 'Olws').id}"
    arena.ta = arena.add_user("ta", staff=True)
    with arena:
        yield arena


@pytest.fixture
def visit(arena):
    with ExitStack() as stack:

        def visitor(token=""):
            options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
            client = stack.enter_context(httpx.Client(base_url=arena.site, **options))
            if token:
                post(client, "/me/sign-in", token=token).raise_for_status()
            return client

        yield visitor


def changes_by(arena, actor):
    with arena.db() as db:
        return [(c.action, c.subject) for c in history.of_team(db, None) if c.actor == actor]


@pytest.mark.parametrize("who", ["signed out", "student", "reference", "replace", "disable"])
def test_every_route_refuses_all_but_the_staff(arena, visit, who):
    token = {"signed out": "", "student": arena.fox}.get(who)
    if token is None:
        token = arena.add_user(who, reference=True, staff=who != "reference")
    client = visit(token)
    if who in ("replace", "disable"):
        assert "Olws" in client.get("/staff").text
        durak("user", who, who, "--data", arena.data)
    routes = [route for module in (overview, teams, rosters) for route in module.router.routes]
    paths = [
        (*route.methods, route.path.format(team_id=arena.owls.split("/")[-1], bot="owl"))
        for route in routes
    ]
    assert len(paths) == 7
    fields = {"who": "Omar", "match": arena.match, "name": "Mine", "member": 1}
    for method, path in [*paths, ("GET", "/staff"), ("GET", "/me/logs/owl")]:
        answer = post(client, path, **fields) if method == "POST" else client.get(path)
        assert answer.status_code == (200 if (who, path) == ("signed out", "/staff") else 403), path
        assert "Mira" not in answer.text and "durak_" not in answer.text
    for command in ("log", "download"):
        arena.durak(command, "owl", token=token, status=1)


def test_a_forged_form_changes_nothing(arena, visit):
    staff = visit(arena.add_user("victim", staff=True))
    for path in ("/staff/token", "/staff/void", "/staff/roster", arena.owls):
        fields = {"csrf": "0", "who": "Omar", "match": arena.match, "name": "Mine"}
        assert staff.post(path, data=fields).status_code == 403
    assert changes_by(arena, "victim") == []


def test_staff_read_any_log_and_files(arena, visit):
    staff, said = visit(arena.ta), f"owl in match {arena.match}"
    assert said in arena.durak("log", "owl", "--match", arena.match, token=arena.ta).stdout
    assert said in staff.get(f"/me/logs/owl?match={arena.match}").text
    files = zipfile.ZipFile(io.BytesIO(staff.get("/staff/files/owl@1").content))
    assert files.read("owl.py").decode() == FIRST
    for path in ("/staff", arena.owls):
        page = staff.get(path)
        assert "&lt;i&gt;Mira" in page.text and MARKUP not in page.text
        assert page.headers["cache-control"] == "no-store"
    assert staff.get("/staff/teams/1").status_code == staff.get("/staff/grades").status_code == 404


def test_an_extension_opens_one_teams_entries_at_once_and_times_share_one_zone(
    arena, visit, tmp_path
):
    staff, owl, fox = visit(arena.add_user("kind", staff=True)), visit(arena.owl), visit(arena.fox)
    bot, until = write_bot(tmp_path / "owl.py", f"{FIRST}# later"), CLOSED + timedelta(days=2)
    assert "no date and time" in told(post(staff, arena.owls, until="soon"))
    assert f"{until:%H:%M} UTC+08:00" in told(
        post(staff, arena.owls, until=f"{until:%Y-%m-%dT%H:%M}")
    )
    assert "Uploaded owl@2" in told(post(owl, "/me/upload", {"file": ("owl.py", bot.read_bytes())}))
    assert "deadline has passed" in arena.durak("submit", bot, token=arena.fox, status=1).stderr
    assert "Your team has an extension" in owl.get("/me").text
    assert "extension" not in fox.get("/me").text + owl.get("/").text
    in_chicago = os.environ | {"TZ": "CST6", "DURAK_SERVER": arena.server, "DURAK_TOKEN": arena.owl}
    assert "UTC-06:00, with 1 day" in durak("entry", env=in_chicago).stdout
    for page in (owl.get("/me"), owl.get("/matches"), owl.get("/bots/owl"), staff.get(arena.owls)):
        assert set(re.findall(r"UTC[+\d:]*", page.text)) == {"UTC+08:00"}
    assert "changed its bots" in told(post(staff, arena.owls, withdraw="", until=""))
    post(staff, arena.owls, until=datetime.now(UTC).isoformat())
    arena.durak("submit", bot, token=arena.owl, status=1)
    assert [action for action, _ in changes_by(arena, "kind")] == ["extended"] * 2


def test_a_form_that_is_sent_twice_keeps_its_first_token(arena, visit):
    staff = visit(arena.add_user("hasty", staff=True))
    fields = hidden_fields(staff.get("/staff")) | {"who": "Ines"}
    [token] = {
        re.search(r"durak_\w+", staff.post("/staff/token", data=fields).text)[0] for _ in "12"
    }
    assert "Ines" in visit(token).get("/me").text
    assert changes_by(arena, "hasty") == [("replaced token", "Ines")]
    assert "only the organiser" in told(post(staff, "/staff/token", who="ta")).lower()


@pytest.mark.slow
def test_an_assistant_manages_the_class_on_a_phone(arena, open_page):
    page = open_page(
        arena.site, "/staff", ["status of 400"], viewport={"width": 360, "height": 740}
    )

    def press(name, words, within=page):
        within.get_by_role("button", name=name, exact=True).click()
        expect(page.get_by_role("main")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_label("Token").fill(arena.ta)
    press("Sign in", "Teams with an entry")
    page.get_by_label("Its number").fill(str(arena.match))
    page.get_by_label("The public reason").fill("Overload")
    press("Void for good", "is void")
    page.get_by_label("Class list").set_input_files(EXAMPLES / "rosters/german.csv")
    press("Preview", "unclear which column holds the team")
    page.get_by_label("Team").select_option(label="4 (Gruppen)")
    page.get_by_label("Name, or first name").select_option(label="1 (Vorname)")
    press("Preview again", "New members: 1")
    page.get_by_label("Last name").select_option(label="2 (Nachname)")
    press("Import", "Mira Holt")  # A changed menu is previewed first.
    assert len(changes_by(arena, "ta")) == 1
    press("Import", "The roster is imported")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the tokens").click()
    [row] = csv.DictReader(download.value.path().read_text("utf_8_sig").splitlines())
    page.get_by_role("link", name="All teams").click()
    page.get_by_role("link", name="Eulen").click()
    page.get_by_label("New name").fill("Uhus")
    press("Rename", "now called Uhus")
    page.get_by_label("The new team of Mira Holt").select_option("Foxes")
    press("Move", "Moved Mira Holt from Uhus to Foxes")
    assert "fox@1" in arena.durak("entry", token=row["token"]).stdout
    page.get_by_role("link", name="All teams").click()
    page.get_by_role("link", name="Foxes").click()
    press("Replace token", "Send it to Mira Holt", page.get_by_role("row", name="mira@example.org"))
    arena.durak("entry", token=row["token"], status=1)
    actions = ["voided", "added", "added", "renamed from", "moved", "moved", "replaced token"]
    assert [action for action, _ in changes_by(arena, "ta")] == actions
