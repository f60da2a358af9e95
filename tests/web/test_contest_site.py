"""An organiser's own site, and its deadline, on a real server."""

import html
import re
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import grpc
import httpx
import pytest
from contests import DEAD, FIRST, LAST, add_files, add_team, add_teams
from hosting import Arena, bearer, post
from prometheus_client.parser import text_string_to_metric_families
from support import durak, durak_json, sdk_bot, wait_for, write_bot

from durak_protocol.v1 import ladder_pb2 as pb

# The server's calendar stands still at the time in this file, so that no test has to wait for it.
CALENDAR = (
    "import datetime, pathlib, durak_ladder.store.db.schema as schema; "
    "schema.now = lambda: datetime.datetime.fromisoformat(pathlib.Path({!r}).read_text())"
)
# Bots that wait for a test's signal must not run out of time to start, however slow the machine.
PATIENT = (
    "import functools, durak_ladder.arena.scheduling.jobs as jobs; "
    "jobs.MatchSpec = functools.partial(jobs.MatchSpec, start_seconds=600)"
)
CLOSES_AT = datetime(2031, 3, 1, 23, 59, tzinfo=timezone(timedelta(hours=1)))


def set_time(arena, before):
    draft = write_bot(arena.data / "draft", (CLOSES_AT - before).isoformat())
    arena.prelude = f"{CALENDAR.format(str(draft.replace(arena.data / 'time')))}; {PATIENT}"


def signed_in(arena, token):
    client = httpx.Client(base_url=arena.site, trust_env=False, follow_redirects=True, timeout=60)
    post(client, "/me/sign-in", token=token)
    return client


def test_the_deadline_closes_every_route_and_an_upload_in_time_still_counts(tmp_path):
    settings = {"closes_at": CLOSES_AT, "title": "<Cup>", "about": "my page.md", "sandbox": False}
    arena, gate = Arena(tmp_path, provisional_games=0, **settings), tmp_path / "gate"
    (arena.data / "my page.md").write_bytes("# Grüße\r\n<script>x</script>".encode("utf_16"))
    waits = f"while not os.path.exists({str(gate)!r}): time.sleep(0.05)"
    with arena.store() as store:
        token = add_team(store, "R&D", "Secret Name")
        add_team(store, "Idle")
        add_files(store, token, "ace", FIRST)
    set_time(arena, timedelta(days=2, hours=3, minutes=5))
    with arena, closing(signed_in(arena, token)) as client:
        assert "1 Mar 2031, 23:59 UTC+01:00, with 2 days 3 hours left" in client.get("/").text
        about = client.get("/about").text
        assert ">Grüße</h1>" in about and "<script>x" not in about and "· &lt;Cup&gt;" in about
        chosen = post(client, "/me/change", choose="ace@1").text
        assert "ace@1</bdi></b>, as you chose" in chosen and "You chose ace@1 for the" in chosen
        text = post(client, "/me/upload", files={"file": ("notes.txt", b"My plan")})
        assert text.status_code == 400 and "notes.txt is not a program" in text.text
        told = arena.durak("submit", sdk_bot(tmp_path / "ace.py", before=waits), token=token).stderr
        assert "The final still gets ace@1" in told
        assert (
            "Your entry is ace@1, your newest"
            in arena.durak("entry", "--newest", token=token).stdout
        )

        set_time(arena, timedelta(0))
        assert "less than a minute left" in client.get("/").text
        last_byte = threading.Event()

        def trickle():
            yield pb.SubmitRequest(header=pb.Upload(file_name="ace.py", size=len(LAST)))
            yield pb.SubmitRequest(chunk=LAST[:-1].encode())
            last_byte.wait(60)
            yield pb.SubmitRequest(chunk=b"\n")

        slow = arena.stub.Submit.future(trickle(), metadata=bearer(token))
        wait_for(lambda: any((arena.data / "incoming").iterdir()))
        set_time(arena, -timedelta(minutes=1))
        last_byte.set()
        assert slow.exception().code() == grpc.StatusCode.PERMISSION_DENIED

        for words in (
            ["submit", tmp_path / "ace.py"],
            ["retire", "ace"],
            ["activate", "ace@1"],
            ["entry", "ace@1"],
        ):
            assert "the deadline has passed" in arena.durak(*words, token=token, status=1).stderr
        refused = [post(client, "/me/upload", files={"file": ("ace.py", LAST.encode())})]
        refused += [
            post(client, "/me/change", **{key: "ace@1"}) for key in ("retire", "activate", "choose")
        ]
        for page in refused:
            assert page.status_code == 403 and "the deadline has passed" in page.text
            assert ">Upload<" not in page.text and ">Retire<" not in page.text
        assert "Entries closed on 1 Mar 2031" in client.get("/").text

        gate.touch()
        wait_for(lambda: arena.version("ace@2").state == "playing")
        assert "Your entry is ace@2" in arena.durak("entry", token=token).stdout
        public = [
            "/",
            "/bots/ace",
            "/matches",
            "/api/standings",
            "/api/bots/ace",
            "/metrics",
            "/final",
        ]
        shown = html.unescape("".join(client.get(path).text for path in public)) + arena.log
        assert "R&D" in shown and "Secret" not in shown and "example.org" not in shown
    changes = durak_json("history", "r&d", "--data", arena.data)["history"]
    late = [change for change in changes if change["action"] == "too late"]
    assert len(late) == 9 and {change["actor"] for change in late} == {"Secret Name"}
    durak("backup", tmp_path / "backup", "--data", arena.data)
    assert (tmp_path / "backup/my page.md").is_file()


