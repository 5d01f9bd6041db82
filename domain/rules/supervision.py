"""The rules of `dogged run`: what to order, when silence is a stall, and when to stop restarting Pi."""

from msgspec import Struct
from msgspec.structs import replace

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.decide import next_deadline
from pi_dogged.domain.events import Event
from pi_dogged.domain.state import State

ABORT_PATIENCE_S = 5
DEATHS_WITHOUT_PROGRESS = 6
INTERRUPTIONS_WITHOUT_VERDICT = 50


class Plan(Struct, frozen=True):
    """What the user asked for. It is stored for `--resume`: add fields with defaults."""

    goal: str | None = None
    checks: dict[str, str] = {}
    protect: tuple[str, ...] = ()
    settings: dict[str, str] = {}
    stall_s: float = 1800
    pi_arguments: tuple[str, ...] = ()
    cwd: str = ""
    follows: str | None = None  # The id of the session's goal when this was planned.


def is_proven(state: State) -> bool:
    """The goal passed, and so did every check as it stands now."""
    checks, results = state.branch.checks, state.branch.results
    passing = {(result.name, result.command) for result in results.values() if result.passed}
    return state.status == "passed" and bool(checks) and all((c.name, c.command) in passing for c in checks)


def resumed(earlier: Plan, given: Plan, stall_s: float | None, state: State) -> Plan:
    """The session holds its goal and checks by now, unless the earlier run ended before it got that far."""
    goal = state.branch.goal
    follows = goal.id if goal else None
    if earlier.goal is not None and earlier.follows == follows:
        protect = tuple(dict.fromkeys(earlier.protect + given.protect))
        given = replace(given, goal=given.goal or earlier.goal, checks=given.checks or earlier.checks, protect=protect)
    to_start = given.goal
    if goal and goal.status != "passed" and goal.text == given.goal:
        to_start = None
    elif goal and goal.status == "passed" and (given.checks or given.protect or not is_proven(state)):
        to_start = given.goal or goal.text  # The old pass says nothing of these.
    return replace(
        given,
        goal=to_start,
        settings=earlier.settings | given.settings,
        stall_s=stall_s or earlier.stall_s,
        pi_arguments=given.pi_arguments or earlier.pi_arguments,
        cwd=state.host.cwd or earlier.cwd or given.cwd,
        follows=follows,
    )


def preparations(plan: Plan, state: State, *, begun: bool) -> list[f.CommandReceived]:
    """Only what is missing, so that a crash in the middle of them does no harm."""
    present = {check.name: check.command for check in state.branch.checks}
    checks = [(name, command) for name, command in plan.checks.items() if present.get(name) != command]
    # Once the loop has begun, other checks are the model's own.
    replaced = [name for name in present if name not in plan.checks] if plan.checks and not begun else []
    globs = [glob for glob in plan.protect if glob not in state.branch.protect]
    return [
        *(f.CommandReceived("gauntlet add", "runner", name, command) for name, command in checks),
        *(f.CommandReceived("gauntlet rm", "runner", name) for name in replaced),
        *(f.CommandReceived("gauntlet protect", "runner", text=glob) for glob in globs),
    ]


def go_ahead(plan: Plan, state: State, *, begun: bool, interruption: str) -> f.CommandReceived | None:
    """`begun`: this runner has already set the loop going, so whatever ended it stands."""
    goal = state.branch.goal
    if not begun and plan.goal is not None and (not goal or goal.text != plan.goal or goal.status == "passed"):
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


class Setbacks(Struct, frozen=True):
    deaths: int = 0  # Since the last progress.
    interruptions: int = 0  # Crashes and stalls since a gauntlet run was judged: a harmless tool call can part them.

    def after(self, event: Event) -> "Setbacks":
        if isinstance(event, d.GauntletJudged):
            return Setbacks()
        if isinstance(event, d.WorkInterrupted):
            return replace(self, interruptions=self.interruptions + 1)
        return replace(self, deaths=0) if is_progress(event) else self

    def after_death(self) -> "Setbacks":
        return replace(self, deaths=self.deaths + 1)

    @property
    def reason_to_give_up(self) -> str | None:
        """Asked at an interruption, which is journaled only if the work goes on."""
        if self.deaths >= DEATHS_WITHOUT_PROGRESS:
            return f"Pi died {self.deaths} times with no progress"
        if self.interruptions + 1 >= INTERRUPTIONS_WITHOUT_VERDICT:
            return f"The work was interrupted {self.interruptions + 1} times without reaching the checks"
        return None

    @property
    def restart_delay_s(self) -> float:
        return max(0.25 * 2.0 ** (self.deaths - 1), min(self.interruptions / 4, 4))
