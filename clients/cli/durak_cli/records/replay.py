"""`durak replay` lists recorded games, shows one bout by bout, or writes a page of them."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, product
from pathlib import Path
from typing import Annotated

from rich.cells import cell_len, set_cell_size
from typer import BadParameter, Option

from durak_cli import options
from durak_cli.output.files import write_page
from durak_cli.output.terminal import counted, note, say, say_cards, say_note
from durak_cli.records.filters import FilterFlags, chosen_games
from durak_ladder.records.files import NumberedRecord
from durak_ladder.records.frames import Picture, frames_of, picture, shown_names
from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.records import Record
from durak_rules.words import outcome_words

MOST_IN_A_PAGE = 100
HIDDEN_CARD = "??"
_ROW = "{:>6}  {:>6}  {:>5}  {:7}  {}  {}"


def replay(
    file: options.RecordFile,
    flags: FilterFlags,
    game: Annotated[list[int] | None, options.number("Show this game, counted from 1.")] = None,
    seat: Annotated[list[int] | None, options.number("Show only what this seat knew.", 0)] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write the games as a web page instead.")
    ] = None,
) -> None:
    """List recorded games, or show one bout by bout.

    Repeat a flag to match any of its values. The bots of a repeated --bot must all play.
    """
    if seat and not game:
        raise BadParameter("choose the game too, with --game N", param_hint="--seat")
    if seat and html:
        raise BadParameter(
            "a page holds all hands, so leave out --html or --seat", param_hint="--seat"
        )

    games = chosen_games(file, game, flags.filter)
    if html:
        _write_page(html, file, games)
    elif game:
        _say_games(list(games), list(dict.fromkeys(seat or ())))
    elif count := _say_list(games):
        note(f"{counted(count, 'game')}. Show one with --game N.")
    else:
        note(flags.no_match)


def _say_games(games: list[NumberedRecord], seats: list[int]) -> None:
    for number, record in games:
        if any(seat >= len(record.players) for seat in seats):
            raise BadParameter(
                f"game {number} has seats 0 to {len(record.players) - 1}", param_hint="--seat"
            )
    viewers: list[int | None] = [*seats] or [None]
    for index, ((number, record), viewer) in enumerate(product(games, viewers)):
        if index:
            say()
        say_game(number, record, viewer)


def _write_page(html: Path, file: Path, chosen: Iterable[NumberedRecord]) -> None:
    from durak_ladder.pages.standalone import replay_page  # Jinja and numpy are slow to load.

    games = list(islice(chosen, MOST_IN_A_PAGE + 1))
    if not games:
        raise ArenaError(f"no game matches, so {html} was not written: use fewer filters")
    if len(games) > MOST_IN_A_PAGE:
        note(f"A page holds the first {MOST_IN_A_PAGE} games. Choose another with --game.")
        games.pop()
    write_page(html, replay_page(file.name, games))
    say(f"{html} shows {counted(len(games), 'game')}.")


def _say_list(games: Iterable[NumberedRecord]) -> int:
    """Prints each game as soon as it is read, so a column may widen. Returns their number."""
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
    """Shows a game with all hands, or with only the cards that `seat` knew."""
    names = shown_names(record.players)
    frames = frames_of(record, names)
    seen_by = "" if seat is None else f", as seat {seat} saw it"
    say_cards(f"Game {number}, trump {record.deck[-1]}{seen_by}", style="bold")
    moves, movers = 0, [position.to_move for position in record.positions()]
    for before, frame in pairwise([None, *frames]):
        if isinstance(frame, dict):
            say_cards(f"       {frame['text']}" if before else frame["text"])
        elif frame:
            if isinstance(before, dict):
                sides = f"{names[before['attacker']]} attacks {names[before['defender']]}"
                _say_hands(f"Bout {before['bout']}: {sides}", before, names, seat)
            moves += 1
            say_cards(f"  {moves:>3}. {frame[0]}")
            if moves in record.notes and seat in (None, movers[moves - 1]):
                say_note(record.notes[moves], indent=7)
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
            # The known cards come first, as their order in a sorted hand would hint at the rest.
            known = frame["known"][seat].split()
            cards = known + [HIDDEN_CARD] * (len(cards) - len(known))
        hand = " ".join(cards) or ("out" if frame["out"][seat] else "no cards")
        say_cards(f"  seat {seat}  {set_cell_size(name, width)}  {hand}")
