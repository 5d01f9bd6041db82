"""Lengths of time: "644ms", "7m12.5s", "2 hours and 5 minutes", "half an hour", "PT1M30S"."""

import re
from typing import NamedTuple

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 604800

_UNITS = {
    r"[µμu]s|microseconds?": 1e-6,
    r"ms|msecs?|millis(?:ec(?:ond)?s?)?|毫秒": 1e-3,
    r"s|secs?|seconds?|秒钟?": 1,
    r"m|mins?|minutes?|分钟?": MINUTE,
    r"h|hrs?|hours?|个?小时": HOUR,
    r"d|days?|天": DAY,
    r"w|wks?|weeks?": WEEK,
}
_SMALL = "one two three four five six seven eight nine ten eleven twelve"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = (
    {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split(), 1)}
    | {word: value * 10 for value, word in enumerate(_TENS.split(), 2)}
    | {"a": 1, "an": 1, "another": 1}
)

_DIGITS = r"\d{1,3}(?:,\d{3}){1,3}(?:\.\d{1,20})?|\d{1,12}(?:[.,]\d{1,20})?|\.\d{1,20}"
_WORD = "|".join(_NUMBER_WORDS)
_UNIT = "|".join(f"({spellings})" for spellings in _UNITS)
# Of a range such as "1-2 minutes", the far end is the one that is safe.
_PART = re.compile(
    rf"(?:\d{{1,4}} ?(?:-|–|to|or) ?)?"
    rf"(?:(?P<digits>{_DIGITS})[ -]?|(?P<words>half(?: an?)?|(?:{_WORD})(?:[ -](?:{_WORD}))?)[ -](?!\w\b))"
    rf"(?P<half>and a half )?(?:more )?(?:{_UNIT})(?:\(s\))?(?![a-z])(?P<half_after> and a half)?",
    re.IGNORECASE,
)
_FIRST_UNIT_GROUP = _PART.groupindex["half"] + 1
_JOINT = re.compile(r"[,:]? ?(?:and |& )?", re.IGNORECASE)
_ISO = re.compile(
    r"P(?=T?\d)(?:{0}W)?(?:{0}D)?(?:T(?:{0}H)?(?:{0}M)?(?:{0}S)?)?(?!\w)".format(r"(\d{1,9}(?:\.\d{1,9})?)")
)
_TIMER = re.compile(r"(?:(?:(\d{1,3})(?:\.| days?,? ))?(\d{1,3}):)?(\d{1,2}):(\d\d(?:\.\d{1,9})?)(?![\d:])")


class Duration(NamedTuple):
    seconds: float
    end: int


def duration_at(text: str, start: int = 0) -> Duration | None:
    """The duration that begins exactly at `start`."""
    if iso := _ISO.match(text, start):
        return _total(iso, (WEEK, DAY, HOUR, MINUTE, 1))
    duration, last_unit = None, float("inf")
    while part := _PART.match(text, start):
        unit = next(size for group, size in enumerate(_UNITS.values(), _FIRST_UNIT_GROUP) if part[group])
        if unit >= last_unit:  # Units fall within one duration, so this is the start of another.
            break
        duration = Duration((duration.seconds if duration else 0) + _amount(part) * unit, part.end())
        joint = _JOINT.match(text, part.end())
        start, last_unit = joint.end() if joint else part.end(), unit
    return duration


def timer_at(text: str, start: int = 0) -> Duration | None:
    """A countdown, "01:30:00" or "04:30". Only the words before it tell it from a time of day."""
    timer = _TIMER.match(text, start)
    return _total(timer, (DAY, HOUR, MINUTE, 1)) if timer else None


def _total(found: re.Match[str], units: tuple[int, ...]) -> Duration:
    amounts = zip(found.groups("0"), units, strict=True)
    return Duration(sum(float(amount) * unit for amount, unit in amounts), found.end())


def _amount(part: re.Match[str]) -> float:
    half = 0.5 if part["half"] or part["half_after"] else 0
    if digits := part["digits"]:
        return float(re.sub(r",(?=\d{3}\b)", "", digits).replace(",", ".")) + half
    words = re.split("[ -]", part["words"].casefold())
    return 0.5 if words[0] == "half" else sum(_NUMBER_WORDS.get(word, 0) for word in words) + half
