"""A goal's life: the brief, and the pauses that put the user first."""

from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.events import Decision, Fact
from pi_dogged.domain.rules.halting import cancel_checks, cancel_pending, halt
from pi_dogged.domain.state import State


def react(state: State, fact: Fact) -> list[Decision]:
    match fact:
        case f.BranchEntered() if state.live_goal and fact.reason != "restart":
            return [d.GoalPaused("the session was restored")]
        case f.SessionClosed():
            reason = "Pi died" if fact.reason == "died" else "the session was closed"
            return [] if fact.will_restart else _pause(state, reason)
        case f.PromptReceived() if state.run.queued:
            judged = state.run.round and state.run.round.judged
            return cancel_checks(state, "a message came first") if judged else []
        case f.AgentAborted():
            return _pause(state, "the run was aborted")
        case f.AgentSettled() if state.run.brief_due:
            return []  # The brief was waiting for this.
        case f.AgentSettled(aborted=True):
            return _pause(state, "the run was aborted")
        case f.AgentSettled() if (state.live_goal or state.wait) and not state.run.brief_in_flight:
            return _pause(state, "Pi did not continue")
        case f.FilesPinned(problem=str(problem)) if state.open_goal:
            blocked = d.GoalEnded("blocked", problem)
            return halt(state, blocked) if state.live_goal else [blocked]
    return []


def _pause(state: State, reason: str) -> list[Decision]:
    return [*cancel_pending(state, reason), *([d.GoalPaused(reason)] if state.live_goal else [])]


def require_checks(state: State) -> list[Decision]:
    if state.live_goal and not state.branch.checks:
        return halt(state, d.GoalEnded("blocked", "no checks are left, and nothing passes without one"))
    return []


def is_prepared(state: State) -> bool:
    """The files are pinned, so work on them can begin."""
    goal = state.live_goal
    return bool(goal and goal.baseline and not state.unpinned)


def brief(state: State) -> list[Decision]:
    run = state.run
    if not run.brief_due or not is_prepared(state) or run.aborting or run.restoring:
        return []
    # A new order does not sit out a wait that began before it.
    overtakes = state.wait and run.phase != "idle"
    return [d.GoalBriefed(run.interruption), *([d.WaitEnded("message")] if overtakes else [])]
