"""Waits stated in a sentence. A time counts only beside words about coming back."""

import re
from collections.abc import Iterator

from pi_dogged.domain.provider_errors.durations import duration_at, timer_at
from pi_dogged.domain.provider_errors.moments import Clock, moment_at

# Words that turn a cue into a report: "connection reset after 30s", "valid until Friday".
_NOT_ADVICE = "connection stream socket was been last max maximum queue no not valid supported active"
_CUES = (
    # Try again.
    r"re-?try(?:ing)?|try(?= (?:in|after|at|later|tomorrow)\b)|again|(?:come|check|be) back|resubmit|resend",
    r"repeat|you (?:may|can|will be able)|next(?= (?!month|mon|tue|wed|thu|fri|sat|sun))|earliest",
    # The limit ends.
    r"reset(?:s|ting)?|renew(?:s|ed|al)?|refresh(?:es)?|(?<=be )refreshed|(?:refill|replenish)(?:s|es|ed)?",
    r"restore[sd]?|resumes?|regain|recovers?|lift(?:s|ed)|unlocks?|unblocked|rolls? over|reopens?|frees? up",
    r"(?:available|ready|back(?: online| up)?)(?= (?:in|at|on|from|after|by)\b)",
    r"(?:limit|ban|block|window|cooldown|restriction|maintenance) (?:will )?(?:expires?|ends?|clears?)",
    # Hold on.
    r"wait|give it|allow(?= (?:about|roughly|around|up to|at least)\b)|hold (?:off|on)",
    r"back(?:ing)?[ -]?off|cool(?:ing)?[ -]?(?:down|off)|until|till",
    r"(?:blocked|banned|suspended|locked(?: out)?|limited|throttled|paused?|sleep|disabled|unavailable"
    r"|offline|maintenance)(?= for\b)",
)
_CUE = re.compile(
    r"\b"
    + "".join(f"(?<!{word} )" for word in _NOT_ADVICE.split())
    + rf"(?:{'|'.join(_CUES)})\b|limit reached\||将[在于]|请[在于]|请等待|重置时间",
    re.IGNORECASE,
)
# What may stand between a cue and its time: small words, or a few of any kind and then a preposition.
_FILLER = re.compile(
    r"""[ :=,~≈(<"'*`\uff1a—]++|[-–] |approx\b\.?"""
    r"|(?:again|later|shortly|please|your|the|this|it|request|access|automatically|in|after|at|on|for|from"
    r"|by|until|within|about|approximately|around|roughly|least|another|up to|next|just|under|over"
    r"|less than|a further|is|will be|time|date|delay|period|of|remaining|daily|estimated)\b",
    re.IGNORECASE,
)
_DETOUR = re.compile(
    r"(?: (?!fail|time[do ]|gave|abort|exceed|exhaust|err|every|attempt(?:s|ed)|peer|since|was\b|only|up to)"
    r"[a-z'-]{1,15}+){1,5}? (?:in|at|on|after)\b",
    re.IGNORECASE,
)
_MAX_FILLERS = 16
_NOT_A_WAIT = re.compile(
    r" ?(?:ago|time(?:out)?|(?:usage |rate |rolling )?(?:limit|window|quota)|intervals?)\b(?! ?[:=])",
    re.IGNORECASE,
)
_CUE_AFTER = re.compile(
    r" ?(?:(?:retry delay|cool-?down|back-?off)\b|remaining\b|[后後]"
    r"|(?:left )?(?:until|till|before) (?:\w{1,12} ){0,3}(?:re-?try|try|reset|renew|refresh|next))",
    re.IGNORECASE,
)
_NUMBER_START = re.compile(r"(?<![0-9A-Za-z.,])\d")
# "After 00:00:30" is a countdown; "after 14:30:00", or a time with a zone, is a time of day.
_TIMER_LEAD = re.compile(r"\b(?:in|for|[Ww]ait|remaining)\W{1,3}|after (?=0?[0-2]:\d\d:\d\d(?! ?[A-Z]))")
_BARE_SECONDS = re.compile(r"(?<=after )\d{1,6}(?:\.\d{1,9})?(?=$|[\"')}]|[.,;](?!\d))", re.IGNORECASE)
_PREPOSITION = re.compile(r"(?<![a-z]ed) (?:in|at|on|(?=tomorrow))\b", re.IGNORECASE)
# A clause that gives a rate, or tells of the past or of an ending.
_NOT_A_PROMISE = re.compile(
    r"\d|\b(?:no|not|only|too|limit of|per|every|hit|was|were|been|made|sent|requests|calls"
    r"|out|ends?|expir\w{1,3}|exceeds?)\b",
    re.IGNORECASE,
)


def prose_wait(line: str, clock: Clock) -> float | None:
    """Seconds until the first time that a plain text gives for coming back."""
    for cue in _CUE.finditer(line):
        if wait := _wait_after(line, cue.end(), clock):
            return wait
    for number in _NUMBER_START.finditer(line):
        duration = duration_at(line, number.start())
        if duration and _CUE_AFTER.match(line, duration.end):
            return duration.seconds
    return None


def implied_wait(line: str, clock: Clock) -> float | None:
    """Seconds until any time ahead, whatever the verb: in an error about a limit, that is when it ends."""
    for preposition in _PREPOSITION.finditer(line):
        clause = re.split(r'[.,;:!"]', line[max(0, preposition.start() - 60) : preposition.start()])[-1]
        if not _NOT_A_PROMISE.search(clause) and (wait := _wait_after(line, preposition.start(), clock)):
            return wait
    return None


def _wait_after(line: str, cue_end: int, clock: Clock) -> float | None:
    waits = (_wait_at(line, start, clock) for start in _places_after(line, cue_end))
    return next((wait for wait in waits if wait is not None and wait > 0), None)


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
