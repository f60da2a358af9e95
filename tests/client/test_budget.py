"""A bot that spends its budget on every turn never loses on time."""

import pytest
from support import durak_json, sdk_bot

from durak_client.turn import DEFAULT_BUDGET_MS
from durak_referee.running.clock import UNTIMED_BUDGET_MS, Clock, budget_ms
from durak_referee.spec import TimeControl

SPIN = """
def spend(ms):
    end = time.process_time() + ms / 1000
    while time.process_time() < end: pass

def choose_all(turns):
    assert all(turn.bout == 1 for turn in turns)
    spend(sum(turn.budget_ms for turn in turns))
    return [turn.legal_moves[-1] for turn in turns]
"""


@pytest.mark.parametrize(
    ("bank", "move", "left", "budget"),
    [
        (10_000, 100, 10_000, 90),
        (10_000, 100, 5000, 90),
        (10_000, 100, 2500, 45),
        (60, 100, 60, 20),
        (10_000, 0, 10_000, 0),
        (10**9, 10**9, 10**9, 10**9 // 3),
    ],
)
def test_the_budget_is_most_of_a_moves_time_while_the_bank_lasts(bank, move, left, budget):
    assert budget_ms(TimeControl(bank, move), left) == budget


def test_without_clocks_it_is_the_default_clocks_figure():
    assert UNTIMED_BUDGET_MS == DEFAULT_BUDGET_MS == 90


def test_it_falls_until_it_makes_up_for_slow_messages():
    control = TimeControl(bank_ms=1000, move_ms=20)
    clock = Clock(control)
    for _ in range(5000):
        budget = budget_ms(control, clock.left_ms)
        clock.run((budget + 8) / 1000)
        assert not clock.fault()
        clock.answered(1)
    assert budget in (11, 12, 13)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "flags"),
    [
        ("run(choose)", "--deals 90 --tables 1"),
        ("run(choose)", "--deals 120"),
        ("run(choose)", "--deals 120 --sandbox"),
        ("run_batch(choose_all)", "--deals 120 --sandbox"),
    ],
)
def test_spending_it_all_forfeits_nothing(tmp_path, sandbox, run, flags):
    # A batch has more turns than the bank has budgets. Resigning keeps the games short.
    body = "assert turn.bout == 1; spend(turn.budget_ms); print(turn.budget_ms)"
    bot = sdk_bot(tmp_path / "bot.py", body, SPIN, run)
    clock = ["--bank", 400, "--move-time", 10, "--no-mirror", "--jobs", 1, "--logs", tmp_path]
    result = durak_json("match", bot, "greedy", *flags.split(), *clock)
    assert result["bots"][0]["causes"].keys() == {"resigned"}
    if run == "run(choose)":
        assert (tmp_path / "bot.log").read_text().startswith("9\n")
