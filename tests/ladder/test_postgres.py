import json
import os
import shutil
import socket
import sys
from contextlib import closing
from urllib.parse import quote

import alembic.command
import alembic.config
import pytest
import sqlalchemy as sa
from hosting import Arena
from ladders import add_bot, play, schedule
from postgres import PASSWORD, query, running_postgres
from support import TESTS, durak, durak_json, wait_for

from durak_ladder.arena.ladder import Ladder
from durak_ladder.store import copying
from durak_ladder.store.db import folder_tie, schema, sqlite
from durak_ladder.store.db import postgres as postgresql
from durak_ladder.store.db.database import Store
from durak_referee.errors import ArenaError, HostError

slow = pytest.mark.slow
LOCKS = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted"


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def fill(data):
    with closing(Store(data, create=True)) as store:
        ladder = Ladder(store)
        add_bot(ladder, "Zoë", "a")
        ladder.files.folder("a-").mkdir()
        (ladder.files.folder("a-") / "bot.py").write_text("# 10 bytes")
        play(ladder, "a", "greedy", resigner="a")
        ladder.set_disabled("Zoë", True)
        schedule(ladder, ["random", "greedy"])


def rows(data, url=""):
    with closing(Store(data, url=url)) as store, store.read() as db:
        return {
            name: db.execute(
                sa.select(*(c for c in table.c if c.name != "pairing")).order_by(*table.primary_key)
            ).all()
            for name, table in schema.metadata.tables.items()
        }


def finished(url):
    return query(url, "SELECT count(*) FROM matches WHERE state = 'finished'")[0][0]


@pytest.mark.parametrize(
    "wrong",
    [
        "mysql://me:sesame@/db?host={}",
        "postgresql://me:sesame/db?host={}",
        "postgresql://me:open@sesame@/db?host={}",
        "postgresql://me:sesame@/db?host={}",
        "postgresql://me:sesame@/db?host={}&colour=red",
        "password=sesame host={}",
        "postgresql://me:sesame@,/db?host={},/absent",
        "postgresql://me:sesame@[::1/db?host={}",
        "postgresql://me:1,a:sesame/db?host={}",
        "postgresql://me@/db?host={}&password=sesame",
        "postgresql://me@/db?host={}&password=open&sesame=1",
        "postgresql://me@/db?host={}&sslmode=require?password=sesame",
        "postgresql://localhost:1/db?host={}&password=open@sesame",
        "postgresql://localhost:1/db?host={}&user=me@work&password=sesame",
    ],
)
def test_a_wrong_url_or_an_absent_server_is_reported_without_the_password(tmp_path, wrong):
    with pytest.raises(ArenaError, match=r"must look like|database failed") as refusal:
        Store(tmp_path / "data", create=True, url=wrong.format(tmp_path))
    assert "sesame" not in str(refusal.value) and not (tmp_path / "data").exists()


@slow
def test_of_several_hosts_the_one_that_takes_writes_is_used(tmp_path, postgres, url):
    name = sa.make_url(url).database
    with running_postgres() as standby, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        query(standby.url("postgres"), f"CREATE DATABASE {name}")
        query(standby.url(name), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        hosts = [f"127.0.0.1:{closed.getsockname()[1]}"]
        hosts += [f"{quote(str(server.folder), safe='')}:5432" for server in (standby, postgres)]
        form = f"postgresql://durak:{PASSWORD}@{{}}/{name}?target_session_attrs=read-write"
        with pytest.raises(HostError, match=r"127\.0\.0\.1.*refused.*read-only") as refusal:
            Store(tmp_path, create=True, url=form.format(",".join(hosts[:2])))
        assert PASSWORD not in str(refusal.value)
        Store(tmp_path, create=True, url=form.format(",".join(hosts))).close()
    assert finished(url) == 0
    for listed in ("host=/absent,{}&port=5432", "host=/absent:5432&host={}:5432"):
        others = f"{url.partition('?')[0]}?{listed.format(postgres.folder)}"
        Store(tmp_path, url=others).close()


def test_a_missing_driver_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ArenaError, match=r"durak-arena\[postgres\]") as raised:
        Store(tmp_path, create=True, url=f"postgresql:///db?host={tmp_path}")
    assert "pip install '.[postgres]'" in str(raised.value)


@slow
def test_a_user_who_may_not_make_tables_is_told(tmp_path, url):
    query(
        url, f"CREATE USER guest PASSWORD '{PASSWORD}'; REVOKE CREATE ON SCHEMA public FROM public"
    )
    with pytest.raises(HostError, match="permission denied"):
        Store(tmp_path, create=True, url=url.replace("//durak:", "//guest:"))


