"""Runs the steps of `durak check`, which plays short matches to see that a bot is fit."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from durak_ladder.local import findings
from durak_ladder.local.findings import Finding, Verdict
from durak_ladder.ratings.sums.losses import forfeiter
from durak_referee.bots.arguments import house_bot, open_bots
from durak_referee.bots.packing import left_out_notice
from durak_referee.doctor import diagnose, require_sandbox
from durak_referee.errors import BotError, HostError, NoHelloError
from durak_referee.match import play_match
from durak_referee.result import BotReport, Cause, Game, ThinkTime
from durak_referee.spec import BotKind, BotSpec, MatchSpec, Sandbox, TimeControl

GAMES = 3
BATCH_GAMES = 8
LIMITS = Sandbox()

_BATCH_HINT = "Turns of several games come mixed: keep state by game, or ask for one table."
_SANDBOX_HINT = "In the sandbox a bot has only its own files, read-only, and no network."


class Trial(NamedTuple):
    """The result of one short match of the bot against `greedy`."""

    finding: Finding
    games: tuple[Game, ...] = ()
    report: BotReport | None = None  # It is None if the bot did not get as far as its hello.
    only_failed_to_connect: bool = False


class Check:
    """Checks one bot. `steps` plays the matches, and the attributes hold what it has measured."""

    def __init__(
        self, argument: str, seed: str, control: TimeControl, no_sandbox: bool = False
    ) -> None:
        self.name = self._argument = argument
        self._no_sandbox = no_sandbox
        self.is_sandboxed = False
        self.left_out = ""  # This notice names the hidden files that an upload would lack.
        self.seed, self.control = seed, control
        self.report = BotReport()
        self.think_time = ThinkTime()  # Batches are left out, as they do not time single moves.
        self.repeatable: bool | None = None
        self._halted = ""  # After the failure named here, more matches would only repeat it.

    def steps(self) -> Iterator[tuple[str, Finding]]:
        """Yields each step's name and finding as soon as it is known. The names never vary."""
        with ExitStack() as stack:
            bot = None
            try:
                opened = open_bots([self._argument], no_sandbox=self._no_sandbox)
                (bot,) = stack.enter_context(opened)
                require_sandbox([bot])
                self.is_sandboxed = bool(bot.sandbox)
                self.name, self.left_out = bot.name, left_out_notice(bot.left_out)
                first = self._trial(bot, seats=2)
            except BotError as error:
                first = self._no_start(error)
            yield from self._start_steps(first)
            yield "2 seats", first.finding if first.report else self._skipped()
            for seats in (3, 4):
                yield f"{seats} seats", self._trial(bot, seats).finding
            again = self._trial(bot, seats=2, games=BATCH_GAMES, tables=BATCH_GAMES)
            yield "batches", self._batches(first, again)
            left = self.report.left
            yield "leaves", self._skipped() if left is None else findings.of_leaving(left)
            yield "sandbox", self._sandbox(bot)
            yield "think time", findings.of_think_time(self.think_time, self.control)
            peak = self.report.peak_memory
            yield "memory", findings.of_memory(peak, LIMITS) if peak else self._skipped()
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
        # The rivals count as qualified, so that their failure to start is not blamed on the bot.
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
        for game in result.games:
            if game.fault and forfeiter(game) != 0:
                raise HostError(f"the check is void, as the house bot failed: {game.fault}")
            if game.fault and game.fault.cause is Cause.TIMEOUT:
                self._halted = "it ran out of time in an earlier step"
        return Trial(findings.of_games(result.games, report), tuple(result.games), report)

    def _no_start(self, error: BotError) -> Trial:
        self._halted = "it did not get as far as playing"
        started = isinstance(error, NoHelloError)
        return Trial(findings.of_failed_start(error), only_failed_to_connect=started)

    def _skipped(self) -> Finding:
        return Finding(Verdict.SKIP, self._halted or "it finished no match")

    def _start_steps(self, first: Trial) -> Iterator[tuple[str, Finding]]:
        if first.report:
            yield "starts", findings.RUNS
            yield "connects", findings.of_start(first.report)
        elif first.only_failed_to_connect:
            yield "starts", findings.RUNS
            yield "connects", first.finding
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
        return findings.of_tables(tables, BATCH_GAMES)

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
                self.left_out = left_out_notice(staged.left_out)
                trial = self._trial(staged, seats=2, sandbox=LIMITS)
        except BotError as error:
            hint = "A ladder would refuse this upload. Check `files` in its bot.toml."
            return Finding(Verdict.FAIL, str(error), hint)
        if trial.finding.verdict is Verdict.PASS:
            return trial.finding
        hint = f"{trial.finding.hint} {_SANDBOX_HINT}" if trial.report else _SANDBOX_HINT
        return trial.finding._replace(hint=hint)

    def _repeatable(self, first: Trial, again: Trial) -> Finding:
        if any(trial.finding.verdict is not Verdict.PASS for trial in (first, again)):
            return Finding(Verdict.SKIP, "it takes two matches at 2 seats without a forfeit")
        self.repeatable = first.games == again.games[:GAMES]
        return findings.of_repeating(self.repeatable)
