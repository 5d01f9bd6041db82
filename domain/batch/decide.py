"""The batch's decider. Each goal goes through these steps, and each step is a task for the queue:

    step     passes                        does not pass
    -------  ----------------------------  --------------------------------------
    work     publish                       another attempt, or settled
    publish  merge, or settled as passed   settled
    merge    advance                       settled
    advance  settled as passed             merge again, if the target's tip moved

A commit is journaled before any branch is moved to it. So however often a task is repeated, and whoever wakes up
late with one, a goal has one result.
"""

from collections.abc import Iterator, Sequence

from pi_dogged.domain.batch.state import Batch, BatchGoal, apply
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.text.units import dollars, duration

MOST_KILLS = 50
_QUICK_STEPS = ("publish", "advance")


def accepts(batch: Batch, fact: Fact) -> bool:
    """False for what comes too late, which is then not journaled at all."""
    if isinstance(fact, b.TaskFact):
        task = goal.task if (goal := batch.goal_of(fact.task)) else None
        return bool(task and (not isinstance(fact, b.TaskClaimed) or task.worker in (None, fact.worker)))
    if isinstance(fact, b.GoalAnswered | b.GoalsDropped):
        places = fact.goals if isinstance(fact, b.GoalsDropped) else (fact.goal,)
        return not any(batch.goals[place].task or batch.goals[place].status == "dropped" for place in places)
    if isinstance(fact, b.PauseRequested):
        if batch.ended:
            return fact.for_good and batch.is_held
        return not batch.pause or fact.for_good > batch.pause.for_good
    return not (isinstance(fact, b.TimeLimitReached) and (batch.limit or batch.ended))


def decide(before: Batch, batch: Batch, fact: Fact) -> list[Decision]:
    """`batch` has evolved by `fact`, and `before` has not."""
    decisions: list[Decision] = []

    def take(more: Sequence[Decision]) -> bool:
        nonlocal batch
        for decision in more:
            batch = apply(batch, decision)
        decisions.extend(more)
        return bool(more)

    if isinstance(fact, b.TaskFinished | b.TaskReturned) and (place := before.place_of(fact.task)) is not None:
        take(_after_task(batch, place, fact.result) if isinstance(fact, b.TaskFinished) else _after_kills(batch, place))
    if isinstance(fact, b.BatchResumed):
        failed = [place for place, goal in enumerate(batch.goals) if goal.status == "failed"]
        take(list(_reopen(batch, failed, "its fault may have been mended")))
    if isinstance(fact, b.GoalAnswered):
        take(_after_answer(before.goals[fact.goal], batch, fact))
    while not batch.ended and any(take(list(rule(batch))) for rule in (_limit, _drop, _skip, _queue, _end)):
        pass
    return decisions


def _after_task(batch: Batch, place: int, result: b.TaskResult) -> list[Decision]:
    goal = batch.goals[place]
    if result.batch_limit:
        return [] if batch.limit else [b.LimitReached(result.reason)]
    match goal.step, result.status:
        case _, "paused":
            return [] if batch.pause or batch.limit else [b.GoalSettled(place, "paused", result.reason)]
        case "work", "passed":
            return [b.StepDue(place, "publish")]
        case "publish", "passed" if batch.options.into:
            return [b.StepDue(place, "merge")]
        case _, "tip_moved":
            return [b.StepDue(place, "merge")]
        case "merge", "passed":
            return [b.StepDue(place, "advance")]
        case _, "passed":
            return [b.GoalSettled(place, "passed", goal.last_run.reason if goal.last_run else "")]
        case "work", _ if goal.attempt < batch.options.attempts and not result.by_person:
            return [b.AttemptDue(place, goal.attempt + 1, result.digest or result.reason)]
    assert result.status != "tip_moved"
    return [b.GoalSettled(place, result.status, ("not merged: " if goal.branch else "") + result.reason)]


def _after_kills(batch: Batch, place: int) -> list[Decision]:
    too_often = batch.goals[place].kills >= MOST_KILLS
    return [b.GoalSettled(place, "failed", f"its process was killed {MOST_KILLS} times")] if too_often else []


def _after_answer(before: BatchGoal, batch: Batch, fact: b.GoalAnswered) -> list[Decision]:
    """A change that was asked of a goal which had passed, and that failed, leaves that pass as it stands."""
    place, result = fact.goal, fact.result
    if result.status != "passed":
        assert result.status != "tip_moved"
        reason = ("not merged: " if fact.is_merge else "") + result.reason
        return [] if before.status == "passed" else [b.GoalSettled(place, result.status, reason)]
    reopened = list(_reopen(batch, [place], "it has passed since"))
    if fact.is_merge or batch.options.into:
        return [*reopened, b.StepDue(place, "advance" if fact.is_merge else "merge")]
    return [*reopened, b.GoalSettled(place, "passed", result.reason)]


