"""How much one line of output says about a failure.

The rules describe habits that many tools share, and each ecosystem adds its own. Repeats are bounded
or anchored, so that a hostile line costs time in proportion to its length.
"""

import re
from enum import IntEnum
from functools import cache

from pi_dogged.domain.ecosystems import ECOSYSTEMS, any_of


class Rank(IntEnum):
    NOTHING = 0
    MENTION = 1
    """Speaks of trouble, but may be harmless: a log line, or prose."""
    FAILURE = 2
    """Names what failed: a test, a target."""
    CAUSE = 3
    """Says what is wrong."""


_PASSING = (
    r"^\s*(?:ok\b|[✓✔√﹣↓○]|PASS(?:ED)?\b|\[\s*(?:OK|PASS(?:ED)?|RUN)\s*\]|--- (?:PASS|SKIP)|=== RUN"
    r"|# Subtest|XFAIL|SKIPPED)"
)
_PASSING_VERDICT = r"\S +(?:PASSED|SKIPPED|XFAIL|XPASS)(?:$| +[\[(])|\.\.\. ?(?:ok|OK|ignored|skipped\b.{0,80})$"
_WARNING = r"^\W{0,8}(?i:warn(?:ing)?|note|help|hint|info|debug)\b|(?::|\d ) (?:warning|note)\b|Warning: "
_QUOTED_SOURCE = r"^\s*(?:> +)?\d+ *[|│]|^\s+(?:raise|except|throw|catch|def|class|return|with|if|import)\b"
_LOGGED = (
    r"^\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d).{0,60}?\b(?:ERROR|WARN|INFO|DEBUG)"
    r"|^(?:ERROR|WARNING|INFO|DEBUG)(?::[\w.]+:| {2,}\S+:)|\blevel\W{1,3}(?:error|warn|info|debug)"
)
_CAUSE = any_of(
    (
        # Compilers and linters
        r"\b(?:[Ee]rror|[Ff]atal|FATAL)(?: ?\[[\w-]{1,40}\]| [A-Z]{1,5}\d{2,5})?:(?!:)",
        r"^\s*\d+:\d+ +(?:error\b|[A-Z]{1,5}\d{3,4} |[a-z-]{3,40}: )|^[A-Z]{1,5}\d{3,4} \S",
        # Exceptions and assertions
        r"\B(?:Error|Exception|Failure)(?: \[\w{1,40}\])?(?::(?!:)|$)|^[a-z_][\w.]{0,80}\.[A-Z]\w{2,60}: ",
        r"\b[Aa]ssertion\b.{0,200}\bfailed|^\s*(?:[Ee]xpected|Received)\b.{0,20}:",
        # Shells and the system
        r"command not found|: not found$|No such file or directory|Permission denied|unbound variable",
        r"syntax error|[Oo]ut of memory|^Killed$|Segmentation fault|core dumped",
        *(each.cause_lines for each in ECOSYSTEMS),
    )
)
_LOCATED = r"^\s*+[\w./\\-]{1,200}\.\w{1,6}:\d+:(?:\d+:)? (?!in \S+$|In )\S+ "
_FAILURE = any_of(
    (
        r"\bFAIL(?:ED|URE)?\b|^\s*(?:not ok\b|[✖✗✘×✕●❌] ?+(?!Console$)\S|\d{1,3}\) \S)",
        r"ERROR:|^\[?ERROR\b|\sERROR(?: +\[ *\d+%\])?$|\bFATAL\b|\bCRITICAL\b",
        *(each.failure_lines for each in ECOSYSTEMS),
    )
)
_MENTION = (
    r"(?i)(?<![\w/.-])(?<!\b0 )(?<!\bno )(?:errors?|fail(?:s|ed|ures?)?|fatal|exception|panic|cannot"
    r"|could not|unable to|not found|denied|refused|timed out|aborted|mismatch)(?![\w/-]|\.\w|[:=]? ?0\b)"
)
_TALLY = (
    r"(?i)\b\d+ (?:failed|failing|passed|passing|failures?|errors?|problems?)\b|^Ran \d+ tests?"
    r"|^\S (?:tests|pass|fail) \d+$|\bTests run:|\bBUILD FAIL"
)
_PLACE = r"[\w@./\\-]{1,200}\.\w{1,6}(?::\d+|\(\d+,\d+\))"
_TEST_TITLE = (
    r"^\s*+(?:not ok\b|[✖✗✘×✕●❌] ?+(?!Console$)\S|\d{1,3}\) \S|(?:--- )?FAIL(?:ED)?\b|ERROR: \w+ \()"
    r"|^_+ [^\s_].{0,200} _+$|^---- .{1,200} ----$"
)
_SECTION_END = r"^(?:failures:|error: could not compile|\d+\.\.\d+$)"
_LEAD_IN = r"^\S{1,200}: In .{1,200}:$|^In file included from|^test at \S+$|^# Subtest"
_LIBRARY_FRAME = rf"^\s*(?:at |File |\d+: |# ).{{0,200}}(?:{any_of(each.library_frames for each in ECOSYSTEMS)})"


