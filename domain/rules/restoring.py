"""Which checkpoint `restore` means."""

from pi_dogged.domain import decisions as d
from pi_dogged.domain.branch import Goal, Trial
from pi_dogged.domain.events import Decision
from pi_dogged.domain.state import State
from pi_dogged.domain.texts.units import listing


def restore(state: State, which: str) -> Decision:
    goal = state.branch.goal
    if not goal:
        return d.CommandRefused("There is no goal, so there are no checkpoints.")
    if state.live_goal or state.run.phase != "idle" or state.active_round or state.run.restoring:
        return d.CommandRefused("Files cannot be restored while work is going on. Use /goal pause first.")
    if which == "undo":
        if goal.undo:
            return d.RestoreStarted(goal.undo, "the files from before the last restore")
        return d.CommandRefused("There is no restore to undo.")
    trees = {str(trial.number): trial.tree for trial in goal.trials if trial.tree}
    if goal.baseline and goal.baseline.tree:
        trees = {"0": goal.baseline.tree} | trees
    if not trees:
        return d.CommandRefused("This goal has no checkpoints: they need a git work tree.")
    if which in ("", "best"):
        if (best := best_trial(goal)) and best.tree:
            return d.RestoreStarted(best.tree, f"the files of iteration {best.number}")
        return d.CommandRefused("No iteration has been judged yet. Checkpoint 0 has the starting files.")
    if which not in trees:
        return d.CommandRefused(
            f"There is no checkpoint for iteration {which}. There are: {listing(tuple(trees), 30)}."
        )
    return d.RestoreStarted(trees[which], "the starting files" if which == "0" else f"the files of iteration {which}")


def best_trial(goal: Goal) -> Trial | None:
    """Protected files intact, then the most checks passing, then the latest."""
    kept = [trial for trial in goal.trials if trial.tree]
    return max(reversed(kept), key=lambda trial: (not trial.tampered, len(trial.passing)), default=None)
