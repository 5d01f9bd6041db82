"""Splits an error into what it reports and what it advises.

Advice names causes that are not the trouble: a rate limit says "add credits", and a missing model says
"check your API key". So it is read only when the report tells nothing. A cause that the error
rules out, as in "(not your usage limit)", is not read at all.
"""

import re
from typing import NamedTuple

_LINK_PATH = re.compile(r"(https?://[\w.-]{1,80}+)[^\s\"')]*?(?=\.?(?:[\s\"')]|$))")
_HEADER_NAME = re.compile(r"\b(?:x|anthropic-ratelimit)-(?!api-key)[\w-]++", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
# The names of an envelope's fields, and the type that providers put on errors of any cause.
_ENVELOPE = re.compile(
    r"""["'](?:message|msg|error|type|code|status|details?|param|reason|raw|input|body)["'] ?:"""
    r"|request ?id\b|invalid request error"
)
_DENIAL = re.compile(r"(?:[(,] ?|\b(?:this|it) is )not (?:your|an?|due to|because of) [\w ]{1,40}")
_CONTRACTED_NOT = re.compile(r"(?:(?<=can)(?:'t|not)|(?<!ca)n't)\b")
_SENTENCE_END = re.compile(r"""[.!?;](?: |$)|[\u3002\uff01\uff1b{}]|["'](?:[,\]]|$)| [·∙•|*] """)
_ADVICE = re.compile(
    r"""(?:^[ "']*+|[,:(—\u2013] ?["']?| or )(?:(?:please|kindly|you (?:can|may|could)|if you|consider|try|retry"""
    r"|(?:to|for) (?:continue|keep|increase|raise|get|unlock|avoid|more|higher|details|improved)|learn more"
    r"|upgrade|add|buy|purchase|top up|switch|use|visit|see|contact|check|make sure|ensure|verify|reduce)\b)"
    r"|\bplease\b|请(?!求)"
)


class Sentences(NamedTuple):
    """In lower case, with names split up: `usage_limit`, `UsageLimit` and `usage-limit` read alike."""

    report: list[str]
    advice: list[str]
    whole: str


def sentences_of(line: str) -> Sentences:
    whole = _WORD_BREAK.sub(" ", _HEADER_NAME.sub("", _LINK_PATH.sub(r"\1", line))).lower()
    whole = _DENIAL.sub("", _CONTRACTED_NOT.sub(" not", whole))
    report, advice = [], []
    for sentence in dict.fromkeys(_SENTENCE_END.split(_ENVELOPE.sub("", whole))):
        turn = _ADVICE.search(sentence)
        report.append(sentence[: turn.start()] if turn else sentence)
        if turn:
            advice.append(sentence[turn.start() :])
    return Sentences(report, advice, whole)
