"""What is journaled and shown of an error."""

import json

import pytest

from pi_dogged.domain.provider_errors.condense import MAX_TEXT, condense, headline
from pi_dogged.domain.provider_errors.reading import Reading, read_error
from pi_dogged.domain.sanitize.masking import mask

TRACE = "".join(f"    at retryRequest (/srv/limiter/wait.js:{line}:7)\n" for line in range(2000))
ADVICE = "Weekly usage limit reached. It resets in 2 hours and 5 minutes.\n"


def test_a_short_text_is_kept_whole():
    assert condense(ADVICE) == ADVICE


@pytest.mark.parametrize(
    "text",
    [
        ADVICE + TRACE,
        TRACE + ADVICE,
        TRACE + ADVICE + TRACE,
        "".join(f"waiting for worker {n}\n" for n in range(2000)) + ADVICE + TRACE,
        "try again in " * 9000 + ADVICE + TRACE,
        f"<html><style>{'p{top:0}' * 9000}</style><p>{ADVICE}</p><script>{TRACE}</script></html>",
    ],
    ids=["start", "end", "middle", "after a log", "after empty advice", "page"],
)
def test_a_long_text_reads_the_same_from_the_journal(text):
    journaled = mask(condense(text))
    assert len(journaled) <= MAX_TEXT
    assert read_error(journaled, now=0) == read_error(text, now=0) == Reading("usage_limit", 7500)


def test_a_cut_leaves_no_piece_of_a_key():
    key = "gsk_" + "Zq7" * 17
    assert "Zq7" not in mask(condense(f"{key} " * 1000))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("socket hang up", "socket hang up"),
        ('429: {"type":"x","message":"Easy there"}', "429 Easy there"),
        (json.dumps({"message": json.dumps({"code": 503, "message": 'No "a"\nb'})}), '503 No "a" b'),
        ('{"message":"Relay failed","metadata":{"raw":"Host is asleep"}}', "Host is asleep"),
        ("Error code: 401 - {'error': {'message': 'Wrong key'}}", "401 Wrong key"),
        ('500 {"message":"Cut off in the mid', "500 Cut off in the mid"),
        ("502 <html><head><title>Gateway &amp; co</title></head><body>Sorry", "502 Gateway & co"),
        ("\x1b[31mred\x1b[0m\x07\n alert", "red alert"),
        (r"No file C:\tools\new.json", r"No file C:\tools\new.json"),
        ("  ", "Unknown error"),
        ("x" * 500, "x" * 99 + "…"),
    ],
)
def test_a_headline_is_one_readable_line(text, line):
    assert headline(text) == line
