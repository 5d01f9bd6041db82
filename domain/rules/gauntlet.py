"""One run of the gauntlet: look at the files, run the checks, look again."""

from msgspec.structs import replace

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.branch import Check
from pi_dogged.domain.events import Decision, Fact
from pi_dogged.domain.rules.goal import is_prepared
from pi_dogged.domain.rules.halting import cancel_checks
from pi_dogged.domain.state import Round, State


def react(state: State, fact: Fact) -> list[Decision]:
    current = state.run.round
    if not isinstance(fact, f.CheckFinished) or not current or fact.result.name in current.flaky:
        return []
    name, passed, goal = fact.result.name, fact.result.passed, state.open_goal
    passed_on_retry = passed and current.attempts.get(name, 1) > 1
    turned = goal is not None and goal.seen.get(f"{current.tree} {name}", passed) != passed
    return [d.FlakeFound(name)] if passed_on_retry or turned else []


def advance(state: State) -> list[Decision]:
    current = state.run.round
    if needs_verdict(state) and not (current and current.judged):
        return [*cancel_checks(state, "the loop's own run began"), d.GauntletStarted(judged=True)]
    if not current or current.finished or not current.before:
        return []
    if step := _next_check(state, current):
        return [step]
    if current.running or not current.after:
        return []
    results = [current.results[check.name] for check in state.branch.checks]
    passing = tuple(result.name for result in results if result.passed)
    failing = tuple(result.name for result in results if not result.passed)
    return [d.GauntletFinished(current.tree, passing, failing)]


def needs_verdict(state: State) -> bool:
    run = state.run
    another_run_follows = run.queued or run.brief_due or run.brief_in_flight
    ended_well = run.phase in ("ended", "stopped") and not run.failure and not run.aborting
    return is_prepared(state) and ended_well and not another_run_follows


def _next_check(state: State, current: Round) -> Decision | None:
    if current.running and not state.settings.parallel:
        return None
    idle = [check for check in state.branch.checks if check.name not in current.running]
    for check in idle:
        result, attempts = current.results.get(check.name), current.attempts.get(check.name, 0)
        if result is None:
            return _reuse(state, current, check) or d.CheckStarted(check.name)
        if not result.passed and not result.problem and attempts <= check.retries:
            return d.CheckStarted(check.name, attempts + 1)
    # A goal never passes on a cached result.
    if current.judged and all(result.passed for result in current.results.values()):
        return next((d.CheckStarted(c.name) for c in idle if _cached(state, current, c)), None)
    return None


def _cached(state: State, current: Round, check: Check) -> bool:
    first_runs_are_over = len(current.results) == len(state.branch.checks)
    return first_runs_are_over and current.results[check.name].cached


def _reuse(state: State, current: Round, check: Check) -> Decision | None:
    last = state.branch.results.get(check.name)
    digest = current.before.inputs.get(check.name) if current.before else None
    if last and last.passed and digest and last.inputs == digest:
        return d.CheckReused(replace(last, cached=True, duration_ms=0))
    return None
