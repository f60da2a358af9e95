"""`durak match --sprt`: its bounds, its live ratio and its verdict."""

import typer

from durak_cli.output.terminal import counted, say
from durak_cli.runs.playing import Playing
from durak_ladder.local.duel import deal_losses
from durak_ladder.ratings.sprt import BOUND, Duel, SequentialTest
from durak_referee.text import one_line

DEFAULT_CAP = 100_000
MAX_ELO = 1000


def parse_bounds(text: str) -> tuple[float, float]:
    try:
        elo0, elo1 = map(float, text.split(","))
        if -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            return elo0, elo1
    except ValueError:
        pass
    raise typer.BadParameter(
        f"write two Elo differences within ±{MAX_ELO}, the lower first, such as 0,10",
        param_hint="--sprt",
    )


def play_until_decided(
    playing: Playing, test: SequentialTest, seats: int, new: str, old: str
) -> None:
    duel = Duel(new, old, seats == 2, playing.tally.bunches)
    with playing.deals() as deals:
        for losses in deal_losses(deals, seats):
            test.add(losses, duel)
            playing.progress.status = f"LLR {test.llr:+.2f} (decides at ±{BOUND:.2f})"
            if test.verdict != "undecided":
                break


def say_verdict(test: SequentialTest, new: str, old: str) -> None:
    new, old, low, high = one_line(new), one_line(old), f"{test.elo0:+g}", f"{test.elo1:+g}"
    deals = counted(test.deals.total(), "deal")
    say(f"Sequential test: LLR {test.llr:+.2f} after {deals}, with bounds of ±{BOUND:.2f}")
    words = {
        "H1": f"Passed (H1): {new} is at {high} Elo or more against {old}, rather than {low}.",
        "H0": f"Failed (H0): {new} is at {low} Elo or less against {old}, rather than {high}.",
        "undecided": "Undecided: the run reached its cap. Raise --deals, or widen --sprt.",
    }
    say(words[test.verdict], style="bold")
