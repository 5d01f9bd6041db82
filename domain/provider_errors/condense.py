"""What is kept of an error: enough to read it again, and a line to show.

Imported at start-up, so patterns stay strings until `re` first needs them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from pi_dogged.domain.provider_errors.unwrap import plain, stated_status, without_markup

MAX_TEXT = 8000
MAX_HEADLINE = 100
MAX_HEADERS = 40
MAX_HEADER_SIZE = 120

_TELLING_HEADER = (
    r"(?:[a-z-]+-)?retry-after(?:-ms)?|ratelimit"
    r"|(?:x-|anthropic-)?rate-?limit-(?:[a-z0-9_]+-)*(?:limit|remaining|reset|status|utilization)"
    r"(?:-(?:requests?|req|tokens?|after|at|ms|seconds?|minute|hour|day|month))*"
    r"|x-codex-(?:primary|secondary)-(?:used-percent|reset-at|reset-after-seconds)"
)

_HEAD, _TAIL, _BEFORE_HINT, _AFTER_HINT = 2000, 1500, 120, 200
_GAP = " … "
_COMING_BACK = r"(?:retry|again|reset|wait|until|renew|resum|regain|come back|cool|available|remaining)"
# Likeliest first, since there is room for only a dozen passages.
_HINTS = (
    r"(?:retry|again|resets?|wait)[ _-]?(?:in|after|at|on|delay|time|seconds)?[^a-z\d]{1,12}+\d",
    r"(?:rate|usage).?limit|quota|credit|balance|billing|context.(?:length|window|size)|overloaded"
    r"|too (?:long|large|many)|api.?key|unauthori|authenticat|invalid.request|per.?(?:day|min)|throttl",
    _COMING_BACK + r"[^.\n\d]{0,30}+\d",
    r"(?:again|reset|until)s? (?:in|at|on|after|tomorrow|next|\w{3,6}day)|limit|exceed|exhaust|expired",
    r" (?:in|at) \d[\d.:]{0,7}+ ?(?:[smh]\b|[ap]m|utc)|\d (?:second|minute|hour|day)",
)
_REPEATS_KEPT = 2
_KEPT_PER_HINT = 6


def relevant_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The response headers that tell of a wait or a limit, and none that could hold a credential."""
    telling = [
        (name.lower(), value.strip())
        for name, value in headers.items()
        if max(len(name), len(value)) <= MAX_HEADER_SIZE and re.fullmatch(_TELLING_HEADER, name.lower())
    ]
    telling.sort(key=lambda header: "retry-after" not in header[0])
    return dict(telling[:MAX_HEADERS])


def condense(text: str) -> str:
    """At most `MAX_TEXT` characters: the start, the end, and the passages on a wait or a cause."""
    if len(text) > MAX_TEXT:
        text = without_markup(text)
    if len(text) <= MAX_TEXT:
        return text
    room = (MAX_TEXT - _HEAD - _TAIL - len(_GAP)) // (_BEFORE_HINT + _AFTER_HINT + len(_GAP))
    spans = [(0, _HEAD)]
    for start, end in sorted([*islice(_telling_spans(text), room), (len(text) - _TAIL, len(text))]):
        if start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return _GAP.join(_whole_words(text, start, end) for start, end in spans)


def headline(text: str) -> str:
    """One short line for a person: the status, then the innermost message or the page's title."""
    text = condense(text)
    status = stated_status(plain(text))
    visible = without_markup(text)
    title = re.search(r"(?i)<title>([^<]++)", visible)
    message = title[1] if title else _innermost_message(visible)
    # Outside JSON a backslash is not an escape.
    line = " ".join(message.split()) if message == visible else plain(message)
    line = "".join(filter(str.isprintable, re.sub(r"\x1b\[[\d;]*+m", "", line))).strip()
    if status and str(status) not in line[:MAX_HEADLINE]:
        line = f"{status} {line}"
    if len(line) > MAX_HEADLINE:
        line = line[: MAX_HEADLINE - 1].rstrip() + "…"
    return line or "Unknown error"


def _telling_spans(text: str) -> Iterator[tuple[int, int]]:
    # ASCII only: some other letters change length with their case.
    lowered = text.encode("ascii", "replace").lower().decode()
    for hint in _HINTS:
        matches = re.compile(hint).finditer(lowered, _HEAD - _AFTER_HINT, len(text) - _TAIL + _AFTER_HINT)
        for start in islice(_without_repeats(matches), _KEPT_PER_HINT):
            yield start - _BEFORE_HINT, start + _AFTER_HINT


def _without_repeats(matches: Iterator[re.Match[str]]) -> Iterator[int]:
    """A phrase that a log or a stack trace repeats must not crowd out the rest."""
    seen: Counter[str] = Counter()
    for found in matches:
        phrase = found[0].rstrip("0123456789")
        seen[phrase] += 1
        if seen[phrase] <= _REPEATS_KEPT:
            yield found.start()


def _whole_words(text: str, start: int, end: int) -> str:
    """A cut through a key would hide it from masking, and a cut through a number would change it."""
    passage = text[start:end]
    word = r"^[A-Za-z0-9_+/=-]{0,110}"
    if start > 0:
        passage = re.sub(word, "", passage)
    if end < len(text):
        passage = re.sub(word, "", passage[::-1])[::-1]
    return passage


def _innermost_message(text: str) -> str:
    """Found by pattern, since a body that was cut short, or printed by Python, is not JSON."""
    for name in ("raw", "message", "detail", "error"):
        field = rf"""(?is)(["']){name}\1\s{{0,9}}:\s{{0,9}}(["'])((?:(?!\2)[^\\]|\\.)++)"""
        if found := re.search(field, text):
            return _innermost_message(re.sub(r"""\\([\\"'])""", r"\1", found[3]))
    return text
