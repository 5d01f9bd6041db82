"""What a finished gauntlet run means for the goal: a pass, an ending, or a report."""

import re

from pi_dogged.domain import decisions as d
from pi_dogged.domain.branch import Ending, Goal, Trial
from pi_dogged.domain.events import Decision
from pi_dogged.domain.files import Change
from pi_dogged.domain.rules.budget import overspent
from pi_dogged.domain.rules.gauntlet import needs_verdict
from pi_dogged.domain.state import Round, State
from pi_dogged.domain.texts.units import count, listing, shorten


def judge(state: State) -> list[Decision]:
    goal, current = state.live_goal, state.run.round
    if not (goal and current and current.judged and current.finished):
        return []
    if state.run.phase != "stopped" or not needs_verdict(state):
        return []
    trial = _trial(state, goal, current)
    return [d.GauntletJudged(trial), _outcome(state, goal, current, trial)]


def _outcome(state: State, goal: Goal, current: Round, trial: Trial) -> Decision:
    settings = state.settings
    problems = [f"{r.name} cannot be run: {r.problem}" for r in current.results.values() if r.problem]
    problems += [found.problem for found in current.inspections if found.problem]
    if problems:
        return d.GoalEnded("blocked", problems[0])
    if not trial.failing and not trial.tampered:
        reason = f"{count(len(trial.passing), 'check')} passed after {count(goal.iteration, 'iteration')}"
        if goal.flaky:
            reason += f"; flaky: {listing(goal.flaky)}"
        return d.GoalEnded("passed", reason, current.after.tests_changed if current.after else ())
    faults = _faults(trial)
    if goal.iteration >= settings.max_iterations:
        return _give_up("exhausted", f"{count(goal.iteration, 'iteration')} used up; {faults}", goal)
    if over := overspent(goal, settings):
        return _give_up("over_budget", f"{over}; {faults}", goal)
    if 0 < settings.stuck_after <= trial.idle_reports:
        return _give_up("stuck", f"{count(trial.idle_reports, 'report')} in a row changed nothing; {faults}", goal)
    return d.ContinuationSent("report", faults, goal.iteration + 1, settings.fresh_context)


def _give_up(status: Ending, reason: str, goal: Goal) -> Decision:
    return d.GoalEnded(status, reason + (f"; flaky: {listing(goal.flaky)}" if goal.flaky else ""))


def _faults(trial: Trial) -> str:
    failing = [f"failing: {listing(tuple(trial.failing))}"] if trial.failing else []
    tampered = [f"protected files changed: {listing(trial.tampered)}"] if trial.tampered else []
    return "; ".join(failing + tampered)


def tampering(current: Round) -> tuple[Change, ...]:
    """Seen before the checks or after: neither a check nor a late edit may hide it."""
    return tuple({change.path: change for found in current.inspections for change in found.tampered}.values())


def _trial(state: State, goal: Goal, current: Round) -> Trial:
    results = [current.results[check.name] for check in state.branch.checks]
    failing = {result.name: result.fingerprint for result in results if not result.passed}
    tampered = tuple(change.path for change in tampering(current))
    idle_reports = 0
    if goal.trials:
        last = goal.trials[-1]
        same_faults = failing.keys() == last.failing.keys() and tampered == last.tampered
        same_tree = current.tree in (last.tree, last.tree_after)
        # Tools may have made progress outside the tree, which then shows in the output.
        same_world = not goal.tool_called or failing == last.failing
        idle_reports = last.idle_reports + 1 if same_faults and same_tree and same_world else 0
    return Trial(
        number=goal.iteration + 1,
        tree=current.tree,
        tree_after=current.after.tree if current.after else None,
        passing=tuple(result.name for result in results if result.passed),
        failing=failing,
        tampered=tampered,
        cause=next((_telling_line(result.excerpt) for result in results if not result.passed), ""),
        idle_reports=idle_reports,
    )


def _telling_line(excerpt: str) -> str:
    lines = excerpt.strip().splitlines() or [""]
    return shorten(next((line for line in lines if re.search(r"(?i)error\b|assert", line)), lines[-1]), 200)
