"""A goal that works aside passes only if its commit does, and is fit to push. That is settled before any review."""

from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.model import State


def is_due(state: State, run: GauntletRun) -> bool:
    """For a run whose checks are over: it cannot go on yet."""
    could_pass = run.could_pass and run.after and run.after.newest and run.tree
    return bool(state.live_goal and state.host.project and could_pass and not run.commit)
