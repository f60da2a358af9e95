from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from ladders import add_bot, board, play, result_of, schedule, states

from durak_ladder.arena.ladder import Ladder
from durak_ladder.errors import DeniedError, LimitError, NotFoundError, TokenError
from durak_ladder.names import checked_name
from durak_ladder.ratings.fit import fit
from durak_ladder.ratings.sums.by_deal import DealSums
from durak_ladder.store.bots import logs, read_bots, versions
from durak_ladder.store.db import schema
from durak_ladder.store.db.database import Store
from durak_ladder.store.matches import read_matches
from durak_ladder.store.matches.packed_games import unpack_games
from durak_ladder.store.people import users
from durak_referee.errors import ArenaError
from durak_referee.spec import HOUSE_BOTS
from durak_rules.deals import seed_hash


def assert_ratings_follow_the_export(ladder, seats):
    results = DealSums()
    for record in read_matches.rated_records(ladder.store):
        record.verify()
        if len(record.players) == seats:
            results.add_deal([(record.players, record.outcome.losers)])
    shown = {name: row for name, row in board(ladder, seats).items() if row.games}
    expected = {row.name.split("@")[0]: row for row in fit(results).standings}
    assert shown.keys() == expected.keys()
    for name, row in shown.items():
        wanted = expected[name]
        assert (row.elo, row.low, row.games) == pytest.approx(
            (wanted.elo, wanted.low, wanted.games), abs=0.01
        )


def test_the_migrations_build_exactly_the_schema(ladder):
    with ladder.store.read() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_ratings_follow_results_voids_and_removals(ladder, seats):
    add_bot(ladder, "ann", "a")
    add_bot(ladder, "bob", "b")
    others = ["random", "heuristic"][: seats - 2]
    first = play(ladder, "a", "greedy", *others)
    for pair in [("a", "greedy"), ("a", "b"), ("b", "greedy"), ("b", "greedy")]:
        play(ladder, *pair, *others)
    assert_ratings_follow_the_export(ladder, seats)

    organiser = Ladder(ladder.store)  # An organiser's command has a `Ladder` of its own.
    organiser.void(first.id, "why")
    for match_id, words in ((first.id, "is void already: why"), (99, "there is no match 99")):
        with pytest.raises(ArenaError, match=words):
            organiser.void(match_id, "another reason")
    play(ladder, "a", "b", *others)
    assert board(ladder, seats)["a"].games == 36
    assert_ratings_follow_the_export(ladder, seats)

    under_way = schedule(ladder, ["b", "greedy", *others])
    assert organiser.remove("B") == 5
    ladder.finish([(under_way, result_of(under_way))])
    assert "b" not in board(ladder, seats) and board(ladder, seats)["a"].games == 12
    assert_ratings_follow_the_export(ladder, seats)


def test_a_match_counts_once(ladder):
    fixture = play(ladder, "random", "greedy")
    ladder.finish([(fixture, result_of(fixture))])
    assert board(ladder)["greedy"].games == 12


def test_a_failed_write_leaves_no_trace_in_the_ratings(ladder, monkeypatch):
    fixture = schedule(ladder, ["random", "greedy"])
    with monkeypatch.context() as patch, pytest.raises(ArenaError, match="No space"):
        patch.setattr("durak_ladder.arena.benching.review", lambda *_: _raise_full())
        ladder.finish([(fixture, result_of(fixture))])
    assert board(ladder)["greedy"].games == 0
    ladder.finish([(fixture, result_of(fixture))])
    assert board(ladder)["greedy"].games == 12


def _raise_full():
    raise OSError(28, "No space left on device")


