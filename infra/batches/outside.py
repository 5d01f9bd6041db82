"""The goals of a batch that a person has brought to a pass with `dogged run --resume`."""

from pi_dogged.domain.batch.results import given_up_loop
from pi_dogged.domain.batch.state import Batch
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.worktrees import worktrees


def passed_outside(home: Home, batch: Batch) -> tuple[int, ...]:
    """Only a pass is committed. A team's worktrees are its workers', even on this machine."""
    return tuple(
        place
        for place, goal in enumerate(() if batch.source.remote else batch.goals)
        if (loop := given_up_loop(goal))
        and (worktree := worktrees.load(home, goal.session))
        and worktree.committed_goal == loop
    )
