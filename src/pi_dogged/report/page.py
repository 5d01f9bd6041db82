"""A session as one HTML page, which needs no network and runs no script."""

from collections.abc import Sequence

from pi_dogged.domain.events.base import Record
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.evidence import evidence_line, totals_of
from pi_dogged.projections.goals import earlier_goals, goals
from pi_dogged.projections.grid import grids
from pi_dogged.projections.spend import spend
from pi_dogged.projections.summary import Summary
from pi_dogged.projections.timeline import timeline
from pi_dogged.projections.tree import stretches
from pi_dogged.report import charts, grid_view
from pi_dogged.report.advice import advice
from pi_dogged.report.axis import Axis
from pi_dogged.report.diff_view import GoalDiffs
from pi_dogged.report.story_view import story_view
from pi_dogged.report.templates import environment


def render(records: Sequence[Record], summary: Summary, state: State, diffs: GoalDiffs | None = None) -> str:
    return environment().get_template("page.html").render(report_context(records, summary, state), diffs=diffs)


def report_context(records: Sequence[Record], summary: Summary, state: State) -> dict[str, object]:
    """`records` are the whole session's, and `state` is its latest."""
    activity, spent, results = timeline(records), spend(records), grids(records)
    axis = Axis(activity, summary.started, summary.updated)
    views = grid_view.grid_views(results)
    return {
        "state": state,
        "goal": state.branch.goal,
        "evidence": evidence_line(state),
        "tests": totals_of(state.branch.results.values()),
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
        "story": story_view(records),
    }
