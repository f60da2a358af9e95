"""Friendlies at /play, over HTTP, with real bots in the sandbox."""

import json
import re
from random import Random

import psutil
import pytest
from guests import Guest, seeded
from hosting import Arena, hidden_fields, told
from support import durak, is_running, sdk_bot, wait_for

from durak_client import Turn
from durak_client.house import champion
from durak_ladder.records.frames import frames_of
from durak_ladder.store import disk
from durak_rules import Record

pytestmark = pytest.mark.slow

SEED = "a-secret-seed"
REFEREE = "durak_ladder.web.play.referee"
NO_MATCHES = {"keep_free_mb": 10**9}
CARD = re.compile(r"\b[6-9TJQKA][CDHS]\b")
SPINS = """
    import ctypes, signal, struct, threading
    signal.signal(signal.SIGCONT, lambda *_: None)
    TURNS = []
    def spin():
        TURNS.append(mine := object())
        time.sleep(1)  # It must spin only while the visitor thinks, and not in its own turns.
        while TURNS[-1] is mine:
            pass
    def wake_myself():
        libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
        event = struct.pack("qii48x", 0, signal.SIGCONT, 0)
        for ms in range(1, 20_000, 250):  # A stop can swallow a signal and end a repeating timer.
            due = struct.pack("4q", 0, 0, *divmod(ms * 10**6, 10**9))
            assert not libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer))
            assert not libc.timer_settime(timer, 0, due, None)
"""
# Each bot misbehaves only in a lone game, so it still passes its many qualifying games.
ALONE = "if turn.bout > 1 and len(GAMES) == 1:"
NOTES_GAMES = "GAMES.add(turn.game_id)\n"


@pytest.fixture(scope="module")
def arena(tmp_path_factory, sandbox):
    """Uploads qualify, but no version needs a match."""
    folder = tmp_path_factory.mktemp("play")
    settings = {"play_games": 20, "play_games_each": 20, "bank_ms": 1000, "provisional_games": 0}
    arena = Arena(folder, **settings).without_search()
    arena.prelude = seeded(SEED)
    with arena:
        yield arena


@pytest.fixture
def guest(arena):
    guest = Guest(arena)
    yield guest
    if hasattr(guest, "path"):
        guest.give_up()


def record_of(guest):
    return Record.parse(guest.client.get(f"{guest.path}/record").text)


def referees(arena):
    children = psutil.Process(arena.process.pid).children()
    return [child for child in children if REFEREE in " ".join(command_of(child))]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def enter(arena, tmp_path, name, when_alone, before=""):
    body = f"{NOTES_GAMES}{ALONE} {when_alone}"
    file = sdk_bot(tmp_path / f"{name}.py", body, f"{before}\n    GAMES = set()")
    assert arena.qualify(arena.add_user(f"{name}s-owner"), file).state == "playing"


@pytest.mark.parametrize("bots", [["heuristic"], ["greedy", "random", "greedy"]])
def test_no_byte_tells_a_card_before_the_seat_may_know_it(guest, bots):
    guest.sit(*bots)
    seat, said = guest.news["seat"], []
    while True:
        said.append((guest.moves_made, guest.heard[:]))
        guest.heard.clear()
        if guest.news["ending"]:
            break
        guest.play(Random(len(said)).choice(guest.news["legal"]))
        if len(said) == 3:
            guest.reload()
    record = record_of(guest)
    record.verify()

    known, known_by_move = set(), []
    for position in record.positions():
        view = position.view(seat)
        played = [card for event in view.events if event.move for card in event.move.cards]
        shown = [view.lowest_trump.card] if view.lowest_trump else []
        known |= set(map(str, [*view.hand, *played, *shown, view.trump_card]))
        known_by_move.append(known.copy())
    assert len(said) > 5 and len(known_by_move[said[3][0]]) < 30
    for move, responses in said:
        sent = " ".join(f"{response.headers} {response.text}" for response in responses)
        sent = re.sub("<path [^>]*>", "", sent)  # In a path, "9C" is a curve.
        assert set() < set(CARD.findall(sent)) <= known_by_move[move]
        assert SEED not in sent

    # The frames do not tell who holds a card either, unless everybody has seen it.
    true_frames = json.loads(json.dumps(frames_of(record, guest.news["players"])))
    for frame, true in zip(guest.frames, true_frames, strict=True):
        if isinstance(frame, list):
            assert frame[1:] == true[1:]
        else:
            hands = [*true["known"][:seat], true["hands"][seat], *true["known"][seat + 1 :]]
            assert frame == true | {"hands": hands, "text": frame["text"]}


