"""Has a release write the files that later versions must open. README.md says how to run it."""

import csv
import gzip
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import durak_rules

BOTS = Path(__file__).resolve().parent / "bots"
CHECKOUT = Path(durak_rules.__file__).parents[2]
DURAK = [sys.executable, "-m", "durak_cli"]
SETTINGS = """\
# Short matches, and one for each version and board.
match_games = 12
provisional_games = 12
rest_games = 0
jobs = 1
bank_ms = 2000
memory_mb = 256
processes = 32
"""
ROSTER = """\
Team;Name;E-mail
Aces;Student 1;s1@example.org
Aces;Student 2;s2@example.org
Aces;Student 3;s3@example.org
Короли;Студент 4;s4@example.org
Jacks;Student 5;
007;=Student 6;s6@example.org
"""
PUBLIC = ["durak_rules", "durak_client", "durak_client.training"]
CAUSES = {
    *("illegal answer", "resigned", "protocol error", "timeout", "crashed", "closed its stream"),
    *("did not start", "memory limit", "process limit", "disk limit"),
}


def durak(*arguments, status=0, **options):
    command = [*DURAK, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def durak_json(*arguments, **options):
    return json.loads(durak(*arguments, "--json", **options))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def save(path, value):
    """Two levels get lines of their own, which keeps a file small and easy to search."""

    def text(value, depth):
        if depth == 2 or not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        lines = [f"{' ' * depth} {text(k, 2)}: {text(v, depth + 1)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{' ' * depth}}}"

    path.write_text(text(value, 0) + "\n", "utf-8")


class Server:
    def __init__(self, log):
        self.log = log
        wait_for(lambda: "durak standings" in log.read_text())
        self.address = re.search(r"open at (\S+)\.", log.read_text())[1]
        self.site = re.search(r"website is at (\S+)/", log.read_text())[1]

    def durak(self, *arguments, **options):
        return durak(*arguments, "--server", self.address, **options)

    def download(self, route):
        with build_opener(ProxyHandler({})).open(self.site + quote(route, "/?=&")) as answer:
            return answer.read()

    def get(self, route):
        return self.download(route).decode()

    def matches(self, bot=""):
        return json.loads(self.get(f"/api/matches?limit=200&bot={bot}"))["matches"]

    def rest(self):
        time.sleep(3)  # Give the server time to see the last change.
        wait_for(lambda: "Resting" in self.log.read_text().splitlines()[-1])


@contextmanager
def serving(data, settings):
    (data / "arena.toml").write_text(settings)
    with Path("serve.log").open("w") as log:
        command = [*DURAK, "serve", "--data", data, "--port", "0", "--web-port", "0"]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        yield Server(Path("serve.log"))
    finally:
        process.terminate()
        process.wait()


def play_ladder(data):
    """Returns the tokens that work, by user, and those that do not."""
    data.mkdir()
    users = ("author", "rival", "leaver")
    tokens = {name: durak("user", "add", name, "--data", data).strip() for name in users}
    refused = [tokens["author"], tokens.pop("leaver")]
    tokens["author"] = durak("user", "replace", "author", "--data", data).strip()
    durak("user", "disable", "leaver", "--data", data)
    Path("second.py").write_text((BOTS / "steady.py").read_text().replace("[0]", "[-1]"))
    Path("broken.py").write_text('raise SystemExit("no model")\n')

    with serving(data, SETTINGS + "seats = [2]\n") as server:
        # Bots of one owner never meet, so the faults of one cannot hide those of another.
        for user, name, path, status in [
            ("author", "steady", BOTS / "steady.py", 0),
            ("author", "steady", "second.py", 0),
            ("author", "steady", "broken.py", 1),
            ("rival", "needy", BOTS / "needy.py", 0),
            ("rival", "faulty", BOTS / "faulty.py", 0),
        ]:
            server.durak(
                "submit", path, "--name", name, "--wait", "--token", tokens[user], status=status
            )
            server.rest()
        durak("remove", "search", "--data", data)
        server.rest()
    with serving(data, SETTINGS + "scratch_mb = 8\n") as server:
        server.rest()
        last = next(match for match in server.matches("steady") if match["state"] == "finished")
        durak("void", last["id"], "--reason", "played during a power cut", "--data", data)
        server.rest()
        # The server is stopped during this bot's first match.
        server.durak("submit", BOTS / "newcomer", "--token", tokens["rival"])
        wait_for(lambda: server.matches("Новичок"))
    return tokens, refused


def ladder(folder):
    tokens, refused = play_ladder(folder / "data")
    data = shutil.copytree(folder / "data", Path("copy"))
    # This ladder plays nothing.
    with serving(data, SETTINGS + "keep_free_mb = 1_000_000_000\n") as server:
        matches = server.matches()
        assert {match["state"] for match in matches} == {"finished", "void", "scheduled"}
        over = [match for match in matches if match["state"] != "scheduled"]
        games = "".join(server.get(f"/api/matches/{match['id']}/records") for match in over[::-1])
        assert {json.loads(line).get("cause") for line in games.splitlines()} >= CAUSES

        names = ["greedy", "random", "heuristic", "steady", "needy", "faulty", "Новичок"]
        routes = ["/api/matches?limit=200", *(f"/api/bots/{name}" for name in names)]
        for seats in (2, 3, 4):
            routes += [f"/api/standings?seats={seats}", f"/api/bots/greedy/opponents?seats={seats}"]
        api = {route: json.loads(server.get(route)) for route in routes}
        commands = ["standings", "versions steady", "matches faulty", "head-to-head steady@1"]
        env = os.environ | {"DURAK_SERVER": server.address, "DURAK_TOKEN": tokens["author"]}
        printed = {command: durak_json(*command.split(), env=env) for command in commands}

        logs = {}
        for version in (v for name in names[3:] for v in api[f"/api/bots/{name}"]["versions"]):
            bot = f"{version['name']}@{version['number']}"
            ask = ("log", bot, "--token", tokens[version["owner"]])
            logs[bot] = {
                "owner": version["owner"],
                "qualifying": server.durak(*ask, "--qualifying"),
            }
            logs[bot]["matches"] = {
                match["id"]: server.durak(*ask, "--match", match["id"])
                for match in server.matches(bot)
                if match["state"] != "scheduled"
            }

    export = durak("export", "--data", data)
    voided = next(match["id"] for match in matches[::-1] if match["state"] == "finished")
    durak("void", voided, "--data", data)
    boards = [durak_json("standings", "--seats", seats, "--data", data) for seats in (2, 3, 4)]
    (folder / "ladder-games.jsonl.gz").write_bytes(gzip.compress(games.encode(), mtime=0))
    save(
        folder / "ladder.json",
        {
            "tokens": tokens,
            "refused tokens": refused,
            "api": api,
            "commands": printed,
            "logs": logs,
            "exported matches": sorted({json.loads(line)["match"] for line in export.splitlines()}),
            "after a void": {"match": voided, "boards": boards},
        },
    )


def play_season(data, roster):
    """Returns the tokens that work, by member, and those that do not."""
    rows = csv.DictReader(durak("user", "import", roster, "--data", data).splitlines())
    tokens = {row["name"]: row["token"] for row in rows}
    refused = [tokens["Student 2"], tokens.pop("Student 3")]
    replace = ("user", "replace", "Aces", "--member", "Student 2", "--data", data)
    tokens["Student 2"] = durak(*replace).strip()
    durak("user", "drop", "Aces", "Student 3", "--data", data)
    tokens["staff"] = durak("user", "add", "staff", "--reference", "--data", data).strip()
    durak("remove", "search", "--data", data)
    Path("last.py").write_text((BOTS / "steady.py").read_text().replace("[0]", "[-1]"))

    settings = SETTINGS + 'seats = [2]\ntitle = "Durak Cup"\ncloses_at = '
    with serving(data, settings + "2999-01-01T00:00:00Z\n") as server:
        for member, *command in [
            ("staff", "submit", BOTS / "steady.py", "--name", "baseline", "--wait"),
            # One team chooses its older version, and one retires its newer bot.
            ("Student 1", "submit", BOTS / "steady.py", "--name", "ace", "--wait"),
            ("Student 2", "submit", "last.py", "--name", "ace", "--wait"),
            ("Student 2", "entry", "ace@1"),
            ("Student 5", "submit", "last.py", "--name", "jack", "--wait"),
            ("Student 5", "submit", BOTS / "steady.py", "--name", "knave", "--wait"),
            ("Student 5", "retire", "knave"),
            ("Студент 4", "submit", BOTS / "liner", "--wait"),
        ]:
            server.durak(*command, "--token", tokens[member])
        server.rest()
    with serving(data, f"{settings}{datetime.now(UTC):%FT%TZ}\n") as server:
        server.durak("submit", "last.py", "--token", tokens["Student 1"], status=1)
    durak("final", "run", "--games", 48, "--places", 1, "--data", data)
    durak("final", "publish", "--data", data)
    durak("final", "disqualify", "Jacks", "--reason", "The entry is a copy.", "--data", data)
    return tokens, refused


def season(folder):
    (folder := folder / "season").mkdir()
    (folder / "roster.csv").write_text(ROSTER, "utf-8")
    tokens, refused = play_season(folder / "data", folder / "roster.csv")
    data = shutil.copytree(folder / "data", Path("copy of the season"))
    printed = {"tokens": tokens, "refused tokens": refused}
    with serving(data, (data / "arena.toml").read_text()) as server:
        (folder / "results.json").write_bytes(server.download("/api/final"))
        (folder / "games.jsonl.gz").write_bytes(server.download("/api/final/records"))
        routes = ["/api/standings", *(f"/api/bots/{name}" for name in ("ace", "knave", "liner"))]
        printed["api"] = {route: json.loads(server.get(route)) for route in routes}
        printed["entries"] = {
            member: re.findall(r"\w+@\d+", server.durak("entry", "--token", token))
            for member, token in tokens.items()
        }
    printed["history"] = durak_json("history", "--data", data)["history"]
    save(folder / "printed.json", printed)
    (folder / "grades.csv").write_text(durak("final", "results", "--csv", "--data", data), "utf-8")


def tournament(folder):
    folder = shutil.copytree(BOTS / "newcomer", folder / "tournament")
    (folder / "bot.toml").unlink()
    command = ["tournament", "main.py", "greedy", "random", "--deals", "2", "--jobs", "1"]
    with subprocess.Popen([*DURAK, *command, "--out", "interrupted"], cwd=folder) as process:
        games = folder / "interrupted/games.jsonl"
        wait_for(lambda: games.exists() and games.stat().st_size)
        process.kill()
    assert not (folder / "interrupted/standings.json").exists()
    shutil.copytree(folder / "interrupted", folder / "finished")
    printed = durak_json(*command, "--out", "finished", cwd=folder)
    save(folder / "printed.json", {"command": command, "result": printed})


def record_file(folder):
    path, lines = folder / "games.jsonl", []
    for arguments in [
        ("greedy", "random", "--deals", 3),
        (BOTS / "faulty.py", "greedy", "--deals", 12, "--no-mirror", "--bank", 2000),
        ("greedy", "random", "heuristic", "--deals", 2),
        ("greedy", "random", "heuristic", BOTS / "steady.py", "--deals", 1),
    ]:
        durak("match", *arguments, "--jobs", 1, "--record", "match.jsonl")
        lines += Path("match.jsonl").read_text().splitlines(keepends=True)
    path.write_text("".join(lines))
    boards = [durak_json("rate", path, "--seats", seats) for seats in (2, 3, 4)]
    save(folder / "games.json", {"verify": durak("verify", path.name, cwd=folder), "rate": boards})


def library(folder):
    moves = [f"{move.index} {move}\n" for move in durak_rules.MOVES]
    (folder / "moves.txt").write_text("".join(moves))
    names = {module: importlib.import_module(module).__all__ for module in PUBLIC}
    save(folder / "names.json", names)
    image = ["buf", "build", "--exclude-source-info", "--output", folder / "protocol.binpb"]
    subprocess.run(image, cwd=CHECKOUT, check=True)


def check_for_paths(folder):
    paths = (CHECKOUT, sys.prefix, sys.base_prefix + "/lib", BOTS.parent, folder, Path.cwd())
    for file in filter(Path.is_file, folder.rglob("*")):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert not [path for path in paths if os.fsencode(path) in data], file


if __name__ == "__main__":
    out = Path(sys.argv[1]).resolve()
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"XDG_CONFIG_HOME": scratch, "PYTHONDONTWRITEBYTECODE": "1"}
        for variable in ("DURAK_SERVER", "DURAK_TOKEN", "DURAK_DB"):
            os.environ.pop(variable, None)
        for write in (library, season, tournament, record_file, ladder):
            write(out)
        check_for_paths(out)
