"""The decisions: everything that the rules can conclude."""

from typing import Literal

from msgspec import field

from pi_dogged.domain.config.settings import ReviewMode
from pi_dogged.domain.events.base import Actor, Decision
from pi_dogged.domain.events.branch import Check, Ending, Message, RestoreStep, Result, Verdict, Wait
from pi_dogged.domain.events.evidence import Assessment, Doubt
from pi_dogged.domain.events.facts import BackgroundJob, CommandReceived
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.provider_errors import ErrorKind

# Commands


class CommandRefused(Decision, frozen=True, tag="command.refused"):
    reason: str
    of_goal: bool = False  # The user asked for work on a goal, and none begins.


class QuestionAsked(Decision, frozen=True, tag="question.asked"):
    command: CommandReceived
    question: str


class WatchdogToggled(Decision, frozen=True, tag="watchdog.toggled"):
    enabled: bool


class SeedLoaded(Decision, frozen=True, tag="seed.loaded"):
    checks: tuple[Check, ...]
    protect: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()


class CheckAdded(Decision, frozen=True, tag="check.added"):
    check: Check
    by: Actor = "user"
    replaced: bool = False


class CheckRemoved(Decision, frozen=True, tag="check.removed"):
    name: str
    by: Actor = "user"


class FilesProtected(Decision, frozen=True, tag="files.protected"):
    glob: str


class FilesMadeEditable(Decision, frozen=True, tag="files.made_editable"):
    glob: str


class FilesUnprotected(Decision, frozen=True, tag="files.unprotected"):
    glob: str


class RestoreStarted(Decision, frozen=True, tag="restore.started"):
    tree: str
    label: str
    store: str = ""  # Empty: the present goal's.
    step: RestoreStep = "restore"
    known: tuple[str, ...] = ()  # Trees whose content is nobody's later edit.
    loop_ended: float = 0
    dry_run: bool = False
    yes: bool = False


class RestoreConfirmed(Decision, frozen=True, tag="restore.confirmed"):
    pass


class RestoreCancelled(Decision, frozen=True, tag="restore.cancelled"):
    reason: str


# The goal


class GoalStarted(Decision, frozen=True, tag="goal.started"):
    id: str
    goal: str
    by: Actor = "user"
    replaced: bool = False  # Another was running or paused.
    evidence: bool = False  # A pass needs more than exit codes.
    default_review: ReviewMode = "doubts"  # That of the releases which did not store it.


class GoalBriefed(Decision, frozen=True, tag="goal.briefed"):
    """The model was told of the goal, which starts its work. This is no continuation."""

    interruption: str | None = None
    head_start: bool = False  # The files are still being recorded, so its tools have to wait.


class GoalRestated(Decision, frozen=True, tag="goal.restated"):
    """After a compaction, whose summary may have left it out."""


class MessageQueued(Decision, frozen=True, tag="message.queued"):
    message: Message


class MessagesSent(Decision, frozen=True, tag="messages.sent"):
    """The model had stopped before it got them, so its run goes on. That is no iteration."""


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
    evidence: str = ""  # What a pass rests on, if on more than exit codes.
    question: str = ""  # The model's, for the user.


class RepeatsNoticed(Decision, frozen=True, tag="repeats.noticed"):
    """The model was told that it is going round in a circle."""

    tool: str
    times: int


class RepeatsInterrupted(Decision, frozen=True, tag="repeats.interrupted"):
    """It went on all the same. The call is not made, which ends its run and starts the checks."""

    tool: str
    times: int


class ToolOverdue(Decision, frozen=True, tag="tool.overdue"):
    tools: tuple[str, ...]
    seconds: float


class ToolTimedOut(Decision, frozen=True, tag="tool.timed_out"):
    tools: tuple[str, ...]
    seconds: float


class PriceMissing(Decision, frozen=True, tag="budget.price_missing"):
    """There is a limit on cost, but the model's tokens cost nothing as far as Pi knows."""

    model: str


class AbortRequested(Decision, frozen=True, tag="abort.requested"):
    pass


# The gauntlet


class GauntletStarted(Decision, frozen=True, tag="gauntlet.started"):
    judged: bool  # False for a run on request, which has no say in the loop.


class CheckStarted(Decision, frozen=True, tag="check.started"):
    name: str
    attempt: int = 1
    alone: bool = False


class CheckReused(Decision, frozen=True, tag="check.reused"):
    result: Result


class FlakeFound(Decision, frozen=True, tag="flake.found"):
    name: str


class FilesChangedMeanwhile(Decision, frozen=True, tag="files.changed_meanwhile"):
    """Somebody wrote them during or after checks that passed, so that pass does not stand."""

    paths: tuple[str, ...]
    runs_again: bool


class BackgroundWaitStarted(Decision, frozen=True, tag="background.wait_started"):
    jobs: tuple[BackgroundJob, ...]
    until: float


class BackgroundWaitExpired(Decision, frozen=True, tag="background.wait_expired"):
    jobs: tuple[BackgroundJob, ...]


class GauntletFinished(Decision, frozen=True, tag="gauntlet.finished"):
    tree: str | None
    passing: tuple[str, ...]
    failing: tuple[str, ...]


class GauntletCancelled(Decision, frozen=True, tag="gauntlet.cancelled"):
    reason: str
    judged: bool = True


class GauntletJudged(Decision, frozen=True, tag="gauntlet.judged"):
    verdict: Verdict = field(name="trial")


class ContinuationSent(Decision, frozen=True, tag="continuation.sent"):
    """A "." after an error, or a failure report."""

    kind: Literal["retry", "report"]
    reason: str
    number: int  # The attempt, or the iteration.
    fresh_context: bool = False


# Evidence


class BaselineStarted(Decision, frozen=True, tag="baseline.started"):
    checks: tuple[str, ...]


class BaselineFinished(Decision, frozen=True, tag="baseline.finished"):
    failing: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class BaselineCancelled(Decision, frozen=True, tag="baseline.cancelled"):
    reason: str


class OriginalsRunStarted(Decision, frozen=True, tag="originals.run_started"):
    checks: tuple[str, ...]


class NewTestsRunStarted(Decision, frozen=True, tag="new_tests.run_started"):
    """On the source as the goal found it."""

    checks: tuple[str, ...]


class ReviewRequested(Decision, frozen=True, tag="review.requested"):
    id: str
    model: str
    doubts: tuple[Doubt, ...]


class EvidenceAssessed(Decision, frozen=True, tag="evidence.assessed"):
    assessment: Assessment


# The watchdog


class ErrorClassified(Decision, frozen=True, tag="error.classified"):
    kind: ErrorKind
    error: str
    model: str
    wait_s: float | None = None
    billed: bool = False  # The failed request cost tokens.
    router: str = ""
    of_review: bool = False  # The reviewer's request failed, and not a turn.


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
