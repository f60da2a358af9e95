"""Runs a rerun, and puts its result into words."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from durak_cli.output.seat_view import say_turn
from durak_cli.output.terminal import counted, indented, note, say, say_cards
from durak_ladder.records.rerun import Heard, Question, Rerun
from durak_referee.result import Fault
from durak_referee.seats.open import OpenSeat, open_port
from durak_referee.seats.process import ProcessSeat
from durak_referee.spec import BotSpec
from durak_referee.text import one_line
from durak_rules.records import Record

# The name and token of a bot that is started by hand.
OPEN_SEAT = "open-1"


async def run_again(question: Question, bot: BotSpec | None, port: int | None) -> Rerun:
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


def report(rerun: Rerun) -> bool:
    """Tells what happened, and returns whether all is well."""
    question, answers = rerun.question, rerun.answers
    output = rerun.bot.report.log.text()
    # The SDK both prints a traceback and resigns with it: once is enough.
    for trace in set(map(_trace, answers)):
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


def _say_answer(title: str, answer: Heard, question: Question) -> None:
    record, said = question.record, answer.said
    say(f"{title}\n", style="bold")
    say_turn(record, answer.move)
    say_cards(f"The record: {answer.recorded or f'forfeits{_cause(record)}'}")
    say_cards(f"The bot:    {f'forfeits ({said})' if isinstance(said, Fault) else said}")
    if trace := _trace(answer):
        say(indented(trace))


def _cause(record: Record) -> str:
    return f" ({one_line(record.cause)})" if record.cause else ""


def _trace(answer: Heard) -> str:
    detail = answer.said.detail.strip() if isinstance(answer.said, Fault) else ""
    return detail if "\n" in detail else ""
