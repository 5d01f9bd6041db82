"""What the user asked of `dogged run`, and the commands that set it going."""

from msgspec import Struct

from pi_dogged.domain.config.settings import Settings, merged_flags
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Check, Goal
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.pi_arguments import on_resume, variables
from pi_dogged.domain.text.git_words import revised_goal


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
    editable: tuple[str, ...] = ()
    say: str = ""  # Goes with the resume.
    seed: f.SeedRead | None = None  # In place of the project's file, for a run in a worktree.
    project: str = ""
    batch: str = ""
    batch_budget: f.BatchBudgetNoted | None = None
    allowance: dict[str, str] = {}  # The limits as the user set them, once a reply has raised those in `settings`.
    pr: bool = False

    @property
    def given_checks(self) -> tuple[Check, ...]:
        return tuple(Check(name, command) for name, command in self.checks.items())

    @property
    def variables(self) -> dict[str, str]:
        return variables(self.pi_arguments)


def seed_for(plan: Plan, seed: f.SeedRead, checks: tuple[Check, ...]) -> f.SeedRead:
    """The project's, with these checks, and with the plan's globs added."""
    protect, editable = (
        tuple(dict.fromkeys(globs)) for globs in (seed.protect + plan.protect, seed.editable + plan.editable)
    )
    return replace(seed, checks=checks, protect=protect, editable=editable)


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
        given = replace(given, editable=tuple(dict.fromkeys(earlier.editable + given.editable)))
    to_start, has_no_files = given.goal, earlier.project and goal and not (goal.verdicts and goal.verdicts[-1].tree)
    if goal and goal.status != "passed" and goal.text == given.goal:
        to_start = None
    elif goal and goal.status == "passed" and (given.checks or given.protect or has_no_files or not is_proven(state)):
        to_start = given.goal or goal.text  # The old pass says nothing of these, or left nothing to commit.
    return replace(
        given,
        goal=to_start,
        settings=merged_flags(earlier.settings | ({} if to_start is None else earlier.allowance), given.settings),
        allowance={key: limit for key, limit in earlier.allowance.items() if key not in given.settings},
        pr=earlier.pr or given.pr,
        stall_s=stall_s or earlier.stall_s,
        pi_arguments=on_resume(earlier.pi_arguments, given.pi_arguments),
        cwd=state.host.cwd or earlier.cwd or given.cwd,
        follows=follows,
        seed=earlier.seed,
        project=earlier.project,
    )


def replied(earlier: Plan, given: Plan, stall_s: float | None, state: State, work: Goal, text: str) -> Plan:
    """With a fresh allowance of the same limits. A reply to a pass is a new goal: `work` with all replies."""
    goal, plan = state.branch.goal, resumed(earlier, given, stall_s, state)
    assert goal
    limits = limits_of(goal, state.settings)
    set_anew = {key: limit for key, limit in given.settings.items() if key in limits}
    allowance = {key: limit_text(key, limit) for key, (limit, _) in limits.items() if limit is not None}
    allowance |= earlier.allowance | set_anew
    if goal.status == "passed":
        said = [message.text for message in work.messages if message.verified]
        plan = replace(plan, goal=revised_goal(work.text, said, text), settings=plan.settings | allowance)
        return replace(plan, allowance=allowance)
    raised = {key: limit_text(key, float(limit) + limits[key][1]) for key, limit in allowance.items()}
    return replace(plan, goal=None, say=text, settings=plan.settings | raised, allowance=allowance)


def limits_of(goal: Goal, settings: Settings) -> dict[str, tuple[float | None, float]]:
    """By setting: the limit, and how much the goal has used."""
    return {
        "maxIterations": (settings.max_iterations, goal.iteration),
        "maxTokens": (settings.max_tokens, goal.tokens),
        "maxCostUsd": (settings.max_cost_usd, goal.cost),
        "maxDurationMs": (settings.max_duration_ms, goal.seconds * 1000),
    }


def limit_text(key: str, limit: float) -> str:
    """A setting cannot be zero, so the least that it can be stands for nothing left."""
    return f"{max(limit, 1e-9):.9g}" if key == "maxCostUsd" else str(max(int(limit), 1))


def setup_commands(plan: Plan, state: State, *, begun: bool) -> list[f.CommandReceived]:
    """Only what is missing, so that a crash in the middle of them does no harm."""
    present = {check.name: check.command for check in state.branch.checks}
    checks = [(name, command) for name, command in plan.checks.items() if present.get(name) != command]
    # Once the loop has begun, other checks are the model's own.
    replaced = [name for name in present if name not in plan.checks] if plan.checks and not begun else []
    editable = [glob for glob in plan.editable if glob not in state.branch.editable]
    globs = [glob for glob in plan.protect if glob not in state.branch.protect]
    return [
        *(f.CommandReceived("gauntlet add", "runner", name, command) for name, command in checks),
        *(f.CommandReceived("gauntlet rm", "runner", name) for name in replaced),
        *(f.CommandReceived("gauntlet protect", "runner", text=glob) for glob in globs),
        *(f.CommandReceived("gauntlet editable", "runner", text=glob) for glob in editable),
    ]


def start_command(plan: Plan, state: State, *, begun: bool, interruption: str) -> f.CommandReceived | None:
    """`begun`: this runner has already set the loop going, so whatever ended it stands."""
    goal = state.branch.goal
    if not begun and plan.goal is not None and (not goal or goal.text != plan.goal or goal.status == "passed"):
        return f.CommandReceived("goal start", "runner", text=plan.goal)
    if state.live_goal:
        return f.CommandReceived("run recover", "runner", text=interruption)
    return None if begun else f.CommandReceived("goal resume", "runner", text=plan.say)
