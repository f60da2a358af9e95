"""`durak check` shows the steps of `durak_ladder.local.check` as they finish."""

from typing import Annotated

from typer import Exit, Option

from durak_cli import options
from durak_cli.local.run_setup import BankTime, MoveTime, clock_with_flags
from durak_cli.output.terminal import indented, note, say, say_json
from durak_ladder.local.check import Check
from durak_ladder.local.findings import Finding, Verdict
from durak_referee.spec import Sandbox, TimeControl
from durak_referee.text import one_line

_STYLES = {"pass": "green", "fail": "red", "note": "yellow", "skip": "dim"}


def check(
    bot: Annotated[str, options.BOT],
    seed: Annotated[str, Option(metavar="TEXT", help="The seed that fixes the deals.")] = "check",
    move_time: MoveTime = None,
    bank: BankTime = None,
    no_sandbox: options.TrustBots = False,
    json: options.Json = False,
) -> None:
    """Test, step by step, that a bot is fit for a ladder."""
    run = Check(bot, seed, clock_with_flags(TimeControl(), bank, move_time), no_sandbox)
    steps: dict[str, Finding] = {}
    for name, finding in run.steps():
        if not json:
            # One bug often fails several steps, and its output is worth reading once.
            _say_step(name, finding, with_log=not any(step.log for step in steps.values()))
        steps[name] = finding
    if run.is_sandboxed:
        note("Every step ran in the sandbox, as the bot is an archive or a team's entry.")
    if run.left_out:
        note(run.left_out)
    failed = [name for name, finding in steps.items() if finding.verdict is Verdict.FAIL]
    if json:
        listed = [{"name": name, **finding._asdict()} for name, finding in steps.items()]
        say_json({"bot": run.name, "passed": not failed, "steps": listed, **_figures(run)})
    elif failed:
        say(f"\n{one_line(run.name)} failed: {', '.join(failed)}.", style="bold red")
    else:
        say(f"\n{one_line(run.name)} passed.", style="bold green")
    if failed:
        raise Exit(1)


def _say_step(name: str, finding: Finding, with_log: bool) -> None:
    verdict = finding.verdict
    say(f"{verdict.upper()}  {name:<10}  {one_line(finding.detail)}", style=_STYLES[verdict])
    if finding.hint:
        say(f"      Hint: {finding.hint}")
    if finding.log and with_log:
        say(f"      The end of its output:\n{indented(indented(finding.log))}")


def _figures(run: Check) -> dict[str, object]:
    time, memory = run.think_time, run.report.peak_memory
    return {
        "seed": run.seed,
        "tables": run.report.tables or None,
        "repeatable": run.repeatable,
        "median_ms": round(time.median * 1000, 3) if time.worst else None,
        "worst_ms": round(time.worst * 1000, 3) if time.worst else None,
        "peak_memory_mb": round(memory / 10**6, 1) if memory else None,
        "limits": {
            "move_ms": run.control.move_ms,
            "bank_ms": run.control.bank_ms,
            "memory_mb": Sandbox.memory_mb,
        },
    }
