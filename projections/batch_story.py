"""A batch's events as lines of its story."""

from pi_dogged.domain.batch.orders import model_of
from pi_dogged.domain.batch.state import Batch, BatchGoal, evolve
from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.text.units import count, listing, shorten

_WIDTH = 500


class BatchStory:
    """Is given each record of any batches, in order: a line names its goal, which takes the state before it."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}

    def headline(self, record: Record, after: Batch | None = None) -> str | None:
        if not record.stream.endswith(b.STREAM_ENDING):
            return None
        before = self._batches.get(record.stream)
        if not (after or before or isinstance(record.event, b.BatchSubmitted)):
            return None
        after = self._batches[record.stream] = after or evolve(before, record)
        return headline(record.event, before or after, after)


def headline(event: Event, before: Batch, after: Batch) -> str | None:
    """None for the routine events that the story does without."""
    place = before.place_of(event.task) if isinstance(event, b.TaskFact) else getattr(event, "goal", None)
    if place is None:
        return _of_batch(event, after)
    told = _of_goal(event, after, after.goals[place])
    return told and shorten(mask(f"{shorten(after.goals[place].planned.title, 60)}: {told}"), _WIDTH)


def _of_batch(event: Event, batch: Batch) -> str | None:
    match event:
        case b.BatchSubmitted():
            return f"Batch {batch.id}: {count(len(batch.goals), 'goal')}, from {event.source.commit[:10]}"
        case b.BatchResumed():
            return f"Batch {batch.id} is resumed"
        case b.GoalsDropped():
            return mask(f"Dropped: {listing([shorten(batch.goals[place].planned.title, 60) for place in event.goals])}")
        case b.PauseRequested():
            return f"{'Stopping' if event.for_good else 'Pausing'} the batch: {event.reason}"
        case b.LimitReached():
            return f"No more work is begun: {event.reason}"
        case b.BatchEnded(status="paused" | "over_budget"):
            return f"The batch waits for --resume: {tally(batch)}"
        case b.BatchEnded():
            return f"The batch has ended: {tally(batch)}"
    return None


def _of_goal(event: Event, batch: Batch, goal: BatchGoal) -> str | None:
    match event:
        case b.TaskClaimed() if goal.step == "work":
            model, where = model_of(batch.options, goal.attempt), f" on {event.worker}" if batch.source.remote else ""
            attempt = f"attempt {goal.attempt} " if goal.attempt > 1 else ""
            return f"{attempt}started{f' with {model}' if model else ''}{where}, in session {event.session}"
        case b.TaskClaimed() if goal.step == "merge" and goal.branch:
            return f"checking it on {batch.options.into}"
        case b.TaskFinished(result=result) if result.status == "tip_moved":
            return f"{batch.options.into} has moved meanwhile, so the merge is made again"
        case b.TaskFinished(result=result) if result.branch and batch.options.into:
            return f"passed, on the branch {result.branch}"
        case b.TaskReturned():
            return f"back in the queue, as {event.reason}"
        case b.AttemptDue():
            return f"attempt {event.attempt - 1} ended as {event.digest.splitlines()[0] if event.digest else 'failed'}"
        case b.GoalAnswered() if event.result.status == "passed":
            return "it has passed in its session"
        case b.GoalReopened() if not goal.work:
            return f"taken up again, as {event.reason}"
        case b.GoalPublished():
            return f"pull request {event.opened.url}" if event.opened.url else f"pushed as {event.opened.branch}"
        case b.GoalSettled(status="passed") if not goal.branch:
            return "passed with no change, so it has no branch"
        case b.GoalSettled(status="passed"):
            return f"merged into {batch.options.into}" if goal.merge else f"passed, on the branch {goal.branch}"
        case b.GoalSettled():
            return f"{event.status}: {event.reason}"
    return None


def tally(batch: Batch) -> str:
    return f"{sum(goal.status == 'passed' for goal in batch.goals)} of {count(len(batch.goals), 'goal')} passed"