def test_a_version_has_no_rank_until_it_has_played_enough_and_keeps_its_games(ladder):
    ann = add_bot(ladder, "ann", "a", "one")
    play(ladder, "a", "greedy")
    assert (board(ladder)["a"].rank, board(ladder)["a"].status) == (None, "provisional")
    play(ladder, "a", "greedy")
    ranked = board(ladder)["a"]
    assert ranked.rank in (1, 2)

    add_bot(ladder, "ann", "a", "two")
    assert (board(ladder)["a"].version, board(ladder)["a"].games) == (2, 0)
    add_bot(ladder, "ann", "a", "broken", failure="it crashed")
    assert [v.state for v in states(ladder, "a")] == ["failed", "playing", "retired"]
    assert [states(ladder, "a", viewer)[0].reason for viewer in (None, ann)] == ["", "it crashed"]
    add_bot(ladder, "ann", "a", "one")
    unranked = {"rank": None, "best_rank": None, "worst_rank": None, "status": "provisional"}
    assert board(ladder)["a"] == replace(ranked, **unranked) and len(states(ladder, "a")) == 3

    ladder.retire(ann, "a")
    assert "a" not in board(ladder)
    assert ladder.activate(ann, "a", 3).number == 2
    with pytest.raises(ArenaError, match="has not qualified"):
        ladder.activate(ann, "a@3", 3)


@pytest.mark.parametrize("way", ["activate", "upload", "retire", "bench"])
def test_a_version_that_comes_back_is_ranked_on_fresh_games_alone(ladder, way):
    ann = add_bot(ladder, "ann", "a", "one")
    for _ in range(3):
        play(ladder, "a", "greedy", resigner="a" if way == "bench" else "greedy")
    play(ladder, "a", "random")
    under_way, rival = schedule(ladder, ["a", "heuristic"], games=24), board(ladder)["random"]
    if way == "retire":
        ladder.retire(ann, "a")
    elif way != "bench":
        add_bot(ladder, "ann", "a", "two")
    if way == "upload":
        add_bot(ladder, "ann", "a", "one")
    else:
        ladder.activate(ann, "a@1", 3)
    assert board(ladder)["a"].status == "provisional"
    ladder.refit()
    assert board(ladder)["random"].elo == pytest.approx(rival.elo, abs=0.02)

    ladder.finish([(under_way, result_of(under_way))])
    add_bot(ladder, "bob", "newcomer")
    for status in ("provisional", "ranked"):
        fixtures = [schedule(ladder, [name, "greedy"]) for name in ("a", "newcomer")]
        ladder.finish([(fixture, result_of(fixtures[0])) for fixture in fixtures])
        row, newcomer = board(ladder)["a"], board(ladder)["newcomer"]
        assert (row.elo, row.low) == pytest.approx((newcomer.elo, newcomer.low), abs=0.02)
        assert row.status == status
    assert row.games == 96
    assert row.forfeit_rate == (36 / 96 if way == "bench" else 0)
    with ladder.store.read() as db:
        assert len(read_bots.career(db, versions.find_version(db, "a").id, 2).history) == 7
    Ladder(ladder.store).refit()  # A restarted server fits from scratch.
    assert board(ladder)["a"].elo == pytest.approx(row.elo, abs=0.02)


def test_activating_the_version_that_plays_changes_nothing(ladder):
    ann = add_bot(ladder, "ann", "a")
    play(ladder, "a", "greedy", games=24)
    before = board(ladder)
    ladder.activate(ann, "a@1", 3)
    add_bot(ladder, "ann", "a")
    assert board(ladder) == before and before["a"].rank


def test_bots_belong_to_their_owners_and_are_capped(ladder):
    ann, bob = add_bot(ladder, "ann", "a", most=1), add_bot(ladder, "bob", "b")
    for name in ("A", "Greedy"):
        with pytest.raises(DeniedError, match="is taken"):
            add_bot(ladder, "bob", name)
    with pytest.raises(DeniedError):
        ladder.retire(bob, "a")
    with pytest.raises(LimitError, match="1 active bots"):
        add_bot(ladder, "ann", "second", most=1)
    ladder.retire(ann, "a")
    add_bot(ladder, "ann", "second", most=1)
    with pytest.raises(LimitError):
        ladder.activate(ann, "a", 1)


