"""A compliance run: a few short matches that show whether a bot is fit for a ladder."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from durak_referee.bots import house_bot, open_bots
from durak_referee.errors import BotError, HostError
from durak_referee.match import play_match
from durak_referee.result import BotReport, Cause, Fault, Game
from durak_referee.sandbox.doctor import diagnose
from durak_referee.spec import BotKind, BotSpec, MatchSpec, Sandbox, TimeControl
from durak_referee.supervisor import LEAVE_SECONDS
from durak_referee.think_time import ThinkTime

GAMES = 3
BATCH_GAMES = 8
LIMITS = Sandbox()

_HINTS = {
    Cause.ILLEGAL: "Answer each turn with an index into its own legal moves, counted from 0.",
    Cause.RESIGNED: "An SDK resigns when your code raises an error or picks an illegal move.",
    Cause.CRASHED: "Mend the crash: on a ladder it forfeits every game that awaits an answer.",
    Cause.TIMEOUT: "Look for an endless loop or an unsent reply, and watch the turn's clock.",
    Cause.PROTOCOL: "Send one Hello, and then answer each turn once, by its id.",
    Cause.CLOSED: "Keep the stream open, across games, until the referee ends it.",
    Cause.MEMORY: "Use less memory, for example by asking for fewer tables.",
    Cause.PROCESSES: "Start fewer threads and processes.",
    Cause.DISK: "Write less to the scratch folder.",
}
_START_HINT = "Check the path, build the bot if it needs that, and check `run` in its bot.toml."
_CONNECT_HINT = (
    "Connect to DURAK_REFEREE and send a Hello with DURAK_SEAT_TOKEN. In Python, call run(choose)."
)
_BATCH_HINT = "Turns of several games come mixed: keep state by game, or ask for one table."
_SANDBOX_HINT = "In the sandbox a bot has only its own files, read-only, and no network."


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOTE = "note"
    SKIP = "skip"


class Finding(NamedTuple):
    verdict: Verdict
    detail: str
    hint: str = ""
    log: str = ""
    """The end of what the bot printed."""


class Trial(NamedTuple):
    finding: Finding
    games: tuple[Game, ...] = ()
    report: BotReport | None = None
    """None if the bot did not get as far as its hello."""


class Check:
    """`steps` plays the matches. The attributes hold what has been measured so far."""

    def __init__(self, argument: str, seed: str, control: TimeControl) -> None:
        self.name = self._argument = argument
        self.seed, self.control = seed, control
        self.report = BotReport()
        self.think_time = ThinkTime()
        """Of the matches at one table, where a wait belongs to one move."""
        self.repeatable: bool | None = None
        self._halted = ""
        """Why no more matches are played: each would only wait for the same failure."""

    def steps(self) -> Iterator[tuple[str, Finding]]:
        """Each step's name and finding, as soon as it is known. Always the same names."""
        with ExitStack() as stack:
            bot = None
            try:
                bot = stack.enter_context(open_bots([self._argument]))[0]
                self.name = bot.name
                first = self._trial(bot, seats=2)
            except BotError as error:
                first = self._no_start(error)
            yield from self._start(first)
            yield "2 seats", first.finding if first.report else self._skipped()
            for seats in (3, 4):
                yield f"{seats} seats", self._trial(bot, seats).finding
            again = self._trial(bot, seats=2, games=BATCH_GAMES, tables=BATCH_GAMES)
            yield "batches", self._batches(first, again)
            yield "leaves", self._leaves()
            yield "sandbox", self._sandbox(bot)
            yield "think time", self._think_time()
            yield "memory", self._memory()
            yield "repeatable", self._repeatable(first, again)

    def _trial(
        self,
        bot: BotSpec | None,
        seats: int,
        games: int = GAMES,
        tables: int = 1,
        sandbox: Sandbox | None = None,
    ) -> Trial:
        if bot is None or self._halted:
            return Trial(self._skipped())
        # Being qualified, a rival that fails to start cannot pass for the bot doing so.
        rivals = [replace(house_bot("greedy"), qualified=True)] * (seats - 1)
        spec = MatchSpec(
            (bot, *rivals),
            self.seed,
            range(games),
            mirrored=False,
            tables=tables,
            time_control=self.control,
            restarts=0,
            sandbox=sandbox,
        )
        try:
            result = play_match(spec)
        except BotError as error:
            return self._no_start(error)
        report = result.bots[0]
        self.report.add(report)
        if tables == 1:
            self.think_time.add(report.think_time)
        faults = _own_faults(result.games)
        if any(fault.cause is Cause.TIMEOUT for fault in faults):
            self._halted = "it ran out of time in an earlier step"
        finding = Finding(Verdict.PASS, f"{games} games without a forfeit")
        if faults:
            # Games that were lost after the bot had gone only repeat the cause.
            fault = min(faults, key=lambda fault: "given up" in fault.detail)
            detail = f"it forfeited {len(faults)} of {games} games: {fault}"
            finding = Finding(Verdict.FAIL, detail, _HINTS.get(fault.cause, ""), report.log.end())
        return Trial(finding, tuple(result.games), report)

    def _no_start(self, error: BotError) -> Trial:
        self._halted = "it did not get as far as playing"
        detail = str(error).removeprefix(f"{self.name} did not start: ")
        return Trial(Finding(Verdict.FAIL, detail, _START_HINT, error.log))

    def _skipped(self) -> Finding:
        return Finding(Verdict.SKIP, self._halted or "it finished no match")

    def _start(self, first: Trial) -> Iterator[tuple[str, Finding]]:
        runs = Finding(Verdict.PASS, "its program runs")
        if first.report:
            yield "starts", runs
            seconds = f"{first.report.start_seconds:.1f} s, of {MatchSpec.start_seconds:g} s"
            yield "connects", Finding(Verdict.PASS, f"its Hello came after {seconds} allowed")
        elif first.finding.detail.startswith(("it sent no Hello", "it exited with status 0 ")):
            yield "starts", runs
            yield "connects", first.finding._replace(hint=_CONNECT_HINT)
        else:
            yield "starts", first.finding
            yield "connects", self._skipped()

    def _batches(self, first: Trial, again: Trial) -> Finding:
        finding = again.finding
        if again.report is None:
            return finding
        tables = again.report.tables
        if finding.verdict is Verdict.FAIL:
            only_here = tables > 1 and first.finding.verdict is Verdict.PASS
            return finding._replace(hint=f"{finding.hint} {_BATCH_HINT}") if only_here else finding
        if tables == 1:
            hint = "That is allowed. More `tables` in its Hello make matches much faster."
            return Finding(Verdict.NOTE, "it takes one table at a time", hint)
        detail = f"it asks for {tables:,} tables, and played {min(tables, BATCH_GAMES)} at once"
        return Finding(Verdict.PASS, detail)

    def _leaves(self) -> Finding:
        if self.report.left is None:
            return self._skipped()
        if self.report.left:
            return Finding(Verdict.PASS, "it exits when the match ends")
        return Finding(
            Verdict.FAIL,
            f"it still ran {LEAVE_SECONDS:g} s after the match, and was killed",
            "Exit when the referee ends the stream. Do not reconnect, or wait for other threads.",
        )

    def _sandbox(self, bot: BotSpec | None) -> Finding:
        if bot is None or self._halted:
            return self._skipped()
        if bot.kind is BotKind.COMMAND:
            hint = "To submit it, put it in a folder with a bot.toml."
            return Finding(Verdict.SKIP, "a command line does not say which files it needs", hint)
        if problem := diagnose(LIMITS):
            return Finding(Verdict.SKIP, f"there is no sandbox here: {problem.cause}", problem.fix)
        try:
            with open_bots([self._argument], staged=True) as (staged,):
                trial = self._trial(staged, seats=2, sandbox=LIMITS)
        except BotError as error:
            hint = "A ladder would refuse this upload. Check `files` in its bot.toml."
            return Finding(Verdict.FAIL, str(error), hint)
        if trial.finding.verdict is Verdict.PASS:
            return trial.finding
        hint = f"{trial.finding.hint} {_SANDBOX_HINT}" if trial.report else _SANDBOX_HINT
        return trial.finding._replace(hint=hint)

    def _think_time(self) -> Finding:
        time, control = self.think_time, self.control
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

    def _memory(self) -> Finding:
        if not self.report.peak_memory:
            return self._skipped()
        megabytes = self.report.peak_memory / 10**6
        detail = f"peak {megabytes:,.0f} MB, of {LIMITS.memory_mb:,} MB allowed"
        if megabytes > LIMITS.memory_mb:
            return Finding(Verdict.FAIL, detail, _HINTS[Cause.MEMORY])
        return Finding(Verdict.PASS, detail)

    def _repeatable(self, first: Trial, again: Trial) -> Finding:
        if any(trial.finding.verdict is not Verdict.PASS for trial in (first, again)):
            return Finding(Verdict.SKIP, "it takes two matches at 2 seats without a forfeit")
        self.repeatable = first.games == again.games[:GAMES]
        if self.repeatable:
            return Finding(Verdict.PASS, "it played the same deals the same way twice")
        return Finding(
            Verdict.NOTE,
            "it played the same deals differently the second time",
            "That is allowed. For games that a seed reproduces, take all chance from the "
            "turn's seed, and do not decide by the time.",
        )


def _own_faults(games: list[Game]) -> list[Fault]:
    faults = []
    for game in games:
        if game.fault:
            if game.seating.index(0) not in game.outcome.losers:
                raise HostError(f"the check is void, as the house bot failed: {game.fault}")
            faults.append(game.fault)
    return faults
