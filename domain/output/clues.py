"""How much one line of output says about a failure.

The rules describe habits that many tools share, not the format of any one of them. Repeats are bounded
or anchored, so that a hostile line costs time in proportion to its length.
"""

import re
from enum import IntEnum
from functools import cache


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
    r"|\s(?:PASSED|SKIPPED|XFAIL|XPASS)\b|(?:\.\.\.|:) ?(?:ok|OK|skipped\b.{0,80}|ignored|expected failure)$"
)
_WARNING = (
    r"^\W{0,8}(?i:warn(?:ing)?|note|help|hint|info|debug)\b|: (?:warning|note)\b|\dm? +warning  |Warning: "
)
_QUOTED_SOURCE = r"^\s*\d+ +[|│]|^\s+(?:raise|except|throw|catch|def|class|return|with|if|import)\b"
_LOGGED = (
    r"^\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d).{0,60}?\b(?:ERROR|WARN|INFO|DEBUG)"
    r"|^(?:ERROR|WARNING|INFO|DEBUG)(?::[\w.]+:| {2,}\S+:)|\blevel\W{1,3}(?:error|warn|info|debug)"
)
_CAUSE = (
    r"^E {2,}\S|^\s*panic: |\bpanicked at\b"
    r"|(?:\berror|\bError|\b[Ff]atal|FATAL)(?: ?\[[\w-]{1,40}\]| [A-Z]{1,5}\d{2,5})?:(?!:)"
    r"|(?<=\w)(?:Error|Exception|Failure)(?: \[\w{1,40}\])?(?::(?!:)|$)"
    r"|^[a-z_][\w.]{0,80}\.[A-Z]\w{2,60}: |^\s*\d+:\d+ +error\b|^\[ERROR\] +\S+:\[?\d|\bFailure/Error:"
    r"|^[A-Z]{1,5}\d{3,4} \S|^invalid-syntax:|^\s*[\w./\\-]{1,200}\.\w{1,6}:\d+:(?:\d+:)? (?!in \S+$)\S+ "
    r"|\b[Aa]ssertion\b.{0,200}\bfailed|^\s*(?i:expected|received|actual)\b.{0,20}:"
    r"|undefined reference|multiple definition|No rule to make|missing separator|command not found"
    r"|: not found$|No such file or directory|Permission denied|Segmentation fault|unbound variable"
    r"|syntax error|core dumped|overflowed its stack|(?i:out of memory)|^Killed$"
)
_FAILURE = (
    r"\bFAIL(?:ED|URE)?\b|^\s*(?:not ok\b|[✖✗✘×✕●❌] ?\S|\d{1,3}\) \S)|^_{3,} .{1,200} _{3,}$|^---- .{1,200} ----$"
    r"|ERROR:|^\[ERROR\]|\sERROR(?: +\[ *\d+%\])?$|\*\*\* |\bERR!|^npm error|\bFATAL\b|\bCRITICAL\b|^Traceback \("
)
_MENTION = (
    r"(?i)(?<![\w/.-])(?<!\b0 )(?<!\bno )(?:errors?|fail(?:s|ed|ures?)?|fatal|exception|panic|cannot|could not"
    r"|unable to|not found|denied|refused|timed out|aborted|mismatch)(?![\w/-]|\.\w|[:=]? ?0\b)"
)
_TALLY = (
    r"(?i)\b\d+ (?:failed|failing|passed|passing|failures?|errors?|problems?)\b|^Ran \d+ tests?"
    r"|^[ℹ#] (?:tests|pass|fail) \d+$|^Tests run:|\bBUILD FAIL"
)
_LIBRARY_FRAME = r"^\s*(?:at |File |\d+: ).{0,200}(?:node:|node_modules|/lib/python|/rustc/|org\.junit|java\.base|<anonymous>\)$)"
_TRACE_FRAME = r'^\s+(?:at \S|File ")'

# Most checks pass with little output and never need these, so they are compiled on first use.
_compiled = cache(re.compile)


def rank(line: str) -> Rank:
    if is_passing(line) or _has(_QUOTED_SOURCE, line):
        return Rank.NOTHING
    if _has(_CAUSE, line) and not _has(_WARNING, line):
        return Rank.MENTION if _has(_LOGGED, line) else Rank.CAUSE
    if _has(_FAILURE, line):
        return Rank.MENTION if _has(_LOGGED, line) else Rank.FAILURE
    return Rank.MENTION if _has(_MENTION, line) and not _has(_WARNING, line) else Rank.NOTHING


def focus(line: str) -> int:
    """Where the line starts to speak of an error, or 0."""
    found = _has(_CAUSE, line) or _has(_FAILURE, line) or _has(_MENTION, line)
    return found.start() if found else 0


def shape(line: str) -> str:
    """The line without its numbers, so that repeats of one message compare equal."""
    return _compiled(r"\d+").sub("", line).strip()


def is_passing(line: str) -> bool:
    return bool(_has(_PASSING, line)) and not _has(
        r"^E |\bFAIL(?:ED)?\b(?<!XFAIL)|Error: ", line.lstrip("✓✔")
    )


def is_aside(line: str) -> bool:
    """Whether the line opens something that has nothing to do with an error next to it."""
    return is_passing(line) or bool(_has(r"(?:^|: )warning\b|^=+ warnings", line))


def is_tally(line: str) -> bool:
    return bool(_has(_TALLY, line))


def is_library_frame(line: str) -> bool:
    return bool(_has(_LIBRARY_FRAME, line))


def is_trace_frame(line: str) -> bool:
    return bool(_has(_TRACE_FRAME, line))


def _has(pattern: str, line: str) -> re.Match[str] | None:
    return _compiled(pattern).search(line)
