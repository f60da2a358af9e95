"""Measures how long `durak analyse` takes, and how far its estimates can be trusted.

docs/performance.md has the main figures. The games are those of a tournament of all house bots at
each table size. Intervals are 95%.

- Costs: from each estimated mistake, `champion` plays on in every seat with the true hands and a
  shuffled stock, once after the move that was made and once after the better one.
- Charges: for any two bots, the mistakes a game of each are counted in the games where they met.
  The stronger bot may still be the weaker in one stage. So where it is charged with more in a
  stage, the two play that stage alone, and it must not prove the stronger there.
- Chances: from points of the charts, the champion's network plays on in the same way, but without
  the solver. The fifth of the scale that is furthest from the results is reported.

Without a stock, the same kind of estimate fails at three and four seats: the chances are out by 5
to 7 points, and `search` is charged with as many mistakes as bots that it outplays there. So the
analysis makes none.
"""

import math
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from importlib import import_module
from itertools import combinations, count
from pathlib import Path
from random import Random

from measure import DURAK, report

from durak_client import Turn
from durak_client.house import champion
from durak_ladder.records.analysis.commentary import chances_of, own_chances
from durak_ladder.records.analysis.estimates import best_moves, view_of
from durak_ladder.records.analysis.mistakes import FILE_NODES, review
from durak_referee.spec import HOUSE_BOTS
from durak_rules import Position, read_records
from durak_rules.deals import deck_for

DEALS = {2: 50, 3: 25, 4: 35}
MORE_DEALS = {2: 100, 3: 100, 4: 300}  # The chances need more games, so these leave out `search`.
STAGE_DEALS = 500
MISTAKES = 1000  # At most this many are played out for each stage.
POINTS = 1200  # This many games are played on for each fifth of each chart at each stage.
FEWEST_GAMES = 100  # A fifth that fewer games reach would show only the luck of their hidden cards.
STAGES = ("a stock over 8", "a stock of 1 to 8")


def recorded(bots, seats, deals, folder):
    path = Path(folder, f"{seats}-{deals}.jsonl")
    flags = ["--seats", seats, "--deals", deals, "--seed", f"analysis {deals}", "--record", path]
    subprocess.run([DURAK, "tournament", *bots, *map(str, flags)], check=True, capture_output=True)
    return list(read_records(path))


def stage_of(position):
    return STAGES[position.stock_size <= 8] if position.stock_size else None


def shuffled(position, rng):
    """Returns a copy with another order of the stock, above the same trump."""
    (copy := position.copy()).stock = (
        *rng.sample(position.stock[:-1], len(position.stock[:-1])),
        *position.stock[-1:],
    )
    return copy


def score_after(move, position):
    seat, position = position.to_move, position.copy()
    position.play(move)
    while not position.outcome:
        position.play(champion.choose(view_of(position)))
    return position.outcome.score(seat)


def play_out_by_the_network(positions):
    while positions := [position for position in positions if not position.outcome]:
        for position, move in zip(
            positions, best_moves([*map(view_of, positions)])[0], strict=True
        ):
            position.play(move)


def give_or_take(values):
    return 196 * statistics.stdev(values) / math.sqrt(len(values))


def costs(reviews, rng):
    by_stage = defaultdict(list)
    for found in reviews:
        for mistake in found.mistakes:
            if not mistake.proven:
                position = found.record.position(mistake.move)
                by_stage[stage_of(position)].append((position, mistake))
    for stage in filter(by_stage.get, STAGES):
        some = rng.sample(by_stage[stage], min(MISTAKES, len(by_stage[stage])))
        some = [(shuffled(position, rng), mistake) for position, mistake in some]
        real = [score_after(m.better, start) - score_after(m.played, start) for start, m in some]
        claimed, cost = (100 * statistics.mean(of) for of in ([m.cost for _, m in some], real))
        report(f"  {len(some)} mistakes with {stage} are said to cost", claimed, "points")
        name = f"    played out they cost {cost:.1f}, which differs by"
        report(name, abs(cost - claimed), "points", at_most=round(give_or_take(real), 2))