def test_a_bot_that_keeps_resigning_is_benched_and_only_its_owner_sees_why(ladder):
    ann = add_bot(ladder, "ann", "a")
    for expected in ("playing", "playing", "benched"):
        last = play(ladder, "a", "greedy", resigner="a")
        assert states(ladder, "a")[0].state == expected
    assert (board(ladder)["a"].rank, board(ladder)["a"].forfeit_rate) == (None, 1)
    assert "a private reason" in states(ladder, "a", ann)[0].reason
    with ladder.store.read() as db:
        assert "a" not in [version.name for version in versions.playing(db)]
        assert {record.cause for record in read_matches.records_of(db, last.id)} == {"resigned"}
    ladder.activate(ann, "a", 3)
    play(ladder, "a", "greedy", resigner="a")
    assert states(ladder, "a")[0].state == "playing"


def test_a_benched_version_is_retired_once_it_is_off_the_boards(ladder):
    ann = add_bot(ladder, "ann", "a")
    for _ in range(3):
        play(ladder, "a", "greedy", resigner="a")
    ladder.retire(ann, "a@1")
    assert [version.state for version in states(ladder, "a")] == ["retired"]
    ladder.activate(ann, "a@1", 3)
    assert [version.state for version in states(ladder, "a")] == ["playing"]


def test_seed_records_and_logs_are_released_only_when_the_match_is_over(ladder):
    ann, bob = add_bot(ladder, "ann", "a"), add_bot(ladder, "bob", "b")
    fixture = schedule(ladder, ["a", "b"])
    with ladder.store.read() as db:
        [before] = read_matches.list_matches(db, "a", 0, 10)
        assert fixture.seed not in repr(before) and before.seed_hash == seed_hash(fixture.seed)
        with pytest.raises(DeniedError):
            read_matches.records_of(db, fixture.id)
        with pytest.raises(DeniedError):
            logs.log_of(db, ann, "a", fixture.id, False)
    ladder.finish([(fixture, result_of(fixture))])
    with ladder.store.read() as db:
        assert read_matches.find_match(db, fixture.id).seed == fixture.seed
        assert logs.log_of(db, ann, "a", 0, False) == f"a in match {fixture.id}\n"
        assert logs.log_of(db, ann, "a", 0, True) == "qualifying log"
        with pytest.raises(DeniedError):
            logs.log_of(db, bob, "a", fixture.id, False)


def test_old_logs_make_way(ladder, monkeypatch):
    monkeypatch.setattr(logs, "LOGS_KEPT", 2)
    ann = add_bot(ladder, "ann", "a")
    oldest, kept, _ = [play(ladder, "a", "greedy") for _ in range(3)]
    with ladder.store.read() as db:
        assert logs.log_of(db, ann, "a", kept.id, False)
        with pytest.raises(NotFoundError, match="last 2 logs"):
            logs.log_of(db, ann, "a", oldest.id, False)


def test_head_to_head_agrees_with_the_match(ladder):
    fixture = play(ladder, "random", "greedy", games=24)
    with ladder.store.read() as db:
        [met] = read_bots.head_to_head(db, fixture.versions[0].id, 2)
        entry = read_matches.find_match(db, fixture.id).entries[0]
    assert (met.name, met.games, met.score) == ("greedy", 24, pytest.approx(entry.score))


def test_a_board_waits_for_enough_owners(ladder):
    def waiting():
        with ladder.store.read() as db:
            return [read_bots.standings(db, seats).waiting for seats in (2, 3, 4)]

    for name in set(board(ladder)) - {"greedy", "random"}:
        ladder.remove(name)
    add_bot(ladder, "ann", "a")
    add_bot(ladder, "ann", "a2")
    assert waiting() == [False, False, True]
    add_bot(ladder, "bob", "b")
    assert waiting() == [False, False, False]
    ladder.set_disabled("bob", True)
    assert waiting() == [False, False, True]


