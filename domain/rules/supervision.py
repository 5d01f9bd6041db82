"""The rules of `dogged run`: what to order, when silence is a stall, and when to stop restarting Pi."""

from msgspec import Struct

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import Event
from pi_dogged.domain.state import State

ABORT_PATIENCE_S = 5
DEATHS_WITHOUT_PROGRESS = 6


class Plan(Struct, frozen=True):
    """What the user asked for. It is stored for `--resume`: add fields with defaults."""

    goal: str | None = None
    checks: dict[str, str] = {}
    protect: tuple[str, ...] = ()
    settings: dict[str, str] = {}
    stall_s: float = 1800
    pi_arguments: tuple[str, ...] = ()


def preparations(plan: Plan, state: State) -> list[f.CommandReceived]:
    """Only what is missing, so that a crash in the middle of them does no harm."""
    present = {check.name: check.command for check in state.branch.checks}
    checks = [(name, command) for name, command in plan.checks.items() if present.get(name) != command]
    globs = [glob for glob in plan.protect if glob not in state.branch.protect]
    return [
        *(f.CommandReceived("gauntlet add", "runner", name, command) for name, command in checks),
        *(f.CommandReceived("gauntlet protect", "runner", text=glob) for glob in globs),
    ]


def go_ahead(plan: Plan, state: State, *, begun: bool, interruption: str) -> f.CommandReceived | None:
    """`begun`: this runner has already set the loop going, so whatever ended it stands."""
    goal = state.branch.goal
    if not begun and plan.goal is not None and (not goal or goal.text != plan.goal):
        return f.CommandReceived("goal start", "runner", text=plan.goal)
    if state.live_goal:
        return f.CommandReceived("run recover", "runner", text=interruption)
    return None if begun else f.CommandReceived("goal resume", "runner")


def stall_time(state: State, last_activity: float, stall_s: float) -> float:
    """A check or a wait excuses silence, but only for as long as it can last: the feeder may be stuck too."""
    excuses = [last_activity]
    if state.wait:
        excuses.append(next_deadline(state) or 0)
    if current := state.active_round:
        limits = {check.name: check.timeout_ms or state.settings.check_timeout_ms for check in state.branch.checks}
        excuses += (since + limits[name] / 1000 for name, since in current.running.items())
    return max(excuses) + stall_s


def activity(state: State) -> str:
    """What Pi is in the middle of, to follow "while"."""
    if state.wait:
        return "waiting out a provider error"
    if state.active_round:
        return "running the checks"
    if state.run.tools:
        return f"running the {' and '.join(dict.fromkeys(state.run.tools))} tool"
    at_work = state.run.phase in ("working", "continuing") or state.run.brief_in_flight
    return "waiting for the model" if at_work else "between runs"


def is_progress(event: Event) -> bool:
    """A bare reply is none: a check that kills Pi would come after one each time."""
    worked = isinstance(event, f.TurnEnded) and event.completed and event.tool_calls > 0
    return worked or isinstance(event, d.GauntletJudged | d.ContinuationSent)


def restart_delay_s(deaths: int) -> float | None:
    """None when it is time to give up. `deaths` counts those since the last progress."""
    return 0.25 * 2.0 ** (deaths - 1) if deaths < DEATHS_WITHOUT_PROGRESS else None
