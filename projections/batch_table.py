"""A batch as a table, for a terminal and for a page."""

from collections.abc import Mapping

from msgspec import Struct

from pi_dogged.domain.batch.results import usage_of
from pi_dogged.domain.batch.state import Batch, BatchGoal, apply
from pi_dogged.domain.events.batch import UsageReported
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import dollars, duration
from pi_dogged.projections.batch_outcome import reason_of, status_of
from pi_dogged.projections.batch_story import tally


class Row(Struct, frozen=True):
    number: int
    goal: BatchGoal
    status: str
    iterations: int
    detail: str


def rows(batch: Batch) -> list[Row]:
    return [
        Row(
            number,
            goal,
            status_of(batch, goal),
            sum(each.iterations for each in goal.usage.values()),
            _detail(batch, goal),
        )
        for number, goal in enumerate(batch.goals, start=1)
    ]


def with_live_usage(batch: Batch, loops: Mapping[str, State]) -> Batch:
    """The batch hears of a loop's spend only every few seconds. `loops` are by session."""
    for goal in batch.goals:
        if goal.task and (loop := loops.get(goal.session)) and loop.live_goal:
            batch = apply(batch, UsageReported(goal.task.id, usage_of(loop.live_goal)))
    return batch


def totals(batch: Batch, now: float) -> str:
    options, seconds = batch.options, batch.seconds + (0 if batch.ended else max(0, now - batch.time))
    cost = dollars(batch.cost) + (f" of {dollars(options.max_cost)}" if options.max_cost else "")
    time = duration(int(seconds)) + (f" of {duration(options.max_seconds)}" if options.max_seconds else "")
    return f"{tally(batch)} · {cost} · {time}"


def _detail(batch: Batch, goal: BatchGoal) -> str:
    if goal.status == "passed":
        branch = f"{goal.branch}, merged into {batch.options.into}" if goal.merge else goal.branch
        told = [branch if goal.branch else "no change", "from an earlier batch" * goal.is_earlier]
        return " · ".join(filter(None, [*told, goal.published.url if goal.published else None]))
    attempt = f"attempt {goal.attempt}" if goal.attempt > 1 else ""
    worker = f"on {goal.task.worker}" if batch.source.remote and goal.task and goal.task.worker else ""
    return " · ".join(filter(None, [attempt, worker, goal.branch, reason_of(batch, goal)]))
