"""A goal begins by running its tests, to learn what passes and what fails before the model has touched a file."""

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.rules.goal import is_prepared
from pi_dogged.domain.shell.tools import ends_with_tests, runs_tests
from pi_dogged.domain.state.agent import OWN_TOOL, BriefDue, TurnRunning, Working
from pi_dogged.domain.state.gathering import BaselineRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.git_words import is_conflict_check


def has_tests(check: Check) -> bool:
    return bool(check.junit) or check.allow_failing or runs_tests(check.command)


def needs_baseline(state: State, check: Check) -> bool:
    """Not on files with conflict markers, since taking those out would count as fixing tests."""
    if any(map(is_conflict_check, state.branch.checks)) and not wants_allowance(state.settings, check):
        return False
    return state.settings.baseline or has_tests(check) if check.baseline is None else check.baseline


def wants_allowance(settings: Settings, check: Check) -> bool:
    return check.allow_failing or (settings.allow_failing and has_tests(check))


def may_allow_failing(settings: Settings, check: Check) -> bool:
    """A step after the tests would be skipped when they fail, and must not pass unseen."""
    return wants_allowance(settings, check) and (ends_with_tests(check.command) or not runs_tests(check.command))


def allows_failing(state: State, check: Check) -> bool:
    before = state.evidence.baseline.get(check.name) if state.evidence else None
    return bool(may_allow_failing(state.settings, check) and before and before.detail == "tests")


def is_excused(result: Result) -> bool:
    """For a check that allows failing: it ran to its end, and only old failures are left."""
    tests = result.tests
    ran_through = result.exit_code and tests and tests.detail == "tests" and tests.complete
    return bool(ran_through and tests and tests.failed and not tests.broken)


def advance(state: State) -> list[Decision]:
    if not (state.evidence and state.evidence.stage == "baseline_due" and is_prepared(state)):
        return []
    if run := state.active_baseline:
        return [] if remaining(state, run) else [_finished(state, run)]
    due = tuple(
        c.name for c in state.branch.checks if needs_baseline(state, c) and c.name not in state.evidence.baseline
    )
    if not due or state.head_start:  # A check that was added after the brief has no baseline.
        return [_finished(state, BaselineRun((), state.time))]
    return [d.BaselineStarted(due)] if _pi_is_held(state) and not state.active_gauntlet else []


def remaining(state: State, run: BaselineRun) -> list[Check]:
    return [check for check in state.branch.checks if check.name in run.checks and check.name not in run.results]


def _pi_is_held(state: State) -> bool:
    """Inside a run, where Esc works, and at a point where the model cannot be editing."""
    agent = state.agent
    between_turns = isinstance(agent.phase, Working) and not isinstance(agent.turn, TurnRunning)
    return (between_turns or agent.has_ended or OWN_TOOL in agent.tools) and not agent.aborting


def _finished(state: State, run: BaselineRun) -> d.BaselineFinished:
    unusable = [
        check
        for check in state.branch.checks
        if wants_allowance(state.settings, check) and not allows_failing(state, check)
    ]
    warnings = [f"Old failures cannot be allowed in {check.name}: {_why_not(check)}." for check in unusable]
    warnings += (
        f"Old failures in {check.name} are allowed only in a whole run, and at the baseline {result.tests.note}."
        for check in state.branch.checks
        if allows_failing(state, check)
        and (result := run.results.get(check.name))
        and result.tests
        and not result.tests.complete
    )
    if state.settings.allow_failing and not any(map(has_tests, state.branch.checks)):
        warnings.append("Old failures cannot be allowed: no check gives results for each test.")
    return d.BaselineFinished(tuple(name for name, result in run.results.items() if not result.passed), tuple(warnings))


def _why_not(check: Check) -> str:
    if runs_tests(check.command) and not ends_with_tests(check.command):
        return "other commands follow its tests. Make them a check of their own"
    return "its baseline gave no results for each test, so it has to exit 0"


def give_head_start(state: State) -> list[Decision]:
    """Not before a baseline, whose findings the model is told, or before a pin, which can block the goal."""
    agent = state.agent
    if not (state.start == "many_files" and state.due_recording == "start" and isinstance(agent.brief, BriefDue)):
        return []
    has_to_wait = state.unpinned or state.restoring or any(needs_baseline(state, c) for c in state.branch.checks)
    is_free = agent.is_idle and not agent.aborting and not state.wait
    return [d.GoalBriefed(agent.brief.interruption, head_start=True)] if is_free and not has_to_wait else []
