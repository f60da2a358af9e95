"""Runs a real `durak serve` for tests, and fills in the forms of its website."""

import html
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict

import grpc
import tomlkit
from forking import Fork, can_fork
from support import MAIN, durak, wait_for

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store.bots import read_bots
from durak_ladder.store.db.database import Store
from durak_ladder.store.people import users
from durak_protocol.v1 import ladder_pb2 as pb
from durak_protocol.v1.ladder_pb2_grpc import LadderServiceStub

# Each version plays one short match of two seats, and then the ladder rests.
QUICK = {"seats": [2], "match_games": 12, "provisional_games": 12, "rest_games": 0, "jobs": 1}


class Arena:
    file_limit = None
    """The server's soft and hard limit on open files. Set it before the start."""
    prelude = None
    """Python code that the server runs first. Set it before the start."""

    def __init__(self, folder, *flags, env=None, **settings):
        self.data, self.output = folder / "arena data", folder / "serve.log"
        self.flags, self.env = flags, env
        self.data.mkdir(exist_ok=True, parents=True)
        self.configure(**settings)

    def configure(self, **settings):
        (self.data / "arena.toml").write_text(tomlkit.dumps(QUICK | settings))

    def without_search(self, url=""):
        """Removes `search` and `champion`, whose matches would take most of a test's time."""
        with self.store(url) as store:
            Ladder(store).remove("search")
            Ladder(store).remove("champion")
        return self

    def launch(self):
        """Starts the server, and does not wait for it."""
        code, env = f"{self.prelude or ''}\n{MAIN}", self.env or os.environ
        words = ["serve", "--data", self.data, "--port", 0, "--web-port", 0, *self.flags]
        words = list(map(str, words))
        with open(os.devnull) as nothing, self.output.open("w") as log:
            if can_fork(env) and not self.file_limit:
                self.process = Fork(code, words, cwd=".", env=env, streams=[nothing, log, log])
                return
            command = [sys.executable, "-c", code, *words]
            if self.file_limit:
                command = ["sh", "-c", f'ulimit -n {self.file_limit} && exec "$@"', "sh", *command]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env)

    def start(self):
        self.launch()
        wait_for(lambda: "durak standings" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.server = re.search(r"open at (\S+)\.", self.log)[1]
        self.site = re.search(r"website is at (\S+)/", self.log)[1]
        self.stub = LadderServiceStub(grpc.insecure_channel(self.server))
        return self

    __enter__ = start

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self.output.read_text()

    def store(self, url=""):
        return closing(Store(self.data, create=True, url=url))

    @contextmanager
    def db(self):
        with self.store() as store, store.read() as db:
            yield db

    def add_user(self, name, **role):
        with self.store() as store, store.write() as db:
            return users.add_user(db, name, **role)

    def reload(self):
        """Sends SIGHUP, and returns what the server has logged by the time that it has answered."""
        before = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "eloaded" in self.log[before:] or self.process.poll() is not None)
        return self.log[before:]

    def durak(self, *arguments, token="", **options):
        env = os.environ | {"DURAK_SERVER": self.server, "DURAK_TOKEN": token}
        return durak(*arguments, env=env, **options)

    def upload(self, token, path, name=""):
        """Uploads a file over gRPC, which is quicker than the command."""
        data = path.read_bytes()
        header = pb.Upload(file_name=path.name, size=len(data), name=name)
        chunks = [pb.SubmitRequest(chunk=data[n : n + 2**20]) for n in range(0, len(data), 2**20)]
        requests = iter([pb.SubmitRequest(header=header), *chunks])
        return self.stub.Submit(requests, metadata=bearer(token), timeout=60).version

    def version(self, bot, token=""):
        return self.stub.GetVersion(pb.GetVersionRequest(bot=bot), metadata=bearer(token)).version

    def qualify(self, token, path, name=""):
        """Uploads, and returns the version once it has qualified or failed."""
        version = self.upload(token, path, name)
        while version.state == "qualifying":
            assert self.process.poll() is None, self.log
            time.sleep(0.05)
            version = self.version(f"{version.name}@{version.number}", token)
        return version

    def board(self, seats=2):
        with self.db() as db:
            return {row.name: asdict(row) for row in read_bots.standings(db, seats).standings}

    def matches(self, bot=""):
        return self.stub.ListMatches(pb.ListMatchesRequest(bot=bot, limit=200)).matches


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []


def csrf_of(client):
    return re.search(r'name="csrf" value="(\w+)"', client.get("/me").text)[1]


def post(client, path, files=None, **fields):
    return client.post(path, data={"csrf": csrf_of(client), **fields}, files=files)


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page.text))


def told(page):
    """Returns the text of the page's notices and refusals."""
    return html.unescape(
        " ".join(re.findall(r'class="notice (?:good|bad)"[^>]*>([^<]*)', page.text))
    )


def at_once(client, path, copies=2, files=None, **fields):
    """Sends one form several times at once. No request has a cookie that another's reply set."""
    data = hidden_fields(client.get("/me")) | fields
    requests = [client.build_request("POST", path, data=data, files=files) for _ in range(copies)]
    with ThreadPoolExecutor(copies) as threads:
        return list(threads.map(lambda each: client.send(each, follow_redirects=False), requests))
