"""Shortens one line around the part that names its error."""

import re

from pi_dogged.domain.check_output.clues import focus

_CUT = " … "
# Secrets are masked later, by their form, and half of one no longer has it. So cuts fall on white space,
# or else on punctuation that keys do not contain.
_BREAKS = (r"\s", r"[^\w+/=.~-]")


def shorten(line: str, limit: int) -> str:
    """At most `limit` bytes: the line's start, its error and its end."""
    if len(line.encode()) <= limit:
        return line
    room = limit - 2 * len(_CUT.encode())
    at = focus(line)
    lead = ""
    if len(line[:at].encode()) > room // 3:
        at -= len(_suffix(line[:at], room // 6))
        lead = _prefix(line[:at], room // 6) + _CUT
        line = line[at:]
    room -= len(lead.encode())
    if len(line.encode()) <= room:
        return (lead + line).strip()
    body = _prefix(line, room * 3 // 4)
    if len(body) <= focus(line):
        body = _clip(line, room * 3 // 4)
    end = _suffix(line[len(body) :], room - len(body.encode()))
    return (lead + body + _CUT + end).strip()


def _prefix(text: str, size: int) -> str:
    """The longest start of `text`, within `size` bytes, that ends between tokens."""
    clipped = _clip(text, size)
    if clipped == text:
        return text
    kept = ""
    for pattern in _BREAKS:
        breaks = [match.start() for match in re.finditer(pattern, text[: len(clipped) + 1])]
        kept = text[: breaks[-1]] if breaks else kept
        if len(kept) > len(clipped) // 2:
            break
    return kept


def _suffix(text: str, size: int) -> str:
    return _prefix(text[-size - 1 :][::-1], size)[::-1]


def _clip(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")
