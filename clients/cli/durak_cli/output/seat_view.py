"""Shows a position as one seat may know it."""

from collections.abc import Sequence
from itertools import zip_longest

from durak_cli.output.terminal import counted, say_cards
from durak_ladder.records.frames import shown_names
from durak_rules import Record, View
from durak_rules.cards import format_cards


def say_view(view: View, names: Sequence[str]) -> None:
    say_cards(
        f"Bout {view.bout}: {names[view.attacker]} attacks {names[view.defender]}. "
        f"Trump {view.trump_card}, {counted(view.stock_size, 'card')} in the stock.",
        style="bold",
    )
    for seat, size in enumerate(view.hand_sizes):
        if seat != view.seat:
            known = format_cards(view.known_cards(seat))
            holds = "is out" if view.is_out(seat) else f"holds {counted(size, 'card')}"
            say_cards(f"  {names[seat]} {holds}" + (f", with {known}" if known else ""))
    pairs = [
        f"{attack} beaten by {defence}" if defence else str(attack)
        for attack, defence in zip_longest(view.attacks, view.defences)
    ]
    say_cards(f"  Table: {', '.join(pairs) or 'empty'}{' (taken)' if view.taken else ''}")
    say_cards(f"  Hand:  {format_cards(view.hand)}")


def say_turn(record: Record, move: int) -> None:
    """Shows what the player of this move knew, and the legal moves."""
    position = record.position(move)
    say_view(position.view(position.to_move), shown_names(record.players))
    say_cards(f"  Legal: {', '.join(map(str, position.legal_moves))}\n")
