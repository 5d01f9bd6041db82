"""The state, as the user sees it: on request, in the widget and on the status line."""

from collections.abc import Sequence
from math import ceil

from pi_dogged.domain.events.branch import Goal, Wait
from pi_dogged.domain.events.decisions import BackgroundWaitStarted
from pi_dogged.domain.state.agent import TurnRunning
from pi_dogged.domain.state.gathering import BaselineRun, Gathering, Reviewing
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.checks import check_lines, exit_text, mark, result_text
from pi_dogged.domain.text.evidence_line import evidence_line, tests_text
from pi_dogged.domain.text.next_steps import question_lines
from pi_dogged.domain.text.units import dollars, duration, listing, shorten, tools_named

_SOURCES = {"stated": ", as the provider asked", "shared": ", as the provider told another request"}
_RECORDING = "looking at the files"
_WIDGET_CHECKS = 8  # Pi shows ten lines.


def goal_status(state: State) -> str:
    goal = state.branch.goal
    if not goal:
        return "\n".join(["No goal. Status: idle", gauntlet_status(state)])
    detail = f"in another Pi, pid {state.owner}" if state.owner else goal.reason
    return "\n".join(
        [
            f"Goal: {goal.text}",
            f"Status: {state.status}" + (f" ({detail})" if detail else ""),
            *question_lines(state),
            f"Iteration {goal.iteration}/{state.settings.max_iterations} · {spend(state, goal)}",
            *check_lines(state),
            *([f"Evidence: {line}"] if (line := evidence_line(state)) else []),
            *([wait_line(state.wait, state.time)] if state.wait else []),
        ]
    )


def gauntlet_status(state: State) -> str:
    hint = [] if state.branch.checks else ["No checks. Add one: /gauntlet add NAME COMMAND"]
    return "\n".join([*hint, *check_lines(state)])


def watchdog_status(state: State) -> str:
    lines = [f"Watchdog is {'on' if state.settings.enabled else 'off'}."]
    if state.wait:
        lines.append(wait_line(state.wait, state.time))
    elif (outage := state.branch.outage) and not state.agent.is_idle:
        lines.append(f"Attempt {outage.wait.attempt} is under way, after {outage.wait.kind}: {outage.wait.error}")
    if (fallback := state.branch.fallback) and fallback.current != fallback.home:
        lines.append(f"Using {fallback.current} in place of {fallback.home}.")
    return "\n".join(lines)


def check_log(state: State, name: str) -> str:
    result = state.branch.results.get(name)
    if not result:
        return f"{name} has not been run yet."
    heading = f"{mark(result)} {name} ({result_text(state, result)}): {result.shown_command}"
    return "\n".join([heading, result.excerpt or "(no output)", *([f"Full log: {result.log}"] if result.log else [])])


def wait_line(wait: Wait, now: float, *, with_error: bool = True) -> str:
    left, why = duration(max(0, wait.until - now)), _SOURCES.get(wait.source, "")
    line = f"Waiting {left} before attempt {wait.attempt}{why} ({wait.kind})"
    return f"{line}: {wait.error}" if with_error else line


def background_line(waiting: BackgroundWaitStarted, now: float) -> str:
    names, left = listing([job.name for job in waiting.jobs]), duration(max(0, ceil(waiting.until - now)))
    return f"Waiting up to {left} for what the model started in the background: {names}"


def countdown(wait: Wait, now: float) -> str:
    left = duration(max(0, ceil(wait.until - now)))
    return f"watchdog: {wait.kind}, attempt {wait.attempt} in {left} · {shorten(wait.error, 60)}"


def spend(state: State, goal: Goal, now: float | None = None) -> str:
    settings = state.settings
    seconds = goal.seconds + (now - state.time if now and state.live_goal else 0)
    tokens_limit = f" of {settings.max_tokens:,}" if settings.max_tokens else ""
    cost_limit = f" of {dollars(settings.max_cost_usd)}" if settings.max_cost_usd else ""
    if cost_limit and state.agent.price != "known":
        cost_limit += " (the model has no price)"
    time_limit = f" of {duration(settings.max_duration_ms / 1000)}" if settings.max_duration_ms else ""
    tokens, cost = f"{goal.tokens:,}{tokens_limit} tokens", f"{dollars(goal.cost)}{cost_limit}"
    return f"{tokens} · {cost} · {duration(int(seconds))}{time_limit}"


