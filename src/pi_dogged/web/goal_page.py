"""A session's page: the report's sections, and what only a live page can show."""

import time
from collections.abc import Hashable, Mapping, Sequence

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.domain.text.status import check_progress, spend
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.pi.conversation import last_words
from pi_dogged.infra.process.running_logs import running_logs
from pi_dogged.projections.attention import actions
from pi_dogged.projections.summary import SessionRow
from pi_dogged.projections.tree import stretches
from pi_dogged.report.diff_view import goal_diffs
from pi_dogged.report.page import report_context
from pi_dogged.web.loop_view import loop_view
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render
from pi_dogged.web.source import Source
from pi_dogged.web.tree_view import tree_view

_PLACES = ("heading", "now", "controls", "logs", "work", "changes", "history")
_LOG_TICK_S = 0.4


def goal_page(source: Source, session: str, query: Mapping[str, str]) -> Page:
    goal = _Goal(source, session, query.get("at"))
    return Page(_PLACES, [goal.present, goal.report, goal.changes])


def find_row(index: Index, session: str) -> SessionRow:
    if not (row := index.session(session)):
        raise BadAddressError(404, f'The journal has no session "{shorten(session, 80)}".')
    return row


class _Goal:
    def __init__(self, source: Source, session: str, entry: str | None) -> None:
        self._source, self._session, self._entry = source, session, entry
        self._reported: int | None = None
        self._compared: Hashable = None

    def present(self, index: Index) -> Reading:
        source, row = self._source, find_row(index, self._session)
        state = index.state(row)
        goal, live = state.branch.goal, source.is_live(index.journal, state)
        words = "" if source.team else last_words(state)
        context = {
            "state": state,
            "goal": goal,
            "summary": row.summary,
            "evidence": evidence_line(state),
            "live": live,
            "team": bool(source.team),
            "actions": [] if source.team else actions(state, live=live),
            "words": words,
        }
        status = state.status.replace("_", " ").capitalize()
        parts = {
            "title": plain(f"{status}: {shorten(goal.text, 70)}" if goal else self._session),
            "heading": render("goal_heading.html", context),
            "controls": render("goal_controls.html", context),
        }
        if not live:
            return Reading(parts | {"now": "", "logs": ""})

        def now() -> Parts:
            logs = running_logs(source.home, row.head.stream, state) if row.head else {}
            view = loop_view(state, time.time())
            return {"now": render("goal_now.html", context, view=view), "logs": render("goal_logs.html", logs=logs)}

        return Reading(parts, now, _LOG_TICK_S if state.active_gauntlet or state.active_baseline else 1)

    def report(self, index: Index) -> Reading:
        row = find_row(index, self._session)
        if row.summary.events == self._reported:  # The news is another session's.
            return Reading({})
        state, records = index.state(row), list(index.journal.session_records(self._session))
        context = report_context(records, row.summary, state)
        tree = tree_view(stretches(records, state.agent.leaf))
        picked = None if self._entry is None else self._picked(index, records, self._entry)
        self._reported = row.summary.events
        history = render("goal_history.html", context, tree=tree, entry=self._entry, picked=picked)
        return Reading({"work": render("goal_work.html", context), "history": history})

    def changes(self, index: Index) -> Reading:
        """Compared anew after each turn, and not for every event."""
        row = find_row(index, self._session)
        state = index.state(row)
        if not (goal := state.branch.goal):
            self._compared = None
            return Reading({"changes": ""})
        files = goal.id, goal.status, goal.starting_files, len(goal.verdicts), goal.tokens, goal.tool_called, goal.undo
        if files == self._compared:
            return Reading({})
        diffs, self._compared = goal_diffs(self._source.home, state), files
        return Reading({"changes": render("diff.html", diffs=diffs, summary=row.summary)})

    def _picked(self, index: Index, records: Sequence[Record], entry: str) -> dict[str, object]:
        entered = (
            each.place for each in records if isinstance(each.event, f.BranchEntered) and each.event.leaf == entry
        )
        if not (place := index.places_of(index.family(self._session), [entry]).get(entry) or next(entered, None)):
            raise BadAddressError(404, f'This session has no entry "{shorten(entry, 80)}".')
        state: State = index.journal.state_at(place)
        return {
            "state": state,
            "spend": spend(state, state.branch.goal) if state.branch.goal else "",
            "evidence": evidence_line(state),
            "checks": [check_progress(state, check.name, state.time) for check in state.branch.checks],
        }
