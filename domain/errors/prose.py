"""Waits stated in a sentence. A time counts only beside words about coming back."""

import re
from collections.abc import Iterator

from pi_dogged.domain.errors.durations import duration_at, timer_at
from pi_dogged.domain.errors.moments import Clock, moment_at

_NOT_ADVICE = (
    "connection ",
    "stream ",
    "socket ",
    "was ",
    "last ",
    "max ",
    "maximum ",
    "queue ",
    "no ",
    "not ",
)
_CUE = re.compile(
    r"\b"
    + "".join(f"(?<!{word})" for word in _NOT_ADVICE)
    + r"(?:re-?try(?:ing)?|try(?= (?:in|after|at|later|tomorrow)\b)|again|(?:come|check|be) back|resubmit|resend"
    r"|reset(?:s|ting)?|renew(?:s|ed|al)?|refresh(?:es)?|(?<=be )refreshed|(?:refill|replenish)(?:s|es|ed)?"
    r"|restore[sd]?|resumes?|regain|recovers?|lift(?:s|ed)|unlocks?|unblocked|rolls over|reopens?"
    r"|available(?= (?:in|at|on|from)\b)|next (?:\w{1,12} ){1,3}?(?:allowed|starts|begins|opens)"
    r"|wait|back(?:ing)?[ -]?off|cool(?:ing)?[ -]?(?:down|off)|(?:until|till)(?= )"
    r"|(?:limit|ban|block|window|cooldown|restriction) (?:will )?(?:expires?|ends?|clears?)"
    r"|(?:blocked|banned|suspended|locked(?: out)?|limited|throttled|paused|pause|sleep|disabled)(?= for\b)"
    r")\b|limit reached\||将[在于]|请[在于]|请等待|重置时间",
    re.IGNORECASE,
)
# What may stand between a cue and its time: small words, or a few of any kind and then a preposition.
_FILLER = re.compile(
    r"""[ :=,~≈(<"'*`：—]++|[-–] |(?:again|later|shortly|please|your|the|this|it|request|access|automatically"""
    r"|in|after|at|on|for|from|by|until|within|about|approximately|around|roughly|least|another|up to|next"
    r"|just|under|over|less than|a further|is|will be|time|date|delay|period|of|remaining|daily|estimated)\b"
    r"|approx\b\.?",
    re.IGNORECASE,
)
_DETOUR = re.compile(
    r"(?: (?!fail|time[do]|gave|abort|exceed|exhaust|err|every|attempt|peer|since|was\b)[a-z'-]{1,15}+){1,5}?"
    r" (?:in|at|on|after)\b",
    re.IGNORECASE,
)
_MAX_FILLERS = 16
_NOT_A_WAIT = re.compile(
    r" ?(?:ago|time(?:out)?|(?:usage |rate |rolling )?(?:limit|window|quota)|intervals?)\b(?! ?[:=])",
    re.IGNORECASE,
)
_CUE_AFTER = re.compile(
    r" ?(?:(?:retry delay|cool-?down|back-?off)\b|(?:remaining |left )?(?:until|till|before) (?:\w{1,12} ){0,3}"
    r"(?:re-?try|try|reset|renew|refresh|next)|remaining\b|[后後])",
    re.IGNORECASE,
)
_NUMBER_START = re.compile(r"(?<![0-9A-Za-z.,])\d")
_TIMER_LEAD = re.compile(
    r"(?:\b(?:in|for|wait|remaining)\W{1,3}|after (?=0?[0-2]:\d\d:\d\d(?! ?[A-Z]{1,4}\b)))"
)
_BARE_SECONDS = re.compile(r"(?<=after )\d{1,6}(?:\.\d{1,9})?(?=$|[\"')}]|[.,;](?!\d))", re.IGNORECASE)


def prose_wait(line: str, clock: Clock) -> float | None:
    """Seconds until the first time that a plain text gives for coming back."""
    for cue in _CUE.finditer(line):
        for start in _places_after(line, cue.end()):
            wait = _wait_at(line, start, clock)
            if wait is not None and wait > 0:
                return wait
    for number in _NUMBER_START.finditer(line):
        duration = duration_at(line, number.start())
        if duration and _CUE_AFTER.match(line, duration.end):
            return duration.seconds
    return None


def _places_after(line: str, cue_end: int) -> Iterator[int]:
    detour = _DETOUR.match(line, cue_end)
    for place in (cue_end, detour.end()) if detour else (cue_end,):
        for _ in range(_MAX_FILLERS):
            yield place
            if not (filler := _FILLER.match(line, place)):
                break
            place = filler.end()


def _wait_at(line: str, start: int, clock: Clock) -> float | None:
    if not line[start : start + 1].isalnum():
        return None
    leads = _TIMER_LEAD.finditer(line, max(0, start - 14), start + 20)
    counts_down = any(lead.end() == start for lead in leads)
    if duration := (counts_down and timer_at(line, start)) or duration_at(line, start):
        return None if _NOT_A_WAIT.match(line, duration.end) else duration.seconds
    moment = moment_at(line, start, clock)
    if moment is not None:
        return moment - clock.now
    seconds = _BARE_SECONDS.match(line, start)
    return float(seconds[0]) if seconds else None
