"""Passes turns to the author's function, and its moves to the referee."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import monotonic

from durak_client import stream, wire
from durak_client.turn import GameOver, Turn
from durak_rules import Move

TABLES = 1024
BATCH_TABLES = 256  # A whole batch is answered at once, so it must fit into the clock's bank.
# Time is added only for answers that have arrived, so a slow batch is answered in parts.
REPLY_EVERY = 0.02
MOST_REASON_BYTES = 1900  # With this limit, a resignation at every table still fits one message.

OnGameOver = Callable[[GameOver], object]


def run(
    choose: Callable[[Turn], Move], *, tables: int = TABLES, on_game_over: OnGameOver | None = None
) -> None:
    """Plays until the match is over, with one call of `choose` for each turn.

    Turns of up to `tables` games come interleaved. An exception in `choose` resigns that game.
    """

    def replies(batch: wire.Response) -> Iterator[list[bytes]]:
        answers, due = [], monotonic() + REPLY_EVERY
        for message in _turns(batch, on_game_over):
            try:
                turn = Turn(message)
                answers.append(wire.answer(turn, choose(turn)))
            except Exception as error:
                answers.append(wire.resignation(message, _report(error)))
            if monotonic() > due:
                yield answers
                answers, due = [], monotonic() + REPLY_EVERY
        if answers:
            yield answers

    stream.play(tables, replies)


def run_batch(
    choose_all: Callable[[list[Turn]], Iterable[Move]],
    *,
    tables: int = BATCH_TABLES,
    on_game_over: OnGameOver | None = None,
) -> None:
    """Like `run`, but `choose_all` gets all waiting turns and returns a move for each.

    If it raises, it is asked again turn by turn, and only the games that still fail are resigned.
    """

    def replies(messages: Sequence[bytes]) -> Iterator[list[bytes]]:
        if not messages:
            return
        try:
            turns = [Turn(message) for message in messages]
            moves = list(choose_all(list(turns)))
            if len(moves) != len(turns):
                raise ValueError(f"choose_all returned {len(moves)} moves for {len(turns)} turns")
            answers = list(map(wire.answer, turns, moves))
        except Exception as error:
            answers = [wire.resignation(messages[0], _report(error))]
        if len(answers) == len(messages):
            yield answers
        else:
            for message in messages:
                yield from replies([message])

    stream.play(tables, lambda batch: replies(_within_the_clock(_turns(batch, on_game_over))))


def _within_the_clock(messages: Sequence[bytes]) -> Sequence[bytes]:
    """Lowers the budgets of a batch to half the bank in all, as it earns no time until its end."""
    if len(messages) > 1:
        clock_ms, budget_ms = wire.clock_and_budget(messages[0])
        share = max(1, clock_ms // (2 * len(messages)))
        if clock_ms and share < budget_ms:
            return [wire.with_budget(message, share) for message in messages]
    return messages


def _turns(batch: wire.Response, on_game_over: OnGameOver | None) -> Sequence[bytes]:
    """Tells the bot which games are over, and then returns the batch's turns."""
    if on_game_over:
        for message in batch.games_over:
            over = GameOver(*wire.game_over(message))
            try:
                on_game_over(over)
            except Exception as error:
                _report(error)
    return batch.turns


def _report(error: Exception) -> str:
    """Prints the traceback, starting at the author's own code, and returns its end."""
    import traceback  # Loading it would slow the start of every bot.

    frames = error.__traceback__ and error.__traceback__.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    print(text, end="", file=sys.stderr, flush=True)
    data = text.encode(errors="replace")
    if len(data) > MOST_REASON_BYTES:
        data = b"Traceback (its end):\n" + data[-MOST_REASON_BYTES:]
    return data.decode(errors="ignore")
