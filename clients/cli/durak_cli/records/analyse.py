"""`durak analyse` shows the mistakes of one game, or sums up those of a file as habits."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import BadParameter

from durak_cli import options
from durak_cli.output.seat_view import say_turn
from durak_cli.output.terminal import Progress, counted, note, say, say_cards, say_json, say_table
from durak_cli.records.filters import FilterFlags, chosen_games
from durak_ladder.names import names_meant
from durak_ladder.records.analysis.habits import Habit, HabitCount, Habits
from durak_ladder.records.analysis.mistakes import FILE_NODES, GAME_NODES, Mistake, Review, review
from durak_ladder.records.files import NumberedRecord
from durak_ladder.records.frames import shown_names
from durak_referee.text import one_line
from durak_rules.words import outcome_words

MOST_NODES = 50_000_000
_RESULTS = {1.0: "wins", 0.5: "draws", 0.0: "loses"}
_HOW_ESTIMATED = "Estimates are the champion's, from what the seat could know."
_NODES_HELP = (
    f"The endgame solver's budget per game. Default: {FILE_NODES:,}, or {GAME_NODES:,} with --game."
)


def analyse(
    file: options.RecordFile,
    flags: FilterFlags,
    game: Annotated[list[int] | None, options.number("Show this game's mistakes.")] = None,
    move: Annotated[list[int] | None, options.number("With --game, show only this move.")] = None,
    estimate: Annotated[
        int, options.number("Also estimate unproven mistakes, in each bot's first N games.", 0)
    ] = 100,
    nodes: Annotated[int | None, options.number(_NODES_HELP, 0, MOST_NODES)] = None,
    json: options.Json = False,
) -> None:
    """Find the mistakes in recorded games, and sum up each bot's habits.

    With --bot, only that bot is analysed. You can repeat --game, --move and the filters.
    """
    if move and not game:
        raise BadParameter("choose the game too, with --game N", param_hint="--move")
    if nodes is None:
        nodes = GAME_NODES if game else FILE_NODES
    bots = flags.bot or []
    games = chosen_games(file, game, replace(flags.filter, bots=(), any_of=() if game else bots))
    if game:
        _check_choices(games := list(games), move or [], bots)
    summary, progress = HabitSummary(keeps_mistakes=json), Progress(None, "games")
    shown = []
    with progress.shown():
        for found, seats in _reviews(games, bots, move or [], estimate, nodes):
            summary.add(found, seats)
            if game:
                shown.append(found)
            progress.advance(1)
    if json:
        summary.say_json()
    elif game:
        for index, found in enumerate(shown):
            _say_review(found, file, is_first=not index)
    elif not progress.done:
        note(flags.no_match)
    else:
        summary.say(file, nodes)


def _reviews(
    games: Iterable[NumberedRecord], bots: list[str], moves: list[int], estimate: int, nodes: int
) -> Iterator[tuple[Review, list[int]]]:
    """Yields each game's review, narrowed by --bot and --move, with the chosen bots' seats."""
    played: defaultdict[str, int] = defaultdict(int)
    for number, record in games:
        names = record.players
        meant = {name for typed in bots for name in names_meant(typed, names)} if bots else names
        seats = [seat for seat, name in enumerate(names) if name in meant]
        estimated = [seat for seat in seats if played[names[seat]] < estimate]
        for seat in seats:
            played[names[seat]] += 1
        found = review(number, record, nodes, estimated)
        wanted = [m for m in found.mistakes if m.seat in seats and (not moves or m.move in moves)]
        yield found._replace(mistakes=wanted), seats


def _check_choices(games: list[NumberedRecord], moves: list[int], bots: list[str]) -> None:
    for number, record in games:
        if max(moves, default=0) > len(record.moves):
            raise BadParameter(f"game {number} has {len(record.moves)} moves", param_hint="--move")
    names = {name for _, record in games for name in record.players}
    for typed in bots:
        if not names_meant(typed, names):
            raise BadParameter(f"{typed!r} is not among {sorted(names)}", param_hint="--bot")


class HabitSummary:
    """Adds up the reviews of many games, as the habits of each bot."""

    def __init__(self, keeps_mistakes: bool) -> None:
        self._bots: defaultdict[str, Habits] = defaultdict(Habits)
        self._games = self._unsolved = 0
        self._mistakes: list[dict[str, object]] = []
        self._keeps_mistakes = keeps_mistakes

    def add(self, review: Review, seats: Iterable[int]) -> None:
        self._games += 1
        self._unsolved += not review.proof.is_whole
        for seat in seats:
            self._bots[review.record.players[seat]].add(review, seat)
        if self._keeps_mistakes:
            self._mistakes += [_as_json(review.game, mistake) for mistake in review.mistakes]

    def say_json(self) -> None:
        bots = [_bot_json(name, habits) for name, habits in self._bots.items()]
        counts = {"games": self._games, "unsolved": self._unsolved}
        say_json({"mistakes": self._mistakes, **counts, "bots": bots})

    def say(self, file: Path, nodes: int) -> None:
        def command(instances: HabitCount) -> str:
            assert instances.example
            game, mistake = instances.example
            words = f"durak analyse {_as_argument(file)} --game {game} --move {mistake.move}"
            return words if nodes <= GAME_NODES else f"{words} --nodes {nodes}"

        for name, habits in sorted(self._bots.items()):
            found = habits.commonest_first()
            thrown = next((its.proven for habit, its in found if habit is Habit.THROWS_AWAY), 0)
            say(one_line(name), style="bold")
            say(
                f"{counted(habits.games, 'game')}, {habits.estimated_games:,} with estimates. It "
                f"threw away {thrown:,} of {counted(habits.won_endgames, 'won endgame')}."
            )
            if found:
                rows = [(h, f"{i.proven:,}", f"{i.estimated:,}", command(i)) for h, i in found]
                say_table(["Habit", ">Proven", ">Estimated", "Example"], rows)
            say()
        if self._unsolved:
            say(
                f"In {counted(self._unsolved, 'game')}, the endgame's first moves were too much "
                f"for {nodes:,} nodes: a larger --nodes proves more."
            )
        if any(habits.estimated_games for habits in self._bots.values()):
            say(_HOW_ESTIMATED)


def _say_review(review: Review, file: Path, is_first: bool) -> None:
    record, names = review.record, shown_names(review.record.players)
    title = f"Game {review.game}: {outcome_words(record.outcome, names)}."
    say(title if is_first else f"\n{title}", style="bold")
    for mistake in review.mistakes:
        kind = "proven" if mistake.proven else "an estimate"
        say(f"\nMove {mistake.move}, by {names[mistake.seat]}: {kind}.", style="bold")
        say_turn(record, mistake.move)
        say_cards(f"Played: {mistake.played}, which {_scores(mistake.after, mistake.proven)}")
        say_cards(f"Better: {mistake.better}, which {_scores(mistake.before, mistake.proven)}")
    say()
    if not review.mistakes:
        say("No mistake was found.")
    if not review.proof.is_whole:
        solved = f"from move {min(review.proof.scores)} on" if review.proof.scores else "nowhere"
        say(f"The endgame is solved {solved}: a larger --nodes proves more.")
    if not all(mistake.proven for mistake in review.mistakes):
        say(_HOW_ESTIMATED)
    if review.mistakes:
        asked = f"--game {review.game} --move {review.mistakes[-1].move}"
        say(f"To ask a bot: durak rerun {_as_argument(file)} BOT {asked}")


def _scores(score: float, proven: bool) -> str:
    return f"{_RESULTS[score]} with best play" if proven else f"scores about {score:.0%}"


def _as_argument(file: Path) -> str:
    """Quotes a path for the shell. `Path` drops the ./ of ./-x, so this puts it back."""
    is_like_a_flag = str(file).startswith("-") and str(file) != "-"
    return shlex.quote("./" * is_like_a_flag + str(file))


def _as_json(game: int, mistake: Mistake) -> dict[str, object]:
    moves = {"played": str(mistake.played), "better": str(mistake.better)}
    return {"game": game, **mistake._asdict(), **moves}


def _bot_json(name: str, habits: Habits) -> dict[str, object]:
    found = [
        {
            "habit": habit.name.lower(),
            "proven": its.proven,
            "estimated": its.estimated,
            "example": its.example and _as_json(*its.example),
        }
        for habit, its in habits.commonest_first()
    ]
    counts = {key: getattr(habits, key) for key in ("games", "estimated_games", "won_endgames")}
    return {"name": name, **counts, "habits": found}
