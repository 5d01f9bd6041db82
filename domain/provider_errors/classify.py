"""Which kind an error is. The first rule of the table that fits decides."""

from collections.abc import Container
from typing import NamedTuple

from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.provider_errors import causes as c
from pi_dogged.domain.provider_errors.durations import HOUR, MINUTE
from pi_dogged.domain.provider_errors.sentences import Sentences


class Evidence(NamedTuple):
    """What is known of an error. The wait comes from its headers or its text."""

    text: Sentences
    status: int | None
    wait_s: float | None


class Rule(NamedTuple):
    """A kind, and the conditions that must all hold for it."""

    kind: ErrorKind
    reports: c.Cause | None = None
    advises: c.Cause | None = None
    mentions: c.Cause | None = None
    unless: c.Cause | None = None
    """Like `mentions`, it is looked for in the whole text."""
    status: Container[int | None] | None = None
    wait: tuple[float, float] | None = None

    def fits(self, error: Evidence) -> bool:
        return (
            (self.status is None or error.status in self.status)
            and (self.wait is None or self.wait[0] <= (error.wait_s or -1) <= self.wait[1])
            and (self.reports is None or any(map(self.reports, error.text.report)))
            and (self.advises is None or any(map(self.advises, error.text.advice)))
            and (self.mentions is None or self.mentions(error.text.whole))
            and not (self.unless and self.unless(error.text.whole))
        )


_BRIEF = (0, 5 * MINUTE)
_LONG = (HOUR, float("inf"))
_ANY = (0, float("inf"))
_SERVER = {408, 409, 421, 423, 424, 425, 498, 499, *range(500, 600)}
_BAD_REQUEST = {None, 400, 404, 422}
_NOT_402 = {None, *range(400, 600)} - {402}
_NO_LIMIT = _NOT_402 - {429}
_ANY_LIMIT = c.either(c.THROTTLED, c.SHORT_LIMIT, c.QUOTA_USED, c.OVERLOADED)

