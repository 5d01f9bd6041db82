"""How the kinds of error are told apart."""

import pytest

from pi_dogged.domain.errors.reading import read_error

WORDINGS = {
    "transient": [
        "",
        "something odd happened",
        "read 429 bytes of req_401_x before the peer left",
        "429 Every engine is overloaded",
        "503 invalid_request_error from a dead upstream",
        "Could not refresh the access token: fetch failed",
        "rpc error: context deadline exceeded",
        "403 <html><head><title>Just a moment...</title></head></html>",
        "<html><title>example.test | 522: no answer</title><script>var rateLimit</script></html>",
    ],
    "rate_limit": [
        '429: {"message":"no"}',
        "ThrottlingException: too many tokens",
        "Quota exceeded for input_tokens_per_minute",
        "Rate limit hit. Add a payment method at https://example.test/billing to raise it",
        "Check your plan and billing details. Retry in 12s",
        "Your quota will reset after 9s",
        "Every key is cooling down",
    ],
    "usage_limit": [
        '{"type":"PlanUsageLimitError"}',
        "429 Over the limit on tokens per day (TPD). Try again in 7m12.5s",
        '429 {"status":"RESOURCE_EXHAUSTED","quotaId":"RequestsPerDayPerProject","retryDelay":"20s"}',
        "403 Weekly limit used up; buy more credits or sit tight",
        "Rate limited. Retry after 7200 seconds",
        "Out of credits until they renew in 3 days",
    ],
    "auth": [
        "401 status code (no body)",
        "403 Nope",
        "400 That API key has expired",
        "No API key for provider: acme",
        "No model selected. Use /login first",
        "Unknown provider: unknown",
        "Provider is not configured: acme",
        "Your session ended, please sign in",
    ],
    "billing": [
        "402 Nope",
        '429 {"code":"insufficient_quota"}',
        "400 Insufficient Balance",
        "403 This team has no credits",
        "Your trial is over.",
    ],
    "context_overflow": [
        "413 Nope",
        "400 status code (no body)",
        '400 {"type":"invalid_request_error","code":"context_length_exceeded"}',
        "500 The prompt does not fit in the context window",
        "429 Request too large for m1 on tokens per minute: Limit 6000, Requested 9000",
    ],
    "invalid_request": [
        "400 Nope",
        "404 The model m1 does not exist, or you do not have access to it",
        "400 The image exceeds the size allowed",
        "400 max_tokens is too large: 99999",
        "403 The input was flagged by moderation",
        "temperature must be between 0 and 1",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in WORDINGS for text in WORDINGS[kind]])
def test_a_wording_has_its_kind(kind, text):
    assert read_error(text, now=0).kind == kind


@pytest.mark.parametrize(
    ("status", "kind"),
    [(200, "transient"), (401, "auth"), (402, "billing"), (408, "transient"), (422, "invalid_request")],
)
def test_the_response_status_decides_when_the_text_says_nothing(status, kind):
    assert read_error("Nope", now=0, status=status).kind == kind


def test_a_status_in_the_text_beats_that_of_the_last_response():
    assert read_error("401 Nope", now=0, status=429).kind == "auth"


def test_a_bare_400_is_an_overflow_only_where_cerebras_may_have_sent_it():
    assert read_error("400 status code (no body)", now=0, provider="cerebras").kind == "context_overflow"
    assert read_error("400 status code (no body)", now=0, provider="groq").kind == "invalid_request"