def _reopen(batch: Batch, first: Sequence[int], reason: str) -> Iterator[Decision]:
    """With the goals that were skipped for them. One that has another failed goal before it is skipped anew."""
    places = list(first)
    for place in places:
        yield b.GoalReopened(place, reason if place in first else "a goal before it goes on")
        skipped = (n for n, goal in enumerate(batch.goals) if goal.status == "skipped" and place in goal.planned.after)
        places += [each for each in skipped if each not in places]


def _limit(batch: Batch) -> Iterator[Decision]:
    cost, seconds = batch.options.max_cost, batch.options.max_seconds
    if batch.limit:
        return
    if is_out_of_money(batch):
        yield b.LimitReached(f"the batch has spent {dollars(batch.cost)}, and --max-total-cost is {cost:g}")
    elif seconds is not None and batch.seconds >= seconds:
        yield b.LimitReached(
            f"the batch has taken {duration(batch.seconds)}, and --max-total-time is {duration(seconds)}"
        )


def is_out_of_money(batch: Batch) -> bool:
    return batch.options.max_cost is not None and batch.cost >= batch.options.max_cost


def is_out_of_time(batch: Batch) -> bool:
    return batch.options.max_seconds is not None and batch.seconds >= batch.options.max_seconds


def must_halt(batch: Batch, goal: BatchGoal) -> bool:
    """Work that has passed still gets its branch at a limit, and a merge costs nothing unless it goes back."""
    if batch.pause or not batch.limit or goal.step in _QUICK_STEPS:
        return bool(batch.pause)
    return goal.step == "work" or is_out_of_time(batch)


def _drop(batch: Batch) -> Iterator[Decision]:
    for goal in batch.goals if batch.pause or batch.limit else ():
        if goal.task and not goal.task.worker and must_halt(batch, goal):
            yield b.TaskDropped(goal.task.id)


def _skip(batch: Batch) -> Iterator[Decision]:
    for place, goal in enumerate(batch.goals):
        if goal.status in (None, "paused") and not goal.task and batch.pause and batch.pause.for_good:
            yield b.GoalSettled(place, "stopped", batch.pause.reason)
        elif goal.planned.after and not goal.status and (failed := failed_before(batch, goal)):
            yield b.GoalSettled(place, "skipped", f'it comes after "{failed.planned.title}", which did not pass')


def failed_before(batch: Batch, goal: BatchGoal) -> BatchGoal | None:
    """The first that it comes after, and that has ended without a pass."""
    needed = (batch.goals[place] for place in goal.planned.after)
    return next((each for each in needed if each.status not in (None, "paused", "passed")), None)


def _queue(batch: Batch) -> Iterator[Decision]:
    """Goals that are nearly done go first. Merges go one at a time, in the order in which their goals passed."""
    room = batch.options.jobs - sum(1 for goal in batch.goals if goal.task)
    if room <= 0:
        return
    merging = [goal.merge_rank for goal in batch.goals if goal.merge_rank and goal.status in (None, "paused")]
    ready = [
        place
        for place, goal in enumerate(batch.goals)
        if not (goal.status or goal.task or must_halt(batch, goal))
        and all(batch.goals[each].status == "passed" for each in goal.planned.after)
        and (not goal.merge_rank or goal.merge_rank == min(merging))
    ]
    ready.sort(key=lambda place: batch.goals[place].step == "work")
    for number, place in enumerate(ready[:room], start=1):
        yield b.TaskQueued(batch.last_task + number, place)


def _end(batch: Batch) -> Iterator[Decision]:
    if not any(goal.task for goal in batch.goals):
        statuses = {final_status(batch, goal) for goal in batch.goals} - {"dropped"}
        is_unfinished = any(goal.status in (None, "paused") for goal in batch.goals)
        halted: b.Status = "over_budget" if batch.limit and not batch.pause else "paused"
        yield b.BatchEnded(halted if is_unfinished else "passed" if statuses <= {"passed"} else "failed")


def final_status(batch: Batch, goal: BatchGoal) -> b.Status:
    """If the batch were to end now."""
    return goal.status or ("over_budget" if batch.limit and not batch.pause else "paused")
