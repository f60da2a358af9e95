import os
import subprocess
import sys

from support import sdk_bot

from durak_referee.bots.arguments import open_bots
from durak_referee.match import play_match
from durak_referee.result import Cause
from durak_referee.spec import MatchSpec


def play(bot, deals):
    with open_bots([str(bot), "greedy"]) as bots:
        result = play_match(MatchSpec(bots, "sdk", range(deals), mirrored=False))
    return result.games, result.bots[0].log.text()


def test_the_batch_form_gets_many_turns_and_an_exception_resigns_one_game(tmp_path):
    before = """
    def choose_all(turns):
        print("batch", len(turns))
        return [choose(turn) for turn in turns]
    """
    bot = sdk_bot(tmp_path / "b.py", "assert turn.game_id != 7", before, "run_batch(choose_all)")
    games, log = play(bot, 40)
    assert [game.deal for game in games if game.fault] == [6]
    assert max(int(line[6:]) for line in log.splitlines() if line.startswith("batch")) >= 10


def test_a_wrong_return_value_resigns_with_the_reason(tmp_path):
    body = """
    if turn.game_id == 1: return None
    if turn.game_id == 2: return "6C 7C"
    if turn.game_id == 3: return TAKE if turn.phase is Phase.LEAD else PASS
    return str(turn.legal_moves[0]).lower()
    """
    games, _ = play(sdk_bot(tmp_path / "bot.py", body), 4)
    assert "None is not a Move" in str(games[0].fault)
    assert "is not a move" in str(games[1].fault)
    assert "illegal move" in str(games[2].fault)
    assert games[3].fault is None


def test_a_bot_hears_every_move_and_how_each_game_ended(tmp_path):
    before = """
    import collections
    heard = collections.defaultdict(list)
    def over(game):
        moves = [e.move.index for e in heard[game.game_id] + game.events if e.move]
        print(game.game_id, game.score, bytes(moves).hex())
    """
    body = "heard[turn.game_id] += turn.events; turn.sample().play(turn.legal_moves[0])"
    games, log = play(sdk_bot(tmp_path / "b.py", body, before, "run(choose, on_game_over=over)"), 9)
    assert sorted(log.splitlines()) == [
        f"{game.deal + 1} {game.outcome.score(game.seating.index(0))} {game.moves.hex()}"
        for game in games
    ]


def test_a_bot_started_without_a_referee_says_what_to_do(tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.startswith("DURAK")}
    command = [sys.executable, sdk_bot(tmp_path / "bot.py")]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "durak match" in done.stderr
    env |= {"DURAK_REFEREE": f"unix://{tmp_path}/gone", "DURAK_SEAT_TOKEN": "t"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "No referee answers" in done.stderr


def test_a_resignation_at_every_table_fits_one_message(tmp_path):
    before = "import durak_client.play; durak_client.play.REPLY_EVERY = 100"
    bot = sdk_bot(tmp_path / "bot.py", "raise ValueError('é' * 5000)", before)
    games, _ = play(bot, 1024)
    assert {game.fault.cause for game in games} == {Cause.RESIGNED}


def test_the_referee_sends_no_ping_which_a_bot_in_a_debugger_could_not_answer(tmp_path):
    before = """
    from durak_client.grpc_call import PING, Call
    write, kinds = Call._write_frame, set()
    Call._write_frame = lambda call, kind, *rest: kinds.add(kind) or write(call, kind, *rest)
    """
    bot = sdk_bot(tmp_path / "bot.py", "", before, "run(choose); print(PING in kinds, len(kinds))")
    assert play(bot, 200)[1] == "False 4\n"


def test_a_bot_plays_from_within_an_event_loop_as_in_a_notebook(tmp_path):
    before = "import asyncio\nasync def main(): run(choose)"
    games, log = play(sdk_bot(tmp_path / "bot.py", "", before, "asyncio.run(main())"), 2)
    assert [game.fault for game in games] == [None, None]
    assert log == ""


def test_a_bot_that_exits_in_choose_leaves_with_its_own_words_alone(tmp_path):
    games, log = play(sdk_bot(tmp_path / "bot.py", "sys.exit('bye')"), 1)
    assert str(games[0].fault) == "crashed: it exited with status 1"
    assert log == f"bye\n[referee] {games[0].fault}\n"
