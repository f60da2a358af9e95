"""`durak audit` shows the evidence of copied bots, and of bots that help each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from durak_cli import options
from durak_cli.admin.data_folder import Config, HostingFlags, prepare_to_play
from durak_cli.output.terminal import Progress, counted, say, say_json, say_table
from durak_ladder.contest.audit.earlier import open_exports
from durak_ladder.contest.audit.report import (
    PROBE_GAMES,
    Audit,
    CopyGroup,
    FlaggedPair,
    Sensitivity,
)
from durak_ladder.contest.referees import open_referees
from durak_ladder.store.db.database import host_errors

MOST_PAIRS_SHOWN = 10
_SEATS_HELP = "The table size. Default: the smallest for copies, and 3 and 4 for helpers."


def audit(
    flags: HostingFlags,
    games: Annotated[
        int, options.number("Play N more games to find helpers. They are not kept.", 0, 10**7)
    ] = 0,
    seats: Annotated[int | None, options.number(_SEATS_HELP, 2, 4)] = None,
    against: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Compare with an earlier season's export too. Repeatable."),
    ] = None,
    config: Config = None,
    json: options.Json = False,
) -> None:
    """Look for evidence of copied bots, and of helpers: pairs that collude."""
    with flags.open_with_settings(config) as (ladder, settings):
        prepare_to_play(settings)
        sizes = [seats] if seats else settings.seats
        crowded = [size for size in sizes if size > 2]
        if games and not crowded:
            raise BadParameter("at two seats nobody can help another", param_hint="--games")
        ladder.refit()  # This adds the house bots to a ladder that was never served.
        with (
            open_exports(against or ()) as earlier,
            open_referees(ladder, settings) as referees,
            host_errors(),
        ):
            auditing = Audit(ladder, referees, lambda played: progress.advance(played))
            progress = Progress(
                PROBE_GAMES * (audited := len(auditing.bots) + len(earlier)) + games, "games"
            )
            with progress.shown():
                copies, usual = auditing.find_copies(sizes[0], settings.match_games, earlier)
                found = [
                    auditing.find_collusion(size, games // len(crowded), settings.match_games)
                    for size in crowded
                ]
    helpers, reaches = [pair for pairs, _ in found for pair in pairs], [r for _, r in found]
    if json:
        say_json(
            {
                "copies": [c._asdict() | {"pairs": [p._asdict() for p in c.pairs]} for c in copies],
                "usual_agreement": usual,
                "helpers": [pair._asdict() for pair in helpers],
                "reach": [reach._asdict() for reach in reaches],
            }
        )
        return
    say(f"{counted(audited, 'bot')} audited. This is evidence, and no verdict.")
    _say_copies(copies, usual)
    _say_helpers(helpers, reaches)


def _say_copies(copies: Sequence[CopyGroup], usual: float | None) -> None:
    say("\nCopies", style="bold")
    if not copies:
        say("No two teams have the same files, or play alike.")
    for group in copies:
        say(", ".join(map("{} ({})".format, group.bots, group.teams)))
        for pair in group.pairs[:MOST_PAIRS_SHOWN]:
            files = "the same files, and " * pair.same_files
            moves = f"the same move in {pair.same_moves:,} of {pair.positions:,} unforced positions"
            say(f"  {' and '.join(pair.versions)}: {files}{moves}")
        if more := group.pairs[MOST_PAIRS_SHOWN:]:
            say(f"  and {counted(len(more), 'more pair')}, which --json lists")
    if usual is not None:
        say(f"The median pair agrees on {usual:.0%}. Simple rules can agree without any copying.")


def _say_helpers(helpers: Sequence[FlaggedPair], reaches: Sequence[Sensitivity]) -> None:
    say("\nHelpers", style="bold")
    if helpers:
        headers = ["Bots", "Teams", ">Seats", ">Games together", ">Their losses", ">Expected", ">z"]
        say_table(headers, map(_cells, helpers))
    else:
        say("No pair is seen to do better together." if reaches else "Two seats allow for none.")
    for reach in reaches:
        seen = "are too few to show most helpers"
        if reach.detectable:
            seen = f"show a typical pair that takes {reach.detectable:.0%} of the losses"
            seen += f" in place of {reach.expected:.0%}"
        say(f"At {reach.seats} seats, {counted(reach.games, 'game')} {seen}. --games plays more.")


def _cells(pair: FlaggedPair) -> list[object]:
    who = [" and ".join(pair.versions), " and ".join(pair.teams), pair.seats]
    return [*who, f"{pair.games:,}", f"{pair.lost:.1%}", f"{pair.expected:.1%}", f"{pair.z:.1f}"]
