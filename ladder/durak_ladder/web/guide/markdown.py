"""Pages that are written in Markdown: the manual, and the organiser's own."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from durak_ladder.settings import Settings
from durak_referee.config_files import small_text

Relink = Callable[[str], str | None]
"""Gives the address for a link as it was written, or None to leave only its words."""


class Heading(NamedTuple):
    level: int
    words: str
    anchor: str


class Prose(NamedTuple):
    html: Markup
    headings: list[Heading]


def about_html(settings: Settings) -> Markup | None:
    """Read each time, so that an edit needs no restart."""
    return _about_html(small_text(Path(settings.about))) if settings.about else None


@lru_cache(maxsize=1)
def _about_html(markdown: str) -> Markup:
    return prose(markdown).html


def prose(markdown: str, relink: Relink = str) -> Prose:
    parser = MarkdownIt("js-default")  # which shows any HTML in it as text
    tokens = parser.parse(markdown)
    headings = _anchor_headings(tokens)
    for token in tokens:
        if token.children:
            _relink(token.children, relink)
        if alignment := token.attrs.pop("style", None):  # which the site's policy forbids
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
    html = parser.renderer.render(tokens, parser.options, {})
    # The keyboard must be able to reach whatever scrolls.
    return Prose(Markup(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)), headings)


def _anchor_headings(tokens: list[Token]) -> list[Heading]:
    """By GitHub's rule, for which the links were written."""
    headings = []
    seen = Counter(["main", "theme", "stale", "deadline"])  # the frame's own
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in inline.children or ())
            plain = re.sub(r"[^\w -]", "", words).lower().replace(" ", "-")
            opening.attrs["id"] = anchor = f"{plain}-{seen[plain]}" if seen[plain] else plain
            seen[plain] += 1
            headings.append(Heading(int(opening.tag[1]), words, anchor))
    return headings


def _relink(inline: list[Token], relink: Relink) -> None:
    is_dead = False
    for token in inline:
        if token.type == "image":
            token.attrs["src"] = relink(str(token.attrs["src"])) or ""
        elif token.type == "link_open":
            address = relink(str(token.attrs["href"]))
            token.attrs["href"] = address or ""
            token.hidden = is_dead = address is None
        elif token.type == "link_close":
            token.hidden = is_dead
