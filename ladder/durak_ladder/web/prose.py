"""Pages that are written in Markdown: the rules, and the organiser's own."""

import re
from functools import cache, lru_cache
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

from durak_ladder.settings import Settings
from durak_ladder.web.rendering import HERE
from durak_referee.config_files import small_text


@cache
def rules_html() -> Markup:
    # A wheel has a copy of the page. An editable install runs from the checkout.
    folder = HERE if (HERE / "rules.md").is_file() else HERE.parents[2] / "docs"
    return _html((folder / "rules.md").read_text(encoding="utf-8"))


def about_html(settings: Settings) -> Markup | None:
    """Read each time, so that an edit needs no restart."""
    return _html(small_text(Path(settings.about))) if settings.about else None


@lru_cache(maxsize=1)
def _html(markdown: str) -> Markup:
    html = MarkdownIt("js-default").render(markdown)  # which shows any HTML in it as text
    # The keyboard must be able to reach whatever scrolls.
    return Markup(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html))
