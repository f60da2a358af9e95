"""An entry follows from what had arrived and was chosen in time, whatever befalls the server."""

import os
import shutil
import signal
import sqlite3
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from random import Random

import grpc
import httpx
import pytest
from contests import FIRST, LAST, add_files, add_team, add_teams
from hosting import Arena, bearer, hidden_fields, told
from loiterers import Loiterers, form
from support import durak, durak_json, need_tool, wait_for, write_bot

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.bots import versions
from durak_ladder.store.matches import finals
from durak_ladder.store.people import history
from durak_protocol.v1 import ladder_pb2 as pb

pytestmark = pytest.mark.slow

# The server's calendar is behind by the seconds in this file, so no test waits for a deadline.
CALENDAR = (
    "import datetime as d, pathlib, durak_ladder.store.db.schema as schema; schema.now = lambda: "
    "d.datetime.now(d.UTC) - d.timedelta(seconds=float(pathlib.Path({!r}).read_text()))"
)


class Contest(Arena):
    """Its deadline is past for the organiser's commands, and an hour away for its server."""

    def __init__(self, folder, *flags, **settings):
        self.closes_at = datetime.now(UTC) - timedelta(minutes=1)
        super().__init__(folder, *flags, closes_at=self.closes_at, provisional_games=0, **settings)
        self.prelude = CALENDAR.format(str(self.data / "behind"))
        self.leave(3600)

    def leave(self, seconds):
        behind = (datetime.now(UTC) - self.closes_at).total_seconds() + seconds
        write_bot(self.data / "draft", str(behind)).replace(self.data / "behind")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def waiting(self):
        return len(list(self.data.glob("incoming/*/ticket.json")))

    @contextmanager
    def locked(self):
        with closing(sqlite3.connect(self.data / "ladder.db", timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    def by_browser(self, token, path, name):
        options = {"trust_env": False, "timeout": 120, "follow_redirects": True}
        with httpx.Client(base_url=self.site, **options) as client:
            client.post("/me/sign-in", data=hidden_fields(client.get("/me")) | {"token": token})
            fields = hidden_fields(client.get("/me")) | {"name": name}
            return client.post("/me/upload", data=fields, files={"file": path.open("rb")})

    def final(self, *words, **options):
        return durak("final", *words, "--data", self.data, **options)

    def entries(self, *flags):
        found = durak_json("final", "run", *flags, "--data", self.data)["plan"]["entries"]
        return {entry["team"]: f"{entry['name']}@{entry['version']}" for entry in found}


def large_bot(path, source):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bot.toml", 'run = "bot.py"')
        archive.writestr("bot.py", source)
        archive.writestr("weights", Random(0).randbytes(21 * 10**6))
    return path


def test_a_rehearsal_of_forty_teams_with_two_kills_and_a_held_database(tmp_path, sandbox):
    arena, teams = Contest(tmp_path, jobs=2), range(40)
    with arena.store() as store:
        tokens = [add_team(store, f"Team {n}") for n in teams]
    sent = {n: [] for n in teams}

    def send(n, is_large=False, late=False):
        source = f"{FIRST}# upload {len(sent[n])} of team {n}\n"
        sent[n] += [] if late else [source]
        path = write_bot(tmp_path / f"{n}/{len(sent[n]) + late}.py", source)
        path = large_bot(path.with_suffix(".zip"), source) if is_large else path
        with suppress(httpx.TransportError, grpc.RpcError):  # the kill
            if n % 2:
                arena.by_browser(tokens[n], path, f"bot{n}")
            elif n % 10:
                arena.upload(tokens[n], path, f"bot{n}")
            else:
                arena.durak("submit", path, "--name", f"bot{n}", token=tokens[n], status=1)

    with ThreadPoolExecutor(60) as pool:
        arena.start()
        with arena.locked():
            sending = [pool.submit(send, n, is_large=True) for n in range(6)]
            wait_for(lambda: arena.waiting() == 6)
            sending += [pool.submit(send, n) for n in range(3)]  # small fixes
            wait_for(lambda: arena.waiting() == 9)
            arena.kill()
        for upload in sending:
            upload.result()

        arena.start()
        wait_for(lambda: arena.waiting() < 9)  # it goes on by itself
        with arena.locked():
            sending = [pool.submit(send, n, is_large=n in (7, 8)) for n in range(3, 40)]
            wait_for(lambda: arrivals(arena) == 46, 120)
            assert arena.waiting() >= 37
            arena.leave(-1)
            late = pool.submit(send, 39, late=True)
            time.sleep(1)
            arena.kill()
        for upload in [*sending, late]:
            upload.result()

    entries = arena.entries("--games", 80)
    assert entries == {f"Team {n}": f"bot{n}@{len(sent[n])}" for n in teams}
    with arena.db() as db:
        for n in teams:
            stored = versions.versions_of(db, f"bot{n}")[::-1]
            assert [
                (arena.data / "bots" / v.digest / "bot.py").read_text() for v in stored
            ] == sent[n]
            assert all(version.submitted <= arena.closes_at for version in stored)
    assert not any((arena.data / "incoming").glob("*/ticket.json"))


def arrivals(arena):
    """How many uploads are in the inbox or in the database. Hold the database while asking."""
    with arena.db() as db:
        stored = {change.at for change in history.latest(db, [history.Action.UPLOADED], None)}
    with arena.store() as store:
        return len(stored | {ticket.arrived for ticket in Ladder(store).inbox.waiting()})


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_what_reaches_the_machine_in_time_counts_however_late_the_server_reads_it(tmp_path):
    with Contest(tmp_path, sandbox=False) as arena, Loiterers(arena) as hold:
        browser = hold.browser(arena.add_user("ann"))
        arena.process.send_signal(signal.SIGSTOP)
        try:
            in_time = hold.web(b"".join(form(browser, FIRST.encode())))
            time.sleep(0.1)
            arena.leave(0)
            time.sleep(0.1)
            late = hold.web(b"".join(form(browser, LAST.encode())))
        finally:
            arena.process.send_signal(signal.SIGCONT)
        assert (in_time.recv(12), late.recv(12)) == (b"HTTP/1.1 303", b"HTTP/1.1 403")


def test_choices_and_refusals_outlive_a_kill_and_a_backup_holds_what_waits(tmp_path):
    arena = Contest(tmp_path, sandbox=False)
    with arena.store() as store:
        tokens = add_teams(store, ace=FIRST, king=FIRST)
        add_files(store, tokens["ace"], "ace", LAST)
    arena.prelude += "; from durak_ladder.arena.uploads import intake; intake.ANSWER_SECONDS = 0.1"
    with ThreadPoolExecutor() as pool:
        arena.start()
        with arena.locked():
            choice = arena.durak("entry", "ace@1", token=tokens["ace"], status=1)
            assert "is kept" in choice.stderr
            pool.submit(arena.upload, tokens["king"], write_bot(tmp_path / "king.zip", "no zip"))
            wait_for(lambda: arena.waiting() == 2)
            assert "yet to check 1 of" in arena.durak("entry", token=tokens["king"]).stdout
            arena.kill()
    queue = durak_json("status", "--data", arena.data)["queue"]
    assert [job["kind"] for job in queue[:2]] == ["change", "upload"]
    durak("backup", tmp_path / "backup", "--data", arena.data)
    said = durak("final", "run", "--games", 4, "--data", tmp_path / "backup")
    assert "What KING sent is refused: not a whole zip" in said.stderr
    arena.leave(-60)
    with arena:  # this time the server finds them, and the final waits for it
        assert arena.entries("--games", 4) == {"ACE": "ace@1", "KING": "king@1"}
        entry = arena.durak("entry", token=tokens["king"]).stdout
    assert "was refused — king.zip: not a whole zip" in entry and "froze" not in entry


def test_a_full_disk_keeps_an_upload_waiting_and_stops_the_final(tmp_path):
    arena, full = Contest(tmp_path, sandbox=False), tmp_path / "full"
    with arena.store() as store:
        tokens = add_teams(store, ace=FIRST, king=FIRST)
    arena.prelude += (
        "; from durak_ladder.arena.uploads import clerk, intake; intake.RETRY_SECONDS = 0.1; "
        "flush = clerk.flush_tree; "
        f"clerk.flush_tree = lambda path: open('/dev/full', 'wb', 0).write(b'x') "
        f"if pathlib.Path({str(full)!r}).exists() else flush(path)"
    )
    full.touch()
    with arena:
        page = arena.by_browser(tokens["ace"], write_bot(tmp_path / "ace.py", LAST), "ace")
        assert page.status_code == 200 and "is kept, but the ladder has yet" in told(page)
        full.unlink()
        wait_for(lambda: "ace@2" in arena.durak("entry", token=tokens["ace"]).stdout)
        full.touch()
        arena.by_browser(tokens["king"], tmp_path / "ace.py", "king")
    cramped = write_bot(tmp_path / "cramped.toml", "keep_free_mb = 1_000_000_000\nsandbox = false")
    said = arena.final("run", "--config", cramped, status=1).stderr
    assert "disk is nearly full" in said and "Nothing is frozen" in said
    assert arena.entries("--games", 4) == {"ACE": "ace@2", "KING": "king@2"}


@pytest.mark.parametrize("served", [True, False], ids=["as the server noted", "never served"])
def test_a_runtime_that_the_final_lacks_stops_it_and_fails_no_upload(tmp_path, sandbox, served):
    need_tool("node", "apt install nodejs")
    arena, script = Contest(tmp_path), tmp_path / "queen.js"
    with arena.store() as store:
        add_teams(store, ace=FIRST, king=LAST)
        token = add_team(store, "Q")
    if served:
        with arena, arena.store() as store:
            wait_for(lambda: offers(store))
    with arena.store() as store:
        queen = add_files(store, token, "queen", "", qualified=False, file_name=script.name)
    tools = tmp_path / "bin"
    tools.mkdir()
    for tool in ("bwrap", "prlimit", "setpriv"):
        (tools / tool).symlink_to(shutil.which(tool))
    said = arena.final("run", "--games", 6, status=1, env=os.environ | {"PATH": str(tools)}).stderr
    assert "queen@1 failed on a machine that lacks" in said and "node" in said
    with arena.db() as db:
        assert versions.find_version(db, "queen").status == "qualifying" and not finals.find(db, "")
    # With Node, the empty script fails by its own fault, and keeps its files.
    assert arena.entries("--games", 4) == {"ACE": "ace@1", "KING": "king@1"}
    assert (arena.data / "bots" / queen.digest / "bot.js").exists()


def offers(store):
    with store.read() as db:
        return db.exec_driver_sql("SELECT offers FROM ladder").scalar()


def test_the_terms_in_force_are_the_servers_whatever_file_lies_in_its_folder(tmp_path, sandbox):
    closes_at = (datetime.now(UTC) + timedelta(days=1)).replace(microsecond=0)
    config = write_bot(
        tmp_path / "real.toml", f"closes_at = {closes_at.isoformat()}\nbank_ms = 7000"
    )
    arena = Contest(tmp_path, "--config", config, bank_ms=3000, sandbox=False).without_search()
    with arena, arena.store() as store:
        add_teams(store, ace=FIRST, king=LAST)
    status = durak_json("status", "--data", arena.data)
    assert datetime.fromisoformat(status["closes_at"]) == closes_at
    for flags in ([], ["--config", arena.data / "arena.toml"]):
        assert "entries are open until" in arena.final("run", *flags, status=1).stderr
    plan = durak_json("final", "run", "--early", "--games", 4, "--data", arena.data)["plan"]
    assert (plan["limits"]["bank_ms"], plan["limits"]["sandbox"]) == (7000, True)


def test_an_early_final_never_passes_for_the_real_one(tmp_path):
    closes_at = datetime.now(UTC) + timedelta(days=1)
    arena = Arena(tmp_path, sandbox=False, closes_at=closes_at, provisional_games=0)
    with arena.store() as store:
        tokens = add_teams(store, ace=FIRST, king=FIRST)

    def final(*words, **options):
        return durak("final", *words, "--data", arena.data, **options)

    def entry(team):
        return arena.stub.GetEntry(pb.GetEntryRequest(), metadata=bearer(tokens[team]))

    with arena:
        said = arena.durak("submit", write_bot(tmp_path / "king.py", LAST), token=tokens["king"])
        assert "king@2 becomes your entry for the final once it has qualified" in said.stderr
        final("run", "--early", "--games", 4)
        assert "before the deadline of" in final("run", status=1).stderr
        final("run", "--early")
        said = arena.durak("submit", "--wait", f"ace={tmp_path / 'king.py'}", token=tokens["ace"])
        assert "so the final gets ace@1. Later changes count only if" in said.stderr
        assert (entry("ace").entry, entry("king").entry) == ("ace@1", "king@2")
        assert not entry("king").notice
        for flags in ([], ["--early"]):
            refusal = final("run", *flags, status=1).stderr
            assert "were frozen on" in refusal and "ACE changed theirs" in refusal
            assert "durak final discard" in refusal
        assert "ACE changed theirs" in final("results", "--csv").stderr
        assert "cannot be undone" in final("publish", status=1).stderr
        assert "ACE changed" in durak_json("status", "--data", arena.data)["final"]["outdated"]
        final("discard")
        assert (entry("ace").entry, entry("ace").notice) == ("ace@2", "")