def lead_in_stage(pair, seats, stage):
    """Returns the first bot's leads over the second, if the network plays all else."""
    bots, games = [import_module(f"durak_client.house.{name}") for name in pair], []
    for deal in range(STAGE_DEALS):
        for seating in (bots, bots[::-1]):
            games.append((Position(deck_for("stage", deal), seats), dict(enumerate(seating))))
    playing, turns = games, count()
    while playing := [game for game in playing if not game[0].outcome]:
        moves, _ = best_moves([view_of(position) for position, _ in playing])
        for (position, seating), move in zip(playing, moves, strict=True):
            bot = seating.get(position.to_move)
            if bot and stage_of(position) == stage:
                move = bot.choose(Turn.of(position, next(turns)))
            position.play(move)
    leads = [position.outcome.score(0) - position.outcome.score(1) for position, _ in games]
    return [(first - second) / 2 for first, second in zip(leads[::2], leads[1::2], strict=True)]


def charges(reviews, seats):
    games, charged = Counter(), defaultdict(Counter)
    for found in reviews:
        names = found.record.players
        for pair in combinations([name for name in HOUSE_BOTS if name in names], 2):
            games[pair] += 1
            for mistake in found.mistakes:
                charged[pair, None][names[mistake.seat]] += 1
                if not mistake.proven:
                    stage = stage_of(found.record.position(mistake.move))
                    charged[pair, stage][names[mistake.seat]] += 1

    def excess(pair, stage=None):
        return (charged[pair, stage][pair[0]] - charged[pair, stage][pair[1]]) / games[pair]

    closest = min(games, key=excess)
    name = "  of the closest pair, {} is charged with more than {} by".format(*closest)
    report(name, excess(closest), "a game", at_least=0)
    for stage in STAGES:
        for pair in [pair for pair in games if excess(pair, stage) < 0]:
            name = f"  with {stage}, {pair[1]} is charged with more than {pair[0]} by"
            report(name, -excess(pair, stage), "a game")
            leads = lead_in_stage(pair[::-1], seats, stage)
            lead, margin = 100 * statistics.mean(leads), round(give_or_take(leads), 2)
            report("    playing only that stage, it leads by", lead, "points", at_most=margin)


def chances(reviews, rng):
    fifths = defaultdict(lambda: defaultdict(list))
    for found in reviews:
        positions = list(found.record.positions())
        own = [point for points in own_chances(found) for point in points]
        for chart, points in (("all hands", chances_of(found)), ("one seat", own)):
            for point in points:
                position = positions[point.move]
                for seat, score in () if point.proven else point.scores.items():
                    its = fifths[stage_of(position), chart][min(4, int(5 * score))]
                    its.append((found.game, position, seat, score))
    for stage, chart in sorted(fifths, key=lambda key: (STAGES.index(key[0]), key[1])):
        errors = []
        for points in fifths[stage, chart].values():
            if len({game for game, *_ in points}) >= FEWEST_GAMES:
                some = rng.sample(points * -(-POINTS // len(points)), POINTS)
                some = [(shuffled(position, rng), seat, score) for _, position, seat, score in some]
                play_out_by_the_network([position for position, *_ in some])
                errors.append(statistics.mean(s - end.outcome.score(seat) for end, seat, s in some))
        if errors:
            name = (
                f"  chances for {chart} with {stage}: the worst of {len(errors)} fifths is out by"
            )
            report(name, 100 * max(map(abs, errors)), "points", at_most=5)


def analysis():
    for seats in DEALS:
        with tempfile.TemporaryDirectory() as folder:
            games = recorded(HOUSE_BOTS, seats, DEALS[seats], folder)
            quick = [name for name in HOUSE_BOTS if name != "search"]
            more = recorded(quick, seats, MORE_DEALS[seats], folder)
        seconds = []
        for estimated in ((), range(seats)):
            started = time.process_time()
            reviews = [review(n, game, FILE_NODES, estimated) for n, game in enumerate(games)]
            seconds.append((time.process_time() - started) / len(games))
        report(
            f"{seats} seats, {len(games)} games: the proofs take", 1000 * seconds[0], "ms a game"
        )
        report("  the estimates add", 1000 * (seconds[1] - seconds[0]), "ms a game")
        rng = Random(seats)
        costs(reviews, rng)
        charges(reviews, seats)
        chances([review(n, game, 20_000, ()) for n, game in enumerate(games + more)], rng)