def test_a_game_is_its_browsers_alone_until_it_is_over(arena, guest):
    other = Guest(arena)
    other.client.get("/play")
    guest.sit("greedy")
    for path in ("", "/news"):
        assert other.client.get(guest.path + path).status_code == 403
    for path in ("/replay", "/record", "/analysis"):
        assert guest.client.get(guest.path + path).status_code == 403
    assert guest.client.post(f"{guest.path}/give-up?seen=0", data={"csrf": "x"}).status_code == 403

    assert guest.give_up().news["ending"] == "You gave up"
    assert "visitor forfeits (gave up)" in other.client.get(guest.path, follow_redirects=True).text
    record = record_of(guest)
    assert [record.players[seat] for seat in record.outcome.losers] == ["visitor"]
    assert not [match for match in arena.matches() if match.games == 1]


def test_a_refused_move_names_its_rule_and_changes_nothing(guest):
    reasons = set()

    def after_all_wrong_moves(legal):
        frames, hand = len(guest.frames), guest.pictures[-1]["hands"][guest.news["seat"]].split()
        for move in {*hand, "take", "pass", "XX"} - set(legal):
            reasons.add(CARD.sub("_", guest.play(move).news["refused"]).partition(" (")[0])
            assert (len(guest.frames), guest.news["legal"]) == (frames, legal)
        return legal[0]

    guest.sit("greedy").play_out(after_all_wrong_moves)
    assert reasons >= {
        "You have the lead, and a lead is one or more cards of one rank",
        "You are the defender, who must beat _ or take, and cannot pass",
        "_ does not beat _: that needs a higher card of its suit, or a trump",
        "only the defender can take; you must throw in a card or pass",
        "a throw-in must match a rank on the table",
    }


def test_a_form_or_a_move_sent_twice_acts_once(guest):
    path = guest.sit("greedy").path
    assert guest.sit("Greedy").path == path
    seen, (first, other, *_) = len(guest.frames), guest.news["legal"]
    frames = guest.play(first).frames
    assert not guest.send("move", seen, move=first).json()["refused"]
    assert "went on in another tab" in guest.send("move", seen, move=other).json()["refused"]
    assert guest.reload().frames == frames
    assert f'href="{path}">Resume' in guest.client.get("/play").text

    refusal = guest.ask_for("greedy")  # This is what Rematch in an old tab sends.
    assert "would end your game under way" in told(refusal) and not guest.reload().news["ending"]
    assert guest.sit("greedy", may_end=hidden_fields(refusal)["may_end"]).path != path
    assert guest.client.get(f"{path}/news").json()["ending"] == "You left this game for another"


def test_a_wrong_choice_of_bots_is_refused_and_the_rest_is_kept(guest):
    response = guest.ask_for("random", "<b>search")
    assert response.status_code == 404 and "called &lt;b&gt;search is playing" in response.text
    assert 'value="random" selected' in response.text
    assert guest.ask_for("search").status_code == 404  # This ladder has removed it.
    for bots in ([""], ["greedy"] * 4):
        assert "Choose one to three bots" in guest.ask_for(*bots).text


def test_a_game_starts_during_a_final_as_at_any_time(arena, guest):
    with disk.hold_lock(disk.final_lock(arena.data, ""), ""):
        guest.sit("greedy")


def test_a_ladder_bot_is_sandboxed_and_only_the_cause_of_its_fault_shows(arena, guest, tmp_path):
    mine = tmp_path / "outside"
    mine.touch()
    enter(arena, tmp_path, "frail", f"assert os.path.exists({str(mine)!r}), 'a private reason'")
    assert guest.sit("frail").play_out().news["ending"] == "frail@1 forfeits (hit an error)"
    for path in ("/replay", "/record"):
        guest.client.get(guest.path + path)
    assert "forfeits (hit an error)" in guest.heard[-2].text
    assert not [response for response in guest.heard if "private reason" in response.text]
    durak("remove", "frail", "--data", arena.data)
    assert guest.client.get(f"{guest.path}/replay").status_code == 404
    del guest.path  # There is no game left to give up.


def test_a_bot_has_its_usual_clock(arena, guest, tmp_path):
    enter(arena, tmp_path, "sleepy", "time.sleep(600)")
    assert guest.sit("sleepy").play_out().news["ending"] == "sleepy@1 forfeits (timeout)"


def test_giving_up_does_not_wait_for_a_bot_that_hangs(tmp_path, sandbox):
    with Arena(tmp_path, provisional_games=0, bank_ms=600_000).without_search() as arena:
        enter(arena, tmp_path, "stuck", "time.sleep(600)")
        guest = Guest(arena).sit("stuck")
        while guest.news["legal"]:
            guest.news = guest.send("move", move=guest.news["legal"][0]).json()
            guest.frames += guest.news["frames"]
        assert guest.give_up().news["ending"] == "You gave up"
        record_of(guest).verify()
        assert len(record_of(guest).moves) == guest.moves_made
        wait_for(lambda: not referees(arena))


