"""What a batch is told of a loop that one of its tasks ran."""

from typing import Any

from pi_dogged.domain.batch.state import Batch, BatchGoal
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.rules.budget import overspent
from pi_dogged.domain.rules.commands import GAVE_UP
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import limits_of
from pi_dogged.domain.text import git_words


def usage_of(goal: Goal) -> b.Usage:
    return b.Usage(goal.id, goal.iteration, goal.tokens, goal.cost, goal.seconds)


def is_over(state: State) -> bool:
    """The loop came to an end of its own, so a task that is repeated must not resume it."""
    goal = state.branch.goal
    return bool(goal and goal.status not in ("running", "paused") and not _met_batch_limit(state, goal))


def open_session(goal: BatchGoal) -> str:
    """The one to reply in. A merge that did not pass may have had a session of its own."""
    last = goal.last_run.outcome if goal.last_run and goal.status != "passed" else None
    return (last or {}).get("session") or goal.session


def is_in_hand(batch: Batch, goal: BatchGoal) -> bool:
    """The batch is not done with it, and has not put it aside for a pause or a limit."""
    return bool(goal.task or not (goal.status or batch.ended))


def has_gone_on(goal: BatchGoal, state: State, committed: str) -> bool:
    """Its session has ended anew, outside the batch. `committed` is the loop that has a commit."""
    if goal.status == "dropped" or not goal.session or not (loop := state.branch.goal):
        return False
    last = goal.last_run or b.TaskResult("failed")
    known = goal.usage.get(loop.id) or (last.usage if last.usage and last.usage.loop == loop.id else None)
    if not known and goal.is_earlier and git_words.is_merge_goal(loop.text):  # It was another batch's.
        return False
    is_news = not known or known.tokens != loop.tokens or (known == last.usage and last.status != loop.status)
    return is_news and is_over(state) and (loop.status != "passed" or committed == loop.id)


def result_of(state: State, outcome: dict[str, Any], failure: str | None, cancelled: str | None) -> b.TaskResult:
    goal = state.branch.goal
    status: b.Status = (
        "failed" if failure else "paused" if cancelled or not goal or goal.status == "running" else goal.status
    )
    told = {key: value for key, value in outcome.items() if key != "last_words"}  # The journal holds no conversation.
    result = b.TaskResult(status, failure or cancelled or (goal.reason if goal else ""), told)
    if not goal:
        return result
    return replace(
        result,
        usage=usage_of(goal),
        digest="" if status == "passed" else git_words.digest(state, f"{status}: {result.reason}"),
        by_person=bool(goal.question) or (status == "stopped" and not goal.reason.startswith(GAVE_UP)),
        batch_limit=_met_batch_limit(state, goal),
        checks=state.branch.checks if status == "passed" else (),
        limits=_limits_left(state, goal) if status == "passed" else {},
    )


def _met_batch_limit(state: State, goal: Goal) -> bool:
    return goal.status == "over_budget" and not overspent(goal, state.settings)


def _limits_left(state: State, goal: Goal) -> dict[str, float]:
    return {key: limit - used for key, (limit, used) in limits_of(goal, state.settings).items() if limit is not None}
