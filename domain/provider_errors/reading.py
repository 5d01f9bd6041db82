"""Reads a provider's error: what kind it is, and how long it says to wait."""

import re
from collections.abc import Mapping

import msgspec

from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.provider_errors.classify import Evidence, classify
from pi_dogged.domain.provider_errors.condense import condense, relevant_headers
from pi_dogged.domain.provider_errors.durations import DAY
from pi_dogged.domain.provider_errors.fields import field_wait, fields_in
from pi_dogged.domain.provider_errors.headers import limit_reset, retry_after
from pi_dogged.domain.provider_errors.moments import Clock
from pi_dogged.domain.provider_errors.prose import implied_wait, prose_wait
from pi_dogged.domain.provider_errors.sentences import sentences_of
from pi_dogged.domain.provider_errors.unwrap import plain, stated_status
from pi_dogged.domain.provider_errors.zones import CHINA, zone_called

# No plan's limit lasts longer, so a longer wait is a misreading or a placeholder.
MAX_WAIT_S = 366 * DAY

_ZAI_PROVIDER = re.compile(r"\bz[.-]?ai\b|zhipu|bigmodel", re.IGNORECASE)
_ZAI_WORDING = re.compile(
    r'"code": ?"13\d\d"|限额将在'
    r"|(?:limit reached for \d{1,2} hours?|limit exhausted)\. your limit will reset",
    re.IGNORECASE,
)


class Reading(msgspec.Struct, frozen=True):
    kind: ErrorKind
    wait_s: float | None
    """As stated, with no margin. None if no wait is stated, or the stated time is past."""


def read_error(
    text: str,
    *,
    now: float,
    status: int | None = None,
    headers: Mapping[str, str] | None = None,
    zone: str = "UTC",
    provider: str = "",
) -> Reading:
    """Reads any text, in linear time, and never raises.

    `now` is in epoch seconds, and `zone` is the IANA zone for a time that names none. `status` and
    `headers` are those of the last response, which is a success if the stream broke later.
    """
    line = plain(condense(text))
    in_china = _ZAI_PROVIDER.search(provider) or _ZAI_WORDING.search(line)
    clock = Clock(now, CHINA if in_china else zone_called(zone))
    fields = fields_in(line)
    # Gateways quote the provider's headers in the body.
    headers = relevant_headers(fields) | relevant_headers(headers or {})
    stated = [_ahead(retry_after(headers, clock)), _text_wait(line, fields, clock)]
    evidence = Evidence(
        text=sentences_of(line),
        status=stated_status(line) or (status if status and status >= 400 else None),
        wait_s=max(filter(None, stated), default=None),
    )
    kind = classify(evidence)
    # Reset headers come with every response, and times with many texts: they are a wait only under a limit.
    if evidence.wait_s is None and kind in ("rate_limit", "usage_limit"):
        evidence = evidence._replace(wait_s=_ahead(limit_reset(headers, clock) or implied_wait(line, clock)))
        kind = classify(evidence) if kind == "rate_limit" else kind
    return Reading("context_overflow" if _is_bodiless_overflow(line, provider) else kind, evidence.wait_s)


def _text_wait(line: str, fields: dict[str, str], clock: Clock) -> float | None:
    by_field, by_prose = _ahead(field_wait(fields, clock)), _ahead(prose_wait(line, clock))
    # A field is the more exact, unless it is the sentence's figure without its fraction.
    if by_field and by_prose and 0 < by_prose - by_field < 1:
        return by_prose
    return by_field or by_prose


def _ahead(wait_s: float | None) -> float | None:
    return round(wait_s, 9) if wait_s is not None and 0 < wait_s <= MAX_WAIT_S else None


def _is_bodiless_overflow(line: str, provider: str) -> bool:
    """Cerebras answers an overlong prompt with a bare 400."""
    return provider in ("", "cerebras") and line.startswith("400 status code (no body)")
