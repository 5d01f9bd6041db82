"""Waits stated in response headers."""

import json

import pytest

from pi_dogged.domain.provider_errors.condense import MAX_HEADERS, relevant_headers
from pi_dogged.domain.provider_errors.reading import Reading, read_error

NOW = 1791374400  # 2026-10-07 12:00 UTC


def read(headers, text="429 no", status=429):
    return read_error(text, now=NOW, status=status, headers=headers)


def limit(name, *, left, reset, size=1000):
    aspects = {"limit": size, "remaining": left, "reset": reset}
    return {f"x-ratelimit-{aspect}-{name}": str(value) for aspect, value in aspects.items()}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "30"}, 30),
        ({"retry-after": "Wed, 07 Oct 2026 12:02:00 GMT"}, 120),
        ({"retry-after": "Wed, 07 Oct 2026 11:00:00 GMT"}, None),
        ({"retry-after": "2", "retry-after-ms": "1250"}, 1.25),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-5"}, None),
        ({"x-ratelimit-reset": str(NOW + 40)}, 40),
        ({"x-ratelimit-reset": str((NOW + 40) * 1000)}, 40),
        ({"ratelimit-remaining": "0", "ratelimit-reset": "17"}, 17),
        ({"ratelimit": '"default";r=0;t=17'}, 17),
        ({"anthropic-ratelimit-input-tokens-reset": "2026-10-07T12:00:09Z"}, 9),
    ],
)
def test_each_form_of_header_is_read_and_kept(headers, seconds):
    assert read(headers).wait_s == seconds
    assert relevant_headers(headers) == headers


def test_the_reset_is_that_of_the_limit_that_is_used_up():
    assert read(limit("requests", left=900, reset="6m0s") | limit("tokens", left=0, reset="8s")).wait_s == 8


def test_of_two_used_up_limits_the_later_reset_counts():
    assert read(limit("requests", left=0, reset="6m0s") | limit("tokens", left=0, reset="8s")).wait_s == 360


def test_a_nearly_spent_limit_counts_and_an_ample_one_does_not():
    assert read(limit("tokens", left=30, reset="8s")).wait_s == 8
    assert read(limit("tokens", left=900, reset="8s")).wait_s is None


def test_a_plans_spent_window_makes_a_usage_limit():
    headers = {
        "anthropic-ratelimit-unified-5h-status": "rejected",
        "anthropic-ratelimit-unified-5h-reset": str(NOW + 7200),
        "anthropic-ratelimit-unified-7d-status": "allowed_warning",
        "anthropic-ratelimit-unified-7d-reset": str(NOW + 400_000),
        "anthropic-ratelimit-unified-overage-status": "rejected",
        "anthropic-ratelimit-unified-overage-reset": str(NOW + 900_000),
    }
    assert read(headers) == Reading("usage_limit", 7200)


def test_reset_headers_are_no_wait_when_a_stream_breaks():
    headers = limit("tokens", left=0, reset="8s")
    assert read(headers, text="socket hang up", status=200) == Reading("transient", None)


def test_the_longer_of_retry_after_and_the_text_counts():
    assert read({"retry-after": "5"}, text="Try again in 20s").wait_s == 20
    assert read({"retry-after": "50"}, text="Try again in 20s").wait_s == 50


def test_headers_quoted_in_the_body_are_read():
    quoted = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str((NOW + 25) * 1000)}
    assert read({}, text=json.dumps({"error": {"metadata": {"headers": quoted}}})).wait_s == 25


def test_no_credential_or_oversized_header_is_kept():
    headers = {"set-cookie": "a=b", "authorization": "x", "x-ratelimit-key": "k", "retry-after": "9" * 500}
    assert relevant_headers(headers) == {}


def test_a_flood_of_headers_does_not_crowd_out_retry_after():
    kept = relevant_headers({f"x-ratelimit-{n}-reset": "1" for n in range(500)} | {"retry-after": "3"})
    assert (len(kept), kept["retry-after"]) == (MAX_HEADERS, "3")
