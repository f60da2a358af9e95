import os
import shutil
import sys
import zipfile
from contextlib import closing
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import httpx
import psutil
import pytest
import trustme
from clusters import Cluster
from hosting import Arena
from support import durak, durak_json, is_running, sdk_bot, wait_for, write_bot

import durak_rules
from durak_ladder.executors import open_executor
from durak_ladder.executors.cluster.executor import ClusterExecutor
from durak_ladder.executors.cluster.tasks import BotCache, arena_version
from durak_ladder.executors.cores import cores
from durak_ladder.store.matches import read_matches
from durak_referee import compiled
from durak_referee.errors import ArenaError, HostError


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("one", threads=cores())
        cluster.add_worker("two", threads=cores())
        yield cluster


@pytest.mark.slow
def test_a_seed_gives_the_same_standings_and_files_travel_once(cluster, tmp_path):
    sdk_bot(tmp_path / "my bot/src/main.py", before="assert open('data').read() == 'weights'")
    write_bot(tmp_path / "my bot/data", "weights")
    write_bot(tmp_path / "my bot/bot.toml", 'name = "mine"\nrun = "src/main.py"')
    command = ["tournament", tmp_path / "my bot", "greedy", "random", "--deals", 30, "--seed", 1]
    local = durak_json(*command)
    for _ in range(2):
        assert durak_json(*command, "--cluster", cluster.address) == local
    assert [cluster.log(name).count("Received the files") for name in ("one", "two")] == [1, 1]


@pytest.mark.slow
def test_a_host_gets_no_more_matches_than_it_has_cores(cluster):
    with closing(open_executor(None, cluster.address, None)) as executor:
        assert executor.slots == cores()


@pytest.mark.slow
def test_what_cannot_be_shipped_or_started_is_explained(cluster, tmp_path):
    def error(bot):
        return durak("match", bot, "greedy", "--cluster", cluster.address, status=1).stderr

    bot = write_bot(tmp_path / "bot.py", "def choose(:")
    assert "is a command line" in error(f"{sys.executable} {bot}")
    assert "SyntaxError" in error(bot)


@pytest.mark.slow
def test_a_sandboxed_bot_cannot_reach_the_cluster(cluster, tmp_path, sandbox):
    probe = f"import socket; print(socket.socket().connect_ex(('127.0.0.1', {cluster.port})) == 0)"
    command = ["match", sdk_bot(tmp_path / "bot.py", before=probe), "greedy", "--deals", 1]
    for flags, reached in (([], "True"), (["--sandbox"], "False")):
        durak(*command, "--no-mirror", "--cluster", cluster.address, "--logs", tmp_path, *flags)
        assert (tmp_path / "bot.log").read_text().strip() == reached


@pytest.mark.slow
def test_a_missing_scheduler_is_explained(tmp_path):
    with pytest.raises(HostError, match="no Dask scheduler answers"):
        open_executor(None, Cluster(tmp_path).address, None)


@pytest.mark.parametrize(
    ("address", "insecure", "allowed"),
    [
        ("tcp://127.0.0.1:8786", False, True),
        ("[::1]:8786", False, True),
        ("LocalHost:8786", False, True),
        ("tls://scheduler.invalid:8786", False, True),
        ("tcp://scheduler.invalid:8786", True, True),
        ("scheduler.invalid:8786", False, False),
        ("tcp://192.0.2.1:8786", False, False),
        ("ws://localhost.invalid:8786", False, False),
        ("tcp://:8786", False, False),
    ],
)
def test_off_loopback_a_cluster_needs_tls(monkeypatch, address, insecure, allowed):
    # This replaces the one class that connects, so no address here is ever contacted.
    monkeypatch.setattr(f"{ClusterExecutor.__module__}.ClusterExecutor", lambda to, *_: to)
    opening = partial(open_executor, None, address, None, for_ever=True, insecure=insecure)
    if allowed:
        assert opening() == address
    else:
        with pytest.raises(ArenaError, match=r"tls://.*--insecure"):
            opening()


