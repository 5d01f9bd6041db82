"""The small entries that we leave in Pi's session.

Each gives a change of state its place in Pi's tree, and points into the journal. Each also holds
enough to carry on without the journal: counters and verdicts, and the setup whenever that changed.
"""

from msgspec import Struct, field

from pi_dogged.domain.config.settings import ReviewMode
from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.branch import Branch, Check, Goal, GoalStatus, Result
from pi_dogged.domain.events.evidence import Evidence
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace

ENTRY_TYPE = "dogged"
FORMAT = 1
_REASON_LENGTH = 120
_NO_EXIT_CODE = -1


class Setup(Struct, frozen=True, omit_defaults=True):
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    goal: str | None = None
    goal_id: str = ""
    pins: dict[str, str] = {}
    editable: tuple[str, ...] = ()
    evidence: Evidence | None = None
    default_review: ReviewMode = "doubts"


class StateEntry(Struct, frozen=True, omit_defaults=True):
    format: int
    at: Place
    setup: Setup | None = field(default=None, name="plan")
    status: GoalStatus | None = None
    reason: str = ""
    iteration: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    exits: tuple[int | None, ...] = ()  # In the setup's order.
    question: str = ""


def is_due(saved: Branch, state: State) -> bool:
    """A live loop's spend is no reason for an entry: restore adds it up from Pi's. Results await their verdict."""
    if (
        state.due_recording
        and saved.goal
        and state.live_goal
        and saved.goal.status == "running"
        and saved.goal.id == state.live_goal.id
    ):
        return False  # One follows as soon as the files are recorded.
    unjudged = state.live_goal and state.gauntlet and state.gauntlet.judged
    in_flux = bool(state.active_gauntlet or (unjudged and state.agent.has_ended))
    return saved != state.branch and _essence(saved, in_flux) != _essence(state.branch, in_flux)


def _essence(branch: Branch, without_results: bool) -> object:
    goal = branch.goal and replace(branch.goal, tool_called=False)
    if goal and goal.status == "running":
        goal = replace(goal, tokens=0, cost=0, seconds=0)
    if without_results:
        branch, goal = replace(branch, results={}), goal and replace(goal, seen={}, flaky=(), evidence=None)
    # Only a goal's wait is taken up again after a restart.
    wait = branch.outage.wait if branch.outage and goal and goal.status in ("running", "paused") else None
    return replace(branch, goal=goal, outage=None), wait


def state_entry(branch: Branch, at: Place, saved: Branch | None) -> StateEntry:
    """`saved` is the state of the entry before this one, if there is one."""
    setup, goal = _setup(branch), branch.goal
    results = (branch.results.get(check.name) for check in branch.checks)
    exits = tuple(None if result is None else _exit(result) for result in results)
    entry = StateEntry(FORMAT, at, None if saved and _setup(saved) == setup else setup, exits=exits)
    if not goal:
        return entry
    entry = replace(entry, status=goal.status, reason=goal.reason[:_REASON_LENGTH], iteration=goal.iteration)
    return replace(entry, tokens=goal.tokens, cost=goal.cost, seconds=goal.seconds, question=goal.question)


def _exit(result: Result) -> int:
    return _NO_EXIT_CODE if result.exit_code is None else result.exit_code


def _setup(branch: Branch) -> Setup:
    setup, goal = Setup(branch.checks, branch.protect, editable=branch.editable), branch.goal
    if not goal:
        return setup
    # Without the journal, the originals and the baseline must still be found.
    evidence = (
        replace(goal.evidence, left=None, rejections=(), assessment=None, need_change=None) if goal.evidence else None
    )
    return replace(
        setup, goal=goal.text, goal_id=goal.id, pins=goal.pins, evidence=evidence, default_review=goal.default_review
    )


def apply_entry(before: Branch, entry: StateEntry) -> Branch:
    """The state that an entry describes, given the one that the entries before it described."""
    setup, goal = entry.setup or _setup(before), None
    if setup.goal is not None and entry.status:
        counters = entry.status, entry.reason, entry.iteration, entry.tokens, entry.cost, entry.seconds
        goal = Goal(setup.goal_id, setup.goal, *counters, pins=setup.pins, evidence=setup.evidence)
        goal = replace(goal, default_review=setup.default_review, question=entry.question)
    results = {
        check.name: Result(check.name, check.command, None if code == _NO_EXIT_CODE else code, code == _NO_EXIT_CODE)
        for check, code in zip(setup.checks, entry.exits, strict=False)
        if code is not None
    }
    return Branch(
        bool(setup.checks or setup.protect or goal) or before.has_state,
        setup.checks,
        setup.protect,
        results,
        goal,
        editable=setup.editable,
    )
