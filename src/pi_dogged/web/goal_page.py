"""A session's page: the report's sections, and what only a live page can show."""

import time
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.batch.state import BatchGoal
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.rules import new_tests
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare
from pi_dogged.domain.text.evidence_line import evidence_line, totals_of
from pi_dogged.domain.text.git_words import title_of
from pi_dogged.domain.text.status import check_progress, spend
from pi_dogged.domain.text.units import shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.ecosystems import stored
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.journal.index import Index
from pi_dogged.infra.journal.liveness import has_open_stream
from pi_dogged.infra.pi.conversation import commands, last_words
from pi_dogged.infra.process.running_logs import running_logs
from pi_dogged.projections.offers import Offer, for_goal
from pi_dogged.projections.summary import SessionRow
from pi_dogged.projections.tree import stretches
from pi_dogged.report.delivery import delivery_of, worktree_of
from pi_dogged.report.diff_view import goal_diffs
from pi_dogged.report.opened import Opened
from pi_dogged.report.page import report_context
from pi_dogged.web.loop_view import loop_view
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, render
from pi_dogged.web.source import Source
from pi_dogged.web.tree_view import tree_view

_PLACES = ("heading", "now", "controls", "logs", "work", "changes", "commands", "history")
_LOG_TICK_S = 0.4


def goal_page(source: Source, session: str, query: Mapping[str, str]) -> Page:
    goal = _Goal(source, session, query.get("at"), Opened(query))
    return Page(_PLACES, [goal.present, goal.report, goal.changes])


def find_row(index: Index, session: str) -> SessionRow:
    if not (row := index.session(session)):
        raise BadAddressError(404, f'The journal has no session "{shorten(session, 80)}".')
    return row


def goal_offer(source: Source, index: Index, row: SessionRow, in_batch: BatchGoal | None = None) -> Offer:
    state, session = index.state(row), row.summary.session
    worktree = worktree_of(source.home, session)
    return for_goal(
        state,
        live=source.is_live(index.journal, state),
        is_open=not state.host.supervised and state.host.mode != "cli" and has_open_stream(index.journal, session),
        is_aside=bool(worktree or row.summary.batch),
        has_branch=bool(in_batch.branch if in_batch else delivery_of(source.home, index.journal, row).branch),
        is_dropped=row.summary.is_dropped,
    )


class _Goal:
    def __init__(self, source: Source, session: str, entry: str | None, opened: Opened) -> None:
        self._source, self._session, self._entry, self._opened = source, session, entry, opened
        self._reported: int | None = None
        self._compared: Hashable = None

    def present(self, index: Index) -> Reading:
        source, row = self._source, find_row(index, self._session)
        state = index.state(row)
        goal, live = state.branch.goal, source.is_live(index.journal, state)
        words, delivery = "" if source.team else last_words(state), delivery_of(source.home, index.journal, row)
        context = {
            "state": state,
            "goal": goal,
            "summary": row.summary,
            "evidence": evidence_line(state),
            "live": live,
            "team": bool(source.team),
            "offer": goal_offer(source, index, row),
            "delivery": delivery,
            "words": words,
        }
        status = (delivery.status or state.status).replace("_", " ").capitalize()
        parts = {
            "title": f"{status}: {title_of(goal.text)}" if goal else shorten(self._session, 70),
            "heading": render("goal_heading.html", context),
            "controls": render("goal_controls.html", context),
        }
        if not live:  # A pass gets its branch after its last event, and what ticks is read again every few seconds.
            return Reading(parts | {"now": "", "logs": ""}, dict if delivery.is_aside else None)

        def now() -> Parts:
            logs = running_logs(source.home, row.head.stream, state) if row.head else []
            view = loop_view(state, time.time())
            return {"now": render("goal_now.html", context, view=view), "logs": render("goal_logs.html", logs=logs)}

        return Reading(parts, now, _LOG_TICK_S if state.active_gauntlet or state.active_baseline else 1)

    def report(self, index: Index) -> Reading:
        row = find_row(index, self._session)
        if row.summary.events == self._reported:  # The news is another session's.
            return Reading({})
        state, records = index.state(row), list(index.journal.session_records(self._session))
        context = report_context(records, row.summary, state, self._opened) | {"whole_log": self._whole_log}
        if "tests" in self._opened:
            with suppress(DoggedError):  # They were pruned, or are on another machine.
                context |= _every_test(self._source.home, state, records)
        ran = render("commands.html", context, commands=[] if self._source.team else commands(state))
        tree = tree_view(stretches(records, state.agent.leaf))
        picked = None if self._entry is None else self._picked(index, records, self._entry)
        self._reported = row.summary.events
        history = render("goal_history.html", context, tree=tree, entry=self._entry, picked=picked)
        return Reading({"work": render("goal_work.html", context), "commands": ran, "history": history})

    def _whole_log(self, log: str) -> str:
        """The path is the journal's word, which may come from another machine."""
        with suppress(OSError, ValueError):
            if (file := Path(log).resolve()).is_relative_to(self._source.home.logs.resolve()):
                return file.read_text(errors="replace")
        return "The log is no longer here."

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
        diffs = goal_diffs(self._source.home, state, index.journal.session_records(self._session), self._opened)
        self._compared = files
        html = render("diff.html", diffs=diffs, goal=goal, summary=row.summary, opened=self._opened)
        return Reading({"changes": html})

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


def _every_test(home: Home, state: State, records: Sequence[Record]) -> dict[str, object]:
    """The journal names only the first few. The rest are in the goal's store."""
    if not ((goal := state.branch.goal) and (evidence := goal.evidence)):
        return {}
    runs = [record.event.results for record in records if isinstance(record.event, f.NewTestsRunFinished)]
    on_old_source = {each.name: each.tests and each.tests.stored for results in runs[-1:] for each in results}
    whole, needs, store = [], [], home.store(goal.id)
    for name, result in state.branch.results.items():
        kept = evidence.baseline[name].stored if name in evidence.baseline else None
        ids = kept, result.tests and result.tests.stored, on_old_source.get(name)
        before, now, without = (stored.load(store, each) if each else None for each in ids)
        whole.append(replace(result, tests=compare.report(now, before, whole=True)) if now else result)
        if before and now and without and evidence.need_change:
            needs.append(compare.need_change(before, now, without, [c.path for c in goal.tests_changed], whole=True))
    return {"tests": totals_of(whole), "need": new_tests.total(state, needs) if needs else evidence.need_change}
