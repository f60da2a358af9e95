"""Lines of text with their cards in colour."""

from durak_cli.terminal import console
from durak_referee.text import printable

# A white face keeps the black suits readable on a dark terminal.
_STYLES = {"DH": "red on bright_white", "CS": "black on bright_white"}


def say_cards(text: str, style: str | None = None) -> None:
    """Like `terminal.say`, with each card in the colour of its suit."""
    from rich.text import Text

    line = Text(printable(text), style=style or "")
    for suits, colour in _STYLES.items():
        line.highlight_regex(rf"\b(?:[6-9TJQKA]|10)[{suits}]\b", f"not bold not dim {colour}")
    console().print(line)
