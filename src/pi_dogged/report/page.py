"""A session as one HTML page, which needs no network and runs no script."""

from collections.abc import Sequence

from msgspec import Struct

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.evidence_line import evidence_line, totals_of
from pi_dogged.infra.pi.conversation import commands
from pi_dogged.projections import story
from pi_dogged.projections.goals import earlier_goals, goals
from pi_dogged.projections.grid import grids
from pi_dogged.projections.spend import spend
from pi_dogged.projections.summary import Summary
from pi_dogged.projections.timeline import timeline
from pi_dogged.projections.tree import stretches
from pi_dogged.report import charts, grid_view
from pi_dogged.report.advice import advice
from pi_dogged.report.axis import Axis
from pi_dogged.report.delivery import Delivery
from pi_dogged.report.diff_view import GoalDiffs
from pi_dogged.report.opened import NOTHING, Opened
from pi_dogged.report.templates import environment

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


def story_view(records: Sequence[Record], *, is_whole: bool = False) -> Story:
    told = [(record, text) for record in records if (text := story.headline(record))]
    whole = len(told)
    for kinds in _DISPENSABLE:
        if len(told) > _MOST_LINES and not is_whole:
            told = [each for each in told[:-_ENDING] if not isinstance(each[0].event, kinds)] + told[-_ENDING:]
    if len(told) > _MOST_LINES and not is_whole:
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


def render(
    records: Sequence[Record],
    summary: Summary,
    state: State,
    diffs: GoalDiffs | None = None,
    delivery: Delivery | None = None,
) -> str:
    """Commands can hold code, so they go with the diffs."""
    more = {"diffs": diffs, "commands": commands(state) if diffs else [], "delivery": delivery or Delivery()}
    return environment().get_template("page.html").render(report_context(records, summary, state) | more)


def report_context(
    records: Sequence[Record], summary: Summary, state: State, opened: Opened = NOTHING
) -> dict[str, object]:
    """`records` are the whole session's, and `state` is its latest."""
    activity, spent, results = timeline(records), spend(records), grids(records)
    axis = Axis(activity, summary.started, summary.updated)
    views = grid_view.grid_views(results)
    return {
        "state": state,
        "goal": state.branch.goal,
        "evidence": evidence_line(state),
        "tests": totals_of(state.branch.results.values()),
        "need": state.evidence.need_change if state.evidence else None,
        "earlier_goals": earlier_goals(goals(records), state.branch.goal),
        "summary": summary,
        "advice": advice(state, summary, results),
        "timeline": activity,
        "folds": axis.folds,
        "ticks": {"wide": axis.ticks(most=10), "narrow": axis.ticks(most=3)},
        "lanes": charts.lanes(activity, axis),
        "markers": charts.markers(activity, axis),
        "incidents": charts.incidents(activity),
        "grid_views": views,
        "excerpt_room": grid_view.excerpt_room(views),
        "spend": spent,
        "curve": charts.curve(spent, axis),
        "tree": stretches(records, state.agent.leaf),
        "story": story_view(records, is_whole="story" in opened),
        "opened": opened,
    }
