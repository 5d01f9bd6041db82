"""A hash of an output that stays the same when only timings and other run-to-run noise change."""

import hashlib
import re

from pi_dogged.domain.ecosystems import ECOSYSTEMS, any_of
from pi_dogged.domain.sanitize.plain import plain

_HEAD_CHARACTERS = 512 * 1024
_HEAD_RAW_BYTES = 8 * 1024 * 1024
_TAIL_CHARACTERS = 16 * 1024

_NUMBER = r"\d{1,20}+(?:[.,]\d{1,20}+){0,4}+"
_UNIT = r"(?:[nuµμm]?s|m?secs?|(?:milli|micro|nano)?seconds?|mins?|minutes?|hours?|m|h)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| ?[AP]M)?"
_NOISY_NUMBERS = (
    rf"\d{{4}}[-/]\d\d[-/]\d\d(?:[T ](?:{_CLOCK}|\d\d:\d\d))?",  # 2026-01-05T10:00:00Z
    rf"\d\d?/\d\d?/\d{{4}}|\d\d?[ /]{_MONTH}[ /]\d{{4}}(?::{_CLOCK})?",  # 5 Jan 2026
    rf"(?<!\d:)(?<![a-z]:){_CLOCK}|(?<=[\[<(])\d\d:\d\d(?:\.\d+)?(?=[\]<,)])",  # 10:00:00, [00:03<00:01]
    rf"{_NUMBER} ?[A-Za-z]{{0,10}}(?:/s|/sec|/it|/op| per second)\b",  # 12.5 MB/s
    rf"(?:{_NUMBER} ?{_UNIT} ?){{0,3}}{_NUMBER} ?{_UNIT}\b(?: \({_CLOCK}\))?",  # 1m 5.2s
    r"0x[0-9a-fA-F]{9,16}\b|(?<=at )0x[0-9a-fA-F]+",  # A short one may be an asserted value.
    r"(?<===)\d+(?===)|\d+(?=\) (?:panicked|has overflowed)| (?:Segmentation|Aborted|Killed))",  # Process ids
)
_LABELS = (
    r"duration(?:_ms)?|elapsed(?:_ms| time)?|time(?:stamp)?|took|(?:real|user|sys)(?= +\d+\.)"
    r"|[pt]id|ppid|process(?= \d{3})|thread|goroutine|seed|node(?=:)"
)
_NOISY_WORDS = (
    rf"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?=,? +(?:\d|{_MONTH}))|{_MONTH} +\d\d?\b(?:,? \d{{4}})?",
    rf"(?i:{_LABELS})[\"']?[ \t:=#-]{{1,8}}{_NUMBER}(?::\d\d(?:[:.]\d+)*)?(?: ?{_UNIT}(?: ?{_NUMBER}s)?\b)?",
    any_of(each.temporary_names for each in ECOSYSTEMS),
    r"tmp(?:\.\w{10}|[a-z0-9_]{8})\b|ThreadId\(\d+\)",
)
_NOISE = re.compile(rf"(?<![\w.])(?:(?=\d)(?:{'|'.join(_NOISY_NUMBERS)})|(?=\w)(?:{'|'.join(_NOISY_WORDS)}))")
# Some runners print a test's time only when it was slow.
_BRACKETED_NOISE = re.compile(r" [(\[]~[)\]]| ~$", re.MULTILINE)
# A name with an extension is taken to be chosen, not random, unless a compiler made it.
_TEMPORARY = re.compile(r"/(?:tmp|T|Temp)/(?:cc\w{6}|\.?[\w-]{6,}+(?:\.\w{6,})?(?!\.\w))")
# Tools pad and rule lines to a fixed width, so the padding moves with the length of a timing.
_PADDING = re.compile(r"([ =_─⎯-])\1+")


class Fingerprint:
    """Covers the output's start in full, then its first clues, its end and its length in lines.

    The bounds count characters left after the noise is gone, so that a wider timing cannot move them.
    """

    def __init__(self) -> None:
        self._hash = hashlib.blake2b(digest_size=6)
        self._room = _HEAD_CHARACTERS
        self._raw_room = _HEAD_RAW_BYTES

    def add(self, block: bytes) -> None:
        if self._room and self._raw_room > 0:
            text = _steady(plain(block.decode(errors="replace")))[: self._room]
            self._hash.update(text.encode())
            self._room -= len(text)
            self._raw_room -= len(block)

    def finish(self, clues: list[str], last_lines: list[str], line_count: int) -> str:
        if not self._room or self._raw_room <= 0:
            tail = _steady("\n".join(last_lines))[-_TAIL_CHARACTERS:]
            self._hash.update("\n".join([*map(_steady, clues), tail, str(line_count)]).encode())
        return self._hash.hexdigest()


def _steady(text: str) -> str:
    text = _NOISE.sub("~", _TEMPORARY.sub("/tmp/~", text))
    return _BRACKETED_NOISE.sub("", _PADDING.sub(r"\1", text))
