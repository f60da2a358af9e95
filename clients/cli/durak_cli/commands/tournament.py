"""`durak tournament`."""

from typing import Annotated

import typer

from durak_cli import options
from durak_cli.playing import Playing
from durak_cli.standings import say_standings, standings_json
from durak_cli.terminal import say, say_json
from durak_ladder.ratings.results import Results
from durak_ladder.tournament import round_robin
from durak_referee.bots import HOUSE_BOTS, open_bots
from durak_referee.spec import DEFAULT_TABLES, MatchSpec, Sandbox, TimeControl
from durak_rules.deals import new_seed


def tournament(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help=f"{options.BOT_HELP} Unset, the house bots."),
    ] = None,
    seats: options.Seats = 2,
    deals: Annotated[
        int, typer.Option(min=1, max=options.MAX_DEALS, metavar="N", help="Deals for each line-up.")
    ] = 200,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    tables: options.Tables = DEFAULT_TABLES,
    move_time: options.MoveTime = TimeControl.move_ms,
    bank: options.Bank = TimeControl.bank_ms,
    record: options.RecordTo = None,
    logs: options.LogsTo = None,
    sandbox: options.InSandbox = False,
    no_mirror: options.NoMirror = False,
    json: options.Json = False,
) -> None:
    """Play a round robin, and print Elo standings."""
    from durak_ladder.ratings.fit import fit

    names = bots or list(HOUSE_BOTS)
    if len(names) < seats:
        raise typer.BadParameter(f"name at least {seats} bots to fill a table, not {len(names)}")
    results = Results()
    with open_bots(names, staged=sandbox) as found:
        field = MatchSpec(
            found,
            seed or new_seed(),
            range(deals),
            mirrored=not no_mirror,
            tables=tables,
            sandbox=Sandbox() if sandbox else None,
            time_control=TimeControl(bank, move_time),
        )
        playing = Playing(round_robin(field, seats), jobs, record, logs)
        with playing.deals() as played:
            for match, games in played:
                results.add_deal([(game.players(match), game.outcome.losers) for game in games])
    ratings = fit(results)
    if json:
        say_json({"standings": standings_json(ratings), "seed": field.seed, "seats": seats})
    else:
        say(f"{playing.summary()}\n")
        say_standings(ratings)
    playing.report_trouble()