def rank(line: str) -> Rank:
    if is_passing(line) or _has(_QUOTED_SOURCE, line):
        return Rank.NOTHING
    warning = _has(_WARNING, line)
    # What follows a warning's label is its wording, however alarming.
    said = line[: warning.start()] if warning else line
    if _has(_CAUSE, said) or (not warning and _has(_LOCATED, line)):
        return Rank.MENTION if _has(_LOGGED, line) else Rank.CAUSE
    if _has(_FAILURE, said):
        return Rank.MENTION if _has(_LOGGED, line) else Rank.FAILURE
    return Rank.MENTION if not warning and _has(_MENTION, line) else Rank.NOTHING


def focus(line: str) -> int:
    """Where the line starts to speak of an error, or 0."""
    found = _has(_CAUSE, line) or _has(_FAILURE, line) or _has(_MENTION, line)
    return found.start() if found else 0


def shape(line: str) -> str:
    """The line without its numbers, so that repeats of one message compare equal."""
    return _compiled(r"\d+").sub("", line).strip()


def is_passing(line: str) -> bool:
    return bool(_has(_PASSING, line) or (_has(_PASSING_VERDICT, line) and not line.startswith("E ")))


def is_unrelated(line: str) -> bool:
    """Whether the line opens something that has nothing to do with an error next to it."""
    return is_passing(line) or bool(_has(r"(?:^|: )warning\b|^=+ warnings", line) or _has(_LOGGED, line))


def is_tally(line: str) -> bool:
    return bool(_has(_TALLY, line))


def is_test_title(line: str) -> bool:
    return bool(_has(_TEST_TITLE, line)) and not _has(r"^\W{1,3}\d+ problems?\b", line)


def is_banner(line: str) -> bool:
    return bool(_has(r"^={3,} .{1,200} ={3,}$", line))


def opens_harmless_section(banner: str) -> bool:
    return bool(_has(r"^=+ (?:X?PASSES|XFAILURES|warnings summary)", banner))


def is_section_end(line: str) -> bool:
    """Whether the line closes a list of errors: a banner, or a count of results."""
    is_count = line[:1] not in " E>" and is_tally(line) and not has_place(line)
    return is_count or is_banner(line) or bool(_has(_SECTION_END, line))


def is_filler(line: str) -> bool:
    return not line.strip(" \t=-")


def is_lead_in(line: str) -> bool:
    """Whether the line says where the next error is."""
    return bool(_has(_LEAD_IN, line))


def is_quoted_source(line: str) -> bool:
    return bool(_has(r"^\s*+(?:> +)?\d+ ", line))


def has_place(line: str) -> bool:
    return bool(_has(rf"(?<![\w@./\\-]){_PLACE}|\", line \d", line))


def starts_with_place(line: str) -> bool:
    """`shop.c:3:1: …`, `shop.ts(3,1): …`, or an indented `3:1 …` under the name of a file."""
    return bool(_has(rf"^\s*+(?:\[ERROR\] +)?{_PLACE}|^\s++\d+:\d+ ", line))


def points_to_place(line: str) -> bool:
    """Whether the line only gives the place of the message above it."""
    return bool(_has(rf"^\s*+(?:-->|┌─|╭─\[?) ?{_PLACE}", line))


def is_library_frame(line: str) -> bool:
    return bool(_has(_LIBRARY_FRAME, line))


def _has(pattern: str, line: str) -> re.Match[str] | None:
    return _compiled(pattern).search(line)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, since most checks say too little to need these rules."""
    return re.compile(pattern)
