"""What a finished gauntlet run means for the goal: a pass, an ending, or a report."""

from typing import Literal

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.events.branch import Ending, Goal, Verdict
from pi_dogged.domain.rules.budget import over_batch, overspent
from pi_dogged.domain.rules.gauntlet import needs_verdict
from pi_dogged.domain.state.agent import Stopped, TurnOver
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.checks import telling_line
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.domain.text.units import count, listing, shorten

_CUT_SHORT = {
    "length": "the model's reply was cut off at its output length limit",
    "repeats": "the model was interrupted for repeating its tool calls",
}


def judge(state: State) -> list[Decision]:
    goal, run = state.live_goal, state.gauntlet
    if not (goal and run and run.judged and run.finished):
        return []
    if not isinstance(state.agent.phase, Stopped) or not needs_verdict(state):
        return []
    verdict = _verdict(state, goal, run)
    return [d.GauntletJudged(verdict), _outcome(state, goal, run, verdict)]


def _outcome(state: State, goal: Goal, run: GauntletRun, verdict: Verdict) -> Decision:
    settings, is_judging = state.settings, state.host.mode == "judge"
    problems = [f"{r.name} cannot be run: {r.problem}" for r in run.results.values() if r.problem]
    problems += run.problems
    if run.changed:
        problems.append(f"the checks passed, but these files keep changing under them: {listing(run.changed)}")
    if problems:
        return d.GoalEnded("blocked", problems[0])
    if not verdict.failing and not verdict.tampered and not verdict.rejected:
        when = f"after {count(goal.iteration, 'iteration')}" if goal.iteration else "at the first try"
        reason = f"{count(len(verdict.passing), 'check')} passed" + ("" if is_judging else f" {when}")
        if run.assessment and run.assessment.unchanged:
            reason += "; nothing changed"
        tests_changed = run.after.tests_changed if run.after else ()
        return replace(_ending("passed", reason, goal), tests_changed=tests_changed, evidence=evidence_line(state))
    faults = _faults(verdict, run)
    if is_judging:  # There is nobody to report to.
        return _ending("exhausted", faults, goal)
    if goal.iteration >= settings.max_iterations:
        return _ending("exhausted", f"{count(goal.iteration, 'iteration')} used up; {faults}", goal)
    if over := overspent(goal, settings) or over_batch(state, goal):
        return _ending("over_budget", f"{over}; {faults}", goal)
    if 0 < settings.stuck_after <= verdict.idle_reports:
        return _ending("stuck", f"{count(verdict.idle_reports, 'report')} in a row changed nothing; {faults}", goal)
    return d.ContinuationSent("report", faults, goal.iteration + 1, settings.fresh_context)


def _ending(status: Ending, reason: str, goal: Goal) -> d.GoalEnded:
    return d.GoalEnded(status, reason + (f"; flaky: {listing(goal.flaky)}" if goal.flaky else ""))


def _faults(verdict: Verdict, run: GauntletRun) -> str:
    failing = [f"failing: {listing(tuple(verdict.failing))}"] if verdict.failing else []
    tampered = [f"protected files changed: {listing(verdict.tampered)}"] if verdict.tampered else []
    if run.assessment and (rejection := run.assessment.rejection):
        who = "the reviewer refused" if rejection.review else "the pass cannot be trusted"
        failing.append(f"{who}: {shorten(rejection.reason, 300)}")
    if run.commit and run.commit.faults:
        failing.append(f"the commit is not fit to push: {shorten(run.commit.faults[0].splitlines()[0], 300)}")
    return "; ".join(failing + tampered + ([_CUT_SHORT[verdict.cut_short]] if verdict.cut_short else []))


def _verdict(state: State, goal: Goal, run: GauntletRun) -> Verdict:
    results = [run.results[check.name] for check in state.branch.checks]
    failing = {result.name: result.fingerprint for result in results if not result.passed}
    tampered = tuple(change.path for change in run.tampered)
    reports = [r.tests for r in results if r.tests and r.tests.detail != "none"]
    failing_tests = sum(report.failed.count + report.missing.count for report in reports) if reports else None
    rejected = bool((run.assessment and run.assessment.rejection) or (run.commit and run.commit.faults))
    idle_reports = 0
    if goal.verdicts:
        last = goal.verdicts[-1]
        same_faults = failing.keys() == last.failing.keys() and tampered == last.tampered
        same_faults &= (failing_tests or 0) >= (last.failing_tests or 0)
        same_tree = run.tree in (last.tree, last.tree_after)
        # Tools may have made progress outside the tree: in other files, or where only the output shows it.
        same_world = not goal.tool_called or (last.has_other_files(run.other_files) and failing == last.failing)
        idle_reports = last.idle_reports + 1 if same_faults and same_tree and same_world else 0
    return Verdict(
        number=goal.iteration + 1,
        tree=run.tree,
        tree_after=run.after.tree if run.after else None,
        passing=tuple(result.name for result in results if result.passed),
        failing=failing,
        tampered=tampered,
        cause=next((telling_line(result.excerpt) for result in results if not result.passed), ""),
        idle_reports=idle_reports,
        other_files=run.other_files,
        other_files_after=run.after.other_files if run.after else None,
        failing_tests=failing_tests,
        rejected=rejected,
        cut_short=_cut_short(state),
    )


def _cut_short(state: State) -> Literal["length", "repeats"] | None:
    if state.runaway.interrupted:
        return "repeats"
    return "length" if isinstance(state.agent.turn, TurnOver) and state.agent.turn.cut_off else None
