"""Plays the games of `match` and `tournament`, records them, and reports bots' faults."""

import os
import re
import shlex
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic

from durak_cli.local.run_setup import RunFlags, executor_for
from durak_cli.output import install, terminal
from durak_cli.output.files import check_log, open_record
from durak_cli.output.match_report import totals_text
from durak_cli.output.terminal import counted, indented, note
from durak_ladder.local.parallel import Run
from durak_ladder.local.tournament_folder import is_tournament_file
from durak_ladder.ratings.match_summary import Summary, summarise
from durak_ladder.ratings.tally import Tally
from durak_ladder.records.files import RecordWriter
from durak_referee.bots.builds import changed_data
from durak_referee.errors import RebuiltError
from durak_referee.result import BotReport, Cause, Game
from durak_referee.running.log_file import add_cut_log, begin_log, is_own_log
from durak_referee.spec import BotSpec, MatchSpec
from durak_referee.text import for_system, one_line
from durak_rules.records import Record


class MatchRunner:
    """Plays the matches of one run. `stand_ins` play every deal again in the first bot's seat."""

    def __init__(
        self,
        matches: Sequence[MatchSpec],
        flags: RunFlags,
        stand_ins: Sequence[BotSpec] = (),
        may_stop_early: bool = False,
        resumed: bool = False,
    ) -> None:
        games = (1 + len(stand_ins)) * sum(match.games for match in matches)
        self.tally = Tally()
        self.seconds = 0.0
        self.progress = terminal.Progress(games, "games")
        self._matches, self._flags, self._record = matches, flags, flags.record
        self._stand_ins, self._may_stop_early, self._resumed = stand_ins, may_stop_early, resumed
        self.reports: defaultdict[str, BotReport] = defaultdict(BotReport)
        seated = [*(bot for match in matches for bot in match.bots), *stand_ins]
        self._bots = list({bot.name: bot for bot in seated}.values())
        self._log_files = _log_files(flags.logs, self._bots, resumed) if flags.logs else {}
        self._writer: RecordWriter | None = None

    @contextmanager
    def deals(self) -> Iterator[Iterator[tuple[MatchSpec, list[Game]]]]:
        """Yields the deals in order, counted and recorded. Leaving the block stops all bots."""
        started, flags = monotonic(), self._flags

        def advance(games: int) -> None:
            self.progress.advance(games)
            if monotonic() - started > install.LONG_RUN_SECONDS:
                install.mention_fast_build()

        with ExitStack() as stack:
            for path in self._log_files.values():
                check_log(path, self._bots, self._record)
            self._writer = stack.enter_context(open_record(self._record, self._bots))
            note(f"Seed: {one_line(self._matches[0].seed)}")
            executor = stack.enter_context(executor_for(flags, self._matches[0], self._bots))
            for path in self._log_files.values():
                begin_log(path, keep=self._resumed)
            logs = None if flags.cluster else self._log_files
            self._run = Run(
                self._matches, executor, advance, self._stand_ins, self._may_stop_early, logs
            )
            self.reports = self._run.reports
            try:
                with self.progress.shown():
                    yield self._deals()
                    self._run.wait_for_reports()
            except (KeyboardInterrupt, SystemExit, RebuiltError):
                self._keep_leftovers()
                raise
            finally:
                self.seconds = monotonic() - started
        if flags.cluster:
            for name, path in self._log_files.items():
                add_cut_log(self.reports[name].log, path)
        self._warn_of_changed_data()

    def _deals(self) -> Iterator[tuple[MatchSpec, list[Game]]]:
        for match, games in self._run:
            self.tally.add_deal(match, games)
            if self._writer:
                self._writer.write(game.record(match.seed, match.names) for game in games)
            yield match, games

    def _keep_leftovers(self) -> None:
        """Records every game that had ended when the run stopped, even if its deal had not."""
        left = list(self._run.leftovers())
        if self._writer:
            self._writer.write(game.record(match.seed, match.names) for match, game in left)
        note(f"Stopped after {counted(self.progress.done, 'game')}.")
        played = Counter((game.deal, match.bots[0].name) for match, game in left)
        lacking = {
            deal for (deal, _), games in played.items() if games < self._matches[0].games_of(deal)
        }
        if self._writer and lacking:
            deals = self.tally.deals + len({deal for deal, _ in played} - {self.tally.last_deal})
            note(
                f"Of {counted(deals, 'deal')} in {self._record}, {len(lacking):,} "
                "did not get all their mirrored games. Those that were played are "
                "kept, but their luck of the cards does not cancel out.",
                style="yellow",
            )

    def _warn_of_changed_data(self) -> None:
        ours = {path.resolve() for path in (self._record, *self._log_files.values()) if path}
        for bot in self._bots:
            for path in changed_data(bot):
                if path.resolve() not in ours and not is_tournament_file(path):
                    note(
                        f"{one_line(str(path))} changed during the run. If {one_line(bot.name)} "
                        "reads it, more than one build played under that name.",
                        style="yellow",
                    )
                    break

    def totals(self) -> str:
        return totals_text(self.tally.games, self.tally.deals, self.tally.decisions, self.seconds)

    def summary(self, names: Sequence[str]) -> Summary:
        """Sums up a run of one match, with its bots in this order."""
        reports = {name: self.reports[name] for name in names}
        return summarise(self._matches[0], self.tally, reports, self.seconds)

    def report_faults(self) -> None:
        for name, bot in self.tally.bots.items():
            report, shown = self.reports[name], one_line(name)
            for cause, count in bot.forfeits.most_common():
                number, fault, record = bot.first_forfeits[cause]
                note(f"\n{shown} forfeited {counted(count, 'game')}: {fault}", style="yellow")
                if cause is Cause.RESIGNED and "\n" in fault.detail.strip():
                    note(indented(fault.detail.rstrip()))
                note(f"To see one: {self._replay_command(number, record)}")
            if report.restarts:
                note(f"{shown} needed {counted(report.restarts, 'restart')}.", style="yellow")
            if report.restarts or bot.forfeits.keys() - {Cause.RESIGNED}:
                if report.log.size:
                    note(f"The end of its output:\n{indented(report.log.end())}")
            elif report.log.size and not self._log_files:
                note(f"{shown} printed {counted(report.log.size, 'byte')}: --logs DIR keeps them.")

    def _replay_command(self, number: int, record: Record) -> str:
        path = self._record
        if path is None or not path.is_file():
            handle, name = tempfile.mkstemp(prefix="durak-forfeit-", suffix=".jsonl")
            with open(handle, "w") as file:
                print(record.to_json(), file=file)
            path, number = Path(name), 1
        return f"durak replay {shlex.quote(str(path))} --game {number}"


def _log_files(folder: Path, bots: Sequence[BotSpec], resumed: bool) -> dict[str, Path]:
    def path_of(stem: str) -> Path:
        return folder / for_system(f"{stem}.log")

    def is_in_the_way(path: Path) -> bool:
        """A resumed tournament leaves an edited log alone, and writes under another name."""
        return resumed and os.path.isfile(path) and path.stat().st_size > 0 and not is_own_log(path)

    files, used = {}, set()
    for bot in bots:
        stem = re.sub(r"[^\w#-]", "_", bot.name)[:60]
        while stem.lower() in used or is_in_the_way(path_of(stem)):
            stem += "_"
        used.add(stem.lower())
        files[bot.name] = path_of(stem)
    return files
