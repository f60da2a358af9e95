"""Renders the pages that are written in Markdown: the manual, and the organiser's About."""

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
"""A function that gives the address for a link as it was written, or None to unlink its words."""


class Heading(NamedTuple):
    level: int
    words: str
    anchor: str


class RenderedMarkdown(NamedTuple):
    html: Markup
    headings: list[Heading]


def about_html(settings: Settings) -> Markup | None:
    """Returns the organiser's page. Its file is read each time, so an edit needs no restart."""
    return _about_html(small_text(Path(settings.about))) if settings.about else None


@lru_cache(maxsize=1)
def _about_html(markdown: str) -> Markup:
    return render_markdown(markdown).html


def render_markdown(markdown: str, relink: Relink = str) -> RenderedMarkdown:
    parser = MarkdownIt("js-default")  # This preset shows raw HTML as text.
    tokens = parser.parse(markdown)
    headings = _anchor_headings(tokens)
    for token in tokens:
        if token.children:
            _relink(token.children, relink)
        # The site's content security policy forbids the inline style that aligns a column.
        if alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
    html = parser.renderer.render(tokens, parser.options, {})
    # The keyboard must be able to reach whatever scrolls.
    html = re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)
    return RenderedMarkdown(Markup(html), headings)


def _anchor_headings(tokens: list[Token]) -> list[Heading]:
    """Gives each heading the id that GitHub would, as the manual's links are written for GitHub."""
    headings = []
    seen = Counter(["main", "theme", "stale", "deadline"])  # base.html uses these ids.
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
