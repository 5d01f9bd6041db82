"""Checks and their results, for any reader."""

from collections.abc import Sequence

from pi_dogged.domain.branch import Result
from pi_dogged.domain.files import Change
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import duration, listing

_NOT_FOUND, _NOT_EXECUTABLE, _SIGNALLED = 127, 126, 128


def mark(result: Result | None) -> str:
    return "·" if result is None else "✓" if result.passed else "✗"


def verdict(result: Result) -> str:
    if result.timed_out:
        return f"timed out after {duration(result.duration_ms / 1000)}"
    if result.exit_code is None:
        return f"could not be run: {result.problem}"
    notes = {
        _NOT_FOUND: "command not found",
        _NOT_EXECUTABLE: "command not executable",
        _SIGNALLED + 9: "killed",
    }
    note = "cached" if result.cached else notes.get(result.exit_code)
    return f"exit {result.exit_code}, {note}" if note else f"exit {result.exit_code}"


def is_flaky(state: State, name: str) -> bool:
    goal, current = state.branch.goal, state.run.round
    return bool((goal and name in goal.flaky) or (current and name in current.flaky))


def result_text(state: State, result: Result | None) -> str:
    if result is None:
        return "not run"
    return verdict(result) + (", flaky" if is_flaky(state, result.name) else "")


def check_lines(state: State) -> list[str]:
    lines = []
    for check in state.branch.checks:
        result = state.branch.results.get(check.name)
        lines.append(
            f"{mark(result)} {check.name}: {check.command}" + (f"  ({result_text(state, result)})" if result else "")
        )
    if state.branch.protect:
        lines.append(f"Protected: {', '.join(state.branch.protect)}")
    return lines


def changed_files(changes: Sequence[Change], most: int = 20) -> str:
    return listing([f"{change.path} ({change.how})" for change in changes], most)
