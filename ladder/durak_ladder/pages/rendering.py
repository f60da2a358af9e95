"""Renders the templates, and holds the helpers and filters that they use."""

import math
import re
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import UTC, date, datetime, tzinfo
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from pydantic_core import to_json

from durak_ladder.deadline import in_its_zone
from durak_ladder.names import is_removed
from durak_ladder.records.frames import frames_of, shown_names
from durak_referee.result import LEFT, Cause
from durak_referee.text import one_line, printable
from durak_rules.records import Record
from durak_rules.words import outcome_words

HERE = Path(__file__).parent
STATIC = HERE / "static"
_zone: ContextVar[tzinfo] = ContextVar("zone")
"""A page shows all its times in one zone, even those in an imported macro."""


class Scale(NamedTuple):
    """The Elo axis of a chart."""

    low: int
    high: int
    step: int

    @staticmethod
    def covering(values: Sequence[float]) -> "Scale":
        """Returns a scale between two round numbers, with about four steps."""
        least, most = min(values, default=1500) - 1, max(values, default=1500) + 1
        step = next((s for s in (10, 25, 50, 100, 200, 500) if most - least <= 4 * s), 1000)
        return Scale(math.floor(least / step) * step, math.ceil(most / step) * step, step)

    @property
    def ticks(self) -> range:
        return range(self.low, self.high + 1, self.step)

    def at(self, value: float) -> float:
        """Returns how far along the scale a value lies, in percent."""
        return round(100 * min(1, max(0, (value - self.low) / (self.high - self.low))), 2)


def link(path: str, **parameters: object) -> str:
    query = urlencode({key: value for key, value in parameters.items() if value is not None})
    return f"{path}?{query}" if query else path


def bot_path(name: str) -> str:
    return f"/bots/{quote(name, safe='')}"


def final_path(name: str) -> str:
    return f"/finals/{quote(name)}" if name else "/final"


def cause_words(text: str) -> str:
    """Words a forfeit's cause for a reader. The protocol has a bot resign when its code fails."""
    if text == str(LEFT):
        return "gave up"
    return re.sub(rf"\b{Cause.RESIGNED}(?=:|$)", "hit an error", text)


def _percent(share: float, decimals: int = 1) -> str:
    """Rounds an exact half to even, so that two shares of a whole still add up to 100%."""
    steps = round(round(share * 10 ** (2 + decimals), 6))
    return f"{steps / 10**decimals:.{decimals}f}%"


def _moment(moment: datetime) -> str:
    moment = moment.astimezone(_zone.get())
    return f"{_day(moment.date())}, {moment.hour:02}:{moment.minute:02} {moment.tzname()}"


@lru_cache(maxsize=1024)
def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:.1f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.2g} ms"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # A replay is mostly JSON, which this writes five times as fast as the standard library.
    templates.policies["json.dumps_function"] = lambda value, **_: to_json(value).decode()
    cached = lru_cache(maxsize=4096)  # Long lists repeat the same links and macros.
    templates.globals.update(
        link=cached(link),
        final_path=final_path,
        bot_path=cached(bot_path),
        is_removed=is_removed,
        cached=cached,
    )
    templates.filters.update(
        count="{:,}".format,
        elo="{:.0f}".format,
        percent=_percent,
        cause=cause_words,
        best_first=lambda entries: sorted(entries, key=lambda entry: -(entry.score or 0)),
        moment=_moment,
        from_iso=datetime.fromisoformat,
        exact_moment=lambda moment: in_its_zone(moment, _zone.get()),
        duration=_duration,
        printable=printable,
    )
    return templates


def render(template: str, zone: tzinfo = UTC, /, **values: object) -> str:
    _zone.set(zone)
    return _templates().get_template(template).render(values)


def viewer_data(
    number: int, record: Record, analysis: dict[str, object] | str | None
) -> dict[str, object]:
    """Returns what viewer.js shows of a game. `analysis` is the commentary or its address."""
    names = shown_names(record.players)
    cause = f" ({cause_words(one_line(record.cause))})" if record.cause else ""
    return {
        "number": number,
        "players": names,
        "trump": str(record.deck[-1]),
        "losers": record.outcome.losers,
        "frames": frames_of(record, names),
        "ending": f"{outcome_words(record.outcome, names)}{cause}",
        "notes": {move: one_line(text) for move, text in record.notes.items()},
        "analysis": analysis,
    }
