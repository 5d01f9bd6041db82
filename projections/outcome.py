"""A state as programs read it: from `replay --json`, `run --json` and `notifyCommand`.

The keys are public. Add to them, and never rename one.
"""

from collections.abc import Mapping
from datetime import UTC, datetime

from pi_dogged.domain.events.branch import Check, Goal
from pi_dogged.domain.events.evidence import Assessment
from pi_dogged.domain.state.model import EXIT_CODES, State
from pi_dogged.domain.text.checks import is_flaky
from pi_dogged.domain.text.evidence_line import TestTotals, evidence_line, totals_of

_NO_GOAL = Goal("", "")
_LAST_DAY = 253_402_214_400  # Of the year 9999.


def outcome(state: State, earlier: Mapping[int, Goal] | None = None) -> dict[str, object]:
    goal, wait = state.branch.goal or _NO_GOAL, state.wait
    return {
        "session": state.session,
        "goal": goal.text or None,
        "status": state.status,
        "reason": goal.reason or None,
        "question": goal.question or None,
        "exit_code": EXIT_CODES.get(state.status),
        "iteration": goal.iteration,
        "max_iterations": state.settings.max_iterations,
        "checks": [_check(state, check) for check in state.branch.checks],
        "protect": list(state.branch.protect),
        "editable": list(state.branch.editable),
        "tokens": goal.tokens,
        "cost_usd": goal.cost,
        "duration_s": goal.seconds,
        "tree": goal.verdicts[-1].tree if goal.verdicts else None,
        "tests_changed": [change.path for change in goal.tests_changed],
        "evidence": _evidence(state),
        "wait": wait and {"kind": wait.kind, "error": wait.error, "attempt": wait.attempt, "until": iso(wait.until)},
        "watchdog": state.settings.enabled,
        "model": state.agent.model or None,
        "entry": state.agent.leaf,
        "cwd": state.host.cwd,
        "batch": state.host.batch or None,
        "earlier_goals": [{"number": number} | _earlier(each) for number, each in (earlier or {}).items()],
    }


def _earlier(goal: Goal) -> dict[str, object]:
    ending = {"goal": goal.text, "status": goal.status, "reason": goal.reason or None, "iteration": goal.iteration}
    return ending | {"tokens": goal.tokens, "cost_usd": goal.cost, "duration_s": goal.seconds}


def iso(time: float) -> str:
    moment = datetime.fromtimestamp(min(max(time, 0), _LAST_DAY), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _evidence(state: State) -> dict[str, object] | None:
    if not state.evidence:
        return None
    assessment, totals = state.evidence.assessment or Assessment(), totals_of(state.branch.results.values())
    review, need = assessment.review, state.evidence.need_change
    return {
        "summary": evidence_line(state),
        "tests": totals and _tests(totals) | {"need_change": need.count if need else None},
        "doubts": [{"kind": doubt.kind, "detail": doubt.detail, "hard": doubt.hard} for doubt in assessment.doubts],
        "review": review and {"approved": review.approved, "reason": review.reason, "model": review.model},
    }


def _tests(totals: TestTotals) -> dict[str, object]:
    groups = {
        "fixed": totals.fixed,
        "broken": totals.broken,
        "added": totals.added,
        "missing": totals.missing,
        "still_failing": totals.still_failing,
    }
    counts = {key: found.count for key, found in groups.items()}
    return {
        "ran": totals.passed + totals.failed,
        **counts,
        "names": {key: found.first for key, found in groups.items()},
    }


def _check(state: State, check: Check) -> dict[str, object]:
    result = state.branch.results.get(check.name)
    return {
        "name": check.name,
        "command": check.shown_command,
        "exit_code": result.exit_code if result else None,
        "passed": result.passed if result else None,
        "timed_out": bool(result and result.timed_out),
        "cached": bool(result and result.cached),
        "flaky": is_flaky(state, check.name),
        "duration_ms": result.duration_ms if result else None,
        "log": result.log if result else None,
    }
