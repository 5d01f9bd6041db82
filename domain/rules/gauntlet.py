"""One run of the gauntlet: look at the files, run the checks, look again."""

from collections.abc import Callable

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.rules import assessing, background, changed_files
from pi_dogged.domain.rules.cancel import cancel_checks
from pi_dogged.domain.rules.goal import is_prepared
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace


def react(state: State, fact: Fact) -> list[Decision]:
    run = state.gauntlet
    if not isinstance(fact, f.CheckFinished) or not run or fact.result.name in (*run.flaky, *run.alone):
        return []
    name, passed, goal = fact.result.name, fact.result.passed, state.open_goal
    passed_on_retry = passed and run.attempts.get(name, 1) > 1
    turned = goal is not None and goal.seen.get(f"{run.files} {name}", passed) != passed
    return [d.FlakeFound(name)] if passed_on_retry or turned else []


def advance(state: State) -> list[Decision]:
    run = state.gauntlet
    if needs_verdict(state) and not (run and run.judged):
        return [*cancel_checks(state, "the loop's own run began"), d.GauntletStarted(judged=True)]
    if not run or run.finished or not run.before:
        return []
    if step := _next_check(state, run):
        return [step]
    if run.running or not run.after:
        return []
    if (step := background.next_step(state, run)) or run.waiting:
        return [step] if step else []
    if steps := changed_files.next_steps(state, run):
        return steps
    if (
        assessing.commit_is_due(state, run)
        or assessing.is_due(state, run)
        or changed_files.needs_final_look(state, run)
    ):
        return []
    results = [run.results[check.name] for check in state.branch.checks]
    passing = tuple(result.name for result in results if result.passed)
    failing = tuple(result.name for result in results if not result.passed)
    return [d.GauntletFinished(run.tree, passing, failing)]


def needs_verdict(state: State) -> bool:
    agent = state.agent
    has_message = state.live_goal and state.live_goal.undelivered
    another_run_follows = agent.queued or agent.brief_due or agent.brief_unread or has_message
    ended_well = agent.has_ended and not agent.failure and not agent.aborting
    return is_prepared(state) and not state.awaits_baseline and ended_well and not another_run_follows


def with_retries(run: Callable[[], Result], retries: int) -> Result:
    """For a check that is run outside the loop."""
    result = run()
    while retries and result.may_pass_again:
        result, retries = run(), retries - 1
    return result


def _next_check(state: State, run: GauntletRun) -> Decision | None:
    if run.running and not state.settings.parallel:
        return None
    idle = [check for check in state.branch.checks if check.name not in run.running]
    for check in idle:
        result, attempts = run.results.get(check.name), run.attempts.get(check.name, 0)
        if result is None:
            return _reuse(state, run, check) or d.CheckStarted(check.name)
        if result.may_pass_again and attempts <= check.retries:
            return d.CheckStarted(check.name, attempts + 1)
        if result.may_pass_alone and check.name not in run.alone and _could_be_the_last(state, run):
            return d.CheckStarted(check.name, attempts + 1, alone=True)
    # A goal never passes on a cached result.
    if run.judged and run.all_pass:
        return next((d.CheckStarted(c.name) for c in idle if _cached(state, run, c)), None)
    return None


def _could_be_the_last(state: State, run: GauntletRun) -> bool:
    """If it fails, the goal may end as exhausted or stuck."""
    if not (run.judged and (goal := state.live_goal)):
        return False
    may_be_stuck = any(0 < state.settings.stuck_after <= last.idle_reports + 1 for last in goal.verdicts[-1:])
    return may_be_stuck or goal.iteration >= state.settings.max_iterations


def _cached(state: State, run: GauntletRun, check: Check) -> bool:
    first_runs_are_over = len(run.results) == len(state.branch.checks)
    return first_runs_are_over and run.results[check.name].cached


def _reuse(state: State, run: GauntletRun, check: Check) -> Decision | None:
    last = state.branch.results.get(check.name)
    if last and last.passed and run.stamp and run.stamp == run.passed_on:
        return d.CheckReused(replace(last, duration_ms=0))
    digest = run.before.inputs.get(check.name) if run.before else None
    if last and last.passed and digest and last.inputs == digest:
        return d.CheckReused(replace(last, cached=True, duration_ms=0))
    return None
