"""Measures how strong the champion is, and what the trainer reaches in ten minutes.

docs/performance.md has the figures. The deals are mirrored, and took no part in training or tuning.
A move's time is the CPU time of `choose` in this process, over 100 of the games. With copies of one
rival, a lead of d Elo means that each copy loses 10^(d/400) times as often as the champion.
"""

import math
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import mean

from measure import DURAK, report, timed_match

from durak_client import Turn
from durak_client.house.champion import choose
from durak_rules import read_records


def score(bot, rivals, *flags):
    """Returns the bot's score in percent on 1,000 deals, and its 95% interval in words."""
    seed = "/".join(["champion-report", *rivals])
    # The long bank keeps a busy machine from deciding games. None of these bots reads its clock.
    flags = "--deals", 1000, "--seed", seed, "--bank", 600_000, *flags
    found = timed_match(bot, *rivals, *flags)[0]["bots"][0]
    return 100 * found["score"], f"% (95%: {100 * found['low']:.1f} to {100 * found['high']:.1f})"


def milliseconds_of_moves(path):
    for game in islice(read_records(path), 100):
        for position in game.positions():
            if not position.outcome and game.players[position.to_move] == "champion":
                turn, started = Turn.of(position), time.process_time()
                choose(turn)
                yield 1000 * (time.process_time() - started)


def champion():
    tables = {("search",): 85, ("heuristic",): 85, ("greedy",): 92}
    for rivals, target in (tables | {("search",) * 2: None, ("search",) * 3: None}).items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "games.jsonl")
            percent, interval = score("champion", rivals, "--record", path)
            times = list(milliseconds_of_moves(path))
        report(f"champion against {', '.join(rivals)}", percent, interval, at_least=target)
        if len(rivals) > 1:
            lead = 400 * math.log10(percent / len(rivals) / (100 - percent))
            report("  its lead", lead, "Elo", at_least=100)
        report("  its mean move", mean(times), "ms", at_most=5)
        report("  its slowest move", max(times), "ms")


def trainer():
    with tempfile.TemporaryDirectory() as folder:
        for rival, flags, target in (
            ("search", [], 50),
            ("champion", ["--against", "champion"], None),
        ):
            bot = Path(folder, f"for-{rival}")
            subprocess.run([DURAK, "train", bot, "--minutes", "10", *flags], check=True)
            name = f"{' '.join(['10 minutes of training', *flags])}: score against {rival}"
            report(name, *score(bot, [rival]), at_least=target)
