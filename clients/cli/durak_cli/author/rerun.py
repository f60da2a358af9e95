"""`durak rerun` asks a bot the turns of a recorded game again, and shows where it differs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Annotated

from typer import BadParameter, Exit, Option

from durak_cli import options
from durak_cli.author import event_loop
from durak_cli.local.run_setup import open_players
from durak_cli.output.seat_view import say_turn
from durak_cli.output.terminal import counted, indented, note, say, say_cards, say_note, titled
from durak_cli.records.filters import FilterFlags, chosen_games
from durak_ladder.names import names_meant
from durak_ladder.records.rerun import BotAnswer, Question, Rerun, has_turn_seeds, seats_asked
from durak_referee.bots.naming import is_variant
from durak_referee.errors import ArenaError
from durak_referee.result import Fault
from durak_referee.seats.open import OpenSeat, open_port
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record

# This is both the name and the token of a bot that is started by hand.
OPEN_SEAT = "open-1"


def rerun(
    file: options.RecordFile,
    flags: FilterFlags,
    player: Annotated[str | None, options.BOT] = None,
    game: Annotated[
        list[int] | None, options.number("The game. Default: 1, or all that the filters choose.")
    ] = None,
    seat: Annotated[
        list[int] | None, options.number("The seat. Default: the one with the bot's name.", 0)
    ] = None,
    move: Annotated[list[int] | None, options.number("Ask for only this move.")] = None,
    every: Annotated[bool, Option("--all", help="List every difference, not just one.")] = False,
    wait: Annotated[
        bool, Option("--wait", help="Instead of BOT, wait for a bot that you start by hand.")
    ] = False,
    port: options.OpenPort = None,
    no_sandbox: options.TrustBots = False,
) -> None:
    """Give a bot the turns of a recorded game, and find the moves that differ.

    You can repeat --game, --seat, --move and the filters.
    """
    if move and every:
        raise BadParameter("--move asks one turn, and --all every turn: give one of them")
    if wait == (player is not None):
        raise BadParameter("give either a BOT, or --wait to start one by hand")
    if port is not None and not wait:
        raise BadParameter("--port is for a bot that you start by hand: add --wait")
    is_filtered = flags != FilterFlags()
    if move and is_filtered:
        raise BadParameter("choose the game with --game N, and no filter", param_hint="--move")
    games = list(chosen_games(file, game or ([] if is_filtered else [1]), flags.filter))
    if not games:
        raise ArenaError(flags.no_match)
    with open_players([] if player is None else [player], no_sandbox) as found:
        spec = found[0] if found else None
        chosen: dict[str, Question] = {}
        for number, record in games:
            if move:
                for asked in move:
                    mover = _seat_at(asked, number, record, seat)
                    chosen[f"Game {number}, move {asked}"] = Question(number, record, mover, asked)
            else:
                for mover in _seats(number, record, seat, spec, flags):
                    question = Question(number, record, mover, past_differences=every)
                    chosen[f"Game {number}, seat {mover}"] = question
        is_long = is_filtered and len(chosen) > 1
        agreed = [_rerun(question, spec, port, is_long) for question in titled(chosen)]
    if is_long:
        say(f"\nThe bot differs in {agreed.count(False):,} of {len(agreed):,} games.", style="bold")
    if not all(agreed):
        raise Exit(1)


def _rerun(question: Question, bot: BotSpec | None, port: int | None, is_quiet: bool) -> bool:
    number, record, seat, *_ = question
    name = one_line(record.players[seat])
    if not is_quiet:
        note(f"Game {number}, seat {seat} ({name}). Clocks are off, and Ctrl-C stops.")
    if not has_turn_seeds(record):
        note(
            "The record lacks its seed, deal or leg, so the turns' random seeds are not "
            "the original ones: a bot that uses them may differ.",
            style="yellow",
        )
    return _report(event_loop.run(_ask_again(question, bot, port)))


def _seat_at(move: int, number: int, record: Record, seats: list[int] | None) -> int:
    asked = seats_asked(record)
    if move > len(asked):
        raise BadParameter(f"game {number} has {len(asked)} turns", param_hint="--move")
    if seats and asked[move - 1] not in seats:
        raise BadParameter(
            f"move {move} of game {number} is seat {asked[move - 1]}'s: leave out --seat",
            param_hint="--move",
        )
    return asked[move - 1]


def _seats(
    number: int, record: Record, seats: list[int] | None, bot: BotSpec | None, flags: FilterFlags
) -> list[int]:
    variants = [name for name in record.players if bot and is_variant(name, bot)]
    meant = variants or names_meant(bot.name if bot else OPEN_SEAT, record.players)
    for typed in (*(flags.loser or ()), *(flags.lost_both or ()), *(flags.bot or ())):
        meant = meant or names_meant(typed, record.players)
    named = [n for n, name in enumerate(record.players) if name in meant]
    if not seats and len(named) == 1:
        return named
    if not seats or max(seats) >= len(record.players):
        listed = ", ".join(f"{n} ({one_line(name)})" for n, name in enumerate(record.players))
        raise BadParameter(
            f"choose one of this game's seats: {listed}, in game {number}", param_hint="--seat"
        )
    return seats


async def _ask_again(question: Question, bot: BotSpec | None, port: int | None) -> Rerun:
    async with nullcontext(ProcessSeat(bot)) if bot else _open_seat(port) as player:
        rerun = Rerun(question, player)
        await rerun.run()
    return rerun


@asynccontextmanager
async def _open_seat(port: int | None) -> AsyncIterator[OpenSeat]:
    async with open_port(port) as service:
        say("Start your bot with these two variables set:")
        say(f"DURAK_REFEREE={service.target}\nDURAK_SEAT_TOKEN={OPEN_SEAT}", style="bold")
        yield OpenSeat(
            OPEN_SEAT,
            service,
            on_join=lambda: note("The bot has joined."),
            on_leave=lambda _: note("The bot has left. Start it again to get the same turn."),
        )


def _report(rerun: Rerun) -> bool:
    """Prints the result. It returns False after a forfeit, or a difference without --move."""
    question, answers = rerun.question, rerun.answers
    output = rerun.bot.report.log.text()
    # The SDK both prints a traceback and resigns with it, so this removes the printed copy.
    for trace in set(map(_traceback, answers)):
        output = output.replace(trace, "")
    if output.strip():
        note(f"The bot's output:\n{indented(output.rstrip())}")
    if question.only_move:
        [answer] = answers
        _say_answer(f"Move {answer.move}, of seat {question.seat}.", answer, question)
        return not isinstance(answer.said, Fault)
    differences = [(turn, answer) for turn, answer in enumerate(answers, 1) if answer.differs]
    for turn, answer in differences:
        verb = "fails" if isinstance(answer.said, Fault) else "differs"
        title = f"Move {answer.move} {verb}, on turn {turn} of seat {question.seat}."
        _say_answer(title, answer, question)
        if question.past_differences:
            say()
    if not differences:
        same = counted(sum(answer.recorded is not None for answer in answers), "move")
        say(f"No move differs: the bot made the same {same} as seat {question.seat}.")
    elif question.past_differences:
        ending = " Its process failed, so later turns were not asked." * rerun.broke_off
        say(
            f"{counted(len(differences), 'difference')} in {counted(len(answers), 'turn')}.{ending}"
        )
    if answers and not (answers[-1].recorded or answers[-1].differs):
        cause, said = _cause(question.record), answers[-1].said
        say_cards(f"Where the seat forfeited{cause}, the bot now plays {said}.")
    return not differences


def _say_answer(title: str, answer: BotAnswer, question: Question) -> None:
    record, said = question.record, answer.said
    say(f"{title}\n", style="bold")
    say_turn(record, answer.move)
    say_cards(f"The record: {answer.recorded or f'forfeits{_cause(record)}'}")
    if answer.move in record.notes:
        say_note(record.notes[answer.move], indent=12)
    say_cards(f"The bot:    {f'forfeits ({said})' if isinstance(said, Fault) else said}")
    if answer.note:
        say_note(answer.note, indent=12)
    if trace := _traceback(answer):
        say(indented(trace))


def _cause(record: Record) -> str:
    return f" ({one_line(record.cause)})" if record.cause else ""


def _traceback(answer: BotAnswer) -> str:
    detail = answer.said.detail.strip() if isinstance(answer.said, Fault) else ""
    return detail if "\n" in detail else ""
