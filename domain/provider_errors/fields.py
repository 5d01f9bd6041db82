"""Waits given as a named value: a header, or a field at any depth of a body."""

import re

from pi_dogged.domain.provider_errors.durations import HOUR, MINUTE, duration_at, timer_at
from pi_dogged.domain.provider_errors.moments import Clock, moment_at

# The value is only looked at, so that a field nested in it is found too.
_FIELD = re.compile(
    r"""(?<![\w-])([\w-]{4,60}+)["']?(?: ?[:=] ?|(?= \{))"""
    r"""(?: ?\{ ?"?seconds"?: ?)?\[?["']?(?=([^"'{}]{1,60}))"""
)
_WAIT_NAME = re.compile(
    r"(?:quota|rate|limit|usage|next|estimated|suggested|recommended|seconds|time|until|to)*"
    r"(?:(?:retry|tryagain|available|resumes?|renews?)(?:after|delay|in|at|time|date)|resets?|wait|cooldown"
    r"|backoff|estimatedtime|after(?=seconds|ms)|(?:blocked|limited|locked)until)"
    r"(?:after|delay|in|at|on|time|stamp|date|until|remaining|utc|iso|epoch|unix)*"
    r"(?:ms|millis|milliseconds|s|secs?|seconds|mins?|minutes|hours)?"
)
_NUMBER = re.compile(r"\d{1,12}+(?:\.\d{1,20}+)?+(?![\w:/-]|\.\d| (?:attempts|retries|tries|times|tokens|req))")
_UNIT_ENDINGS = {
    ("ms", "millis", "milliseconds"): 0.001,
    ("min", "mins", "minutes"): MINUTE,
    ("hours",): HOUR,
}


def fields_in(line: str) -> dict[str, str]:
    """Each `name: value` of a plain text, the first of a name, with names in lower case."""
    return {name.lower(): value.strip() for name, value in reversed(_FIELD.findall(line))}


def field_wait(fields: dict[str, str], clock: Clock) -> float | None:
    """Seconds to wait by a field such as `retryDelay` or `resets_at`."""
    stated = [
        (moment_at(value, 0, clock) is not None, -wait)
        for name, value in fields.items()
        if _WAIT_NAME.fullmatch(re.sub("[_-]", "", name)) and (wait := value_wait(name, value, clock)) is not None
    ]
    # A length of time comes before a moment, since it does not need two clocks to agree.
    return -min(stated)[1] if stated else None


def value_wait(name: str, value: str, clock: Clock) -> float | None:
    """Seconds to wait by one value. A bare number is an epoch, or else in the unit of its name."""
    counts_down = re.search(r"(?:after|delay|in|wait)$", name)
    if duration := (counts_down and timer_at(value)) or duration_at(value):
        return duration.seconds
    moment = moment_at(value, 0, clock)
    if moment is not None:
        return moment - clock.now
    if number := _NUMBER.match(value):
        return float(number[0]) * next((unit for end, unit in _UNIT_ENDINGS.items() if name.endswith(end)), 1)
    return None