@slow
def test_a_folder_opens_only_with_its_own_database(tmp_path, postgres, url):
    data, other = tmp_path / "data", postgres.new_database()
    fill(data)
    with pytest.raises(ArenaError, match="copy-db"):
        Store(data, create=True, url=url)
    with closing(Store(data)) as opened_before:
        copying.move_to_postgres(data, url)
        with pytest.raises(ArenaError, match="is in PostgreSQL"), opened_before.write():
            pass
    for wrong, words in (("", "is in PostgreSQL"), (other, "is empty")):
        with pytest.raises(ArenaError, match=words):
            Store(data, create=True, url=wrong)
    (tmp_path / "bare/bots/digest").mkdir(parents=True)
    with pytest.raises(ArenaError, match="has bots"):
        Store(tmp_path / "bare", create=True, url=other)
    Store(tmp_path / "other", create=True, url=other).close()
    for folder in (data, tmp_path / "new"):
        with pytest.raises(ArenaError, match="another ladder"):
            Store(folder, create=True, url=other)


@slow
def test_a_copy_that_fails_changes_neither_side(tmp_path, url, monkeypatch):
    fill(tmp_path)
    before = rows(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(HostError, match="data folder failed"):
        patch.setattr(
            "durak_ladder.store.db.folder_tie.flush", lambda path: (path / "absent").stat()
        )
        copying.move_to_postgres(tmp_path, url)
    assert rows(tmp_path) == before
    copying.move_to_postgres(tmp_path, url)
    assert rows(tmp_path, url) == before


@slow
def test_a_copied_ladder_plays_on_and_its_backup_is_a_folder_on_sqlite(tmp_path, url):
    arena, backup = Arena(tmp_path, sandbox=False).without_search(), tmp_path / "backup"
    fill(arena.data)
    with arena:
        assert "server is running" in durak("copy-db", url, "--data", arena.data, status=1).stderr
    before = rows(arena.data)
    durak("copy-db", url, "--data", arena.data)
    assert rows(arena.data, url) == before
    env = os.environ | {"DURAK_DB": url}
    durak("user", "add", "bob", "--data", arena.data, env=env)
    with Arena(tmp_path, sandbox=False, db=url, provisional_games=120):
        wait_for(lambda: finished(url) > len(before["matches"]))
    durak("backup", backup, "--data", arena.data)
    assert rows(backup) == rows(arena.data, url) and (backup / "bots/a-").is_dir()
    copied, live = (durak_json("standings", "--data", data) for data in (backup, arena.data))
    assert copied == live
    with pytest.raises(ArenaError, match="not empty"):
        copying.move_to_postgres(backup, url)


@slow
def test_a_ladder_outlives_a_restart_and_still_keeps_a_second_server_out(tmp_path, postgres, url):
    arena = Arena(tmp_path, "--db", url, sandbox=False, provisional_games=10**6)
    with arena.without_search(url):
        wait_for(lambda: finished(url))
        postgres.stop()
        try:
            wait_for(lambda: "held up" in arena.log)
        finally:
            postgres.start()
        before = finished(url)
        wait_for(lambda: finished(url) > before + 1)
        assert {match.state for match in arena.matches()} <= {"scheduled", "finished"}
        twin = shutil.copytree(arena.data, tmp_path / "twin")
        second = durak("serve", "--data", twin, "--db", url, "--port", 0, "--web-port", 0, status=1)
        assert "another server is running on this database" in second.stderr
    assert PASSWORD not in arena.log


@slow
def test_a_server_that_lost_its_lock_to_another_writes_nothing(tmp_path, url, monkeypatch):
    monkeypatch.setattr("durak_ladder.store.db.postgres.CHECK_SECONDS", 3600)
    with closing(Store(tmp_path / "data", create=True, url=url)) as first, first.serving():
        twin = shutil.copytree(first.folder, tmp_path / "twin")
        query(url, f"SELECT pg_terminate_backend(pid, 60000) FROM ({LOCKS}) AS holders")
        with (
            closing(Store(twin, url=url)) as second,
            second.serving(),
            pytest.raises(HostError, match="another server"),
            first.write(),
        ):
            pass


@slow
def test_an_idle_server_takes_its_lock_again(tmp_path, postgres, url):
    with closing(Store(tmp_path, create=True, url=url)) as store, store.serving():
        postgres.stop()
        postgres.start()
        wait_for(lambda: query(url, LOCKS))


@slow
def test_a_released_season_in_postgresql_keeps_its_final_through_the_migrations(url, tmp_path):
    season = TESTS / "released/9bb03dd/season"
    data = shutil.copytree(season / "data", tmp_path / "data")
    old, tables = sqlite.open_engine(data / "ladder.db"), sa.MetaData()
    new = postgresql.open_engine(url)
    with old.connect() as source, new.connect() as target:
        settings = alembic.config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", "durak_ladder.store.db:migrations")
        alembic.command.upgrade(settings, "5")
        tables.reflect(source)
        for table in tables.sorted_tables:
            target.execute(table.delete())
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert().values(dict(row)))
        for name in ("users", "bots", "versions", "history"):
            target.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")
        folder_tie.tie(target, data)
    old.dispose(), new.dispose()
    where = ["--data", data, "--db", url]
    assert durak_json("final", "results", *where) == json.loads(
        (season / "results.json").read_text()
    )
    durak("final", "reinstate", "Jacks", "--reason", "It was no copy.", *where)
    durak("final", "export", tmp_path / "out", *where)
    durak(
        "final", "verify", tmp_path / "out/site/results.json", tmp_path / "out/site/games.jsonl.gz"
    )
