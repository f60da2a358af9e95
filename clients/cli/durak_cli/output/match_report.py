"""Shows the summary of a match or a challenge."""

import math

from durak_cli.output.standings import interval_text, too_few_parts
from durak_cli.output.terminal import counted, say, say_table
from durak_ladder.ratings.match_summary import Summary
from durak_referee.text import one_line


def totals_text(games: int, deals: int, decisions: int, seconds: float) -> str:
    played = f"{counted(games, 'game')} on {counted(deals, 'deal')}"
    return f"{played}, {counted(decisions, 'decision')} in {seconds:.1f} s"


def elo_text(elo: Summary) -> str:
    low = -math.inf if elo["low"] is None else elo["low"]
    high = math.inf if elo["high"] is None else elo["high"]
    return f"{elo['diff']:+.0f} (95% interval {interval_text(low, high, '+.0f')})"


def say_match(summary: Summary, seats: int) -> None:
    say(totals_text(*(summary[key] for key in ("games", "deals", "decisions", "seconds"))) + "\n")
    say_table(
        ["Bot", ">Score", ">95% interval", ">Think: median", ">worst", ">Forfeits"],
        [
            [
                *(bot["name"], f"{bot['score']:.1%}", f"{bot['low']:.1%} to {bot['high']:.1%}"),
                *(_milliseconds(bot["think_median_ms"]), _milliseconds(bot["think_worst_ms"])),
                f"{bot['forfeits']:,}" + f" ({', '.join(bot['causes'])})" * bool(bot["causes"]),
            ]
            for bot in summary["bots"]
        ],
    )
    if seats == 2:
        first, second = (one_line(bot["name"]) for bot in summary["bots"])
        say(f"\nElo of {first} minus {second}: {elo_text(summary['elo'])}")
    else:
        say(f"\nEqual bots would each score {1 - 1 / seats:.1%}.")


def say_verdict(summary: Summary, more: str) -> None:
    """Says which bot is stronger. `more` is the flag that asks for more games."""
    leader, *others = sorted(summary["bots"], key=lambda bot: -bot["score"])
    name = one_line(leader["name"])
    if "unsure" in summary:
        verdict = (
            f"No verdict: {too_few_parts(summary['unsure'])} Mend the fault, or try more {more}."
        )
    elif elo := summary.get("elo"):
        verdict = f"Too close to call: these games cannot tell them apart. Try more {more}."
        if (elo["low"] or 0) > 0 or (elo["high"] or 0) < 0:
            verdict = f"{name} is stronger."
    elif all(leader["low"] > other["high"] for other in others):
        verdict = f"{name} is the strongest."
    else:
        verdict = f"First place is too close to call. Try more {more}."
    say(verdict, style="bold")


def _milliseconds(ms: float) -> str:
    return f"{ms:,.{2 if ms < 10 else 0}f} ms"
