"""Challenges on a real ladder, and the commands with which an author fetches their own things."""

import json
import re

import grpc
import httpx
import pytest
from clusters import Cluster
from hosting import Arena, at_once, bearer, post, told
from support import durak, durak_json, records, sdk_bot, wait_for

from durak_ladder.arena.ladder import Ladder
from durak_protocol.v1 import ladder_pb2 as pb

pytestmark = pytest.mark.slow

# It qualifies, as those games have low numbers. In a challenge it resigns game 20.
RIVAL = """
    print("SECRET output", flush=True)
    turn.note("SECRET note")
    assert turn.game_id != 20, "SECRET cause"
"""
MINE = """
    print("my output", flush=True)
    turn.note("my <b>note")
    assert turn.game_id != 3, "my cause"
"""


@pytest.fixture(scope="module")
def arena(tmp_path_factory, sandbox):
    folder = tmp_path_factory.mktemp("challenges")
    with Arena(folder, challenges_per_day=22).without_search() as arena:
        arena.bob = arena.add_user("bob")
        assert arena.qualify(arena.bob, sdk_bot(folder / "rival.py", RIVAL)).state == "playing"
        wait_for(lambda: all(row["rank"] for row in arena.board().values()))
        wait_for(lambda: "Resting" in arena.log.rpartition("is scheduled")[2])
        yield arena


def start(arena, token, *rivals, bot="", file=None, games=1):
    data = file.read_bytes() if file else b""
    candidate = {"upload": {"file_name": file.name, "size": len(data)}} if file else {"bot": bot}
    terms = pb.ChallengeTerms(rivals=rivals, games=games, **candidate)
    requests = [pb.StartChallengeRequest(terms=terms), pb.StartChallengeRequest(chunk=data)]
    return arena.stub.StartChallenge(iter(requests), metadata=bearer(token)).id


def listed(arena, token):
    return arena.stub.ListChallenges(pb.ListChallengesRequest(), metadata=bearer(token)).challenges


def wait_until_over(arena, token):
    wait_for(lambda: all(each.state != "waiting" for each in listed(arena, token)))


def signed_in(arena, token):
    client = httpx.Client(base_url=arena.site, follow_redirects=True)
    post(client, "/me/sign-in", token=token)
    return client


def public_face(arena):
    paths = (
        "/ /matches /bots/rival /api/standings /api/matches /api/bots/rival/records /api/bots/rival"
    )
    return [httpx.get(arena.site + path).text for path in paths.split()]


def test_a_challenge_tells_me_all_of_mine_and_nothing_of_my_rival(arena, tmp_path):
    ann, path = arena.add_user("ann"), tmp_path / "games.jsonl"
    bot = sdk_bot(tmp_path / "mine.py", MINE)
    before = public_face(arena), arena.durak("log", "rival", token=arena.bob).stdout
    done = arena.durak(
        "challenge", bot, "RIVAL", "--games", 25, "--record", path, "--json", token=ann
    )
    found, local = json.loads(done.stdout), durak_json("match", "greedy", "random", "--deals", 1)
    assert (
        found.keys() == {*local, "challenge"} and found["bots"][0].keys() == local["bots"][0].keys()
    )
    told_of = [(bot["name"], bot["forfeits"], bot["causes"]) for bot in found["bots"]]
    assert told_of == [("mine", 1, {"resigned": 1}), ("rival@1", 1, {})]
    assert "my cause" in done.stderr

    games, number = records(path), found["challenge"]
    assert len(games) == found["games"] == 25 and "25" in durak("verify", path).stdout
    assert {note for game in games for note in game.get("notes", {}).values()} == {"my <b>note"}
    assert (
        "my cause" in games[2]["cause"]
        and games[19]["end"] == "forfeit"
        and "cause" not in games[19]
    )
    log = arena.durak("challenges", number, "--log", token=ann).stdout
    report = arena.durak("challenges", number, token=ann).stdout
    assert "my output" in log and "Elo of mine minus rival@1" in report

    own = f"/me/challenges/{number}"
    paths = [own, f"{own}?lost=1", f"{own}/records", f"{own}/games/20", f"{own}/games/3/analysis"]
    pages = list(map(signed_in(arena, ann).get, paths))
    assert all(page.is_success and page.headers["cache-control"] == "no-store" for page in pages)
    seen = [done.stdout, done.stderr, path.read_text(), log, report, *(page.text for page in pages)]
    assert not any("SECRET" in text for text in seen)
    assert {page.status_code for page in map(signed_in(arena, arena.bob).get, paths)} == {404}
    assert {httpx.get(arena.site + path).status_code for path in paths} == {403}
    assert "not among your" in arena.durak("challenges", number, token=arena.bob, status=1).stderr
    for token, code in ("", "UNAUTHENTICATED"), (arena.bob, "NOT_FOUND"):
        with pytest.raises(grpc.RpcError) as refusal:
            list(
                arena.stub.GetRecords(
                    pb.GetRecordsRequest(challenge=number), metadata=bearer(token)
                )
            )
        assert refusal.value.code().name == code

    assert (public_face(arena), arena.durak("log", "rival", token=arena.bob).stdout) == before
    assert "SECRET" not in "".join(before[0])  # Rated matches drop their notes.
    assert "no bot mine" in arena.durak("versions", "mine", status=1).stderr
    assert not list((arena.data / "challenges").iterdir())


