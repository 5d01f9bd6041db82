"""The decisions: everything that the rules can conclude."""

from typing import Literal

from pi_dogged.domain.branch import Check, Ending, Result, Trial, Wait
from pi_dogged.domain.errors.kinds import ErrorKind
from pi_dogged.domain.events import Actor, Decision
from pi_dogged.domain.facts import CommandReceived
from pi_dogged.domain.files import Change

# Commands


class CommandRefused(Decision, frozen=True, tag="command.refused"):
    reason: str


class QuestionAsked(Decision, frozen=True, tag="question.asked"):
    command: CommandReceived
    question: str


class WatchdogToggled(Decision, frozen=True, tag="watchdog.toggled"):
    enabled: bool


class SeedLoaded(Decision, frozen=True, tag="seed.loaded"):
    checks: tuple[Check, ...]
    protect: tuple[str, ...] = ()


class CheckAdded(Decision, frozen=True, tag="check.added"):
    check: Check
    by: Actor = "user"
    replaced: bool = False


class CheckRemoved(Decision, frozen=True, tag="check.removed"):
    name: str
    by: Actor = "user"


class FilesProtected(Decision, frozen=True, tag="files.protected"):
    glob: str


class FilesUnprotected(Decision, frozen=True, tag="files.unprotected"):
    glob: str


class RestoreStarted(Decision, frozen=True, tag="restore.started"):
    tree: str
    label: str


# The goal


class GoalStarted(Decision, frozen=True, tag="goal.started"):
    id: str
    goal: str
    by: Actor = "user"
    replaced: bool = False  # Another was running or paused.


class GoalBriefed(Decision, frozen=True, tag="goal.briefed"):
    """The model was told of the goal, which starts its work. This is no continuation."""

    interruption: str | None = None


class GoalPaused(Decision, frozen=True, tag="goal.paused"):
    reason: str


class GoalResumed(Decision, frozen=True, tag="goal.resumed"):
    pass


class WorkInterrupted(Decision, frozen=True, tag="work.interrupted"):
    """Pi crashed or stalled under `dogged run`. The loop goes on, with a new brief."""

    what: str


class GoalEnded(Decision, frozen=True, tag="goal.ended"):
    status: Ending
    reason: str
    tests_changed: tuple[Change, ...] = ()


class AbortRequested(Decision, frozen=True, tag="abort.requested"):
    pass


# The gauntlet


class GauntletStarted(Decision, frozen=True, tag="gauntlet.started"):
    judged: bool  # False for a run on request, which has no say in the loop.


class CheckStarted(Decision, frozen=True, tag="check.started"):
    name: str
    attempt: int = 1


class CheckReused(Decision, frozen=True, tag="check.reused"):
    result: Result


class FlakeFound(Decision, frozen=True, tag="flake.found"):
    name: str


class GauntletFinished(Decision, frozen=True, tag="gauntlet.finished"):
    tree: str | None
    passing: tuple[str, ...]
    failing: tuple[str, ...]


class GauntletCancelled(Decision, frozen=True, tag="gauntlet.cancelled"):
    reason: str
    judged: bool = True


class GauntletJudged(Decision, frozen=True, tag="gauntlet.judged"):
    trial: Trial


class ContinuationSent(Decision, frozen=True, tag="continuation.sent"):
    """A "." after an error, or a failure report."""

    kind: Literal["retry", "report"]
    reason: str
    number: int  # The attempt, or the iteration.
    fresh_context: bool = False


# The watchdog


class ErrorClassified(Decision, frozen=True, tag="error.classified"):
    kind: ErrorKind
    error: str
    model: str
    wait_s: float | None = None


class LimitLearned(Decision, frozen=True, tag="limit.learned"):
    model: str
    until: float


class LimitLifted(Decision, frozen=True, tag="limit.lifted"):
    model: str


class WaitStarted(Decision, frozen=True, tag="wait.started"):
    wait: Wait
    new_cause: bool = False  # The wait before, if any, was for something else.


WaitEnd = Literal["elapsed", "probe", "skipped", "credentials", "model_picked", "message", "cancelled"]


class WaitEnded(Decision, frozen=True, tag="wait.ended"):
    cause: WaitEnd


class OutageEnded(Decision, frozen=True, tag="outage.ended"):
    attempts: int
    seconds: float


class RetryDeclined(Decision, frozen=True, tag="retry.declined"):
    reason: str
    gave_up: bool = False


class ModelRested(Decision, frozen=True, tag="model.rested"):
    model: str
    until: float | None


class ModelSwitched(Decision, frozen=True, tag="model.switched"):
    model: str
    previous: str
    reason: str
