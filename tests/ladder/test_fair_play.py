"""Tests a real ladder, on which slow and buggy bots play beside honest ones."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

import grpc
import psutil
import pytest
from clusters import Cluster
from hosting import Arena
from ladders import add_bot, result_of, schedule
from support import durak, is_running, sdk_bot, wait_for, write_bot

from durak_ladder.store.bots import versions
from durak_ladder.store.matches import read_matches
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.result import Cause, Fault
from durak_rules import End, Outcome
from durak_rules.deals import seed_hash

# With this clock, a bot may sleep for longer than any test waits.
PATIENT = {"bank_ms": 10**6}
ASLEEP = "time.sleep(1000)"
# A qualifier at two seats has six games.
ASLEEP_IF_RATED = f"if turn.game_id > 6: {ASLEEP}"


def running(process, name):
    """Returns the descendants that run the bot which `enter` wrote under this name."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error, OSError, IndexError):
            if f"# {name}\n".encode() in Path(child.cmdline()[-1]).read_bytes():
                found.append(child.pid)
    return found


def enter(arena, folder, name, body="", before=""):
    """Uploads a bot for an owner of the same name."""
    bot = sdk_bot(folder / f"{name}.py", body, f"# {name}\n{before}")
    return arena.upload(arena.add_user(name), bot)


@pytest.mark.slow
@pytest.mark.parametrize("where", ["here", "on a cluster"])
def test_a_sleeper_holds_nobody_up_and_the_organiser_can_end_its_match(tmp_path, where):
    with ExitStack() as stack:
        flags, host = ["--no-sandbox"], None
        if where == "on a cluster":
            cluster = stack.enter_context(Cluster(tmp_path))
            flags, host = [*flags, "--cluster", cluster.address], cluster.add_worker("one")
        arena = stack.enter_context(Arena(tmp_path, *flags, **PATIENT).without_search())
        host = host or arena.process

        def next_match():
            def scheduled():
                return [match for match in arena.matches("sleeper") if match.state == "scheduled"]

            match = wait_for(scheduled)[0]
            return match, wait_for(lambda: running(host, "sleeper"))

        def assert_ended_by(match, bots, *command):
            assert not match.seed and all(map(is_running, bots))
            durak(*command, "--data", arena.data)
            wait_for(lambda: not any(map(is_running, bots)), 20)
            (now,) = [found for found in arena.matches() if found.id == match.id]
            assert now.state == "void" and seed_hash(now.seed) == match.seed_hash
            with pytest.raises(grpc.RpcError, match=now.seed):
                list(arena.stub.GetRecords(pb.GetRecordsRequest(match=match.id)))

        enter(arena, tmp_path, "sleeper", ASLEEP_IF_RATED)
        match, bots = next_match()
        enter(arena, tmp_path, "quick")
        wait_for(lambda: arena.version("quick").state == "playing")
        wait_for(lambda: arena.board()["quick"]["rank"])
        assert_ended_by(match, bots, "void", match.id)
        assert_ended_by(*next_match(), "user", "disable", "sleeper")
        durak("user", "enable", "sleeper", "--data", arena.data)
        assert_ended_by(*next_match(), "remove", "sleeper")
    assert "no fault of a bot" not in arena.log


@pytest.mark.slow
def test_slow_uploads_make_way_for_a_quick_one_and_qualify_later(tmp_path):
    gate = tmp_path / "gate"
    waits = f"while not os.path.exists({str(gate)!r}): time.sleep(0.1)"
    slow = [f"slow{number}" for number in range(5)]
    with Arena(tmp_path, sandbox=False, provisional_games=0, **PATIENT).without_search() as arena:
        for name in slow:
            enter(arena, tmp_path, name, waits)
        enter(arena, tmp_path, "quick")
        wait_for(lambda: arena.version("quick").state == "playing")
        assert {arena.version(name).state for name in slow} == {"qualifying"}
        assert "makes way" in arena.log

        def playing():
            return {name: bots for name in slow if (bots := running(arena.process, name))}

        name, bots = wait_for(playing).popitem()
        durak("user", "disable", name, "--data", arena.data)
        wait_for(lambda: not any(map(is_running, bots)), 20)
        durak("user", "enable", name, "--data", arena.data)
        gate.touch()
        wait_for(lambda: {arena.version(name).state for name in slow} == {"playing"})