# Words come before status, since providers send one cause under many statuses.
RULES = (
    # Causes that borrow the words of another.
    Rule("context_overflow", c.OVER_THE_WHOLE_RATE),
    Rule("transient", c.PASSING_LOOKALIKE),
    Rule("context_overflow", c.CONTEXT_FULL, unless=c.either(c.SHORT_LIMIT, c.LONG_LIMIT), status=_NO_LIMIT),
    Rule("invalid_request", c.BAD_PART, unless=_ANY_LIMIT, status=_BAD_REQUEST),
    Rule("auth", c.BAD_CREDENTIAL, unless=c.PASSING_FAULT, status={401}),
    # What has run out, and whether time brings it back.
    Rule("usage_limit", c.either(c.NO_MONEY, c.NAMES_A_LIMIT, c.THROTTLED), unless=c.OVERLOADED, wait=_LONG),
    Rule("usage_limit", c.LONG_LIMIT, unless=c.OVERLOADED),
    Rule("rate_limit", c.SHORT_LIMIT, unless=c.OVERLOADED),
    Rule("rate_limit", c.SHORT_LIMIT, mentions=c.THROTTLED),
    Rule(
        "rate_limit", c.either(c.QUOTA_USED, c.THROTTLED), unless=c.either(c.OVERLOADED, c.ALLOWANCE_USED), wait=_BRIEF
    ),
    Rule("usage_limit", c.NO_MONEY, mentions=c.term(r"resets?\b|renews\b"), wait=_ANY),
    Rule("billing", c.NO_MONEY),
    Rule("billing", c.PAID_QUOTA_USED, unless=c.either(c.QUOTA_IS_A_RATE, c.GOOGLE_STATUS, c.ALLOWANCE_USED)),
    Rule("usage_limit", c.MONTHLY_LIMIT),
    Rule("billing", c.QUOTA_USED, advises=c.NAMES_THE_BILL, unless=c.either(c.QUOTA_IS_A_RATE, c.GOOGLE_STATUS)),
    Rule("transient", c.OVERLOADED),
    Rule("rate_limit", c.QUOTA_USED, wait=_BRIEF),
    Rule("usage_limit", c.ALLOWANCE_USED, unless=c.CODED_AS_A_RATE),
    Rule("usage_limit", c.NAMES_A_LIMIT, mentions=c.NAMES_A_LONG_SPAN),
    Rule("usage_limit", c.QUOTA_USED, unless=c.QUOTA_IS_A_RATE),
    Rule("usage_limit", status={429}, wait=_LONG),
    Rule("rate_limit", c.THROTTLED, status={None, 400, 403, 413, 420, 429, *_SERVER}),
    Rule("rate_limit", c.QUOTA_USED),
    Rule("billing", advises=c.ASKS_FOR_MONEY, mentions=c.term("account|账户"), status={None, 400, 403, 429}),
    Rule("auth", c.ACCOUNT_SHUT, unless=c.either(c.CONNECTION_FAILED, c.NO_SUCH_MODEL), status=_NOT_402),
    Rule("rate_limit", status={429}),
    Rule("rate_limit", c.NAMES_A_LIMIT, status={None, 403}, wait=_ANY, unless=c.CONNECTION_FAILED),
    # Faults of the request or of its sender. A sign-in that failed on the network is neither.
    Rule("invalid_request", c.REFUSED, unless=c.term("connection refused"), status={None, 400, 403, 422, 451, 500}),
    Rule("transient", c.PASSING_FAULT),
    Rule("transient", c.either(c.CONNECTION_FAILED, c.GARBLED_REPLY), status={None, *_SERVER}, unless=c.NOT_SUPPORTED),
    Rule("rate_limit", c.term("too many"), advises=c.ASKS_TO_WAIT, status={None}),
    Rule("context_overflow", c.INPUT_TOO_BIG, status=_NO_LIMIT),
    Rule("auth", c.BAD_CREDENTIAL, unless=c.NAMES_A_PARAMETER, status={None, 400, 401, 403, 404, 500}),
    Rule("auth", advises=c.ASKS_TO_SIGN_IN, status={None}),
    Rule("invalid_request", c.either(c.NO_SUCH_MODEL, c.NOT_SUPPORTED), status={*_BAD_REQUEST, 500}),
    Rule("auth", c.NO_PERMISSION, status={None, 400}, unless=c.MALFORMED),
    Rule("transient", c.CONNECTION_FAILED, status={400}, unless=c.MALFORMED),
    # No cause was reported, so the advice or the status decides.
    Rule("context_overflow", advises=c.ASKS_FOR_LESS, status=_BAD_REQUEST),
    Rule("rate_limit", advises=c.ASKS_FOR_MONEY, wait=_BRIEF),
    Rule("billing", advises=c.ASKS_FOR_MONEY, status={None, 400, 403}),
    Rule("auth", status={401, 403, 407}),
    Rule("billing", status={402}),
    Rule("context_overflow", status={413}),
    Rule("transient", status=_SERVER),
    Rule("transient", c.SERVER_FAULT, unless=c.MALFORMED),
    Rule("billing", c.ABOUT_MONEY, status={None, 400}, unless=c.MALFORMED),
    Rule("auth", c.ABOUT_CREDENTIALS, status={None, 400}, unless=c.MALFORMED),
    Rule("context_overflow", c.ABOUT_SIZE, status={None, 400}, unless=c.MALFORMED),
    Rule("invalid_request", status=range(400, 500)),
    # No status either.
    Rule("invalid_request", mentions=c.term("invalid request error")),
    Rule("invalid_request", c.MALFORMED, unless=c.SERVER_FAULT),
    Rule("auth", c.NO_PERMISSION),
)


def classify(error: Evidence) -> ErrorKind:
    return next((rule.kind for rule in RULES if rule.fits(error)), "transient")
