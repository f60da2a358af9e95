"""Puts into words which rule an illegal move breaks."""

from durak_rules.cards import cards_of, format_cards
from durak_rules.moves import PASS, TAKE, Move
from durak_rules.view import Phase, View


class IllegalMoveError(ValueError):
    """The position does not allow the move. The message names the rule."""


def broken_rule(view: View, move: object) -> str:
    """Explains why the seat to move, whose view this is, may not make `move`."""
    if not isinstance(move, Move):
        return f"{move!r} is not a Move: pick one of legal_moves, or use Move.parse"
    if view.to_move < 0:
        return "the game is already over"
    seat = f"seat {view.seat}"
    if missing := cards_of(move.mask & ~view.hand_mask):
        return f"{seat} does not hold {format_cards(missing)}; it holds {format_cards(view.hand)}"
    if view.phase is Phase.LEAD:
        if not move.cards:
            return f"{seat} has the lead, and a lead is one or more cards of one rank"
        return f"the limit of this bout is {view.limit} attack card(s), and it binds the lead"
    if view.phase is Phase.DEFEND:
        attack = view.attacks[len(view.defences)]
        if move is PASS:
            return f"{seat} is the defender, who must beat {attack} or take, and cannot pass"
        if len(move.cards) > 1:
            return f"the defender answers with one card at a time, starting with {attack}"
        return (
            f"{move} does not beat {attack}: that needs a higher card of its suit, "
            f"or a trump ({view.trump}) against a non-trump"
        )
    if move is TAKE:
        return f"only the defender can take; {seat} must throw in a card or pass"
    if len(move.cards) > 1:
        return "throw-ins come one card at a time"
    table = format_cards(view.attacks + view.defences)
    return f"a throw-in must match a rank on the table ({table})"
