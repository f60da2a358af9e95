"""Sums up a local match or a challenge, as the JSON that `durak match --json` prints."""

import math
from collections.abc import Mapping
from typing import Any

from durak_ladder.ratings.match_intervals import elo_difference, mean_score
from durak_ladder.ratings.tally import Tally
from durak_referee.result import BotReport
from durak_referee.spec import MatchSpec

Summary = dict[str, Any]


def end_json(end: float) -> float | None:
    """Returns the end of an interval, or None if nothing bounds that side."""
    return end if math.isfinite(end) else None


def summarise(
    match: MatchSpec, tally: Tally, reports: Mapping[str, BotReport], seconds: float
) -> Summary:
    """Sums up each bot in `reports`. These are the bots of the match, and any stand-in."""
    legs, seats, bunches = len(match.legs), len(match.bots), tally.forfeit_stats()

    def described(name: str) -> dict[str, object]:
        bot, think = tally.bots[name], reports[name].think_time
        score = mean_score(bot.deal_scores, legs, seats, name, bunches)
        return {
            "name": name,
            "score": score.value,
            "low": score.low,
            "high": score.high,
            "forfeits": bot.forfeits.total(),
            "causes": {cause.value: count for cause, count in bot.forfeits.items()},
            "think_median_ms": round(1000 * think.median, 4),
            "think_worst_ms": round(1000 * think.worst, 4),
        }

    summary: Summary = {
        "deals": tally.deals,
        "games": tally.games,
        "decisions": tally.decisions,
        "seconds": round(seconds, 3),
        "seed": match.seed,
        "bots": list(map(described, reports)),
    }
    if seats == 2:
        first = match.bots[0].name
        elo = elo_difference(tally.bots[first].deal_scores, legs, first, bunches)
        summary["elo"] = {"diff": elo.value, "low": end_json(elo.low), "high": end_json(elo.high)}
    if unsure := [name for name, its in bunches.items() if its.too_few]:
        summary["unsure"] = unsure
    return summary
