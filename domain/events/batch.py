"""A batch's facts and decisions. They have one stream, which any number of processes append to.

These are stored: add fields with defaults, and never change a stored name.
"""

from typing import Any, Literal

from msgspec import Struct

from pi_dogged.domain.events.base import Decision, Fact
from pi_dogged.domain.events.branch import Check, Ending
from pi_dogged.domain.events.facts import PullRequestOpened, SeedRead, SteeringReceived

# Count up when a worker of the release before could not carry out a batch of this one.
PROTOCOL = 2
ID_PREFIX = "batch-"
STREAM_ENDING = "/batch"

# A goal is worked on, and its commit published as a branch. With `--into`, a merge is then checked, and the
# target branch advanced to it.
Step = Literal["work", "publish", "merge", "advance"]
Status = Literal["paused", "skipped", "failed", "dropped"] | Ending


class PlannedGoal(Struct, frozen=True, omit_defaults=True):
    title: str
    text: str  # With the title, but not the text that goes to every goal.
    line: int = 0
    checks: tuple[Check, ...] = ()
    after: tuple[int, ...] = ()  # Places in the list.


class GoalList(Struct, frozen=True):
    title: str
    shared_text: str
    goals: tuple[PlannedGoal, ...]


class Source(Struct, frozen=True):
    checkout: str  # The root of the user's.
    folder: str  # Where the goals work, relative to that.
    commit: str
    remote: str | None = None  # For a team's batch.


class RunOptions(Struct, frozen=True):
    """What `dogged run` would be given, for each goal."""

    seed: SeedRead
    settings: dict[str, str] = {}
    stall_s: float = 1800
    pi_arguments: tuple[str, ...] = ()


class BatchOptions(Struct, frozen=True):
    jobs: int = 1
    attempts: int = 1
    models: tuple[str, ...] = ()
    into: str | None = None
    max_cost: float | None = None
    max_seconds: float | None = None
    pr: bool = False


class Usage(Struct, frozen=True, omit_defaults=True):
    """Of one loop. A goal has one for each attempt, and one for each merge that went back to the model."""

    loop: str = ""
    iterations: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


class TaskResult(Struct, frozen=True, omit_defaults=True):
    status: Status | Literal["tip_moved"]
    reason: str = ""
    outcome: dict[str, Any] | None = None  # The run's JSON, if a model worked.
    usage: Usage | None = None
    digest: str = ""  # What failed, for the next attempt.
    by_person: bool = False  # Someone stopped it, or has to answer it, so no attempt follows.
    batch_limit: bool = False  # The batch's limit ended it, and not its own.
    commit: str | None = None
    checks: tuple[Check, ...] = ()  # Those that the commit passed.
    branch: str | None = None
    tip: str | None = None  # What a merge was made on. None if the target branch did not exist.
    base: str = ""  # What a pass was made on. It is the commit itself if nothing changed.
    limits: dict[str, float] = {}  # What is left of the goal's own, by setting.


class EarlierPass(Struct, frozen=True):
    """Of the same goal from the same commit, in another batch."""

    session: str
    work: TaskResult  # With its branch, and that branch's tip for its commit.
    merge: TaskResult | None = None  # If this batch's `--into` has it already.


# Facts


class BatchSubmitted(Fact, frozen=True, tag="batch.submitted"):
    goals: GoalList
    source: Source
    run: RunOptions
    options: BatchOptions
    protocol: int = PROTOCOL
    earlier: dict[int, EarlierPass] = {}  # By place. These are not run again.
    command: str = ""  # As the user typed it, without keys.


class BatchResumed(Fact, frozen=True, tag="batch.resumed"):
    run: RunOptions
    options: BatchOptions
    interrupted: bool = False  # Nothing has run since the last event.


class GoalAnswered(Fact, frozen=True, tag="batch.goal_answered"):
    """A goal that was settled has gone on in its session, after a reply or a resume."""

    goal: int
    result: TaskResult
    is_merge: bool = False


class GoalsDropped(Fact, frozen=True, tag="batch.goals_dropped"):
    goals: tuple[int, ...]
    rewritten: dict[str, str] = {}  # The commits of the `--into` branch that were made again without them.


class GoalPublished(Fact, frozen=True, tag="batch.goal_published"):
    goal: int
    opened: PullRequestOpened


class PauseRequested(Fact, frozen=True, tag="batch.pause_requested"):
    reason: str
    for_good: bool = False


class TimeLimitReached(Fact, frozen=True, tag="batch.time_limit_reached"):
    pass


class TaskClaimed(Fact, frozen=True, tag="task.claimed"):
    task: int
    worker: str
    session: str


class UsageReported(Fact, frozen=True, tag="task.usage_reported"):
    task: int
    usage: Usage


class TaskFinished(Fact, frozen=True, tag="task.finished"):
    task: int
    result: TaskResult


class TaskReturned(Fact, frozen=True, tag="task.returned"):
    """Its worker died or left, or its process was killed. That uses up no attempt."""

    task: int
    reason: str
    killed: bool = False


class SteeringRelayed(Fact, frozen=True, tag="task.steering_relayed"):
    task: int
    steering: SteeringReceived
    expires: float


class SteeringAnswered(Fact, frozen=True, tag="task.steering_answered"):
    id: str
    answer: str
    refused: bool = False


# Decisions


class TaskQueued(Decision, frozen=True, tag="task.queued"):
    task: int
    goal: int


class TaskDropped(Decision, frozen=True, tag="task.dropped"):
    task: int


class StepDue(Decision, frozen=True, tag="batch.step_due"):
    goal: int
    step: Step


class AttemptDue(Decision, frozen=True, tag="batch.attempt_due"):
    goal: int
    attempt: int
    digest: str


class GoalSettled(Decision, frozen=True, tag="batch.goal_settled"):
    """For good, unless it is paused or reopened."""

    goal: int
    status: Status
    reason: str


class GoalReopened(Decision, frozen=True, tag="batch.goal_reopened"):
    goal: int
    reason: str


class LimitReached(Decision, frozen=True, tag="batch.limit_reached"):
    reason: str


class BatchEnded(Decision, frozen=True, tag="batch.ended"):
    status: Status


TaskFact = TaskClaimed | UsageReported | TaskFinished | TaskReturned | SteeringRelayed
