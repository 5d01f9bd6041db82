"""What must have happened between two states that a session's own entries describe."""

from collections.abc import Iterator

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.branch import Branch, Goal, Result
from pi_dogged.domain.text.units import listing

_VERDICTS = ("passed", "exhausted", "stuck")


def infer_events(before: Branch, after: Branch, *, by_gauntlet: bool) -> Iterator[Event]:
    yield from (d.CheckRemoved(check.name) for check in before.checks if not after.check(check.name))
    for check in after.checks:
        if not (old := before.check(check.name)) or old.command != check.command:
            yield d.CheckAdded(check, replaced=bool(old))
    yield from (d.FilesUnprotected(glob) for glob in before.protect if glob not in after.protect)
    yield from (d.FilesProtected(glob) for glob in after.protect if glob not in before.protect)

    goal, earlier = after.goal, _same_goal(before.goal, after.goal)
    if goal and not earlier:
        yield d.GoalStarted(goal.id, goal.text)
        earlier = Goal(goal.id, goal.text)
    elif goal and earlier and goal.status == "running" != earlier.status:
        yield d.GoalResumed()
    yield from map(f.CheckFinished, _new_results(before, after, by_gauntlet))
    if goal and earlier:
        yield from _outcome(earlier, goal, after)


def _same_goal(before: Goal | None, after: Goal | None) -> Goal | None:
    """pi-gauntlet's goals have no ids of their own: the same words start again from iteration 0."""
    if not before or not after or before.text != after.text or after.iteration < before.iteration:
        return None
    return None if after.status == "running" and before.status not in ("running", "paused") else before


def _new_results(before: Branch, after: Branch, by_gauntlet: bool) -> list[Result]:
    """A run that repeats the last one's results shows only in when its entry was written.

    pi-gauntlet writes one for the results alone. We write them along with their verdict.
    """
    changed = [
        result
        for name, result in after.results.items()
        if not (old := before.results.get(name))
        or old.exit_code != result.exit_code
        or (by_gauntlet and old.excerpt != result.excerpt)
    ]
    goal, earlier = after.goal, _same_goal(before.goal, after.goal)
    if before.checks != after.checks or not (goal and earlier and earlier.status == "running"):
        return changed
    reported = goal.iteration > earlier.iteration
    ran = goal.status == "running" and not reported if by_gauntlet else reported or goal.status in _VERDICTS
    return list(after.results.values()) if ran else changed


def _outcome(earlier: Goal, goal: Goal, branch: Branch) -> Iterator[Event]:
    if goal.status == "running":
        if goal.iteration > earlier.iteration:
            failing = [name for name, result in branch.results.items() if not result.passed]
            yield d.ContinuationSent("report", f"failing: {listing(failing) or 'no check'}", goal.iteration)
    elif goal.status != earlier.status:
        yield d.GoalPaused(goal.reason) if goal.status == "paused" else d.GoalEnded(goal.status, goal.reason)
