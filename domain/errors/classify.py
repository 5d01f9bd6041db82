"""Which kind an error is. The first rule of the table that fits decides."""

import re
from collections.abc import Container
from typing import NamedTuple

from pi_dogged.domain.errors import phrases as say
from pi_dogged.domain.errors.durations import HOUR, MINUTE
from pi_dogged.domain.errors.kinds import ErrorKind


class Signs(NamedTuple):
    """What is known of an error. The wait comes from its headers or its text."""

    words: str
    status: int | None
    wait_s: float | None


class Rule(NamedTuple):
    """A kind, and the conditions that must all hold for it."""

    kind: ErrorKind
    says: re.Pattern[str] | None = None
    also: re.Pattern[str] | None = None
    unless: re.Pattern[str] | None = None
    status: Container[int | None] | None = None
    wait: tuple[float, float] | None = None

    def fits(self, signs: Signs) -> bool:
        return (
            (self.status is None or signs.status in self.status)
            and (self.wait is None or self.wait[0] <= (signs.wait_s or -1) < self.wait[1])
            and all(phrase.search(signs.words) for phrase in (self.says, self.also) if phrase)
            and not (self.unless and self.unless.search(signs.words))
        )


_BRIEF = (0, 5 * MINUTE)
_LONG = (HOUR, float("inf"))
_ANY = (0, float("inf"))
_SERVER = {408, 409, 421, 423, 424, 425, 498, 499, *range(500, 600)}
_NOT_429 = {None, *range(400, 600)} - {429}

# Words come before status, since providers send one cause under many statuses.
RULES = (
    # Causes that borrow the words of another.
    Rule("context_overflow", say.LARGER_THAN_THE_RATE),
    Rule("transient", say.PASSING_LOOKALIKE),
    Rule("invalid_request", say.BAD_PART, status={None, 400, 422}),
    Rule("context_overflow", say.OVERFLOW, unless=say.THROTTLE, status=_NOT_429),
    # Money that has run out, unless it is said to come back.
    Rule("usage_limit", say.OUT_OF_MONEY, wait=_LONG),
    Rule("billing", say.OUT_OF_MONEY),
    Rule("rate_limit", say.QUOTA_OF_MONEY, unless=say.LONG_WINDOW, wait=_BRIEF),
    Rule("billing", say.QUOTA_OF_MONEY, unless=say.GOOGLE_QUOTA),
    # Limits, told apart by how long they last.
    Rule("usage_limit", say.LIMIT, unless=say.OVERLOAD, wait=_LONG),
    Rule("usage_limit", say.LONG_WINDOW, also=say.LIMIT),
    Rule("rate_limit", say.SHORT_WINDOW, also=say.LIMIT),
    Rule("usage_limit", say.ALLOWANCE),
    Rule("rate_limit", say.QUOTA, wait=_BRIEF),
    Rule("usage_limit", say.QUOTA, unless=say.VAGUE_QUOTA),
    Rule("billing", say.SPENDING, unless=say.THROTTLE),
    Rule("transient", say.OVERLOAD),
    Rule("usage_limit", status={429}, wait=_LONG),
    Rule("rate_limit", say.THROTTLE, status={None, 400, 403, 413, 420, 429, *_SERVER}),
    Rule("rate_limit", say.QUOTA),
    Rule("rate_limit", status={429}),
    Rule("rate_limit", say.LIMIT, status={None, 403}, wait=_ANY),
    # Faults of the request or of its sender. A sign-in that failed on the network is neither.
    Rule("context_overflow", say.TOO_MANY_TOKENS),
    Rule("invalid_request", say.REFUSAL, status={None, 400, 403, 422, 451}),
    Rule("transient", say.NETWORK, status={None, *_SERVER}),
    Rule("auth", say.BAD_CREDENTIALS),
    # Nothing telling was said, so the status decides.
    Rule("auth", status={401, 403, 407}),
    Rule("billing", status={402}),
    Rule("context_overflow", status={413}),
    Rule("transient", status=_SERVER),
    Rule("transient", say.SERVER_FAULT),
    Rule("invalid_request", status=range(400, 500)),
    # No status either.
    Rule("invalid_request", say.BAD_REQUEST),
    Rule("auth", say.FORBIDDEN),
)


def classify(signs: Signs) -> ErrorKind:
    return next((rule.kind for rule in RULES if rule.fits(signs)), "transient")