def test_a_restart_keeps_a_finished_game_and_explains_an_unfinished_one(tmp_path, sandbox):
    arena = Arena(tmp_path, **NO_MATCHES)
    with arena:
        done, busy = Guest(arena).sit("greedy").play_out(), Guest(arena).sit("random", "heuristic")
        record = record_of(done)
        arena.process.kill()
    with arena:
        done.client.base_url = busy.client.base_url = arena.site
        assert record_of(done) == record
        assert busy.client.get(done.path).headers["location"] == f"{done.path}/replay"
        assert "Anybody with this link" in busy.client.get(f"{done.path}/replay").text
        assert "The arena was restarted" in busy.play(busy.news["legal"][0]).news["ending"]
        lobby = busy.client.get(busy.path)
        assert "The arena was restarted" in told(lobby)
        assert re.findall(r'value="(\w+)" selected', lobby.text) == ["random", "heuristic"]
        assert "kept for up to 30 days" in busy.client.get("/play/unknown").text


def after_two_bouts(arena, guest, name):
    """Plays two bouts against a bot, and returns that bot's processes."""
    wait_for(lambda: not referees(arena))
    guest.sit(name)
    while len(guest.pictures) < 3:
        guest.play(guest.news["legal"][0])
    (referee,) = referees(arena)
    assert referee.nice() == 10
    return referee.children(recursive=True)


def test_bots_are_stopped_while_the_visitor_thinks(arena, guest):
    processes = after_two_bouts(arena, guest, "greedy")
    wait_for(lambda: {process.status() for process in processes} == {psutil.STATUS_STOPPED})
    assert record_of(guest.play_out()).cause is None


def test_a_bot_that_wakes_itself_burns_no_more_than_its_bank(arena, guest, tmp_path):
    spin = "wake_myself(); threading.Thread(target=spin, daemon=True).start()"
    enter(arena, tmp_path, "restless", spin, SPINS)
    processes = after_two_bouts(arena, guest, "restless")
    wait_for(lambda: not any(is_running(process.pid) for process in processes))
    assert guest.play_out().news["ending"] == "restless@1 forfeits (timeout)"


def test_games_are_capped_and_none_outlives_its_server(tmp_path, sandbox):
    arena = Arena(tmp_path, play_games=2, play_games_each=1, **NO_MATCHES)
    with arena:
        first = Guest(arena, "2001:db8::1").sit("greedy")
        refusal = Guest(arena, "2001:db8::2").ask_for("greedy")
        assert refusal.status_code == 429 and "Your network has as many games" in refusal.text
        Guest(arena, "192.0.2.1").sit("greedy")
        assert "All tables are taken" in Guest(arena, "192.0.2.2").ask_for("greedy").text
        first.sit(
            "random", may_end=first.path.rpartition("/")[2]
        )  # This replaces the visitor's own game.
        assert len(referees(arena)) == 2

        wait_for(lambda: all(referee.children() for referee in referees(arena)))
        family = [p for referee in referees(arena) for p in (referee, *referee.children(True))]
        arena.process.kill()
        wait_for(lambda: not any(is_running(process.pid) for process in family))


def test_an_abandoned_game_ends_and_frees_its_table(tmp_path, sandbox):
    with Arena(tmp_path, play_games=1, play_idle_seconds=1, **NO_MATCHES) as arena:
        away = Guest(arena).sit("greedy")
        wait_for(lambda: not referees(arena))
        wait_for(lambda: away.reload().news["ending"])
        assert away.news["ending"] == "You lost on time, with no move in 1 second"
        assert record_of(away).cause == "timeout: no move in 1 second"
        assert "You have 1 second for each move" in away.client.get("/play").text
        wait_for(lambda: Guest(arena).ask_for("greedy").status_code == 303)


def test_the_organiser_can_turn_it_off(tmp_path):
    with Arena(tmp_path, play_games=0, **NO_MATCHES) as arena:
        guest = Guest(arena)
        for response in (guest.client.get("/play"), guest.ask_for("greedy")):
            assert response.status_code == 404 and "turned off" in response.text
        for path in ("/", "/bots/greedy", "/take-part"):
            assert 'href="/play' not in guest.client.get(path).text


def test_a_hint_is_the_champions_move_and_only_for_the_player(arena, guest):
    guest.sit("greedy")
    assert Guest(arena).client.get(f"{guest.path}/hint").status_code == 403
    guest.play_out(lambda _: guest.client.get(f"{guest.path}/hint").json()["move"])
    assert guest.client.get(f"{guest.path}/hint").json()["move"] is None
    record = Record.parse(guest.client.get(f"{guest.path}/record").text)
    played = [
        (move, champion.choose(Turn.of(position)))
        for move, position in zip(record.moves, record.positions(), strict=False)
        if record.players[position.to_move] == "visitor"
    ]
    assert len(played) > 10 and all(move is chosen for move, chosen in played)