def test_tokens_are_stored_as_hashes_and_can_be_replaced_or_disabled(ladder):
    with ladder.store.write() as db:
        old = users.add_user(db, "Zoë")
        assert old[6:] not in repr(db.execute(sa.select(schema.users)).all())
        new = users.replace_token(db, "ZOË")
        user = users.authenticate(db, new)
        users.count_upload(db, user, schema.now())
        with pytest.raises(LimitError, match="try again in 60 min"):
            users.require_room_for_an_upload(db, user, 1, schema.now())
        users.set_disabled(db, "zoë", True)
        for token, words in ((old, "wrong"), (new, "disabled"), ("", "needs your token")):
            with pytest.raises(TokenError, match=words):
                users.authenticate(db, token)
        with pytest.raises(NotFoundError):
            users.replace_token(db, "house")


@pytest.mark.parametrize("name", ["", "a@1", "a/b", "\x1b[2J", "a\nb", "<b>", "a\u202eb", "x" * 41])
def test_a_name_that_could_do_harm_is_refused(name):
    with pytest.raises(ArenaError, match="cannot be a name") as refusal:
        checked_name(name)
    assert str(refusal.value).isprintable()


def test_games_stored_in_the_first_layout_still_open():
    [game] = unpack_games(
        bytes.fromhex("01789c636662676228c9cc4dcd2f2d616807001353039d"), "seed", 2
    )
    assert (game.moves, game.outcome) == (b"\0\x87", ("forfeit", (1,)))
    assert game.fault.cause.value == "timeout"


def test_a_read_does_not_see_a_write_that_follows_its_start(ladder):
    with ladder.store.read() as db:
        before = read_bots.standings(db, 2)
        play(ladder, "random", "greedy")
        assert read_bots.standings(db, 2) == before
    assert board(ladder)["greedy"].games == 12


def test_a_user_who_owned_a_name_before_it_was_a_house_bots_keeps_that_bot(tmp_path, monkeypatch):
    with closing(Store(tmp_path, create=True)) as store:
        with monkeypatch.context() as earlier:
            earlier.delitem(HOUSE_BOTS, "champion")
            Ladder(store).open_boards(provisional_games=24, seats=[2])
            add_bot(Ladder(store), "ann", "Champion")
        (ladder := Ladder(store)).open_boards(provisional_games=24, seats=[2])
        add_bot(ladder, "ann", "Champion", "a second version")
        rows = [row for name, row in board(ladder).items() if name.lower() == "champion"]
        assert [(row.name, row.owner, row.version) for row in rows] == [("Champion", "ann", 2)]


def test_sizes_add_up_beyond_32_bits(ladder):
    ann, quota = add_bot(ladder, "ann", "a"), versions.Quota(3, 7000)
    with ladder.store.write() as db:
        for digest in "xy":
            versions.add_version(db, ann, versions.Upload("a", digest, [], 3 * 10**9), quota)
        with pytest.raises(LimitError, match="over 7,000 MB"):
            versions.add_version(db, ann, versions.Upload("a", "z", [], 3 * 10**9), quota)


def test_the_website_s_details_are_plain_numbers_and_huge_ids_find_nothing(ladder):
    ann = add_bot(ladder, "ann", "a")
    fixture = play(ladder, "a", "greedy")
    rows = [board(ladder)[name] for name in ("a", "greedy")]
    with ladder.store.read() as db:
        assert list(map(type, read_bots.matrix(db, rows, 2)[0][1])) == [float, int]
        assert read_bots.career(db, fixture.versions[0].id, 2).history[0].games == 12
        assert not read_bots.versions_owned_by(db, ann, 2**40, 10)
        with pytest.raises(NotFoundError):
            read_matches.find_match(db, 2**40)