@pytest.mark.slow
def test_dasks_tls_is_used_where_it_is_configured(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    both = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    both.write_to_path(tmp_path / "host.pem")
    prefix = "DASK_DISTRIBUTED__COMM__"
    env = {f"{prefix}REQUIRE_ENCRYPTION": "True", f"{prefix}TLS__CA_FILE": f"{tmp_path}/ca.pem"}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        env[f"{prefix}TLS__{role}__CERT"] = f"{tmp_path}/host.pem"
    with Cluster(tmp_path, env, "tls") as cluster:
        cluster.add_worker("one")
        command = ["match", "greedy", "random", "--deals", 2, "--cluster", cluster.address]
        assert durak_json(*command, env=cluster.env)["games"] == 4
        refusal = durak(*command, status=1).stderr
        assert "no Dask scheduler answers" in refusal and "Traceback" not in refusal


def finished(arena):
    return {match.id for match in arena.matches() if match.state == "finished"}


def bots_under(worker):
    children = psutil.Process(worker.pid).children(recursive=True)
    return [child.pid for child in children] if len(children) > 4 else []


@pytest.mark.slow
def test_a_ladder_outlives_its_workers_and_its_scheduler(tmp_path, sandbox):
    settings = {"rest_games": 10**6, "rest_margin": 0}
    with (
        Cluster(tmp_path) as cluster,
        Arena(tmp_path, "--cluster", cluster.address, **settings).without_search() as arena,
    ):
        first = cluster.add_worker("one")
        cluster.add_worker("two")
        bot = sdk_bot(tmp_path / "bot.py", "time.sleep(0.002)")
        assert arena.qualify(arena.add_user("ann"), bot).state == "playing"
        assert "numpy" in arena.durak("platform").stdout

        bots = wait_for(lambda: bots_under(first))
        first.kill()
        wait_for(lambda: "has left" in arena.log and not any(map(is_running, bots)))
        scheduled = {match.id for match in arena.matches()}
        wait_for(lambda: scheduled <= finished(arena))

        cluster.scheduler.kill()
        wait_for(lambda: "is away" in arena.log)
        assert "greedy" in arena.durak("standings").stdout
        wait_for(lambda: httpx.get(f"{arena.site}/api/platform").status_code == 503)
        assert httpx.get(f"{arena.site}/take-part").status_code == 200
        scheduled = {match.id for match in arena.matches()}
        cluster.start_scheduler()
        cluster.add_worker("three")
        wait_for(lambda: scheduled < finished(arena))
    with arena.store() as store:
        games = list(read_matches.rated_records(store))
    assert len({game.deck for game in games}) == len(games)
    assert not any(game.cause for game in games)
    assert sum(row["games"] for row in arena.board().values()) == 2 * len(games)


@pytest.mark.slow
def test_a_worker_of_another_version_or_without_a_sandbox_rates_nothing(tmp_path, sandbox):
    other = shutil.copytree(Path(durak_rules.__file__).parent, tmp_path / "other/durak_rules")
    (other / "newer.py").write_text("# another commit\n")
    write_bot(tmp_path / "bin/bwrap", "#!/bin/sh\nexit 1\n").chmod(0o755)
    with (
        Cluster(tmp_path) as cluster,
        Arena(tmp_path, "--cluster", cluster.address).without_search() as arena,
    ):
        cluster.add_worker("newer", env={"PYTHONPATH": str(other.parent)})
        cluster.add_worker("open", env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
        wait_for(lambda: "because it runs arena" in arena.log)
        wait_for(lambda: "because the sandbox does not work" in arena.log)
        assert arena.upload(arena.add_user("ann"), sdk_bot(tmp_path / "bot.py")).number == 1
        assert not arena.matches() and arena.version("bot").state == "qualifying"
        cluster.add_worker("fit")
        wait_for(lambda: finished(arena) and arena.version("bot").state == "playing")


def test_the_version_covers_declarations_and_stale_binaries_but_not_the_form(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "folder_of", tmp_path.joinpath)
    version, rules = arena_version.__wrapped__, tmp_path / "durak_rules"
    write_bot(rules / "position.py", "seats = 2")
    write_bot(rules / "position.pxd", "cdef int seats")
    first = version()

    def compile_with(compiler):
        (rules / f"position{EXTENSION_SUFFIXES[0]}").write_text(compiler)
        (rules / compiled.STAMP).write_text(compiled.digest(compiled.core_sources([rules])))

    for compiler in ("gcc", "clang"):
        compile_with(compiler)
        assert version() == first
    write_bot(rules / "position.pxd", "cdef char seats")
    compile_with("gcc")
    assert version() != first
    write_bot(rules / "position.pxd", "cdef int seats")
    assert version().startswith(f"{first} with stale binaries")
    compile_with("gcc")
    assert version() == first


def test_a_full_cache_drops_the_bot_that_has_been_idle_longest(tmp_path):
    with zipfile.ZipFile(tmp_path / "bot.zip", "w") as archive:
        archive.writestr("bot.py", "x" * 100)
    cache = BotCache(tmp_path / "cache", most_bytes=300)
    packed = (tmp_path / "bot.zip").read_bytes()
    cache.add("playing", packed, "bot.py")
    with cache.holding(["playing"]):
        for digest in ("idle", "recent", "new"):
            cache.add(digest, packed, "bot.py")
    assert {path.name for path in cache.root.iterdir()} == {"playing", "recent", "new"}
    with cache.holding(["idle", "new"]) as missing:
        assert missing == {"idle"}
