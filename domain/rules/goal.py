"""A goal's life: the brief, and the pauses that put the user first."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.rules.cancel import cancel_and_end, cancel_gauntlet, cancel_pending
from pi_dogged.domain.state.agent import BriefDue
from pi_dogged.domain.state.model import State


def react(state: State, fact: Fact) -> list[Decision]:
    match fact:
        case f.BranchEntered() if state.live_goal and fact.reason != "restart":
            return [d.GoalPaused("Pi is no longer running" if fact.reason == "cli" else "the session was restored")]
        case f.SessionClosed():
            reason = "Pi died" if fact.reason == "died" else "the session was closed"
            return [] if fact.will_restart else _pause(state, reason)
        case f.PromptReceived() if state.agent.queued:
            judged = state.gauntlet and state.gauntlet.judged
            return cancel_gauntlet(state, "a message came first") if judged else []
        case f.AgentAborted():
            return _pause(state, "the run was aborted")
        case f.AgentSettled() if state.agent.brief_due:
            return []  # The brief was waiting for this.
        case f.AgentSettled(aborted=True):
            return _pause(state, "the run was aborted")
        case f.AgentSettled() if (state.live_goal or state.wait) and not state.agent.brief_unread:
            return _pause(state, "Pi did not continue")
        case f.AgentCompacted() if state.live_goal:
            return [d.GoalRestated()]
        case f.FilesPinned(problem=str(problem)) if state.open_goal:
            blocked = d.GoalEnded("blocked", problem)
            return cancel_and_end(state, blocked) if state.live_goal else [blocked]
    return []


def _pause(state: State, reason: str) -> list[Decision]:
    return [*cancel_pending(state, reason), *([d.GoalPaused(reason)] if state.live_goal else [])]


def require_checks(state: State) -> list[Decision]:
    if state.live_goal and not state.branch.checks:
        return cancel_and_end(state, d.GoalEnded("blocked", "no checks are left, and nothing passes without one"))
    return []


def is_prepared(state: State) -> bool:
    """The files are pinned and recorded, so work on them can begin."""
    goal = state.live_goal
    return bool(goal and goal.starting_files and not state.unpinned and not state.due_recording)


def brief(state: State) -> list[Decision]:
    agent = state.agent
    if not isinstance(agent.brief, BriefDue) or not is_prepared(state) or agent.aborting or state.restoring:
        return []
    # A new order does not sit out a wait that began before it.
    overtakes = state.wait and not agent.is_idle
    return [d.GoalBriefed(agent.brief.interruption), *([d.WaitEnded("message")] if overtakes else [])]
