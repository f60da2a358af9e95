"""The website of a real server, as a client without scripts sees it."""

import html
import re
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import pytest
from hosting import Arena, csrf_of, post
from ladders import add_bot, play, result_of, schedule
from support import sdk_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.people import users
from durak_referee.bots.archives import MAX_PACKED, TOO_LARGE_PACKED
from durak_rules.deals import seed_hash
from durak_rules.records import Record

ODD = "O'Brien (Ёж) +1"
MARKUP = "<script>alert(1)</script>"
FINISHED, UNFINISHED = 32, 33
PAGES = [
    *("/", "/?seats=3", "/bots/ace", f"/bots/{ODD}", "/bots/greedy", "/matches", "/matches/1"),
    *("/matches?bot=ace", "/matches/1/games/1", f"/matches/{UNFINISHED}", "/take-part", "/rules"),
    *("/me", "/me/logs/ace", "/api/", "/protocol/referee.proto", "/protocol/ladder.proto"),
    *(
        "/static/viewer.js",
        "/health",
        "/metrics",
        "/api/health",
        "/api/openapi.json",
        "/api/platform",
        "/api/standings",
    ),
    *("/api/bots/ace", "/api/bots/ace/opponents", "/api/matches", "/api/matches/1"),
    *("/api/bots/ace/records", "/api/matches/1/records", f"/api/matches/{UNFINISHED}"),
]


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    """No disk has `keep_free_mb` free, so nothing is played and the last match stays unfinished."""
    arena = Arena(
        tmp_path_factory.mktemp("site"), keep_free_mb=10**9, sandbox=False, invite_code="Sesame"
    )
    with arena.store() as store:
        ladder = Ladder(store)
        ladder.open_boards(provisional_games=12, seats=[2])
        add_bot(ladder, "ann", "ace")
        add_bot(ladder, "bob", ODD)
        add_bot(ladder, "bob", "broken", failure=f"it said {MARKUP}")
        play(ladder, "ace", ODD, games=36, resigner=ODD)
        for _ in range(FINISHED - 2):
            play(ladder, "ace", ODD, games=2)
        last = schedule(ladder, ["ace", ODD], games=2)
        result = result_of(last)
        result.bots[0].log.write(MARKUP.encode())
        ladder.finish([(last, result)])
        arena.unfinished = schedule(ladder, ["ace", ODD])
        with store.write() as db:
            arena.tokens = {name: users.replace_token(db, name) for name in ("ann", "bob")}
    with arena:
        yield arena


@pytest.fixture
def visit(arena):
    with ExitStack() as stack:

        def visitor(token="", site=arena.site):
            options = {"follow_redirects": True, "trust_env": False, "verify": False, "timeout": 60}
            client = stack.enter_context(httpx.Client(base_url=site, **options))
            if token:
                assert "Signed in as" in post(client, "/me/sign-in", token=token).text
            return client

        yield visitor


@pytest.fixture
def ann(arena, visit):
    return visit(arena.tokens["ann"])


def says(response, status, words):
    assert response.status_code == status, response.text
    assert words.lower() in html.unescape(response.text).lower(), response.text


def test_every_route_answers_and_carries_the_content_security_policy(ann):
    for path in PAGES:
        response = ann.get(path)
        assert response.status_code == 200, path
        assert "default-src 'none'" in response.headers["content-security-policy"], path
    described = ann.get("/api/openapi.json").json()["paths"]
    routes = {path.format(name="ace", match_id=1) for path in described}
    others = {"/api/", "/api/openapi.json", f"/api/matches/{UNFINISHED}"}
    unpublished = {"/api/final", "/api/final/records", "/api/finals/ace", "/api/finals/ace/records"}
    assert routes == {page for page in PAGES if page.startswith("/api/")} - others | unpublished


def test_an_unfinished_match_shows_its_hash_but_no_seed_and_no_cards(arena, ann):
    seed, path = arena.unfinished.seed, f"/matches/{UNFINISHED}"
    says(ann.get(path), 200, seed_hash(seed))
    says(ann.get(f"{path}/games/1"), 403, "secret")
    says(ann.get(f"/api{path}/records"), 403, "secret")
    says(ann.get(f"/me/logs/ace?match={UNFINISHED}"), 403, "not over")
    assert "/games/" not in ann.get(path).text
    assert [page for page in PAGES if seed in ann.get(page).text] == []


