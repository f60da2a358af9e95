"""Shows fitted ratings."""

from typing import TYPE_CHECKING

from durak_cli.output.terminal import note, say, say_table
from durak_referee.text import one_line

if TYPE_CHECKING:
    from durak_ladder.ratings.fit import Ratings


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}-{worst}"


def standings_json(ratings: "Ratings") -> list[dict[str, object]]:
    return [
        {
            "rank": row.rank,
            "name": row.name,
            "elo": round(row.elo, 2),
            "low": round(row.low, 2),
            "high": round(row.high, 2),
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
                "anchor" if row.name in ratings.anchors else f"{row.low:.0f} to {row.high:.0f}",
                f"{row.games:,}",
            ]
            for row in ratings.standings
        ],
    )
    if any(row.best_rank != row.worst_rank for row in ratings.standings):
        say("\nA range of ranks means that these games cannot tell those bots apart.")


def warn_of_groups(ratings: "Ratings") -> None:
    if len(ratings.groups) > 1:
        groups = "; ".join(one_line(", ".join(group)) for group in ratings.groups)
        note(f"These groups never met, so their ratings cannot be compared: {groups}", "yellow")
