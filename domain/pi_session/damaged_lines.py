"""All that can be read in one line of a session file, however damaged.

It works on bytes: as text, a line with one emoji in it takes four times the memory.
"""

import codecs
import re
from collections import deque
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from pi_dogged.domain.pi_session.entries import Entry, Header, parse

_UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError)
# Each flaw with what takes its place. A match without the group is sound, and only has to be passed over.
_FLAWS = (
    # JavaScript writes a lone surrogate when it cuts an emoji in half.
    (re.compile(rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"), b"ufffd"),
    (re.compile(rb": ?(NaN|-?Infinity)[,}]"), b"0"),
    (re.compile(rb"(\xef\xbb\xbf)"), b""),
)
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
# Where an entry ends and more follows. Valid JSON has this nowhere, not even in a string.
_SEAM = re.compile(rb'\}(?= *\{ *(?:(?:"?\{)?"\w|"? *$)|, *$)')
_OPENING = re.compile(rb'\{ *"type" *:')
_PADDING = re.compile(rb"[ ,\[\]]*")
_MOST_OPENINGS = 200
_CHUNK = 1024 * 1024


class Damage(Struct, frozen=True):
    cause: str


def read_line(line: bytearray) -> Iterator[Header | Entry | Damage]:
    """A line that cannot be read as it is gets mended in place."""
    found = _read(line)
    if not isinstance(found, Damage):
        yield found
        return
    _mend(line)
    view, start = memoryview(line), 0
    for seam in _SEAM.finditer(line):
        yield from _read_piece(view[start : seam.end()])
        start = seam.end()
    yield from _read_piece(view[start:])


def _read(text: bytearray | memoryview) -> Header | Entry | Damage:
    try:
        return parse(text)
    except RecursionError:
        return Damage("it is nested too deeply")
    except msgspec.ValidationError as error:
        return Damage("a number is too long" if "out of range" in str(error) else "it is no object with a type")
    except _UNREADABLE as error:
        return Damage("it is cut short" if "truncated" in str(error) else "it is not valid JSON")


def _read_piece(piece: memoryview) -> Iterator[Header | Entry | Damage]:
    if _PADDING.fullmatch(piece):
        return
    found = _read(piece)
    if isinstance(found, Damage) and (whole := _entry_at_end(piece)):
        yield Damage("its start is cut short or damaged; the entry at its end is kept")
        found = whole
    yield found


def _entry_at_end(piece: memoryview) -> Header | Entry | None:
    """Pi appends to whatever a crash left. The parts of a message have a type too, but no time."""
    for start in deque((opening.start() for opening in _OPENING.finditer(piece, 1)), _MOST_OPENINGS):
        found = _read(piece[start:])
        if not isinstance(found, Damage) and found.time:
            return found
    return None


def _mend(line: bytearray) -> None:
    """In place, and so byte for byte: a second copy of a long line would double the memory."""
    view, start = memoryview(line), 0
    for pattern, filler in _FLAWS:
        for flaw in pattern.finditer(line):
            if flaw[1]:
                view[flaw.start(1) : flaw.end(1)] = filler.ljust(len(flaw[1]))
    while start < len(view):
        chunk = view[start : start + _CHUNK]
        text, length = codecs.utf_8_decode(chunk, "surrogateescape", start + _CHUNK >= len(view))
        chunk[:length] = text.encode(errors="replace").translate(_CONTROLS_TO_SPACES)  # Bad UTF-8 becomes "?".
        start += length