def test_a_private_page_asks_to_sign_in_and_then_shows_itself(tmp_path):
    arena = Arena(tmp_path, closes_at=CLOSES_AT, keep_free_mb=10**9, sandbox=False)
    with arena.store() as store:
        add_files(store, token := add_team(store, "Owls"), "owl", FIRST, qualified=False)
    with arena, httpx.Client(base_url=arena.site, trust_env=False) as client:
        page = client.get("/me/logs/owl@1?match=0")
        back = re.search(r'name="back" value="(.*?)"', page.text)[1]
        assert page.status_code == 403 and ">Sign in</button>" in page.text
        assert f'value="{back}"' in post(client, "/me/sign-in", token="wrong", back=back).text
        for asked, led in [("//example.org/me", "/me"), (back, "/me/logs/owl%401?match=0")]:
            assert post(client, "/me/sign-in", token=token, back=asked).headers["location"] == led
        assert "Logs of" in client.get(back).text
        page = client.get("/me").text
        assert "owl@1 becomes your entry" in page and "no entry" not in page


def test_a_missing_page_stops_the_server_at_its_start(tmp_path):
    arena = Arena(tmp_path, about="nowhere.md")
    assert "nowhere.md: No such file" in durak("serve", "--data", arena.data, status=1).stderr


@pytest.mark.slow
def test_status_and_metrics_follow_a_server_and_its_end(tmp_path):
    closes_at = datetime.now(UTC) + timedelta(days=1)
    arena, gate = (
        Arena(tmp_path, sandbox=False, closes_at=closes_at).without_search(),
        tmp_path / "gate",
    )
    waits = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)\n{FIRST}"
    with arena.store() as store:
        add_teams(store, slow=waits)
        add_files(store, add_team(store, "New"), "new", waits, qualified=False)
        add_files(store, add_team(store, "Failing"), "dead", DEAD, qualified=False)

    arena.prelude = PATIENT

    def status():
        return durak_json("status", "--data", arena.data)

    with arena:
        found = wait_for(lambda: (s := status())["failures"] and s["running"] and s)
        assert found["serving"] and found["workers"] == [
            {"address": "this machine", "slots": 1, "problem": None}
        ]
        assert [(job["bots"], job["running"]) for job in found["queue"]] == [(["new@1"], True)]
        assert found["failures"][0]["what"].startswith("failed dead@1: it did not start")
        assert found["teams_without_bot"] == ["Failing", "New"] and found["disk"]["free_mb"] > 0
        assert "Teams without a bot: 2 of 3" in durak("status", "--data", arena.data).stdout
        text = httpx.get(f"{arena.site}/metrics", trust_env=False).text
        metrics = {f.name: f.samples for f in text_string_to_metric_families(text)}
        assert (metrics["durak_qualifying"][0].value, metrics["durak_bots"][0].value) == (1, 4)
        assert metrics["durak_deadline_timestamp_seconds"][0].value == pytest.approx(
            closes_at.timestamp(), abs=1
        )
        arena.process.kill()
    found = status()
    assert not (found["serving"] or found["running"] or found["workers"])
    assert found["queue"] and not any(job["running"] for job in found["queue"])
