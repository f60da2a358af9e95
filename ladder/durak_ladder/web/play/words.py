"""The words in which the table addresses the visitor."""

import re
from datetime import timedelta

from durak_ladder.deadline import in_words
from durak_rules import Move, Phase, View
from durak_rules.illegal import broken_rule

YOU = "You"
_IRREGULAR = {"is": "are", "has": "have", "does": "do", "passes": "pass"}
_YOU_DO = re.compile(rf"\b{YOU} (\w+s)\b")


def to_you(text: str) -> str:
    """Turns sentences about the player named "You" into the second person.

    >>> to_you("You picks up 4 cards; greedy draws 2 cards; You is out")
    'You pick up 4 cards; greedy draws 2 cards; you are out'
    >>> to_you("You shows the lowest trump, 6H, and leads")
    'You show the lowest trump, 6H, and lead'
    """
    if text.startswith(f"{YOU} "):
        text = text.replace(", and leads", ", and lead")
    text = _YOU_DO.sub(lambda verb: f"{YOU} {_IRREGULAR.get(verb[1], verb[1][:-1])}", text)
    return re.sub(rf"(?<= ){YOU}(?= )", YOU.lower(), text)


def prompt(view: View) -> str:
    has_cards = any(move.cards for move in view.legal_moves)
    if view.phase is Phase.LEAD:
        return "Lead a card, or several of one rank."
    if view.phase is Phase.DEFEND:
        attack = view.attacks[len(view.defences)]
        return f"Beat {attack}, or take." if has_cards else f"You cannot beat {attack}: take."
    if has_cards:
        return "Throw in a matching rank, or pass."
    return "You have nothing to throw in: pass."


def refusal(view: View, move: Move) -> str:
    words = to_you(broken_rule(view, move).replace(f"seat {view.seat}", YOU))
    return words.replace("; it holds", "; you hold")


def idle_words(seconds: int) -> str:
    if seconds % 60:
        return f"{seconds:,} second{'s' * (seconds != 1)}"
    return in_words(timedelta(seconds=seconds))