def test_bad_input_costs_no_quota_and_only_the_last_twenty_are_kept(arena, tmp_path):
    cy, bot = arena.add_user("cy"), sdk_bot(tmp_path / "bot.py")
    (tmp_path / "empty.py").touch()
    for words, why in [
        ([bot, "nobody"], "there is no bot nobody"),
        ([bot, "rival@2"], "has no version 2"),
        (["rival", "greedy"], "belongs to bob"),
        (["typo.py", "greedy"], "cannot find typo.py"),
        ([tmp_path / "empty.py", "greedy"], "the file is empty"),
        ([bot, "greedy", "--record", bot], "would overwrite"),
    ]:
        assert why in arena.durak("challenge", *words, token=cy, status=1).stderr
    (tmp_path / "bad.zip").write_text("not a zip")
    with pytest.raises(grpc.RpcError, match="zip"):
        start(arena, cy, "greedy", file=tmp_path / "bad.zip")

    numbers = []
    for _ in range(2):
        numbers += [start(arena, cy, "greedy", file=bot) for _ in range(11)]
        wait_until_over(arena, cy)
    assert [each.id for each in listed(arena, cy)] == numbers[:1:-1]
    refusal = arena.durak("challenge", bot, "greedy", token=cy, status=1).stderr
    assert re.search(r"the limit is 22 challenges a day: try again in 2[34] h", refusal)
    wait_for(lambda: not list((arena.data / "challenges").iterdir()))


def test_a_bot_that_does_not_start_fails_only_its_challenge(arena, tmp_path):
    bot = sdk_bot(tmp_path / "bot.py", before="import no_such_module")
    said = arena.durak("challenge", bot, "rival", token=arena.add_user("di"), status=1).stderr
    assert "bot did not start" in said and "no_such_module" in said
    assert arena.version("rival").state == "playing"


def test_the_websites_form_starts_one_challenge_however_often_it_is_sent(arena, tmp_path):
    bob, path = signed_in(arena, arena.bob), "/me/challenge?rival=rival&rival=greedy"
    assert 'href="/me/challenge?rival=rival%401"' in bob.get("/bots/rival").text
    assert "<option>rival@1</option>" in bob.get(path).text
    nothing = {"file": ("", b"")}
    assert "1 to 1,000 games" in told(post(bob, path, nothing, bot="rival@1", games="many"))
    answers = at_once(bob, path, 3, nothing, bot="rival@1", games="3")
    [challenge] = listed(arena, arena.bob)
    assert {answer.headers["location"] for answer in answers} == {f"/me/challenges/{challenge.id}"}
    assert challenge.bots == ["rival@1", "rival@1#2", "greedy"]
    page = post(
        bob, path, {"file": ("greedy.py", sdk_bot(tmp_path / "b.py").read_bytes())}, games="1"
    )
    assert "<bdi>greedy#1</bdi> against" in page.text
    wait_until_over(arena, arena.bob)


