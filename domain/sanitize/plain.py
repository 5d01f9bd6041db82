"""Text that is safe to print on a terminal or to quote in Markdown."""

import re

# Erasing a line overwrites it with a NUL, which goes with the other control characters afterwards.
_ERASED = "\r\0"
_ERASE_LINE = re.compile(r"\x1b\[[12]K|\r\x1b\[0?[KJ]")
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
# A string sequence (OSC, DCS and the like) ends with its line, so an unclosed one hides little.
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*"
    r"|\x1b[ -/]*[0-~]"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def plain(text: str) -> str:
    """What a terminal would be left showing, with no control characters but newlines and tabs."""
    if "\x1b" in text:
        text = _TO_FIRST_COLUMN.sub("\r", _ERASE_LINE.sub(_ERASED, text))
    text = _ESCAPE.sub("", text)
    if "\r" in text or "\b" in text:
        text = "\n".join(map(_last_drawn, text.split("\n")))
    text = _CONTROL.sub("", text)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def spelled(text: str) -> str:
    """With every control character but newlines and tabs written out, so that none can hide what stands beside it."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def fenced(text: str) -> str:
    """A Markdown code block whose fence is longer than any run of backticks inside it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"


def _last_drawn(line: str) -> str:
    # Backspaces at the very end only move the cursor: nothing is drawn over what they pass.
    line = line.rstrip("\r\b").rpartition("\r")[2]
    if "\b" not in line:
        return line
    shown: list[str] = []
    for character in line:
        if character != "\b":
            shown.append(character)
        elif shown:
            shown.pop()
    return "".join(shown)