@pytest.mark.slow
def test_a_bot_does_not_qualify_on_its_rivals_forfeits(tmp_path):
    broken = write_bot(tmp_path / "broken", "")
    breaks_greedy = f"""
        import os, sys
        if 'greedy' in sys.orig_argv and os.path.exists({str(broken)!r}): os._exit(1)"""
    folder = write_bot(tmp_path / "site/sitecustomize.py", breaks_greedy).parent
    env = os.environ | {"PYTHONPATH": str(folder)}
    with Arena(tmp_path, "--no-sandbox", env=env, provisional_games=0).without_search() as arena:
        arena.upload(token := arena.add_user("ann"), sdk_bot(tmp_path / "bot.py"))
        wait_for(lambda: arena.log.count("the rival of bot@1, failed: did not start") >= 2)
        version = arena.version("bot", token)
        assert version.state == "qualifying" and "will try again" in version.reason
        broken.unlink()
        wait_for(lambda: arena.version("bot").state == "playing")


@pytest.mark.parametrize(
    ("cause", "status"), [(Cause.NO_START, "benched"), (Cause.CRASHED, "qualified")]
)
def test_one_failed_start_makes_a_bad_match_but_one_crash_does_not(ladder, cause, status):
    add_bot(ladder, "ann", "shaky")
    for _ in range(3):
        fixture = schedule(ladder, ["greedy", "shaky"], games=24)
        result = result_of(fixture)
        game = result.games[0]
        outcome = Outcome(End.FORFEIT, (game.seating.index(1),))
        result.games[0] = game._replace(moves=b"", outcome=outcome, fault=Fault(cause, "why"))
        ladder.finish([(fixture, result)])
    with ladder.store.read() as db:
        assert versions.find_version(db, "shaky").status == status


@pytest.mark.slow
def test_a_mixed_field_is_rated_and_only_the_guilty_forfeit(tmp_path, sandbox):
    rated = "turn.game_id > 6"
    field = {
        "honest": {},
        "ponders": {"before": "subprocess.Popen(['sh', '-c', 'while :; do :; done'])"},
        "late": {"before": "time.sleep(2.5)"},
        "rare": {"body": f"if {rated} and turn.bout == 3 and turn.trump_card < 32: os.abort()"},
        "hangs": {"body": f"if turn.game_id == 7: {ASLEEP}"},
        "broken": {"body": f"if {rated}: os.abort()"},
    }
    with Arena(tmp_path, bank_ms=1500, jobs=2, provisional_games=36).without_search() as arena:
        for name, source in field.items():
            enter(arena, tmp_path, name, **source)
        wait_for(lambda: all(arena.board().get(n, {}).get("games", 0) >= 36 for n in field), 250)
    with arena.store() as store:
        games = list(read_matches.rated_records(store))
    causes = {name: [] for name in [*field, "random", "greedy", "heuristic"]}
    for game in games:
        game.verify()
        if game.cause:
            loser = game.players[game.outcome.losers[0]].split("@")[0]
            causes[loser].append(game.cause)
            assert loser != "rare" or game.deck[-1] < 32
            assert loser != "hangs" or game.deal == 6
    assert {name for name in causes if causes[name]} - {"rare"} == {"hangs", "broken"}
    assert set(causes["hangs"]) == {"timeout"}
    board = arena.board()
    assert board["broken"]["status"] == "benched"
    assert {board[name]["status"] for name in ("honest", "ponders", "late", "hangs")} == {"ranked"}
