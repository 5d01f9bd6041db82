"""In a large project, the model may think while the files are recorded. It may not act: its tools wait."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Decision
from pi_dogged.domain.rules.baseline import needs_baseline
from pi_dogged.domain.state.agent import BriefDue
from pi_dogged.domain.state.model import State


def brief(state: State) -> list[Decision]:
    """Not before a baseline, whose findings the model is told, or before a pin, which can block the goal."""
    agent = state.agent
    if not (state.start == "many_files" and state.due_recording == "start" and isinstance(agent.brief, BriefDue)):
        return []
    has_to_wait = state.unpinned or state.restoring or any(needs_baseline(state, c) for c in state.branch.checks)
    is_free = agent.is_idle and not agent.aborting and not state.wait
    return [d.GoalBriefed(agent.brief.interruption, head_start=True)] if is_free and not has_to_wait else []
