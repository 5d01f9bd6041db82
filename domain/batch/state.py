"""A batch's state, and its fold. As with a session's, no rule is consulted."""

from msgspec import Struct

from pi_dogged.domain.events import batch as b
from pi_dogged.domain.events.base import Event, Record
from pi_dogged.domain.events.facts import PullRequestOpened
from pi_dogged.domain.structs import replace


class Task(Struct, frozen=True):
    """One step of one goal, handed to the queue. A task that is taken from a worker never comes back to it."""

    id: int
    worker: str | None = None
    steering: tuple[b.SteeringRelayed, ...] = ()  # Unanswered.


class BatchGoal(Struct, frozen=True):
    planned: b.PlannedGoal
    step: b.Step = "work"
    status: b.Status | None = None  # None while there is more to do.
    reason: str = ""
    task: Task | None = None
    attempt: int = 1
    digests: tuple[str, ...] = ()  # Of the earlier attempts.
    session: str = ""
    sessions: tuple[str, ...] = ()
    worker: str = ""  # The last to run its model.
    usage: dict[str, b.Usage] = {}
    last_run: b.TaskResult | None = None
    work: b.TaskResult | None = None  # The pass.
    branch: str | None = None
    merge: b.TaskResult | None = None  # The last that passed its checks.
    merge_rank: int = 0
    start: str = ""  # What its first pass was made on.
    base: str = ""  # Since when its work has yet to be merged.
    merged: tuple[str, ...] = ()  # Its commits on the `--into` branch.
    is_earlier: bool = False  # It passed in another batch.
    published: PullRequestOpened | None = None
    kills: int = 0
    question: str = ""  # That its last run ended on.

    @property
    def cost(self) -> float:
        return round(sum(usage.cost for usage in self.usage.values()), 9)


class Batch(Struct, frozen=True):
    id: str
    submitted: b.BatchSubmitted
    run: b.RunOptions
    options: b.BatchOptions
    goals: tuple[BatchGoal, ...]
    started: float
    time: float
    seconds: float = 0  # Without the time that it was paused, or that nothing ran it.
    last_task: int = 0
    merges_due: int = 0
    pause: b.PauseRequested | None = None
    limit: str | None = None  # Which was reached.
    ended: b.Status | None = None

    @property
    def source(self) -> b.Source:
        return self.submitted.source

    @property
    def cost(self) -> float:
        return round(sum(goal.cost for goal in self.goals if goal.usage), 9)

    @property
    def is_held(self) -> bool:
        """By a pause or a limit, with goals left."""
        return self.ended in ("paused", "over_budget")

    @property
    def deadline(self) -> float | None:
        limit = self.options.max_seconds
        return None if limit is None else self.time + limit - self.seconds

    def place_of(self, task: int) -> int | None:
        return next((place for place, goal in enumerate(self.goals) if goal.task and goal.task.id == task), None)

    def goal_of(self, task: int) -> BatchGoal | None:
        """None once that task is over, or was taken from its worker."""
        place = self.place_of(task)
        return None if place is None else self.goals[place]


def evolve(batch: Batch | None, record: Record) -> Batch:
    event = record.event
    if batch is None:
        assert isinstance(event, b.BatchSubmitted)
        goals = tuple(_first(event, place) for place in range(len(event.goals.goals)))
        started = Batch(record.session, event, event.run, event.options, goals, record.time, record.time)
        return replace(started, merges_due=len(goals) if event.earlier else 0)
    was_idle = batch.ended or (isinstance(event, b.BatchResumed) and event.interrupted)
    time = max(batch.time, record.time)  # The machines' clocks differ.
    return apply(
        replace(batch, time=time, seconds=round(batch.seconds + (0 if was_idle else time - batch.time), 3)), event
    )


def _first(submitted: b.BatchSubmitted, place: int) -> BatchGoal:
    goal = BatchGoal(submitted.goals.goals[place])
    if not (earlier := submitted.earlier.get(place)):
        return goal
    work, merge = earlier.work, earlier.merge
    goal = replace(goal, session=earlier.session, work=work, last_run=work, branch=work.branch)
    goal = replace(goal, start=work.base, base=work.base)
    goal = replace(goal, is_earlier=True, merge=merge, merge_rank=(place + 1) * bool(submitted.options.into))
    if submitted.options.into and not merge:
        return replace(goal, step="merge")
    return replace(_merged(goal, submitted.source) if merge else goal, status="passed", reason=work.reason)


