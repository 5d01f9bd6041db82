"""Times on the page, in the zone of the machine that writes it."""

from datetime import datetime

_DAY = 86_400
_LAST_DAY = 253_402_128_000  # An imported file can claim any time.


def local(time: float) -> datetime:
    return datetime.fromtimestamp(min(max(time, _DAY), _LAST_DAY)).astimezone()


def clock(time: float, pattern: str = "%H:%M") -> str:
    return local(time).strftime(pattern)


def day(time: float) -> str:
    moment = local(time)
    return f"{moment:%a} {moment.day} {moment:%b}"


def when(time: float) -> str:
    return f"{day(time)}, {clock(time)}"


def period(start: float, end: float) -> str:
    first, last = (f"{day(time)} {local(time).year}" for time in (start, end))
    if first != last:
        return f"{when(start)} – {last}, {clock(end, '%H:%M %Z')}"
    return f"{first}, " + " – ".join(dict.fromkeys([clock(start), clock(end)])) + clock(end, " %Z")