def test_a_finished_match_gives_its_seed_and_records_that_verify(visit):
    client = visit()
    games = list(map(Record.parse, client.get("/api/matches/2/records").text.splitlines()))
    assert len(games) == 2
    for game in games:
        game.verify()
        says(client.get("/matches/2"), 200, game.seed)


def test_logs_and_reasons_are_the_owners_alone(arena, visit, ann):
    stranger, bob = visit(), visit(arena.tokens["bob"])
    for path, text in [("ace", "qualifying log"), ("ace?match=30", "ace in match 30")]:
        own = ann.get(f"/me/logs/{path}")
        says(own, 200, text)
        assert own.headers["cache-control"] == "no-store"
        for other in (stranger, bob):
            response = other.get(f"/me/logs/{path}")
            assert response.status_code == 403 and text not in response.text
    says(bob.get("/me"), 200, "it said")
    for path in ("/bots/broken", "/api/bots/broken"):
        assert "it said" not in ann.get(path).raise_for_status().text.lower()
    for path in ("/matches/1", "/matches/1/games/1", "/api/matches/1/records"):
        assert "a private reason" not in stranger.get(path).raise_for_status().text


def test_names_logs_and_reasons_stay_text(arena, visit, ann):
    for response, text in [
        (ann.get("/"), ODD),
        (ann.get(f"/me/logs/ace?match={FINISHED}"), MARKUP),
        (visit(arena.tokens["bob"]).get("/me"), MARKUP),
        (ann.get("/matches", params={"bot": MARKUP}), MARKUP),
    ]:
        assert text in html.unescape(response.text) and text not in response.text


@pytest.mark.parametrize("form", ["sign-in", "sign-out", "join", "change"])
def test_a_form_needs_the_csrf_token_of_its_own_visitor(arena, visit, ann, form):
    fields = {"token": arena.tokens["bob"], "name": "eve", "code": "Sesame", "retire": "ace"}
    for csrf in ({}, {"csrf": "wröng"}, {"csrf": csrf_of(visit())}):
        says(ann.post(f"/me/{form}", data=fields | csrf), 403, "reload its page")
    fields["csrf"], elsewhere = csrf_of(ann), {"Sec-Fetch-Site": "cross-site"}
    says(ann.post(f"/me/{form}", data=fields, headers=elsewhere), 403, "another site")
    says(ann.get("/me"), 200, "<bdi>ann</bdi>")
    assert arena.version("ace").state == "playing"


def test_a_wrong_token_does_not_sign_in_and_signing_out_ends_access(visit, ann):
    says(post(visit(), "/me/sign-in", token="wröng"), 403, "token")
    post(ann, "/me/sign-out")
    says(ann.get("/me/logs/ace"), 403, "sign in")


def test_only_the_owner_retires_and_activates_a_bot(arena, visit, ann):
    assert post(visit(arena.tokens["bob"]), "/me/change", retire="ace").status_code == 403
    post(ann, "/me/change", retire="ace@1")
    assert arena.version("ace@1").state == "retired"
    post(ann, "/me/change", activate="ace@1")
    assert arena.version("ace@1").state == "playing"


def test_the_invite_code_gives_a_new_name_a_token(visit):
    client = visit()
    says(post(client, "/me/join", name="cy", code="barley"), 403, "not the invite code")
    says(post(client, "/me/join", name=MARKUP, code="Sesame"), 400, "cannot be a name")
    assert post(client, "/me/join", name="Ann", code="Sesame").is_client_error
    joined = post(client, "/me/join", name="cy", code=" sesame ")
    token = re.search(r'id="token">([^<]+)', joined.text)[1]
    for signed_in in (client, visit(token)):
        says(signed_in.get("/me"), 200, "<bdi>cy</bdi>")


def test_an_upload_over_the_size_limit_is_refused_before_it_is_sent(ann):
    cookies = "; ".join(f"{name}={value}" for name, value in ann.cookies.items())
    headers = {"Cookie": cookies, "Content-Length": str(MAX_PACKED + 2**20)}
    with closing(HTTPConnection(ann.base_url.host, ann.base_url.port, timeout=60)) as connection:
        connection.request("POST", "/me/upload", headers=headers)
        answer = connection.getresponse()
        says(httpx.Response(answer.status, content=answer.read()), 400, TOO_LARGE_PACKED)


