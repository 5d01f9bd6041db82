import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_dogged.domain.sanitize.plain import fenced, plain


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\tb\n\nc é 日本\n", "a\tb\n\nc é 日本\n"),
        ("\x1b[1;31mred\x1b[0m\x1b(B", "red"),
        ("\x9b31mred\x9b0m", "red"),
        ("\x1b]0;title\x07text", "text"),
        ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]0;never closed\nnext", "\nnext"),
        ("\x1bPdata\x1b\\text", "text"),
        ("cut short\x1b[3", "cut short"),
        ("one\r\ntwo\r\r\n", "one\ntwo\n"),
        ("coloured\r\x1b[0m\n", "coloured\n"),
        ("10%\r55%\rdone\n", "done\n"),
        ("10%\r\x1b[K\nnext", "\nnext"),
        ("10%\x1b[2K\x1b[1Gdone", "done"),
        ("wait |\b/\b-\bok", "wait ok"),
        ("a\0b\x07c\x7f", "abc"),
        ("safe\u202egnp.exe\u2066", "safegnp.exe"),
        ("half \ud83d", "half \ufffd"),
    ],
)
def test_leaves_what_a_terminal_would_show(text, shown):
    assert plain(text) == shown


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("\x1b[]\\0;2mKG\r\n\b\x07\x9b\x9d\0 a") | st.characters()))
def test_any_text_comes_out_clean_and_stays_so(text):
    clean = plain(text)

    assert {character for character in clean if unicodedata.category(character) == "Cc"} <= {"\n", "\t"}
    assert plain(clean) == clean


def test_ordinary_text_gets_an_ordinary_fence():
    assert fenced("a `b`\n") == "```\na `b`\n```"


def test_the_fence_outgrows_any_fence_inside():
    assert fenced("```\nx\n`````") == "``````\n```\nx\n`````\n``````"
