"""Measures how strong the house bot `search` is, and what its moves cost.

docs/performance.md has the main figures. The deals are mirrored, and their seeds took no part in
tuning. The mean move is the whole match's CPU time, referee and rivals included, divided by all the
moves of `search`, including forced ones. The slowest move is the most CPU time for any turn of 100
games. On the Xeon it is 67 ms against `greedy`, 13 ms against `heuristic` or at three seats, and
21 ms at four.

With `greedy` at 1500, `durak rate` gives these ratings and 95% intervals:

             search               heuristic
    3 seats  1867 (1810 to 1923)  1560 (1530 to 1590)
    4 seats  1832 (1777 to 1887)  1531 (1500 to 1562)
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from client.test_search import LocalTurn
from measure import DURAK, cpu_seconds, report, timed_match

from durak_client.house import search
from durak_rules import Position
from durak_rules.records import Record

SEED = "strength-report"  # never tune on it, or these figures will flatter the bot
LINEUPS = {3: ["greedy", "heuristic"], 4: ["greedy", "heuristic", "greedy"]}


def strength():
    for rival, target in (("greedy", 87), ("heuristic", 75)):
        bot, _ = _match([rival], deals=1000)
        name = f"score against {rival}, 1,000 deals"
        report(name, 100 * bot["score"], f"% {_interval(bot, 100)}", at_least=target)
        _report_cost(bot)
    for seats, rivals in LINEUPS.items():
        bot, ratings = _match(rivals, deals=200)
        report(f"score at {seats} seats, 200 deals", 100 * bot["score"], f"% {_interval(bot, 100)}")
        for name, rating in ratings.items():
            report(f"  rating of {name}", rating["elo"], f"Elo {_interval(rating)}")
        gap = ratings.pop("search")["low"] - max(rating["high"] for rating in ratings.values())
        report("  gap between its interval and the nearest other", gap, "Elo", at_least=0)
        _report_cost(bot)


def _match(rivals, deals):
    """The match's entry for `search`, with what its moves cost, and the ratings by name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.jsonl")
        flags = ["--deals", deals, "--seed", "/".join([SEED, *rivals]), "--record", path]
        before = cpu_seconds()
        # The long bank keeps a busy machine from deciding games. No house bot reads its clock.
        result, _ = timed_match("search", *rivals, *flags, "--bank", 600_000)
        seconds = cpu_seconds() - before
        games = [Record.parse(line) for line in path.read_text().splitlines()]
        standings = json.loads(subprocess.check_output([DURAK, "rate", path, "--json"]))
    cost = {
        "mean_ms": 1000 * seconds / sum(1 for _ in _turns_of_search(games)),
        "worst_ms": 1000 * max(map(_seconds_to_choose, _turns_of_search(games[:100]))),
    }
    return result["bots"][0] | cost, {row["name"]: row for row in standings["standings"]}


def _turns_of_search(games):
    for game in games:
        position = Position(game.deck, len(game.players))
        for move in game.moves:
            if game.players[position.to_move] == "search":
                yield position
            position.play(move)


def _seconds_to_choose(position):
    """Timed in this process, because the referee sees only how long a batch of turns takes."""
    turn = LocalTurn(position)
    started = time.process_time()
    search.choose(turn)
    return time.process_time() - started


def _report_cost(bot):
    report("  the match's CPU time for each move of search", bot["mean_ms"], "ms", at_most=6)
    report("  its slowest move in 100 of the games", bot["worst_ms"], "ms")


def _interval(figures, scale=1):
    return f"(95%: {scale * figures['low']:.1f} to {scale * figures['high']:.1f})"