def test_an_upload_needs_a_token_and_room_on_the_disk(visit, ann):
    files = {"file": ("bot.py", b"pass")}
    says(post(visit(), "/me/upload", files), 403, "sign in")
    says(post(ann, "/me/upload", files), 503, "free")


def test_uploads_are_checked_and_share_their_quotas_with_grpc(visit, tmp_path):
    limits = {"uploads_per_hour": 4, "bots_per_owner": 1, "provisional_games": 0}
    bot = sdk_bot(tmp_path / "bot.py")
    files = {"file": ("bot.py", bot.read_bytes())}
    with Arena(tmp_path, sandbox=False, **limits) as arena:
        token = arena.add_user("di")
        di = visit(token, arena.site)
        says(post(visit(site=arena.site), "/me/join", name="eve", code=""), 403, "invite code")
        says(di.post("/me/upload", files=files), 403, "reload its page")
        says(di.post("/me/upload", files=files, data={"csrf": "wrong"}), 403, "reload its page")
        says(post(di, "/me/upload"), 400, "choose the bot's file")
        says(post(di, "/me/upload", {"file": ("bot.py", b"")}), 400, "empty")
        says(post(di, "/me/upload", files, name="first"), 200, "/bots/first")
        says(post(di, "/me/upload", files, name="second"), 429, "retire")
        arena.upload(token, bot, "first")
        says(post(di, "/me/upload", files, name="first"), 429, "hour")


def test_a_form_that_is_too_large_or_garbled_is_refused(ann):
    says(post(ann, "/me/sign-in", token="x" * 20_000), 413, "16 KiB")
    says(ann.post("/me/sign-in", content=iter([b"token=x"])), 411, "Content-Length")
    for kind in ("multipart/form-data", "multipart/form-data; boundary=b"):
        response = ann.post("/me/sign-in", content=b"garbled", headers={"Content-Type": kind})
        assert response.status_code == 400


def test_following_the_pages_of_a_list_shows_each_item_once(visit):
    client = visit()

    def pages(path, item):
        text = client.get(path).text
        following = re.search(r'<a [^>]*href="([^"]+)"[^>]*>[^<]*→', text)
        rest = pages(html.unescape(following[1]), item) if following else []
        return [list(map(int, re.findall(item, text))), *rest]

    assert pages("/matches", r">Match (\d+)<") == [list(range(UNFINISHED, 3, -1)), [3, 2, 1]]
    games = [list(range(1, 31)), list(range(31, 37))]
    assert pages("/matches/1", r"<b>Game (\d+)") == games
    assert pages("/matches/1?loser=1&end=forfeit", r"<b>Game (\d+)") == games
    assert pages("/matches/1?loser=0", r"<b>Game (\d+)") == [[]]
    assert pages("/matches/1?end=fool", r"<b>Game (\d+)") == [[]]
    listed = client.get("/api/matches?before=9&limit=3").json()["matches"]
    assert [match["id"] for match in listed] == [8, 7, 6]


def test_a_wrong_address_or_parameter_is_explained(ann):
    for path, status, words in [
        ("/nowhere", 404, "check its spelling"),
        ("/static/nothing.js", 404, "check its spelling"),
        ("/bots/nobody", 404, "nobody"),
        ("/bots/ace?version=9", 404, "ace"),
        ("/?seats=5", 400, "seats is wrong"),
        ("/?page=2", 404, "ends at page 1"),
        ("/me?page=2", 404, "no page 2"),
        ("/me/upload", 405, "start from its page"),
        ("/matches/999", 404, "no match 999"),
        (f"/matches/{10**30}", 400, "is wrong"),
        ("/matches/1?end=win", 400, "forfeit"),
        ("/matches/1?loser=2", 404, "from 0 to 1"),
        ("/matches/1/games/37", 404, "games 1 to 36"),
        ("/protocol/other.proto", 404, "referee.proto"),
        ("/api/nowhere", 404, "check its spelling"),
        ("/api/bots/nobody", 404, "nobody"),
        ("/api/matches?limit=201", 400, "limit is wrong"),
    ]:
        response = ann.get(path)
        says(response, status, words)
        assert ("json" if path.startswith("/api/") else "html") in response.headers["content-type"]
        assert "content-security-policy" in response.headers
