"""The state, as the user sees it: on request, in the widget and on the status line."""

from math import ceil

from pi_dogged.domain.branch import Goal, Wait
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.checks import check_lines, mark, result_text
from pi_dogged.domain.texts.units import dollars, duration, shorten

_SOURCES = {"stated": ", as the provider asked", "shared": ", as the provider told another request"}
_WIDGET_CHECKS = 8  # Pi shows ten lines.


def goal_status(state: State) -> str:
    goal = state.branch.goal
    if not goal:
        return "\n".join(["No goal. Status: idle", gauntlet_status(state)])
    return "\n".join(
        [
            f"Goal: {goal.text}",
            f"Status: {state.status}" + (f" ({goal.reason})" if goal.reason else ""),
            f"Iteration {goal.iteration}/{state.settings.max_iterations} · {spend(state, goal)}",
            *check_lines(state),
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
    elif (outage := state.branch.outage) and state.run.phase != "idle":
        lines.append(f"Attempt {outage.wait.attempt} is under way, after {outage.wait.kind}: {outage.wait.error}")
    if (fallback := state.branch.fallback) and fallback.current != fallback.home:
        lines.append(f"Using {fallback.current} in place of {fallback.home}.")
    return "\n".join(lines)


def check_log(state: State, name: str) -> str:
    result = state.branch.results.get(name)
    if not result:
        return f"{name} has not been run yet."
    heading = f"{mark(result)} {name} ({result_text(state, result)}): {result.command}"
    return "\n".join([heading, result.excerpt or "(no output)", *([f"Full log: {result.log}"] if result.log else [])])


def wait_line(wait: Wait, now: float, *, with_error: bool = True) -> str:
    left, why = duration(max(0, wait.until - now)), _SOURCES.get(wait.source, "")
    line = f"Waiting {left} before attempt {wait.attempt}{why} ({wait.kind})"
    return f"{line}: {wait.error}" if with_error else line


def countdown(wait: Wait, now: float) -> str:
    left = duration(max(0, ceil(wait.until - now)))
    return f"watchdog: {wait.kind}, attempt {wait.attempt} in {left} · {shorten(wait.error, 60)}"


def spend(state: State, goal: Goal, now: float | None = None) -> str:
    settings = state.settings
    seconds = goal.seconds + (now - state.time if now and state.live_goal else 0)
    tokens_limit = f" of {settings.max_tokens:,}" if settings.max_tokens else ""
    cost_limit = f" of {dollars(settings.max_cost_usd)}" if settings.max_cost_usd else ""
    time_limit = f" of {duration(settings.max_duration_ms / 1000)}" if settings.max_duration_ms else ""
    tokens, cost = f"{goal.tokens:,}{tokens_limit} tokens", f"{dollars(goal.cost)}{cost_limit}"
    return f"{tokens} · {cost} · {duration(int(seconds))}{time_limit}"


def check_progress(state: State, name: str, now: float) -> str:
    current = state.active_round
    if current and name in current.running:
        return f"▸ {name}  running {duration(int(now - current.running[name]))}"
    result = (current.results if current else state.branch.results).get(name)
    plain_pass = result and result.passed and result_text(state, result) == "exit 0"
    return f"{mark(result)} {name}" + (f"  {result_text(state, result)}" if result and not plain_pass else "")


def widget(state: State, now: float) -> list[str] | None:
    goal = state.live_goal
    if not goal and not state.active_round:
        return None
    heading = "Running the gauntlet"
    if goal:
        heading = f"Goal: {shorten(goal.text, 60)} · iteration {goal.iteration}/{state.settings.max_iterations}"
    checks = [check_progress(state, check.name, now) for check in state.branch.checks]
    return [heading, *(checks if len(checks) <= _WIDGET_CHECKS else ["   ".join(checks)])]