def apply(batch: Batch, event: Event) -> Batch:
    match event:
        case b.GoalsDropped():
            return replace(batch, goals=tuple(_dropped(goal, n, event) for n, goal in enumerate(batch.goals)))
        case b.GoalAnswered():
            if event.result.status == "passed" and batch.ended:  # What a pause held back stays so.
                goals = tuple(_held(batch, goal) if batch.pause else goal for goal in batch.goals)
                batch = replace(batch, goals=goals, pause=None, ended=None)
            place = event.goal
        case b.BatchResumed():
            goals = tuple(replace(g, status=None, reason="") if g.status == "paused" else g for g in batch.goals)
            return replace(batch, run=event.run, options=event.options, goals=goals, pause=None, limit=None, ended=None)
        case b.PauseRequested():
            return replace(batch, pause=event, ended=None)
        case b.LimitReached():
            return replace(batch, limit=event.reason)
        case b.BatchEnded():
            return replace(batch, ended=event.status)
        case b.SteeringAnswered():
            return replace(batch, goals=tuple(_answered(goal, event.id) for goal in batch.goals))
        case b.TaskQueued():
            batch, place = replace(batch, last_task=event.task), event.goal
        case b.StepDue():
            batch, place = replace(batch, merges_due=batch.merges_due + (event.step == "merge")), event.goal
        case b.AttemptDue() | b.GoalSettled() | b.GoalReopened() | b.GoalPublished():
            place = event.goal
        case _ if isinstance(event, b.TaskFact | b.TaskDropped) and (found := batch.place_of(event.task)) is not None:
            place = found
        case _:
            return batch
    goal = _evolve_goal(batch, batch.goals[place], event)
    return replace(batch, goals=(*batch.goals[:place], goal, *batch.goals[place + 1 :]))


def _evolve_goal(batch: Batch, goal: BatchGoal, event: Event) -> BatchGoal:
    match event:
        case b.TaskQueued():
            return replace(goal, task=Task(event.task))
        case b.TaskClaimed() if event.session:
            sessions = tuple(dict.fromkeys((*goal.sessions, event.session)))
            task = Task(event.task, event.worker)
            return replace(goal, task=task, worker=event.worker, session=event.session, sessions=sessions)
        case b.TaskClaimed():
            return replace(goal, task=Task(event.task, event.worker))
        case b.SteeringRelayed() if goal.task:
            return replace(goal, task=replace(goal.task, steering=(*goal.task.steering, event)))
        case b.UsageReported():
            return _with_usage(goal, event.usage)
        case b.TaskFinished(result=result):
            goal = _with_result(replace(_with_usage(goal, result.usage), task=None, kills=0), result)
            return _merged(goal, batch.source) if (goal.step, result.status) == ("advance", "passed") else goal
        case b.GoalAnswered(result=result):
            goal = replace(_with_usage(goal, result.usage), last_run=result)
            if result.status != "passed":
                return _with_result(goal, result)
            if event.is_merge:
                return _with_result(replace(goal, step="merge"), result)
            revised = replace(goal, step="work", branch=result.branch, merge=None, merge_rank=0)
            return _with_result(revised, result)
        case b.TaskReturned():
            return replace(goal, task=None, kills=goal.kills + event.killed)
        case b.TaskDropped():
            return replace(goal, task=None)
        case b.StepDue():
            return replace(
                goal, step=event.step, merge_rank=goal.merge_rank or batch.merges_due * (event.step == "merge")
            )
        case b.AttemptDue():
            return replace(goal, attempt=event.attempt, digests=(*goal.digests, event.digest), session="")
        case b.GoalSettled():
            return replace(goal, status=event.status, reason=event.reason)
        case b.GoalPublished():
            return replace(goal, published=event.opened)
        case b.GoalReopened():
            return replace(goal, status=None, reason="", question="")
    return goal


def _with_usage(goal: BatchGoal, usage: b.Usage | None) -> BatchGoal:
    return replace(goal, usage=goal.usage | {usage.loop: usage}) if usage else goal


def _with_result(goal: BatchGoal, result: b.TaskResult) -> BatchGoal:
    goal = replace(goal, last_run=result, question=result.outcome.get("question") or "") if result.outcome else goal
    match goal.step if result.status == "passed" else None:
        case "work":
            base = result.base or f"{result.commit}^"  # An earlier release did not say.
            return replace(goal, work=result, start=goal.start or base, base=goal.base or base)
        case "publish":
            return replace(goal, branch=result.branch)
        case "merge":
            return replace(goal, merge=result)
    return goal


def _merged(goal: BatchGoal, source: b.Source) -> BatchGoal:
    commit = goal.merge.commit if goal.merge and goal.merge.commit != (goal.merge.tip or source.commit) else None
    return replace(goal, base=(goal.work and goal.work.commit) or "", merged=(*goal.merged, *filter(None, [commit])))


def _held(batch: Batch, goal: BatchGoal) -> BatchGoal:
    is_ready = all(batch.goals[place].status == "passed" for place in goal.planned.after)
    reason = batch.pause.reason if batch.pause else ""
    return replace(goal, status="paused", reason=reason) if not goal.status and is_ready else goal


def _dropped(goal: BatchGoal, place: int, event: b.GoalsDropped) -> BatchGoal:
    if place in event.goals:
        return replace(goal, status="dropped", reason="", branch=None, merge=None, merged=(), question="")
    merge = goal.merge and replace(goal.merge, commit=event.rewritten.get(goal.merge.commit or "", goal.merge.commit))
    return replace(goal, merge=merge, merged=tuple(event.rewritten.get(commit, commit) for commit in goal.merged))


def _answered(goal: BatchGoal, answered: str) -> BatchGoal:
    if not goal.task or not goal.task.steering:
        return goal
    left = tuple(each for each in goal.task.steering if each.steering.id != answered)
    return replace(goal, task=replace(goal.task, steering=left))
