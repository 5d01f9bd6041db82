"""Waits in response headers: Retry-After, and the reset of whichever rate limit is used up."""

import re
from collections import defaultdict
from collections.abc import Mapping

from pi_dogged.domain.provider_errors.fields import value_wait
from pi_dogged.domain.provider_errors.moments import Clock

_ASPECT = re.compile(r"-(limit|remaining|reset|status|utilization|used-percent)(?:-after|-at|-seconds|-ms)*\b")
_STRUCTURED_ASPECTS = {"r": "remaining", "t": "reset"}
# A request can be too big for what is left of a limit. With more than this left, the cause is elsewhere.
_NEARLY_SPENT = 0.25


def retry_after(headers: Mapping[str, str], clock: Clock) -> float | None:
    """Seconds to wait by Retry-After or a vendor's variant of it, the one in milliseconds first."""
    names = sorted((name for name in headers if "retry-after" in name), key=lambda name: name[-3:] != "-ms")
    waits = (value_wait(name, headers[name], clock) for name in names)
    return next((wait for wait in waits if wait is not None), None)


def limit_reset(headers: Mapping[str, str], clock: Clock) -> float | None:
    """Seconds until every used-up limit is back. The others say when they reset too, which is no wait."""
    limits = [
        (_share_left(limit), wait)
        for limit in _limits(headers)
        if "reset" in limit and (wait := value_wait(limit["reset_header"], limit["reset"], clock)) is not None
    ]
    measured = [(left, wait) for left, wait in limits if left is not None and left <= _NEARLY_SPENT]
    if measured:
        return max(measured, key=lambda limit: (-limit[0], limit[1]))[1]
    return min((wait for left, wait in limits if left is None), default=None)


def _limits(headers: Mapping[str, str]) -> list[dict[str, str]]:
    """Headers grouped by the limit that they describe, such as requests, tokens or a 5-hour window."""
    limits: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for header, value in sorted(headers.items()):
        name = header.replace("rate-limit", "ratelimit")
        if name == "ratelimit":
            for aspect, amount in re.findall(r"([a-z]++)=([\d.]++)", value):
                limits[name][_STRUCTURED_ASPECTS.get(aspect, aspect)] = amount
            limits[name]["reset_header"] = name
        # Overage reads "rejected" whenever it is switched off.
        elif "overage" not in name and (found := _ASPECT.search(name)):
            limit = limits[name.replace(found[0], "")]
            limit.setdefault(found[1], value)
            if found[1] == "reset":
                limit.setdefault("reset_header", name)
    return list(limits.values())


def _share_left(limit: dict[str, str]) -> float | None:
    figures = {
        aspect: float(number[0])
        for aspect, value in limit.items()
        if (number := re.match(r"\d{1,15}(?:\.\d{1,15})?", value))
    }
    if "status" in limit:
        return 1 if limit["status"].startswith("allowed") else 0
    if "used-percent" in figures:
        return max(0, 1 - figures["used-percent"] / 100)
    if "utilization" in figures:
        return max(0, 1 - figures["utilization"])
    if "remaining" in figures:
        return figures["remaining"] / (figures.get("limit") or 1)
    return None
