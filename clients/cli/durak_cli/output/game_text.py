"""Recorded games in the terminal: a list of many, or one bout by bout."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

from durak_cli.output.terminal import say, say_cards
from durak_ladder.records.files import NumberedRecord
from durak_ladder.records.frames import Picture, frames_of, picture, shown_names
from durak_referee.text import one_line
from durak_rules.records import Record
from durak_rules.words import outcome_words

HIDDEN = "??"
_ROW = "{:>6}  {:>6}  {:>5}  {:7}  {}  {}"


def say_list(games: Iterable[NumberedRecord]) -> int:
    """Prints each game as it comes, so a column can only grow. Returns how many there were."""
    count, width = 0, len("loser")
    for count, (number, record) in enumerate(games, 1):
        names = shown_names(record.players)
        width = max(width, *map(cell_len, names))
        if count == 1:
            headers = "game", "deal", "moves", "ending", "loser".ljust(width), "players by seat"
            say(_ROW.format(*headers), style="bold")
        end, losers = record.outcome
        loser = names[losers[0]] if len(losers) == 1 else " and ".join(names[s] for s in losers)
        loser = set_cell_size(loser, max(width, cell_len(loser)))
        deal = "-" if record.deal is None else record.deal
        say(_ROW.format(number, deal, len(record.moves), end, loser, ", ".join(names)))
    return count


def say_game(number: int, record: Record, seat: int | None) -> None:
    """With all hands, or with only what `seat` knew."""
    names = shown_names(record.players)
    frames = frames_of(record, names)
    seen_by = "" if seat is None else f", as seat {seat} saw it"
    say_cards(f"Game {number}, trump {record.deck[-1]}{seen_by}", style="bold")
    moves = 0
    for before, frame in pairwise([None, *frames]):
        if isinstance(frame, dict):
            say_cards(f"       {frame['text']}" if before else frame["text"])
        elif frame:
            if isinstance(before, dict):
                sides = f"{names[before['attacker']]} attacks {names[before['defender']]}"
                _say_hands(f"Bout {before['bout']}: {sides}", before, names, seat)
            moves += 1
            say_cards(f"  {moves:>3}. {frame[0]}")
    end = record.position(len(record.moves) + 1)
    _say_hands("At the end", picture(end.view(0), end.hand, ""), names, seat)
    ending = outcome_words(record.outcome, names)
    # The referee tells a forfeit's cause to the loser alone.
    if record.cause and seat in (None, *record.outcome.losers):
        ending += f" ({one_line(record.cause)})"
    say(ending, style="bold")


def _say_hands(title: str, frame: Picture, names: Sequence[str], viewer: int | None) -> None:
    say(f"\n{title}, stock {frame['stock']}", style="bold")
    width = max(map(cell_len, names))
    for seat, name in enumerate(names):
        cards = frame["hands"][seat].split()
        if viewer not in (None, seat):
            # The known cards come first, as a card's place in a sorted hand would tell of others.
            known = frame["known"][seat].split()
            cards = known + [HIDDEN] * (len(cards) - len(known))
        hand = " ".join(cards) or ("out" if frame["out"][seat] else "no cards")
        say_cards(f"  seat {seat}  {set_cell_size(name, width)}  {hand}")