def test_stuck_challenges_hold_up_nobody_and_outlast_a_restart(tmp_path, sandbox):
    arena = Arena(tmp_path, bank_ms=10**6, move_ms=10**5).without_search()
    ann, bob = arena.add_user("ann"), arena.add_user("bob")
    stuck = sdk_bot(tmp_path / "stuck.py", "time.sleep(1000)")
    with arena:
        arena.qualify(bob, sdk_bot(tmp_path / "first.py"))
        for _ in range(20):
            start(arena, ann, "first", file=stuck, games=1000)
        with pytest.raises(grpc.RpcError, match="20 of your challenges are waiting"):
            start(arena, ann, "first", file=stuck)
        *_, second, oldest = (each.id for each in listed(arena, ann))
        arena.durak("challenges", oldest, "--cancel", token=bob, status=1)
        assert "it was cancelled" in arena.durak("challenges", oldest, "--cancel", token=ann).stdout
        page = post(signed_in(arena, ann), f"/me/challenges/{second}/cancel")
        assert (
            "it was cancelled" in told(page)
            and len(list((arena.data / "challenges").iterdir())) == 18
        )
        assert arena.qualify(bob, sdk_bot(tmp_path / "second.py", "pass")).state == "playing"
        wait_for(lambda: arena.board()["second"]["rank"])
        assert (
            "12 games"
            in arena.durak("challenge", "second", "first", "--games", 12, token=bob).stdout
        )
        number = start(arena, bob, "greedy", file=sdk_bot(tmp_path / "third.py"), games=300)
        arena.process.kill()
    (orphan := arena.data / "challenges" / ("0" * 32)).mkdir()
    with arena:
        assert "300 games" in arena.durak("challenges", number, token=bob).stdout
        assert not orphan.exists() and {each.state for each in listed(arena, ann)[:18]} == {
            "waiting"
        }
        with arena.store() as store:
            Ladder(store).remove("first")
        wait_until_over(arena, ann)
        assert "taken one of its bots off the ladder" in listed(arena, ann)[0].reason
        wait_for(lambda: not list((arena.data / "challenges").iterdir()))


def test_challenges_and_tunings_run_on_a_cluster(tmp_path, sandbox):
    with (
        Cluster(tmp_path) as cluster,
        Arena(tmp_path, "--cluster", cluster.address).without_search() as arena,
    ):
        cluster.add_worker("one")
        bot, path = sdk_bot(tmp_path / "bot.py", "turn.note('far away')"), tmp_path / "games.jsonl"
        arena.durak(
            "challenge", bot, "greedy", "--games", 8, "--record", path, token=arena.add_user("ann")
        )
        assert [set(game["notes"].values()) for game in records(path)] == [{"far away"}] * 8
        bot = sdk_bot(bot, "if sys.argv[1] == 'takes': return turn.legal_moves[-1]")
        flags = ["--games", 100, "--seed", 1, "--cluster", cluster.address]
        assert durak_json("tune", f"{bot} {{takes,plays}}", *flags)["values"] == ["plays"]


def test_a_script_submits_with_a_private_note_and_fetches_its_version_back(tmp_path, sandbox):
    folder = tmp_path / "my bot"
    sdk_bot(folder / "src/main.py")
    (folder / "bot.toml").write_text('name = "tidy"\nrun = "src/main.py"')
    with Arena(tmp_path).without_search() as arena:
        ann, bob = arena.add_user("ann"), arena.add_user("bob")
        for bot, name in (folder, "tidy"), (sdk_bot(tmp_path / "single.py", "pass"), "single"):
            done = arena.durak("submit", bot, "--json", "--wait", "--note", "a1b2 <i>", token=ann)
            sent = json.loads(done.stdout)
            assert (sent["name"], sent["number"], sent["state"], sent["known"]) == (
                name,
                1,
                "playing",
                False,
            )
            for _ in range(2):
                assert (
                    arena.durak("download", name, token=ann, cwd=tmp_path).stdout
                    == f"{name}@1.zip\n"
                )
            archive = tmp_path / f"{name}@1.zip"
            again = json.loads(arena.durak("submit", archive, "--json", token=ann).stdout)
            assert (again["known"], again["digest"], again["note"]) == (
                True,
                sent["digest"],
                "a1b2 <i>",
            )
            assert durak_json("match", archive, "greedy", "--deals", 1)["bots"][0]["name"] == name

        assert "a1b2 <i>" in arena.durak("versions", "tidy", token=ann).stdout
        assert "a1b2 &lt;i&gt;" in signed_in(arena, ann).get("/me").text
        others = [httpx.get(f"{arena.site}{path}/bots/tidy").text for path in ("", "/api")]
        assert "a1b2" not in "".join([*others, arena.durak("versions", "tidy", token=bob).stdout])
        assert "belongs to ann" in arena.durak("download", "tidy", token=bob, status=1).stderr
        in_the_way = arena.durak("download", "tidy", "--out", archive, token=ann, status=1)
        assert "is in the way" in in_the_way.stderr
        too_long = arena.durak("submit", folder, "--note", "x" * 201, token=ann, status=1)
        assert "limit of 200 characters" in too_long.stderr
        broken = sdk_bot(tmp_path / "broken.py", "1 / 0")
        failed = arena.durak("submit", broken, "--json", "--wait", token=ann, status=1)
        assert json.loads(failed.stdout)["state"] == "failed"
