"""`durak tune` finds the best values of a bot's arguments."""

import re
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from durak_cli.local.run_setup import PlayFlags, executor_for, open_run
from durak_cli.options import MAX_DEALS, Json, number
from durak_cli.output.match_report import elo_text
from durak_cli.output.terminal import Progress, counted, note, say, say_json, say_table
from durak_ladder.local.run_folder import REPORT
from durak_ladder.local.tournament_settings import entrant
from durak_ladder.local.tuning.folder import Tuning, TuningFolder
from durak_ladder.local.tuning.ranges import Template, Value
from durak_ladder.local.tuning.tuner import CANDIDATES, Budget, Tuner
from durak_referee.errors import ArenaError
from durak_referee.spec import MatchSpec
from durak_referee.text import one_line

_BOT_HELP = (
    "A BOT in quotes, with ranges in its arguments: {0..20} for whole numbers, {0.0..1.0} for "
    "decimals, and {x,y} for choices."
)


def tune(
    bot: Annotated[list[str], Argument(metavar="BOT", help=_BOT_HELP)],
    flags: PlayFlags,
    against: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="An opponent. Repeatable. Default: the middle of the ranges."),
    ] = None,
    games: Annotated[int, number("The most games to play in all.", 100, MAX_DEALS)] = 20_000,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Keep the progress and a report here. The same command resumes."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Find the best values of a bot's arguments, and measure what they gain."""
    if len(bot) > 1:
        raise BadParameter('put the bot and its arguments in quotes, as in "bot.py --depth {1..6}"')
    if any(re.search(r"\{.*(\.\.|,).*\}", opponent) for opponent in against or ()):
        raise BadParameter("an opponent is not tuned: give it one value in place of each range")
    try:
        template, budget = Template(bot[0]), Budget.of(games, len(against or ()) or 1)
    except ArenaError as error:
        raise BadParameter(one_line(str(error))) from None
    with ExitStack() as stack:
        bots = [template.command(template.middle), *(against or ())]
        field = stack.enter_context(open_run(bots, 0, flags))
        state = Tuning(terms={}, seed=field.seed)
        if folder := stack.enter_context(TuningFolder(out).locked()) if out else None:
            state.terms = _terms(template, field, games, folder)
            state = folder.resume(state, any_seed=not flags.seed)
        tuner = Tuner(template, field, budget, state)
        note(f"Seed: {one_line(state.seed)}")
        if not state.check:
            _play(tuner, state, budget, field, flags, folder)
        assert state.check
        if folder:
            from durak_ladder.pages.standalone import tuning_page  # Jinja is slow to load.

            games_each = budget.round_games // CANDIDATES
            folder.write(REPORT, tuning_page(template, state, tuner.pick, games_each))
            note(f"Report: {folder.path / REPORT}")
    if json:
        pick = {"values": tuner.pick, "command": template.command(tuner.pick)}
        say_json(
            pick | {"elo": state.check["elo"], "games": budget.games_after(0), "seed": state.seed}
        )
    else:
        _say_pick(template, tuner.pick, state)
    for command, cause in state.forfeits.items():
        note(one_line(f"`{command}` forfeited at least one game: {cause}"), style="yellow")


def _terms(
    template: Template, field: MatchSpec, games: int, out: TuningFolder
) -> dict[str, object]:
    assert field.time_control
    bot, *opponents = (entrant(bot, out.owns).model_dump(exclude={"name"}) for bot in field.bots)
    return {
        "the BOT": template.text,
        "the bot's files": [bot["files"], bot["imports"]],
        "--against": opponents,
        "--games": games,
        "the clock": list(astuple(field.time_control)),
        "the sandbox": field.sandbox and list(astuple(field.sandbox)[:3]),
    }


def _play(
    tuner: Tuner,
    state: Tuning,
    budget: Budget,
    field: MatchSpec,
    flags: PlayFlags,
    folder: TuningFolder | None,
) -> None:
    if state.rounds:
        note(f"Resuming after {len(state.rounds)} of {counted(budget.rounds, 'round')}.")
    progress = Progress(budget.games_after(len(state.rounds)), "games")
    try:
        with executor_for(flags, field, field.bots) as executor, progress.shown():
            while not state.check:
                if (done := len(state.rounds)) < budget.rounds:
                    progress.status = f"round {done + 1} of {budget.rounds}"
                    tuner.play_round(executor, progress.advance)
                else:
                    progress.status = "checking the pick"
                    tuner.check(executor, progress.advance)
                if folder:
                    folder.save(state)
    except (KeyboardInterrupt, SystemExit):
        note("The same command resumes." if folder else "With --out DIR, a tuning can resume.")
        raise


def _say_pick(template: Template, pick: list[Value], state: Tuning) -> None:
    assert state.check
    rows = zip(template.names, template.ranges, template.middle, pick, strict=True)
    say_table(
        ["Parameter", ">Middle", ">Pick"],
        [(name, each.text(middle), each.text(value)) for name, each, middle, value in rows],
    )
    elo, games = state.check["elo"], counted(state.check["games"], "game")
    say(f"\nElo of the pick minus the middle: {elo_text(elo)}, in {games} on fresh deals")
    if pick == template.middle:
        say("The search found nothing better than the middle, so that played itself.")
    elif (elo["high"] or 0) < 0:
        say("The pick is worse than the middle, so keep that. Try more --games.")
        pick = template.middle
    elif (elo["low"] or 0) <= 0:
        say("That is no clear gain. Try more --games, or fewer or wider ranges.")
    say(f"Use: {one_line(template.command(pick))}", style="bold")
