"""A state as programs read it: from `replay --json`, `run --json` and `notifyCommand`.

The keys are public. Add to them, and never rename one.
"""

from datetime import UTC, datetime

from pi_dogged.domain.branch import Check, Goal
from pi_dogged.domain.state import EXIT_CODES, State
from pi_dogged.domain.texts.checks import is_flaky

_NO_GOAL = Goal("", "")
_LAST_DAY = 253_402_214_400  # Of the year 9999.


def outcome(state: State) -> dict[str, object]:
    goal, wait = state.branch.goal or _NO_GOAL, state.wait
    return {
        "session": state.session,
        "goal": goal.text or None,
        "status": state.status,
        "reason": goal.reason or None,
        "exit_code": EXIT_CODES.get(state.status),
        "iteration": goal.iteration,
        "max_iterations": state.settings.max_iterations,
        "checks": [_check(state, check) for check in state.branch.checks],
        "protect": list(state.branch.protect),
        "tokens": goal.tokens,
        "cost_usd": goal.cost,
        "duration_s": goal.seconds,
        "tree": goal.trials[-1].tree if goal.trials else None,
        "tests_changed": [change.path for change in goal.tests_changed],
        "wait": wait and {"kind": wait.kind, "error": wait.error, "attempt": wait.attempt, "until": iso(wait.until)},
        "watchdog": state.settings.enabled,
        "model": state.run.model or None,
        "entry": state.run.leaf,
        "cwd": state.host.cwd,
    }


def iso(time: float) -> str:
    moment = datetime.fromtimestamp(min(max(time, 0), _LAST_DAY), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _check(state: State, check: Check) -> dict[str, object]:
    result = state.branch.results.get(check.name)
    return {
        "name": check.name,
        "command": check.command,
        "exit_code": result.exit_code if result else None,
        "passed": result.passed if result else None,
        "timed_out": bool(result and result.timed_out),
        "cached": bool(result and result.cached),
        "flaky": is_flaky(state, check.name),
        "duration_ms": result.duration_ms if result else None,
        "log": result.log if result else None,
    }
