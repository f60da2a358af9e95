"""Recorded games in the terminal: a list of many, or one bout by bout."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

from durak_cli.output.terminal import say, say_cards
from durak_ladder.records.files import NumberedRecord
from durak_ladder.records.frames import Frame, frames_of, shown_names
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
    say_cards(frames[0]["text"])
    for before, frame in pairwise(frames):
        if before["settled"]:
            sides = f"{names[before['attacker']]} attacks {names[before['defender']]}"
            _say_hands(f"Bout {before['bout']}: {sides}", before, names, seat)
        move = "" if frame["settled"] else f"{frame['move']}."
        say_cards(f"  {move:>4} {frame['text']}")
    _say_hands("At the end", frames[-1], names, seat)
    ending = outcome_words(record.outcome, names)
    # The referee tells a forfeit's cause to the loser alone.
    if record.cause and seat in (None, *record.outcome.losers):
        ending += f" ({one_line(record.cause)})"
    say(ending, style="bold")


def _say_hands(title: str, frame: Frame, names: Sequence[str], viewer: int | None) -> None:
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
