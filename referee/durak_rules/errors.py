"""What the rules refuse."""


class NotationError(ValueError):
    """Text that is not a card, a move or a deck."""


class IllegalMoveError(ValueError):
    """A well-formed move that the position does not allow. The message names the rule."""
