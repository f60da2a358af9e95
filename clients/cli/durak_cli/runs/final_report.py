"""A final in words: its forecast, and its results."""

from collections.abc import Callable
from datetime import timedelta

from durak_cli.output.standings import rank_range
from durak_cli.output.terminal import counted, say, say_table
from durak_ladder.contest.forecast import Forecast, Paces
from durak_ladder.contest.plan import Plan
from durak_ladder.contest.results import FinalResults, Row
from durak_ladder.deadline import in_words
from durak_referee.text import listed


def forecast_for(plan: Plan, paces: Paces, slots: int) -> Forecast:
    games = plan.games or paces.games_in(3600 * (plan.hours or 0), plan.match_games, slots)
    return paces.forecast(games, plan.match_games, slots)


def tell_forecast(plan: Plan, paces: Paces, slots: int, tell: Callable[[str], None]) -> None:
    forecast, teams, limits = forecast_for(plan, paces, slots), len(plan.teams), plan.limits
    others = len(plan.entries) - teams
    yardsticks = f" and {counted(others, 'reference bot')}" if others else ""
    box = f"a sandbox of {limits.memory_mb:,} MB" if limits.sandbox else "NO sandbox"
    tell(
        f"{counted(teams, 'team')}{yardsticks} play for {counted(plan.places, 'place')}, at "
        f"{plan.seats} seats, with {limits.bank_ms:,} + {limits.move_ms:,} ms and {box}."
    )
    if plan.hours:
        cost = f"about {_rounded(forecast.games):,} games fit in {_time(3600 * plan.hours)}"
    else:
        times = dict.fromkeys(map(_time, [forecast.least_seconds, forecast.most_seconds]))
        cost = f"{forecast.games:,} games take about {' to '.join(times)}"
    tell(
        f"Forecast: {cost} with {counted(slots, 'job')}. It ends sooner if the places are settled."
    )
    tell(
        f"Precision: about ±{forecast.margin:.0f} Elo for each entry, with the whole budget. Prize "
        f"places that differ by {forecast.gap:.0f} Elo can be told apart, and closer ones may tie."
    )
    pace, entry = max(zip(paces.each, plan.entries, strict=True), key=lambda pair: pair[0].game)
    guessed = f" {paces.unmeasured} have no timings, and are guessed." if paces.unmeasured else ""
    tell(f"The slowest entry is {entry.label}, at {1000 * pace.game:,.1f} ms a game.{guessed}")


def _time(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < 300 else in_words(timedelta(seconds=seconds))


def _rounded(count: int) -> int:
    return round(count, 2 - len(str(count)))


def say_results(results: FinalResults) -> None:
    places = results.plan.places
    ending = "The places are settled" if results.settled else "The budget is spent"
    say(f"{ending}, after {counted(results.games, 'game')} at {results.seats} seats.\n")
    say_table(
        ["Rank", "Team", "Bot", ">Elo", ">95% interval", ">Games", ">Forfeits", ""],
        map(_cells, results.standings + results.references),
    )
    prized = [row for row in results.standings if row.tied_with and (row.rank or 0) <= places]
    if any(row.tied_with for row in results.standings):
        say("\nA range of ranks is a tie: these games cannot tell those teams apart.")
    for row in prized[:10]:
        say(f"{row.team} ties with {listed(row.tied_with)}.")
    for amendment in results.amendments:
        verb = "disqualified" if amendment.disqualified else "reinstated"
        say(f"{amendment.at:%Y-%m-%d}: {amendment.team} is {verb}: {amendment.reason}")


def _cells(row: Row) -> list[object]:
    rank, remark = "-", "disqualified" if row.disqualified else "reference"
    if row.best_rank and row.worst_rank:
        rank, remark = rank_range(row.best_rank, row.worst_rank), "tie" if row.tied_with else ""
    return [
        *(rank, row.team, f"{row.name}@{row.version}"),
        *(f"{row.elo:.0f}", f"{row.low:.0f} to {row.high:.0f}"),
        *(f"{row.games:,}", f"{row.forfeits:,}"),
        remark if row.started or row.disqualified else "did not start",
    ]
