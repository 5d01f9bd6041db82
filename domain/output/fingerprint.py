"""A hash of an output that stays the same when only timings and other run-to-run noise change."""

import hashlib
import re

from pi_dogged.domain.output.plain import plain

_HEAD_CHARACTERS = 512 * 1024
_HEAD_RAW_BYTES = 8 * 1024 * 1024
_TAIL_CHARACTERS = 16 * 1024

_NUMBER = r"\d+(?:[.,]\d+)*"
_UNIT = r"(?:[nuµμm]?s|m?secs?|(?:milli|micro|nano)?seconds?|mins?|minutes?|hours?|m|h)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| ?[AP]M)?"
_NOISE = re.compile(
    r"(?<![\w.])(?:(?=\d)(?:"
    rf"\d{{4}}[-/]\d\d[-/]\d\d(?:[T ](?:{_CLOCK}|\d\d:\d\d))?|\d\d?/\d\d?/\d{{4}}|\d\d?[ /]{_MONTH}[ /]\d{{4}}:?"
    rf"|(?<!:){_CLOCK}|(?<=[\[<( ])\d\d:\d\d(?:\.\d+)?(?=[\]<,)])"
    rf"|{_NUMBER} ?[A-Za-z]{{0,10}}(?:/s|/sec|/it| per second)\b"
    rf"|(?:{_NUMBER} ?{_UNIT} ?){{0,3}}{_NUMBER} ?{_UNIT}\b(?: \({_CLOCK}\))?"
    r"|0x[0-9a-fA-F]{9,16}\b|(?<=at )0x[0-9a-fA-F]+|(?<===)\d+(?===)|\d+(?=\) (?:panicked|has overflowed))"
    r"|(?<=: )\d+(?= (?:Segmentation|Aborted|Killed))|1\d{9}(?:\d{3}|\.\d+)?(?=\])"
    rf")|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:{_MONTH} +\d\d?\b(?:,? \d{{4}})?|(?<= )\d\d? {_MONTH} \d{{4}})"
    r"|(?i:duration(?:_ms)?|elapsed(?:_ms| time)?|time(?:stamp)?|took|real|user(?= \d+\.)|sys"
    rf"|[pt]id|ppid|process|thread|goroutine|seed|node(?=:))[\"']?[ \t:=#-]{{1,8}}{_NUMBER}"
    rf"(?::\d\d(?:[:.]\d+)*)?(?: ?{_UNIT}(?:{_NUMBER}s)?\b)?"
    r"|(?:pytest-|go-build)\d+|tmp\.?[\w]{6,}|ThreadId\(\d+\))"
)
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
    return _PADDING.sub(r"\1", _NOISE.sub("~", _TEMPORARY.sub("/tmp/~", text)))
