"""Describes what `durak check` has found out about a bot, with a hint for each flaw."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from durak_ladder.ratings.sums.losses import forfeited_by
from durak_referee.errors import BotError, NoHelloError, NoStartError
from durak_referee.result import BotReport, Cause, Game, ThinkTime
from durak_referee.seats.process import LEAVE_SECONDS
from durak_referee.spec import MatchSpec, Sandbox, TimeControl

_HINTS = {
    Cause.ILLEGAL: "Answer each turn with one of its own legal moves. Indexes count from 0.",
    Cause.RESIGNED: "A bot resigns when its code raises an error, or gives no legal move.",
    Cause.CRASHED: "Mend the crash: on a ladder each one forfeits a game.",
    Cause.TIMEOUT: "Look for an endless loop or an unsent reply, and keep to the turn's budget_ms.",
    Cause.PROTOCOL: "Answer each turn exactly once, and send nothing else.",
    Cause.CLOSED: "Play on, game after game, until the referee ends the stream or the input.",
    Cause.MEMORY: "Use less memory, for example by asking for fewer tables.",
    Cause.PROCESSES: "Start fewer threads and processes.",
    Cause.DISK: "Write less to the scratch folder.",
}
_START_HINT = "Check the path, build the bot if it needs that, and check `run` in its bot.toml."


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOTE = "note"
    SKIP = "skip"


class Finding(NamedTuple):
    verdict: Verdict
    detail: str
    hint: str = ""
    log: str = ""  # It holds the end of what the bot printed.


RUNS = Finding(Verdict.PASS, "its program runs")


def of_start(report: BotReport) -> Finding:
    seconds = f"{report.start_seconds:.1f} s, of {MatchSpec.start_seconds:g} s"
    return Finding(Verdict.PASS, f"it was ready after {seconds} allowed")


def of_failed_start(error: BotError) -> Finding:
    detail = error.why if isinstance(error, NoStartError) else str(error)
    hint = f"{error.advice}." if isinstance(error, NoHelloError) else _START_HINT
    return Finding(Verdict.FAIL, detail, hint, error.log)


def of_games(games: Sequence[Game], report: BotReport) -> Finding:
    """Judges the match's first bot by its forfeits."""
    faults = [game.fault for game in forfeited_by(0, games) if game.fault]
    if not faults:
        return Finding(Verdict.PASS, f"{len(games)} games without a forfeit")
    # Games that were lost after the bot had gone repeat its fault at length. We show the shortest.
    alike = [fault for fault in faults if fault.cause is faults[0].cause]
    fault = min(alike, key=lambda fault: len(fault.detail))
    detail = f"it forfeited {len(faults)} of {len(games)} games: {fault}"
    return Finding(Verdict.FAIL, detail, _HINTS.get(fault.cause, ""), report.log.end())


def of_tables(asked: int, offered: int) -> Finding:
    if asked == 1:
        hint = "That is allowed. More `tables`, in its Hello or bot.toml, make matches much faster."
        return Finding(Verdict.NOTE, "it takes one table at a time", hint)
    detail = f"it asks for {asked:,} tables, and played {min(asked, offered)} at once"
    return Finding(Verdict.PASS, detail)


def of_leaving(left: bool) -> Finding:
    if left:
        return Finding(Verdict.PASS, "it exits when the match ends")
    return Finding(
        Verdict.FAIL,
        f"it still ran {LEAVE_SECONDS:g} s after the match, and was killed",
        "Exit when the stream or the input ends. Do not reconnect, or wait for other threads.",
    )


def of_think_time(time: ThinkTime, control: TimeControl) -> Finding:
    if not time.worst:
        return Finding(Verdict.SKIP, "it answered no turn")
    detail = (
        f"median {time.median * 1000:,.1f} ms, worst {time.worst * 1000:,.1f} ms; "
        f"the clock gives {control.move_ms:,} ms a move and holds {control.bank_ms:,} ms"
    )
    if time.median * 1000 > control.move_ms:
        hint = "At this pace the clock runs out in a longer match: think less for each move."
        return Finding(Verdict.NOTE, detail, hint)
    return Finding(Verdict.PASS, detail)


def of_memory(peak_bytes: int, limits: Sandbox) -> Finding:
    megabytes = peak_bytes / 10**6
    detail = f"peak {megabytes:,.0f} MB, of {limits.memory_mb:,} MB allowed"
    if megabytes > limits.memory_mb:
        return Finding(Verdict.FAIL, detail, _HINTS[Cause.MEMORY])
    return Finding(Verdict.PASS, detail)


def of_repeating(same: bool) -> Finding:
    if same:
        return Finding(Verdict.PASS, "it played the same deals the same way twice")
    return Finding(
        Verdict.NOTE,
        "it played the same deals differently the second time",
        "That is allowed. For games that a seed reproduces, take all chance from the "
        "turn's seed, and do not decide by the time.",
    )
