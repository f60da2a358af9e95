"""Measures how long `durak analyse` takes, and how far its estimates can be trusted.

docs/performance.md has the main figures. The proofs are timed with `--estimate 0` on 1,000 games at
two seats. `search` against `heuristic` takes 18 s, with 62% of the endgames solved from their first
move. `random` against itself takes 31 s, with 32%.

The estimates are tested on the first 300 games of `heuristic` against `greedy`, which hold 1,139
mistakes with over 8 cards in the stock and 562 with fewer. For each, `search` plays the game on in
both seats with the true cards: once after the move that was made, and once after the better one.
Intervals are 95%. `search` is a kind judge, as the estimates use its evaluation. Larger tables have
not been measured.

A replay's chances are tested on 500 games among copies of `heuristic`. They are sorted into fifths
of the scale, and compared with what those seats went on to score. The worst fifth is reported.
"""

import json
import math
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from measure import DURAK, report

from durak_client import Turn
from durak_client.house import search
from durak_ladder.records.analysis.commentary import chances_of
from durak_ladder.records.analysis.mistakes import review
from durak_rules import Move, read_records


def recorded(bots, games, folder):
    path = Path(folder, f"{bots}.jsonl")
    flags = ["--deals", str(games), "--no-mirror", "--seed", "analysis", "--record", path]
    subprocess.run([DURAK, "match", *bots.split(), *flags], check=True, capture_output=True)
    return path


def analysed(path, estimated_games):
    started = time.perf_counter()
    command = [DURAK, "analyse", path, "--estimate", str(estimated_games), "--json"]
    found = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return found, time.perf_counter() - started


def score_with_search(position, move):
    seat, position = position.to_move, position.copy()
    position.play(Move.parse(move))
    while not position.outcome:
        position.play(search.choose(Turn.of(position, len(position.history))))
    return position.outcome.score(seat)


def chances(seats, folder):
    """Reports how far a replay's estimated chances are from what the seats went on to score."""
    fifths = defaultdict(list)
    for game in read_records(recorded(" ".join(["heuristic"] * seats), 500, folder)):
        for point in chances_of(review(1, game, 20_000, ())):
            for seat, score in enumerate([] if point.proven else point.scores):
                fifths[min(4, int(5 * score))].append(score - game.outcome.score(seat))
    worst = max(abs(statistics.mean(errors)) for errors in fifths.values())
    report(f"chances at {seats} seats: the worst fifth is out by", 100 * worst, "points")


def analysis():
    with tempfile.TemporaryDirectory() as folder:
        for seats in (2, 3, 4):
            chances(seats, folder)
        for bots in ("random random", "search heuristic", "heuristic greedy"):
            path = recorded(bots, 1000, folder)
            found, seconds = analysed(path, 0)
            report(f"{bots}: the endgames of 1,000 games", seconds, "s", at_most=60)
            report("  solved from their first move", 100 - found["unsolved"] / 10, "%")
        found, with_estimates = analysed(path, 300)
        report("estimates", (with_estimates - seconds) / 0.3, "ms a game")
        games, costs = list(read_records(path)), defaultdict(list)
    for mistake in found["mistakes"]:
        if not mistake["proven"]:
            position = games[mistake["game"] - 1].position(mistake["move"])
            better, played = (score_with_search(position, mistake[k]) for k in ("better", "played"))
            stage = "over 8" if position.stock_size > 8 else "up to 8"
            costs[stage].append((mistake["before"] - mistake["after"], better - played))
    for stage, pairs in sorted(costs.items()):
        claimed, real = zip(*pairs, strict=True)
        report(
            f"{len(pairs)} estimates with a stock of {stage}: cost", statistics.mean(claimed), ""
        )
        report("  when search plays both moves out", statistics.mean(real), "", at_least=0)
        report("  give or take", 1.96 * statistics.stdev(real) / math.sqrt(len(real)), "")
