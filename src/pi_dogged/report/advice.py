"""What deserves the reader's attention, and what could be changed about it."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules.restore import best_verdict
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.checks import changed_files
from pi_dogged.domain.text.git_words import is_merge_goal
from pi_dogged.domain.text.units import count, duration, listing
from pi_dogged.projections.grid import Grid
from pi_dogged.projections.summary import Summary

_NOTABLE_LOSS_S = 300
_NEXT_STEPS = {
    "exhausted": "If the checks below were still improving, raise maxIterations. If not, narrow the goal.",
    "over_budget": "Raise the limit that it names, or narrow the goal.",
    "stuck": "Read the last failure below, then give the model a hint or a smaller goal.",
    "blocked": "Mend the cause that it names, then resume the goal.",
    "paused": "/goal resume carries on from here.",
}
_REMEDIES = {
    "auth": "Log in again with /login before the next run.",
    "billing": "Add credit with the provider before the next run.",
    "context_overflow": "freshContext keeps each iteration's context small.",
    "invalid_request": "The provider refused the request itself: see its words under the timeline.",
}


class Advice(Struct, frozen=True):
    title: str
    subject: str = ""  # Names or paths.
    advice: str = ""


def advice(state: State, summary: Summary, grids: list[Grid]) -> list[Advice]:
    goal = state.branch.goal
    return [*(_of_goal(goal) if goal else ()), *_of_files(goal, grids), *_of_checks(grids), *_of_errors(state, summary)]


def _of_goal(goal: Goal) -> Iterator[Advice]:
    if not (goal.question or is_merge_goal(goal.text)) and (advice := _NEXT_STEPS.get(goal.status)):
        yield Advice("The goal is not met", advice=advice)
    best = best_verdict(goal)
    if best and goal.status != "passed" and len(best.passing) > len(goal.verdicts[-1].passing):
        passing = f"{count(len(best.passing), 'check')} passed then, and {len(goal.verdicts[-1].passing)} at the end."
        advice = f"{passing} /goal restore {best.number} brings its files back."
        yield Advice(f"Run {best.number} did better than the last", advice=advice)


def _of_files(goal: Goal | None, grids: list[Grid]) -> Iterator[Advice]:
    goals = [goal, *(grid.goal for grid in grids)]
    if tests := list({change.path: change for each in goals if each for change in each.tests_changed}.values()):
        advice = (
            "The original tests pass too."
            if all(_originals_pass(each) for each in goals if each and each.tests_changed)
            else "Review the change before you trust the pass. To forbid it next time, protect those files."
        )
        yield Advice(f"{count(len(tests), 'test file')} changed", changed_files(tests, 6), advice)
    refused = (change for grid in grids for column in grid.columns if column.refusal for change in column.test_edits)
    if undone := list({each.path: each for each in refused if each.path not in {test.path for test in tests}}.values()):
        advice = (
            "They were taken back before the pass." if goal and goal.status == "passed" else "See the checks below."
        )
        yield Advice(f"{count(len(undone), 'test file')} changed in a refused run", changed_files(undone, 6), advice)
    columns = [column for grid in grids for column in grid.columns if column.tampered]
    if touched := list({change.path: change for column in columns for change in column.tampered}.values()):
        advice = f"Seen in {count(len(columns), 'run')} of the checks. No such run counts as a pass."
        yield Advice(f"{count(len(touched), 'protected file')} touched", changed_files(touched, 6), advice)


def _originals_pass(goal: Goal) -> bool:
    """They are not run again if tests were only added."""
    if not (assessment := goal.evidence and goal.evidence.assessment) or any(each.hard for each in assessment.doubts):
        return False
    return assessment.originals_pass or all(change.how == "added" for change in goal.tests_changed)


def _of_checks(grids: list[Grid]) -> Iterator[Advice]:
    cells = [cell for grid in grids for column in grid.columns for cell in column.cells.values()]
    if flaky := Counter(cell.result.name for cell in cells if cell.flaky):
        advice = "Passed and failed on the same files. A verdict that rests on it may be luck."
        yield Advice(count(len(flaky), "flaky check"), _tally(flaky), advice)
    if slow := Counter(result.name for cell in cells for result in cell.attempts if result.timed_out):
        advice = "Look for a hang, or raise timeoutMs."
        yield Advice(f"{count(len(slow), 'check')} timed out", _tally(slow), advice)


def _of_errors(state: State, summary: Summary) -> Iterator[Advice]:
    worst = max(summary.errors.values(), key=lambda tally: tally.seconds_lost, default=None)
    if worst and worst.seconds_lost >= _NOTABLE_LOSS_S:
        fallback = "Add another provider's model to" if state.settings.fallback_models else "To work on meanwhile, set"
        advice = _REMEDIES.get(worst.kind, f"{fallback} fallbackModels in watchdog.json.")
        title = f"{duration(worst.seconds_lost)} lost to {worst.kind.replace('_', ' ')} errors"
        yield Advice(title, advice=f"From {worst.provider}. {advice}")


def _tally(times: Counter[str]) -> str:
    return listing([f"{name} ({number}×)" if number > 1 else name for name, number in times.most_common()], 6)
