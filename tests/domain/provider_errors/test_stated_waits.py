"""Waits stated in an error's text."""

from datetime import datetime

import pytest

from pi_dogged.domain.provider_errors.reading import read_error

MINUTE, HOUR, DAY = 60, 3600, 86400
WEDNESDAY_NOON = "2026-10-07T12:00Z"


def wait(text, at=WEDNESDAY_NOON, **context):
    return read_error(text, now=datetime.fromisoformat(at).timestamp(), **context).wait_s


@pytest.mark.parametrize(
    ("spelling", "seconds"),
    [
        ("250ms", 0.25),
        ("1,500 milliseconds", 1.5),
        ("1,5 s", 1.5),
        ("7m12.5s", 432.5),
        ("1h 2m 3s", 3723),
        ("2 hours and 5 minutes", 7500),
        ("1 day, 3 hours", 27 * HOUR),
        ("2 weeks", 14 * DAY),
        ("about 1.5 hrs", 90 * MINUTE),
        ("~12 min", 720),
        ("3 minute(s)", 180),
        ("an hour", HOUR),
        ("half an hour", 30 * MINUTE),
        ("an hour and a half", 90 * MINUTE),
        ("forty-five seconds", 45),
        ("1-2 minutes", 120),
        ("PT1M30S", 90),
        ("P1DT2H", 26 * HOUR),
        ("01:30:00", 90 * MINUTE),
        ("04:30", 270),
        ("1 day, 2:00:00", 26 * HOUR),
    ],
)
def test_a_duration_is_read_in_any_usual_spelling(spelling, seconds):
    assert wait(f"Busy. Try again in {spelling}.") == seconds


@pytest.mark.parametrize(
    "text",
    [
        "Wait at least 90 seconds",
        "retry after 90",
        "Retry-After: 90",
        "retry with a smaller batch in 90s",
        "This key is blocked for the next 90 seconds",
        "Gave up after 30s. Your window resets in 90s",
        "The server wants a 90s retry delay (max: 60s)",
        "90 seconds until your limit resets",
        "You can post another prompt in 90 secs",
        "Rate limit hit; the bucket wakes in 90s",
        "A slot frees up in 90s",
        "The cluster is unavailable for about 90 seconds",
        '{"retry": {"after_seconds": 90}}',
        "请90秒后重试",
        '{"error":{"retry_after":90}}',
        '{"retryAfterMs": 90000}',
        "{'reset_in_minutes': 1.5}",
        "retry_delay { seconds: 90 }",
        '{"resets_at": 1791374490}',
        '{"resetTime": "1791374490000"}',
        '{"retry_at": "2026-10-07T12:01:30Z"}',
        r'{"message":"{\"error\":\"{\\\"retryDelay\\\":\\n \\\"90s\\\"}\"}"}',
        "limit reached|1791374490",
    ],
)
def test_a_wait_is_found_in_a_sentence_or_a_field(text):
    assert wait(text) == 90


@pytest.mark.parametrize(
    "text",
    [
        "The call timed out after 30000ms",
        "You have hit the 5 hour limit",
        "Wait for your 5 hour limit to reset",
        "Limit: 60 requests in 1 minute",
        "Limits reset every 5 hours",
        "connection reset after 30s",
        "Retry failed after 45 seconds",
        "Giving up on retry after 3 attempts",
        "The counter reset 2 hours ago",
        "Your token expires in 3600 seconds",
        "Try again in a few minutes",
        "Try again a second time",
        "Too many requests in 1 hour",
        "Rate limit reached at 11:45",
        "429 Your plan expires on 2026-12-01",
        "You can only send three requests in a minute",
        "The host has been unavailable for 5 minutes",
        "This model is supported until 2026-12-01",
        '{"timeout_ms": 30000, "retry": 3, "max_retry_delay": 60, "created_at": 1791374490}',
        "Resets at 2026-10-07T11:00:00Z",
        "Resets Sep 30 at 9am",
        "Resets at 2026-02-30 10:00",
        "Resets at 25:99",
        "Retry in 0s",
        "Retry in 9999 days",
    ],
)
def test_a_time_that_is_not_a_wait_is_none(text):
    assert wait(text) is None


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("at 2026-10-08T01:02:03.500+02:00", "2026-10-07T23:02:03.5Z"),
        ("on 2026-11-01", "2026-11-01T00:00Z"),
        ("at 2026-10-08 09:00:00 UTC+8", "2026-10-08T01:00Z"),
        ("on Thu, 08 Oct 2026 07:28:00 GMT", "2026-10-08T07:28Z"),
        ("Oct 9, 10:30am (Asia/Tokyo)", "2026-10-09T01:30Z"),
        ("at 4 p.m. on the 9th of October", "2026-10-09T16:00Z"),
        ("on 10/9/2026, 1:05:00 PM", "2026-10-09T13:05Z"),
        ("Jan 2", "2027-01-02T00:00Z"),
        ("tomorrow at 9am", "2026-10-08T09:00Z"),
        ("Monday 08:00 PST", "2026-10-12T16:00Z"),
        ("Wednesday 9am", "2026-10-14T09:00Z"),
        ("at midnight UTC", "2026-10-08T00:00Z"),
        ("at midnight Pacific Time", "2026-10-08T07:00Z"),
        ("at 12am", "2026-10-08T00:00Z"),
        ("at 11:00", "2026-10-08T11:00Z"),
        ("at 18:00 GMT+5:30", "2026-10-07T12:30Z"),
        ("at the start of next month", "2026-11-01T00:00Z"),
    ],
)
def test_a_moment_is_its_next_occurrence(words, moment):
    expected = datetime.fromisoformat(moment) - datetime.fromisoformat(WEDNESDAY_NOON)
    assert wait(f"Your limit resets {words}.") == expected.total_seconds()


def test_a_time_with_no_zone_is_in_the_machines_zone():
    assert wait("resets 3pm", zone="Europe/Paris") == HOUR


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "../x", "Europe"])
def test_an_unknown_machine_zone_is_utc(zone):
    assert wait("resets 3pm", zone=zone) == 3 * HOUR


def test_zai_times_are_in_china_whether_known_by_name_or_by_code():
    text = "Back at full quota: reset at 2026-10-07 22:00:00"
    assert wait(text, provider="zai") == 2 * HOUR
    assert wait(f'{{"code":"1310","message":"{text}"}}') == 2 * HOUR
    assert wait(text) == 10 * HOUR


def test_a_wait_across_a_change_of_clocks_is_in_real_hours():
    assert wait("resets 9am (America/New_York)", at="2026-03-07T21:00-05:00") == 11 * HOUR
    assert wait("resets 9am (America/New_York)", at="2026-10-31T21:00-04:00") == 13 * HOUR


def test_a_time_that_comes_twice_is_the_one_still_ahead():
    assert wait("resets 1:30am (America/New_York)", at="2026-11-01T01:45-04:00") == 45 * MINUTE


def test_a_time_of_day_that_has_only_just_passed_is_not_tomorrow():
    assert wait("resets 12pm", at="2026-10-07T12:00:20Z") is None


def test_a_field_beats_a_rounded_sentence():
    assert wait('{"message":"Resets in 2 hours","resets_in_seconds":6100}') == 6100


def test_a_sentence_beats_a_field_that_dropped_its_fraction():
    assert wait('{"message":"Retry in 12.75s","retryDelay":"12s"}') == 12.75
