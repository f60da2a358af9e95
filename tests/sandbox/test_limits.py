import pytest
from sandbox.helpers import first_turn_bot, forfeits, play

from durak_referee.result import Cause
from durak_referee.spec import Sandbox

SMALL = Sandbox(memory_mb=100, processes=32, scratch_mb=2)
# This gives the meter time to look, and the referee cuts it short.
LINGER = "time.sleep(20 if os.getcwd() == '/bot' else 0)"

EXCESSES = {
    "one allocation": (Cause.MEMORY, "100 MB", f"kept = b'x' * 200_000_000\n{LINGER}"),
    "one wild allocation": (Cause.MEMORY, "100 MB", "bytes(600_000_000)"),
    "memory in children": (
        Cause.MEMORY,
        "100 MB",
        "code = 'kept = b\"x\" * 50_000_000; print(flush=True); input()'\n"
        "pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)\n"
        "kept = [subprocess.Popen([sys.executable, '-c', code], **pipes) for _ in range(4)]\n"
        f"for child in kept: child.stdout.readline()\n{LINGER}",
    ),
    "processes": (
        Cause.PROCESSES,
        "32 processes",
        # If denied, subprocess would try fork(), whose hooks in gRPC stall for want of threads.
        "for _ in range(64): os.posix_spawnp('sleep', ['sleep', '20'], {})",
    ),
    "threads": (
        Cause.PROCESSES,
        "32 processes",
        "for _ in range(64): threading.Thread(target=time.sleep, args=[20], daemon=True).start()",
    ),
    "scratch bytes": (
        Cause.DISK,
        "2 MB",
        "with open(os.environ['TMPDIR'] + '/big', 'wb') as file: file.write(bytes(6_000_000))",
    ),
    "scratch files": (
        Cause.DISK,
        "10,000 files",
        f"for n in range(12_000): open(f\"{{os.environ['TMPDIR']}}/{{n}}\", 'w').close()\n{LINGER}",
    ),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_past_a_limit_a_bot_forfeits_with_that_cause(tmp_path, sandbox, excess):
    cause, words, action = EXCESSES[excess]
    (fault,) = forfeits(play(first_turn_bot(tmp_path / "bot.py", action), SMALL))
    assert fault.cause is cause and words in fault.detail, fault


@pytest.mark.slow
@pytest.mark.parametrize("excess", EXCESSES)
def test_the_same_bot_plays_on_without_the_sandbox(tmp_path, excess):
    action = f"os.environ['TMPDIR'] = {str(tmp_path)!r}\n{EXCESSES[excess][2]}"
    assert not forfeits(play(first_turn_bot(tmp_path / "bot.py", action), None))


def test_a_bot_within_the_same_limits_plays_on(tmp_path, sandbox):
    action = """
        kept = b'x' * 30_000_000
        for _ in range(5): subprocess.Popen(['sleep', '20'])
        with open('/tmp/small', 'wb') as file: file.write(bytes(1_000_000))
        time.sleep(0.3)
    """
    assert not forfeits(play(first_turn_bot(tmp_path / "bot.py", action), SMALL))


def test_a_plain_crash_is_not_blamed_on_a_limit(tmp_path, sandbox):
    (fault,) = forfeits(play(first_turn_bot(tmp_path / "bot.py", "os._exit(3)"), SMALL))
    assert fault == (Cause.CRASHED, "it exited with status 3")
