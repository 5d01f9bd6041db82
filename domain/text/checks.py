"""Checks and their results, for any reader."""

import re
from collections.abc import Iterable, Mapping, Sequence

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.sanitize.shown import shown_path
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import count, duration, listing, shorten

NOT_FOUND, NOT_EXECUTABLE, _SIGNALLED = 127, 126, 128


def mark(result: Result | None) -> str:
    return "·" if result is None else "✓" if result.passed else "✗"


def exit_text(result: Result) -> str:
    if result.timed_out:
        return f"timed out after {duration(result.duration_ms / 1000)}"
    if result.exit_code is None:
        return f"could not be run: {result.problem}"
    notes = {
        NOT_FOUND: "command not found",
        NOT_EXECUTABLE: "command not executable",
        _SIGNALLED + 9: "killed",
    }
    note = "cached" if result.cached else notes.get(result.exit_code)
    if result.excused:
        note = "only old failures"
    return f"exit {result.exit_code}, {note}" if note else f"exit {result.exit_code}"


def telling_line(excerpt: str) -> str:
    lines = excerpt.strip().splitlines() or [""]
    return shorten(next((line for line in lines if re.search(r"(?i)error\b|assert", line)), lines[-1]), 200)


def is_flaky(state: State, name: str) -> bool:
    goal, run = state.branch.goal, state.gauntlet
    return bool((goal and name in goal.flaky) or (run and name in run.flaky))


def result_text(state: State, result: Result | None) -> str:
    if result is None:
        return "not run"
    return exit_text(result) + (", flaky" if is_flaky(state, result.name) else "")


def check_lines(state: State) -> list[str]:
    lines = []
    for check in state.branch.checks:
        result = state.branch.results.get(check.name)
        lines.append(
            f"{mark(result)} {check.name}: {check.shown_command}"
            + (f"  ({result_text(state, result)})" if result else "")
        )
    if state.branch.protect:
        lines.append(f"Protected: {', '.join(state.branch.protect)}")
    if state.branch.editable:
        lines.append(f"Editable: {', '.join(state.branch.editable)}")
    return lines


def changed_files(changes: Sequence[Change], most: int = 20) -> str:
    return listing([f"{shown_path(change.path)} ({change.how})" for change in changes], most)


def glob_counts(counts: Mapping[str, int]) -> str:
    return " ".join(f"{glob} holds {count(files, 'protected file')}." for glob, files in counts.items() if files)


def empty_glob_warnings(globs: Iterable[str]) -> list[str]:
    return [f"The protected glob {glob} matches no file." for glob in globs]
