"""Nothing is lost, and the host's troubles are never a bot's loss."""

import os
import resource
import shutil
import threading
import time
from collections import Counter
from contextlib import suppress
from random import Random

import grpc
import psutil
import pytest
from hosting import Arena
from support import is_running, sdk_bot, wait_for, write_bot

from durak_ladder.store.matches import read_matches

BUSY = {"rest_games": 10**6, "rest_margin": 0, "jobs": 2}


def assert_whole(arena):
    """Each game is there once, by the rules, without a forfeit, and counted on the board."""
    with arena.store() as store:
        games = list(read_matches.rated_records(store))
    for game in games:
        game.verify()
    assert len({game.deck for game in games}) == len(games) > 0
    assert not any(game.cause for game in games)
    played = Counter(name.split("@")[0] for game in games for name in game.players)
    assert {name: row["games"] for name, row in arena.board().items() if row["games"]} == played


def finished(arena):
    return {match.id for match in arena.matches() if match.state == "finished"}


@pytest.mark.slow
def test_twenty_kills_under_load_lose_nothing(tmp_path, sandbox):
    rng, arena = Random(20), Arena(tmp_path, uploads_per_hour=1000, **BUSY).without_search()
    acknowledged, seen, families, states = [], {}, [], set()

    def upload(token, number, delay):
        time.sleep(delay)
        with suppress(grpc.RpcError):
            bot = sdk_bot(tmp_path / f"bot{number}.py", before=f"# {number}")
            acknowledged.append(arena.upload(token, bot))

    for number in range(20):
        token, moment = arena.add_user(f"user{number}"), rng.uniform(0.05, 2.5)
        if number % 5 == 0:  # in the middle of starting
            arena.launch()
            time.sleep(moment / 2)
        else:
            arena.start()
            if number == 9:  # however slow the machine, some kills come after a finished match
                wait_for(lambda: finished(arena))
            delay = max(0, moment - rng.choice([0.02, 0.05, 0.2, 2]))
            uploader = threading.Thread(target=upload, args=(token, number, delay))
            uploader.start()
            time.sleep(moment)
            if number % 3 == 0:  # and some just after an acknowledgement
                uploader.join()
            seen |= {match.id: match for match in arena.matches()}
            states |= {match.state for match in seen.values()}
        families += psutil.Process(arena.process.pid).children(recursive=True)
        arena.process.kill()
        arena.process.wait()
        if number % 5:
            uploader.join()

    with Arena(tmp_path, jobs=2, provisional_games=0) as arena:  # only to catch up
        wait_for(lambda: seen.keys() <= finished(arena), 200)
        now = {match.id: match for match in arena.matches()}
        assert states == {"scheduled", "finished"}
        for old in seen.values():
            assert now[old.id].seed_hash == old.seed_hash
            assert old.state == "scheduled" or now[old.id] == old
        assert len(acknowledged) >= 5
        for version in acknowledged:
            wait_for(lambda v=version: arena.version(v.name).state == "playing")
            assert (arena.version(version.name).number, arena.version(version.name).digest) == (
                1,
                version.digest,
            )
    assert not any(is_running(process.pid) for process in families)
    assert_whole(arena)


@pytest.mark.slow
def test_a_disk_that_takes_no_more_holds_the_ladder_up_and_costs_no_game(tmp_path, sandbox):
    with Arena(tmp_path, **BUSY).without_search() as arena:
        token = arena.add_user("ann")
        wait_for(lambda: finished(arena))
        # Writes past the first kilobytes of any file fail, so the database can take nothing.
        server, unlimited = psutil.Process(arena.process.pid), resource.RLIM_INFINITY
        server.rlimit(resource.RLIMIT_FSIZE, (16_000, unlimited))
        wait_for(lambda: "held up" in arena.log)
        with pytest.raises(grpc.RpcError) as refusal:
            arena.upload(token, sdk_bot(tmp_path / "bot.py"))
        assert refusal.value.code() is grpc.StatusCode.UNAVAILABLE
        waiting = {match.id for match in arena.matches()} - finished(arena)
        server.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
        wait_for(lambda: waiting <= finished(arena))
        assert arena.qualify(token, tmp_path / "bot.py").state == "playing"
    assert_whole(arena)


@pytest.mark.slow
def test_a_nearly_full_disk_stops_matches_and_uploads(tmp_path):
    with Arena(tmp_path, "--no-sandbox", keep_free_mb=10**9) as arena:
        wait_for(lambda: "nearly full" in arena.log)
        with pytest.raises(grpc.RpcError, match="nearly full"):
            arena.upload(arena.add_user("ann"), sdk_bot(tmp_path / "bot.py"))
        assert not arena.matches()


@pytest.mark.slow
def test_a_broken_sandbox_refuses_uploads_and_costs_no_game(tmp_path, sandbox):
    broken = tmp_path / "broken"
    script = f'#!/bin/sh\n[ -e {broken} ] && exit 1\nexec {shutil.which("bwrap")} "$@"\n'
    write_bot(tmp_path / "bin/bwrap", script).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    arena = Arena(tmp_path, env=env, **BUSY | {"jobs": 1}).without_search()
    arena.prelude = (
        "from durak_ladder.arena.scheduling import runner; runner.SANDBOX_RETRY_SECONDS = 2"
    )
    with arena:
        token = arena.add_user("ann")
        arena.qualify(token, sdk_bot(tmp_path / "bot.py"))
        broken.touch()
        wait_for(lambda: "Uploads are refused" in arena.log)
        with pytest.raises(grpc.RpcError, match="sandbox does not work"):
            arena.upload(token, tmp_path / "bot.py")
        before = finished(arena)
        wait_for(lambda: finished(arena) - before)  # the house bots play on
        broken.unlink()
        wait_for(lambda: "works again" in arena.log)
        scheduled = {match.id for match in arena.matches()}
        wait_for(lambda: scheduled <= finished(arena))
    assert_whole(arena)
