"""The small entries that we leave in Pi's session.

Each gives a change of state its place in Pi's tree, and points into the journal. Each also holds
enough to carry on without the journal: counters and verdicts, and the plan whenever that changed.
"""

from msgspec import Struct
from msgspec.structs import replace

from pi_dogged.domain.branch import Branch, Check, Goal, GoalStatus, Result
from pi_dogged.domain.events import Place
from pi_dogged.domain.state import State

ENTRY_TYPE = "dogged"
FORMAT = 1
_REASON_LENGTH = 120
_NO_EXIT_CODE = -1


class Plan(Struct, frozen=True, omit_defaults=True):
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    goal: str | None = None
    goal_id: str = ""
    pins: dict[str, str] = {}


class Checkpoint(Struct, frozen=True, omit_defaults=True):
    format: int
    at: Place
    plan: Plan | None = None
    status: GoalStatus | None = None
    reason: str = ""
    iteration: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    exits: tuple[int | None, ...] = ()  # In the plan's order.


def is_due(saved: Branch, state: State) -> bool:
    """A live loop's spend is no reason for an entry: restore adds it up from Pi's. Results await their verdict."""
    unjudged = state.live_goal and state.run.round and state.run.round.judged
    in_flux = bool(state.active_round or (unjudged and state.run.phase in ("ended", "stopped")))
    return saved is not state.branch and _essence(saved, in_flux) != _essence(state.branch, in_flux)


def _essence(branch: Branch, without_results: bool) -> object:
    goal = branch.goal and replace(branch.goal, tool_called=False)
    if goal and goal.status == "running":
        goal = replace(goal, tokens=0, cost=0, seconds=0)
    if without_results:
        branch, goal = replace(branch, results={}), goal and replace(goal, seen={}, flaky=())
    # Only a goal's wait is taken up again after a restart.
    wait = branch.outage.wait if branch.outage and goal and goal.status in ("running", "paused") else None
    return replace(branch, goal=goal, outage=None), wait


def checkpoint(branch: Branch, at: Place, saved: Branch | None) -> Checkpoint:
    """`saved` is the state of the entry before this one, if there is one."""
    plan, goal = _plan(branch), branch.goal
    results = (branch.results.get(check.name) for check in branch.checks)
    exits = tuple(None if result is None else _exit(result) for result in results)
    entry = Checkpoint(FORMAT, at, None if saved and _plan(saved) == plan else plan, exits=exits)
    if not goal:
        return entry
    counters = {field: getattr(goal, field) for field in ("status", "iteration", "tokens", "cost", "seconds")}
    return replace(entry, reason=goal.reason[:_REASON_LENGTH], **counters)


def _exit(result: Result) -> int:
    return _NO_EXIT_CODE if result.exit_code is None else result.exit_code


def _plan(branch: Branch) -> Plan:
    plan, goal = Plan(branch.checks, branch.protect), branch.goal
    return replace(plan, goal=goal.text, goal_id=goal.id, pins=goal.pins) if goal else plan


def adopt(before: Branch, entry: Checkpoint) -> Branch:
    """The state that an entry describes, given the one that the entries before it described."""
    plan, goal = entry.plan or _plan(before), None
    if plan.goal is not None and entry.status:
        counters = entry.status, entry.reason, entry.iteration, entry.tokens, entry.cost, entry.seconds
        goal = Goal(plan.goal_id, plan.goal, *counters, pins=plan.pins)
    results = {
        check.name: Result(check.name, check.command, None if code == _NO_EXIT_CODE else code, code == _NO_EXIT_CODE)
        for check, code in zip(plan.checks, entry.exits, strict=False)
        if code is not None
    }
    return Branch(
        bool(plan.checks or plan.protect or goal) or before.has_state,
        plan.checks,
        plan.protect,
        results,
        goal,
    )
