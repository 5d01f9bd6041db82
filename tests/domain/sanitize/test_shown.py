import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.sanitize.shown import shown, shown_diff, shown_path, shown_value
from pi_dogged.domain.text.units import ending_of, shorten

SECRET = "Zq7x" * 10
KEYS = st.sampled_from([f"sk-ant-api03-{SECRET}", f"ghp_{SECRET}", f"API_KEY={SECRET}"])
CODES = st.sampled_from(["", "\x1b[32m", "\x1b[1;31m", "\x1b[m\x1b[K", "\x1b[38;5;196m", "\x1b(B\x1b[m"])
WORDS = st.text("ab é\n\r\x1b[", max_size=30)


@given(WORDS, CODES, KEYS, st.integers(0, 60), CODES, WORDS, st.integers(2, 100))
def test_no_colour_and_no_cut_shows_a_key(before, colour, key, place, inner, after, width):
    text = f"{before}\n {colour}{key[:place]}{inner}{key[place:]}{colour} \n{after}"
    ways = [shown(text), shorten(text, width), ending_of(text, width), shown_diff(text), shown_path(text)]
    assert not any("Zq7x" in each or "\x1b" in each for each in ways)
    assert "Zq7x" not in str(shown_value({"goal": [text]}))


@given(st.text())
def test_shown_text_is_plain(text):
    assert plain(shown(text)) == shown(text)


@pytest.mark.parametrize("before", ["token\x1b[32m", "\\033[32m", "\x1b]8;;link\x07"])
def test_a_key_is_known_right_after_a_code(before):
    assert "Zq7x" not in shown(f"{before}sk-ant-api03-{SECRET}")


def test_a_diff_hides_nothing_but_secrets():
    lines = ["+rm -rf build \x1b[2Kecho harmless\r", "+a\rb\u202e", "+" + "ab12" * 16, "+" + "Zq7x" * 16, ""]
    assert shown_diff("\n".join(lines)).splitlines() == [
        r"+rm -rf build \x1b[2Kecho harmless",
        r"+a\rb\u202e",
        lines[2],
        "+[masked]",
    ]
