"""Joining, and signing in and out: in the clear on SQLite, and over TLS on PostgreSQL."""

import itertools
import re
import ssl
from contextlib import ExitStack

import httpx
import pytest
import trustme
from hosting import Arena, at_once, hidden_fields, post, told
from postgres import running_postgres

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import users
from durak_ladder.web.account.registration import WRONG_CODES

CODE = "Sesame"
ADDRESSES = (f"192.0.2.{n}" for n in itertools.count(1))


@pytest.fixture(
    scope="module", params=["plain", pytest.param("tls-postgres", marks=pytest.mark.slow)]
)
def arena(request, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("joining"), {}
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with ExitStack() as stack:
        if request.param != "plain":
            authority, pem = trustme.CA(), str(folder / "pem")
            authority.configure_trust(trust)
            authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
            url = stack.enter_context(running_postgres()).url("postgres")
            settings = {"tls_cert": pem, "tls_key": pem, "db": url}
        arena = Arena(folder, keep_free_mb=10**9, sandbox=False, invite_code=CODE, **settings)
        stack.enter_context(arena)
        assert arena.site.startswith("https:") == bool(settings)
        arena.trust = trust
        arena.ladder = Ladder(stack.enter_context(arena.store(settings.get("db", ""))))
        yield arena


@pytest.fixture
def visit(arena):
    """All the browsers of one test share an address, which they claim as a proxy would."""
    options = {"base_url": arena.site, "verify": arena.trust, "trust_env": False, "timeout": 60}
    options |= {"follow_redirects": True, "headers": {"X-Forwarded-For": next(ADDRESSES)}}
    with ExitStack() as stack:
        yield lambda: stack.enter_context(httpx.Client(**options))


def join(client, name, code=CODE):
    form = hidden_fields(client.get("/me")) | {"name": name, "code": code}
    return client.post("/me/join", data=form)


def token_on(page):
    return re.search(r'id="token">(\w+)<', page.text)[1]


def who(client):
    found = re.search(r"Signed in as <bdi>(\w+)", client.get("/me").text)
    return found and found[1]


def test_the_token_outlives_a_reload_and_signs_in_elsewhere(arena, visit):
    client, elsewhere = visit(), visit()
    welcome = join(client, "ann")
    cookie = welcome.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and ("Secure" in cookie) == arena.site.startswith("https:")
    assert welcome.headers["cache-control"] == "no-store"
    token = token_on(welcome)
    assert token_on(client.get(welcome.url)) == token_on(client.get("/me/token")) == token
    assert token not in elsewhere.get(welcome.url).text + client.get("/me").text
    post(elsewhere, "/me/sign-in", token=token)
    assert who(elsewhere) == "ann"


def test_a_class_joins_from_one_address_despite_its_typos(visit):
    for number in range(30):
        student = visit()
        assert join(student, f"student{number}", "Sesam").status_code == 403
        assert f"Welcome, <bdi>student{number}<" in join(student, f"student{number}").text


def test_guessing_ends_for_that_address_alone(visit):
    guesser, other = visit(), visit()
    form = hidden_fields(guesser.get("/me")) | {"name": "mallory"}
    answers = [guesser.post("/me/join", data=form | {"code": n}) for n in range(WRONG_CODES + 1)]
    assert [answer.status_code for answer in answers] == [403] * WRONG_CODES + [429]
    assert "too many wrong invite codes" in told(join(visit(), "mallory"))
    other.headers["X-Forwarded-For"] = next(ADDRESSES)
    assert token_on(join(other, "mallory"))


def cookie(client, kind):
    [name] = (name for name in client.cookies if name.startswith(f"durak_{kind}_"))
    return name


def test_a_join_that_is_sent_twice_gives_that_browser_alone_one_token(visit):
    client = visit()
    replies = at_once(client, "/me/join", copies=4, name="bob", code=CODE)
    [token] = {reply.cookies[cookie(client, "token")] for reply in replies}
    assert "is taken" in told(join(visit(), "bob"))
    client.cookies.delete(cookie(client, "token"))  # As if every reply had been lost.
    assert token_on(join(client, "Bob")) == token
    client.cookies.delete(cookie(client, "token"))
    assert "is taken" in told(join(client, "bob"))


@pytest.mark.slow
def test_two_ladders_on_one_host_keep_their_own_cookies_through_a_restart(arena, visit, tmp_path):
    client = visit()
    join(client, "hal")
    other = Arena(tmp_path, keep_free_mb=10**9, sandbox=False, invite_code=CODE)
    with other:
        client.base_url = other.site
        assert not who(client) and not told(client.get("/me"))
        token = token_on(join(client, "ida"))
    client.base_url = arena.site
    assert who(client) == "hal"
    post(client, "/me/sign-out")
    with other:
        client.base_url = other.site
        assert token_on(client.get("/me/token")) == token


def test_the_cookie_that_ladders_once_shared_counts_only_where_its_token_belongs(visit):
    ours, anothers = token_on(join(visit(), "jo")), users.new_token()
    client = visit()
    client.cookies.set("durak_token", ours, "127.0.0.1")
    assert token_on(client.get("/me/token")) == ours
    post(client, "/me/sign-out")
    assert not who(client)

    client.cookies.set("durak_token", anothers, "127.0.0.1")
    assert not told(client.get("/me"))
    assert token_on(join(client, "kit")) != anothers and who(client) == "kit"
    post(client, "/me/sign-out")
    assert not who(client) and client.cookies["durak_token"] == anothers


def test_a_second_click_after_the_cookie_has_come_is_no_error(visit):
    client, elsewhere = visit(), visit()
    form = hidden_fields(client.get("/me")) | {"name": "cy", "code": CODE}
    [token] = {token_on(client.post("/me/join", data=form)) for _ in range(2)}
    post(client, "/me/sign-out")
    assert "is taken" in told(client.post("/me/join", data=form))
    form = hidden_fields(elsewhere.get("/me")) | {"token": token}
    assert [elsewhere.post("/me/sign-in", data=form).status_code for _ in range(2)] == [200, 200]


def test_signing_out_forgets_a_new_token_that_was_never_shown(visit):
    client = visit()
    form = hidden_fields(client.get("/me")) | {"name": "lee", "code": CODE}
    client.post("/me/join", data=form, follow_redirects=False)
    post(client, "/me/sign-out")
    assert "is taken" in told(join(client, "lee"))


def test_a_refused_form_keeps_what_was_typed_but_no_token(visit):
    token, client = token_on(join(visit(), "deVries")), visit()
    page = join(client, "deVries")
    assert told(page) == (
        "You have not joined — the name deVries is taken: "
        "choose another, or sign in if it is yours."
    )
    assert 'value="deVries"' in page.text and f'value="{CODE}"' in page.text
    assert 'value="&#34;&gt;&lt;b&gt;"' in join(client, '"><b>').text
    assert token[:-1] not in post(client, "/me/sign-in", token=token[:-1]).text
    assert token not in join(client, "di", code=token).text


def test_one_whom_the_organiser_shuts_out_is_told_why_and_what_to_do(arena, visit):
    client = visit()
    join(client, "eve")
    arena.ladder.set_disabled("eve", True)
    assert "eve is disabled, and their bots do not play: ask the" in told(client.get("/me"))
    arena.ladder.set_disabled("eve", False)
    form = hidden_fields(client.get("/me")) | {"retire": "ace@1"}
    assert who(client) == "eve"
    with arena.ladder.store.write() as db:
        token = users.replace_token(db, "eve")
    for page in (client.get("/me"), client.get("/me/token"), client.post("/me/change", data=form)):
        assert "has replaced or withdrawn it: ask them for a new one" in told(page)
    post(client, "/me/sign-in", token=token)
    assert who(client) == "eve"


def test_a_stale_page_signs_out_and_another_site_does_not(arena, visit):
    client, other_token = visit(), token_on(join(visit(), "gus"))
    join(client, "fay")
    stale = hidden_fields(client.get("/me"))
    post(client, "/me/sign-in", token=other_token)
    for form, headers in [
        (stale, {}),
        (hidden_fields(visit().get("/me")), {}),
        (stale, {"Sec-Fetch-Site": "same-site"}),
        (stale, {"Origin": "http://neighbour.example"}),
    ]:
        assert client.post("/me/sign-out", data=form, headers=headers).status_code == 403
    assert "set-cookie" not in visit().post("/me/sign-out", follow_redirects=False).headers
    assert who(client) == "gus"
    for _ in range(2):
        page = client.post("/me/sign-out", data=stale, headers={"Sec-Fetch-Site": "same-origin"})
        assert page.status_code == 200 and not who(client)

    post(client, "/me/sign-in", token=other_token)
    client.cookies.delete(cookie(client, "visitor"))
    client.post("/me/sign-out", data=stale, headers={"Origin": arena.site})
    assert not who(client)
