"""The story, cut to a length that a page can carry."""

from collections.abc import Sequence

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.projections import story

_MOST_LINES, _CHAPTER, _ENDING = 600, 100, 12
_LONGEST_UNFOLDED = 30
# What a long story does without, first to last. The grid and the timeline have these.
_DISPENSABLE = ((f.CheckFinished, d.CheckReused), (d.WaitStarted, d.WaitEnded), (d.ErrorClassified,))


class Line(Struct, frozen=True):
    time: float
    text: str
    tone: str


class Story(Struct, frozen=True):
    folded: list[list[Line]]
    ending: list[Line]
    left_out: int


def story_view(records: Sequence[Record]) -> Story:
    told = [(record, text) for record in records if (text := story.headline(record))]
    whole = len(told)
    for kinds in _DISPENSABLE:
        if len(told) > _MOST_LINES:
            told = [each for each in told[:-_ENDING] if not isinstance(each[0].event, kinds)] + told[-_ENDING:]
    if len(told) > _MOST_LINES:
        told = told[:_CHAPTER] + told[_CHAPTER - _MOST_LINES :]
    lines = [Line(record.time, text, _tone(record.event)) for record, text in told]
    earlier = lines[:-_ENDING] if len(lines) > _LONGEST_UNFOLDED else []
    folded = [earlier[start : start + _CHAPTER] for start in range(0, len(earlier), _CHAPTER)]
    return Story(folded, lines[len(earlier) :], whole - len(lines))


def _tone(event: Event) -> str:
    match event:
        case d.GoalStarted() | d.GoalEnded() | d.GoalPaused() | d.ContinuationSent(kind="report"):
            return "major"
        case f.SessionClosed() | d.WorkInterrupted() | d.OutageEnded() | d.RetryDeclined():
            return "major"
    return ""
