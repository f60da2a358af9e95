"""Shows ratings and their intervals, as a table or as JSON."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from durak_cli.output.terminal import note, say, say_table
from durak_ladder.ratings.match_summary import end_json
from durak_referee.text import one_line

if TYPE_CHECKING:  # The fit loads numpy, which `match` and `standings` do not need.
    from durak_ladder.ratings.fit import Ratings


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}-{worst}"


def interval_text(low: float, high: float, form: str = ".0f") -> str:
    if math.isinf(low):
        return f"{high:{form}} or less"
    return f"{low:{form}} or more" if math.isinf(high) else f"{low:{form}} to {high:{form}}"


def too_few_parts(names: Sequence[str]) -> str:
    return (
        f"{one_line(', '.join(names))} forfeited most games in one of its runs, and was started "
        "too few times to tell how often that happens."
    )


def standings_json(ratings: "Ratings") -> list[dict[str, object]]:
    return [
        {
            "rank": row.rank,
            "name": row.name,
            "elo": round(row.elo, 2),
            "low": end_json(round(row.low, 2)),
            "high": end_json(round(row.high, 2)),
            "games": row.games,
            "best_rank": row.best_rank,
            "worst_rank": row.worst_rank,
        }
        for row in ratings.standings
    ]


def say_standings(ratings: "Ratings") -> None:
    say_table(
        ["Rank", "Bot", ">Elo", ">95% interval", ">Games"],
        [
            [
                rank_range(row.best_rank, row.worst_rank),
                row.name,
                f"{row.elo:.0f}",
                "anchor" if row.name in ratings.anchors else interval_text(row.low, row.high),
                f"{row.games:,}",
            ]
            for row in ratings.standings
        ],
    )
    if any(row.best_rank != row.worst_rank for row in ratings.standings):
        say("\nA range of ranks means that these games cannot tell those bots apart.")
    if ratings.unsure:
        say(too_few_parts(ratings.unsure))


def warn_of_groups(ratings: "Ratings") -> None:
    if len(ratings.groups) > 1:
        groups = "; ".join(one_line(", ".join(group)) for group in ratings.groups)
        note(f"These groups never met, so their ratings cannot be compared: {groups}", "yellow")
