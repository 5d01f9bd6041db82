"""Points in time: "2026-08-01T00:00Z", "Oct 9, 10:30am (Asia/Tokyo)", "tomorrow at 9am", an epoch."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from pi_dogged.domain.provider_errors.durations import DAY
from pi_dogged.domain.provider_errors.zones import ZONE, zone_written

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d:]| ?[ap]m)"
_YEAR = r"(?:,?[ -](?P<year>\d{4})(?!\d))?"
_SECOND = r"(?::(?P<second>\d\d(?:\.\d{1,9})?))?"

# A moment is a run of these, in any order.
_PIECES = [
    re.compile(rf"(?:[ ,(\[]{{1,3}}(?:(?:at|on|the|around) ){{0,2}}|(?<=\d)T|_)?(?:{piece})", re.IGNORECASE)
    for piece in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<month>0?\d|1[0-2])/(?P<day>\d\d?)/(?P<year>\d{4})",
        r"(?P<day>\d\d?)[/.](?P<month>\d\d?)[/.](?P<year>\d{4})",
        rf"{_MONTH} {_DAY}{_YEAR}",
        rf"{_DAY}(?: of |[ -]){_MONTH}{_YEAR}",
        rf"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d){_SECOND})? ?(?P<meridiem>[ap])\.?m\b\.?",
        rf"(?P<hour>\d\d?):(?P<minute>\d\d){_SECOND}(?!\d)",
        r"(?:12 )?(?P<named_hour>midnight|noon|midday)\b",
        r"(?P<relative>today|tonight|tomorrow)\b",
        r"(?:(?:start|beginning|first(?: day)?|1st) of )?(?:the )?(?P<new_month>next month)\b",
        rf"(?P<next>next )?(?P<weekday>{'|'.join(_WEEKDAYS)})(?:s|nes|rs?|ur)?(?:days?)?\b",
        rf"(?P<zone>{ZONE})\)?",
    )
]
_EPOCH = re.compile(r"(?:(?P<ms>[1-9]\d{12})|(?P<s>[1-9]\d{9}(?:\.\d{1,9})?))(?!\w)")

# "Resets 3pm", heard at 15:00:20, is a slow clock's word for now, not for tomorrow.
_JUST_PASSED_S = 120


class Clock(NamedTuple):
    """When an error is read, and the zone of a time that names none."""

    now: float
    zone: tzinfo


def moment_at(text: str, start: int, clock: Clock) -> float | None:
    """The epoch seconds of the moment that begins exactly at `start`. It may be past."""
    if epoch := _EPOCH.match(text, start):
        return float(epoch["s"] or int(epoch["ms"]) / 1000)
    said = _pieces(text, start)
    if not said.keys() - {"zone", "relative"} and said.get("relative") != "tomorrow":
        return None
    try:
        return _first_occurrence(said, clock)
    except (ValueError, OverflowError, OSError):  # Such as 30 February, 25:00 or UTC+99.
        return None


def _pieces(text: str, start: int) -> dict[str, str]:
    said: dict[str, str] = {}
    while found := next(filter(None, (piece.match(text, start) for piece in _PIECES)), None):
        piece = {name: value for name, value in found.groupdict().items() if value}
        if piece.keys() & said.keys() or (not said and "zone" in piece):
            break
        said |= {name: value if name == "zone" else value.lower() for name, value in piece.items()}
        start = found.end()
    return said


def _first_occurrence(said: dict[str, str], clock: Clock) -> float | None:
    zone = zone_written(said["zone"], clock.zone) if "zone" in said else clock.zone
    today = datetime.fromtimestamp(clock.now, zone).date()
    time_of_day = _time_of_day(said)
    latest = None
    for day in _days(said, today):
        local = datetime.combine(day, time(), zone) + time_of_day
        # When clocks go back a time comes twice. When they skip it, the first reading is the later.
        latest = local.timestamp()
        if latest < clock.now - _JUST_PASSED_S:
            latest = max(latest, local.replace(fold=1).timestamp())
        if latest >= clock.now - _JUST_PASSED_S:
            break
    return latest


def _time_of_day(said: dict[str, str]) -> timedelta:
    if said.get("named_hour") == "midnight":
        return timedelta(days=said.get("relative") in ("today", "tonight"))
    if "named_hour" in said:
        return timedelta(hours=12)
    hour, minute, second = (float(said.get(unit, 0)) for unit in ("hour", "minute", "second"))
    if "meridiem" in said and hour <= 12:
        hour = hour % 12 + (12 if said["meridiem"] == "p" else 0)
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
    if minute > 59 or second > 60 or since_midnight.total_seconds() > DAY:
        raise ValueError("not a time of day")
    return since_midnight


def _days(said: dict[str, str], today: date) -> Iterator[date]:
    """The days that the words can mean, earliest first."""
    if "month" in said:
        yield from _dates(said, today)
    elif "new_month" in said:
        yield (today.replace(day=1) + timedelta(days=31)).replace(day=1)
    elif "weekday" in said:
        ahead = (_WEEKDAYS.index(said["weekday"]) - today.weekday()) % 7
        yield today + timedelta(days=ahead or 7 * ("next" in said))
        yield today + timedelta(days=ahead + 7)
    elif said.get("relative") in ("today", "tomorrow"):
        yield today + timedelta(days=said["relative"] == "tomorrow")
    else:
        yield from (today, today + timedelta(days=1))


def _dates(said: dict[str, str], today: date) -> Iterator[date]:
    month = int(said["month"]) if said["month"].isdecimal() else _MONTHS.index(said["month"]) + 1
    if "year" in said:
        yield date(int(said["year"]), month, int(said["day"]))
        return
    for year in (today.year, today.year + 1):
        with suppress(ValueError):
            day = date(year, month, int(said["day"]))
            if (day - today).days < 300:  # Further off, it is last month's date and not next year's.
                yield day
