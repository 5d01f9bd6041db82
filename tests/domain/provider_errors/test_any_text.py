"""Every text gets an answer."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain.provider_errors.condense import MAX_HEADLINE, MAX_TEXT, condense, headline
from pi_dogged.domain.provider_errors.reading import MAX_WAIT_S, Reading, read_error

NOW = 1791374400
FRAGMENTS = [
    *("try again in ", "resets ", "at ", "until ", '"retry_after":', '"message":"', "429 ", "rate limit "),
    *("0", "12", "31", "99", "9999-12-31", "0001-01-01", "1791374490", "٣", "²", "\u017f", "İ", "\ud83d"),
    *("h", "ms", " days", "pm", "PT", "Feb ", "Monday ", "tomorrow ", "midnight ", "UTC", "Asia/", "an "),
    *(" ", ":", ".", ",", "-", "+", "/", "\\", "\\u", '"', "{", "<html>", "<title>"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)
header_names = st.sampled_from(["retry-after", "ratelimit", "x-ratelimit-reset", "x-ratelimit-remaining"])
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@seeded
@given(texts, st.dictionaries(header_names, texts), st.none() | st.integers(0, 999), texts)
def test_a_wait_is_absent_or_plausible(text, headers, status, zone):
    wait_s = read_error(text, now=NOW, status=status, headers=headers, zone=zone).wait_s
    assert wait_s is None or 0 < wait_s <= MAX_WAIT_S


@seeded
@given(texts)
def test_a_headline_is_short_and_printable(text):
    line = headline(text)
    assert 0 < len(line) <= MAX_HEADLINE
    assert line.isprintable()


@seeded
@given(st.integers(0, 99), st.integers(0, 59), st.integers(1, 59), st.integers(0, 3))
def test_a_wait_survives_any_depth_of_quoting(hours, minutes, seconds, depth):
    text = f'Limit "a" hit.\nRetry in {hours}h{minutes}m{seconds}s'
    for _ in range(depth):
        text = json.dumps({"error": {"message": text}}, indent=1)
    assert read_error(text, now=NOW).wait_s == hours * 3600 + minutes * 60 + seconds


@pytest.mark.parametrize("unit", ["9", " ", "\\", "1h", "wait ", "<html><style", '"message":"', "a_"])
def test_a_megabyte_of_one_thing_does_not_hide_the_wait_after_it(unit):
    text = unit * (1_000_000 // len(unit)) + "</style>. Too many requests, retry in 7s"
    assert read_error(text, now=NOW) == Reading("rate_limit", 7)
    assert len(condense(text)) <= MAX_TEXT
