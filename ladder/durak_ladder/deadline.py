"""Puts a contest's deadline into words."""

from datetime import datetime, timedelta, timezone, tzinfo


def deadline_words(closes_at: datetime, now: datetime) -> str:
    if now > closes_at:
        return f"Entries closed on {in_its_zone(closes_at)}."
    return f"Entries close on {in_its_zone(closes_at)}, with {in_words(closes_at - now)} left."


def in_its_zone(moment: datetime, zone: tzinfo | None = None) -> str:
    """Writes a time in `zone` or in its own, such as "1 Mar 2027, 23:59 UTC+01:00"."""
    moment = moment.astimezone(zone or zone_of(moment))
    seconds = f":{moment:%S}" if moment.second else ""
    return f"{moment.day} {moment:%b %Y, %H:%M}{seconds} {moment.tzname()}"


def zone_of(moment: datetime | None) -> timezone:
    """Returns a zone that is named by its offset, as a name such as CST has several meanings."""
    return timezone((moment and moment.utcoffset()) or timedelta())


def in_words(time: timedelta) -> str:
    """Writes a duration in its two largest units, rounded down."""
    hours, minutes = divmod(time.seconds // 60, 60)
    units = [(time.days, "day"), (hours, "hour"), (minutes, "minute")]
    largest = units[:2] if time.days else units[1:]
    words = [f"{count:,} {unit}{'s' * (count != 1)}" for count, unit in largest if count]
    return " ".join(words) or "less than a minute"
