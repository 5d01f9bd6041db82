"""How the kinds of error are told apart."""

import pytest

from pi_dogged.domain.provider_errors.reading import read_error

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
        '{"type":"invalid_request_error","message":"Capacity for this tier is exceeded"}',
        "429 上游已饱和",
        "429 Our GPUs: insufficient resources",
        "429 Heavy load, so your request exceeds the size allowed. Retry in 9s",
        "400 The upstream connection was reset",
        "401 The sign-in service is temporarily unavailable",
        "The model generated invalid tool arguments",
        "The request exceeded its processing time",
        "It broke. Check your API key if that goes on",
    ],
    "rate_limit": [
        '429: {"message":"no"}',
        "ThrottlingException: too many tokens",
        "Quota exceeded for input_tokens_per_minute",
        "Rate limit hit. Add a payment method at https://example.test/billing to raise it",
        "Check your plan and billing details. Retry in 12s",
        "Your quota will reset after 9s",
        "Every key is cooling down",
        "Too many tokens, please wait",
        "We are limiting requests (not your usage limit)",
        "Your plan allows only 2 concurrent calls; buy credits for more",
        "All accounts exhausted their quota (reset after 5m)",
        "You exceeded your current quota. See https://help.aliyun.com/errors",
        "Rate limit: high demand, so you are limited to 8 requests per minute",
        "请求过于频繁",
        "Zu viele Anfragen",
    ],
    "usage_limit": [
        '{"type":"PlanUsageLimitError"}',
        "429 Over the limit on tokens per day (TPD). Try again in 7m12.5s",
        '429 {"status":"RESOURCE_EXHAUSTED","quotaId":"RequestsPerDayPerProject","retryDelay":"20s"}',
        "403 Weekly limit used up; buy more credits or sit tight",
        "Rate limited. Retry after 7200 seconds",
        "Out of credits until they renew in 3 days",
        '402 {"message":"Free quota used. Resets in 2 hours. Top up for more","type":"insufficient_quota"}',
        '{"message":"Every key is cooling down","reset_seconds":90000}',
        "Your daily credits are spent",
        "403 Usage limit reached for this billing cycle",
        "The token limit for this period was reached",
        "今日额度已用完",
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
        "The SSO session of this profile has expired",
        "This caller doesn't have permission",
        "Your organization has disabled subscription access",
        "400 Your country is not supported",
        "401 Bad credentials. If you are out of credits, see billing",
        "密钥无效",
        "401 This key has no budget and was revoked",
        "That API key belongs to nobody",
    ],
    "billing": [
        "402 Nope",
        '429 {"code":"insufficient_quota"}',
        "400 Insufficient Balance",
        "403 This team has no credits",
        "Your trial is over.",
        "A credit card is required",
        "403 Your team doesn't have any credits",
        "429 The account is suspended: unpaid invoices",
        "402 Prompt tokens exceed what is left: 900 > 50",
        "The monthly spending cap was reached",
        "The payment bounced",
        "Out of quota. See your plan and billing page",
        "Guthaben aufgebraucht",
    ],
    "context_overflow": [
        "413 Nope",
        "400 status code (no body)",
        '400 {"type":"invalid_request_error","code":"context_length_exceeded"}',
        "500 The prompt does not fit in the context window",
        "429 Request too large for m1 on tokens per minute: Limit 6000, Requested 9000",
        "400 input length and `max_tokens` exceed context limit: 900 + 200 > 1000",
        "The model was loaded with a context length of only 4096",
        "ValidationException: expected maxLength: 100, actual: 120",
        "400 You sent 9000 tokens, and the maximum is 8192",
        "400 Nope. Please shorten the conversation",
        "输入过长",
        "The context window is full. Rate limits are fine",
    ],
    "invalid_request": [
        "400 Nope",
        "404 The model m1 does not exist, or you do not have access to it",
        "400 The image exceeds the size allowed",
        "400 max_tokens is too large: 99999",
        "403 The input was flagged by moderation",
        "temperature must be between 0 and 1",
        "The model refused to complete the request",
        "I can't assist with this.",
        "This request was declined as it may cause harm",
        "Provider finish_reason: content_filter",
        "500 The output was blocked as unsafe",
        "500 This template does not support tools",
        "400 max_tokens: 9000 > 4096",
        "400 Missing parameter: the key is required",
        "400 The request body is not valid JSON",
        "Unable to decode the image",
        "模型不存在",
        "400 The max output is 4096 tokens",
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