def check_progress(state: State, name: str, now: float) -> str:
    if (baseline := state.active_baseline) and name in baseline.checks:
        return _baseline_progress(baseline, name, now)
    run = state.active_gauntlet
    if run and name in run.running:
        return f"▸ {name}  running {duration(int(now - run.running[name]))}"
    result = (run.results if run else state.branch.results).get(name)
    tests = tests_text(result.tests) if result else ""
    plain_pass = result and result.passed and result_text(state, result) == "exit 0"
    return (
        f"{mark(result)} {name}"
        + (f"  {result_text(state, result)}" if result and not plain_pass else "")
        + (tests and f"  {tests}")
    )


def _baseline_progress(baseline: BaselineRun, name: str, now: float) -> str:
    if result := baseline.results.get(name):
        return f"{mark(result)} {name}  at the start: {tests_text(result.tests) or exit_text(result)}"
    return f"▸ {name}  baseline {duration(int(now - baseline.since))}"


def _evidence_activity(state: State) -> str | None:
    stage = state.active_gauntlet.evidence if state.active_gauntlet else None
    if isinstance(stage, Reviewing):
        return f"waiting for the reviewer, {stage.request.model}"
    if not (isinstance(stage, Gathering) and stage.is_running):
        return None
    return (
        "running the checks with the original tests"
        if stage.runs_originals
        else "running the new tests on the old source"
    )


def widget(state: State, now: float) -> list[str] | None:
    goal = state.live_goal
    if not goal and not state.active_gauntlet:
        just_passed = state.status == "passed" and state.loop_ran and state.floor != "user"
        return [f"✓ Goal passed: {line}"] if just_passed and (line := evidence_line(state)) else None
    heading = "Running the checks"
    if goal:
        heading = f"Goal: {shorten(goal.text, 60)} · iteration {goal.iteration}/{state.settings.max_iterations}"
    checks = [check_progress(state, check.name, now) for check in state.branch.checks]
    if doing := _RECORDING if state.head_start else _evidence_activity(state):
        checks.append(f"▸ {doing}")
    if state.gauntlet and (waiting := state.gauntlet.waiting):
        checks.append(background_line(waiting, now))
    return [heading, *(checks if len(checks) <= _WIDGET_CHECKS else ["   ".join(checks)])]


def activity(state: State) -> str:
    """What Pi is in the middle of, to follow "while"."""
    if state.wait:
        return "waiting out a provider error"
    if state.gauntlet and state.gauntlet.waiting:
        return "waiting for a background job"
    if state.active_baseline:
        return "running the baseline"
    if state.active_gauntlet:
        return _evidence_activity(state) or "running the checks"
    if (state.agent.brief_due and state.agent.is_idle) or (state.head_start and state.agent.tools):
        return _RECORDING
    if state.agent.tools:
        return f"running {tools_named(state.agent.tools)}"
    return "waiting for the model" if state.agent.will_request else "between runs"


def present_activity(state: State, now: float, calls: Sequence[str] = ()) -> str:
    """For a person who looks on: what is happening, and for how long. `calls` say more of the running tools."""
    turn, run, baseline = state.agent.turn, state.active_gauntlet, state.active_baseline
    if state.wait:
        return countdown(state.wait, now)
    if run and run.waiting:
        return background_line(run.waiting, now)
    doing, since = activity(state), None
    if baseline:
        left = [name for name in baseline.checks if name not in baseline.results]
        doing, since = f"{doing}: {listing(left if state.settings.parallel else left[:1])}", baseline.since
    elif run and run.running:
        checks = [f"{c.name}: {shorten(c.shown_command, 200)}" for c in state.branch.checks if c.name in run.running]
        doing, since = f"running the check {listing(checks, 3)}", min(run.running.values())
    elif isinstance(turn, TurnRunning) and turn.tools and not state.head_start:
        doing, since = f"running {listing(calls, 3)}" if calls else doing, turn.tools_since
    elif isinstance(turn, TurnRunning):
        since = turn.started
    return doing if since is None else f"{doing} ({duration(int(max(0, now - since)))})"


def progress_line(state: State, goal: Goal, now: float) -> str:
    iteration = "" if state.host.mode == "judge" else f"iteration {goal.iteration}/{state.settings.max_iterations} · "
    return iteration + spend(state, goal, now)
