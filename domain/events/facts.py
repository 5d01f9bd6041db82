"""The facts: everything that the rules know of the world."""

from typing import Literal

from msgspec import Struct, field

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events.base import Actor, Fact, Place
from pi_dogged.domain.events.branch import (
    Branch,
    Check,
    Checkpoint,
    Goal,
    RestoreStep,
    Result,
    SavedFiles,
    StartingFiles,
)
from pi_dogged.domain.events.evidence import Edits, Inherited, Names, NeedChange
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.sandbox import InForce

# The session


class SessionOpened(Fact, frozen=True, tag="session.opened"):
    cwd: str = ""
    file: str | None = None
    parent: str | None = None  # The session that this one was forked from.
    mode: str = "print"  # Pi's tui, rpc, print or json; or our own import, cli or judge.
    can_ask: bool = False
    supervised: bool = False  # By `dogged run`.
    pid: int = 0
    birth: str = ""  # With the pid, it tells the process from any other, whatever the clock does. Linux only.
    pi_version: str = ""
    dogged_version: str = ""
    project: str = ""  # The user's folder, if `cwd` is a worktree of ours.
    batch: str = ""
    sandbox: InForce | None = None  # The runner's.


class SessionClosed(Fact, frozen=True, tag="session.closed"):
    reason: str  # Pi's quit, reload, new, resume or fork; or "died" or "dropped".
    will_restart: bool = False


class SettingsLoaded(Fact, frozen=True, tag="settings.loaded"):
    settings: Settings
    problems: tuple[str, ...] = ()
    broken: bool = False  # Some problem is worse than an unknown key.


class BranchEntered(Fact, frozen=True, tag="branch.entered"):
    """Carries the branch's state, so that every stream folds by itself."""

    reason: str  # Pi's startup, reload, new, resume, fork or tree; or our restart, import or cli.
    branch: Branch = Branch()
    base: Place | None = None  # Where the journal had that state, if it did.
    adopted_from: Literal["dogged", "pi-gauntlet"] | None = None  # Else whose entries gave it.
    leaf: str | None = None  # The record's own entries follow on this one.
    model: str = ""
    answered: bool = False  # The branch has a completed assistant message.
    problem: str | None = None  # Why some state could not be read.
    priced: bool = True  # Pi knows what the model's tokens cost.
    owner: int | None = None  # The process id of another Pi in which this branch's loop is live.


class SeedRead(Fact, frozen=True, tag="seed.read"):
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    broken: bool = False  # Some problem is worse than an unknown key.
    editable: tuple[str, ...] = ()
    # For a fresh checkout: the command that makes it ready, and the ignored files that it needs.
    setup: str | None = None
    copy: tuple[str, ...] = ()


class ChecksDiscovered(Fact, frozen=True, tag="checks.discovered"):
    """What the project's files suggest, for a goal that has no checks. None of them has been run."""

    checks: tuple[Check, ...] = ()


class StateEntrySaved(Fact, frozen=True, tag="checkpoint.saved"):
    of: Place


class FeederReplaced(Fact, frozen=True, tag="feeder.replaced"):
    pass


# Pi's lifecycle


class PromptReceived(Fact, frozen=True, tag="agent.prompted"):
    by_user: bool = True


class AgentStarted(Fact, frozen=True, tag="agent.started"):
    pass


class TurnStarted(Fact, frozen=True, tag="agent.turn_started"):
    model: str = ""


class ToolStarted(Fact, frozen=True, tag="agent.tool_started"):
    """The model has called it. The calls of one reply start together, whatever order Pi runs them in."""

    tool: str
    digest: str = ""  # Of the call.


class ToolFinished(Fact, frozen=True, tag="agent.tool_finished"):
    tool: str
    duration_ms: int = 0
    failed: bool = False
    tokens: int = 0  # A tool may call a model itself.
    cost: float = 0
    digest: str = ""  # That of the call, followed by that of its result.


class TurnEnded(Fact, frozen=True, tag="agent.turn_ended"):
    model: str = ""
    stop_reason: str = "stop"
    aborted: bool = False  # By the run's signal: the stop reason is wrong in both directions.
    error: str = ""
    http_status: int | None = None
    headers: dict[str, str] = {}
    zone: str = "UTC"  # The machine's, for an error that states a time without one.
    limit_learned: float | None = None  # When, if the journal holds a limit on this model.
    tool_calls: int = 0
    tokens: int = 0
    cost: float = 0
    router: str = ""  # The virtual model that sent the request to `model`.
    refused: bool = False  # The provider's own stop reason says so, whatever the error's words.

    @property
    def failed(self) -> bool:
        return not self.aborted and self.stop_reason in ("error", "aborted")

    @property
    def completed(self) -> bool:
        return not self.aborted and not self.failed


class AgentEnded(Fact, frozen=True, tag="agent.ended"):
    queued: bool = False


class KnownLimit(Struct, frozen=True):
    until: float
    waiters: int = 0  # Other streams that wait for the same moment.
    learned: float = 0


class AgentStopped(Fact, frozen=True, tag="agent.stopped"):
    """Pi's own retries, compaction and queue are spent: it settles unless we continue it."""

    queued: bool = False
    dots: tuple[str, ...] = ()  # Our earlier continuations that the model would see.
    errors: tuple[str, ...] = ()  # The failed replies at the end of its context.
    windows: dict[str, int] = {}  # Of the present, first and fallback models; 0 if Pi cannot use one.
    limits: dict[str, KnownLimit] = {}
    thinking: str = ""  # Pi's thinking level.
    goal_visible: bool | None = None  # Only in old journals: its context held a brief or a report.


class LimitShared(Fact, frozen=True, tag="limit.shared"):
    """A batch's goal is about to begin, and another has met a limit on its model."""

    limit: KnownLimit


class RetryStarted(Fact, frozen=True, tag="agent.retry_started"):
    """Pi goes on by itself after an error. The fields are those of `AgentStopped`."""

    windows: dict[str, int] = {}
    limits: dict[str, KnownLimit] = {}
    thinking: str = ""


class AgentAborted(Fact, frozen=True, tag="agent.aborted"):
    """By Esc or the like. Our own aborts are `abort.requested`."""


class AgentSettled(Fact, frozen=True, tag="agent.settled"):
    aborted: bool = False


class AgentCompacted(Fact, frozen=True, tag="agent.compacted"):
    reason: str = ""
    tokens: int = 0
    cost: float = 0


class CompactionFailed(Fact, frozen=True, tag="agent.compaction_failed"):
    pass


class UsageNoted(Fact, frozen=True, tag="agent.usage_noted"):
    """Spend outside any turn: a subagent's, a branch summary's, cache warming."""

    tokens: int = 0
    cost: float = 0
    late: bool = False  # Of a turn that a crash cut short, found in Pi's entries afterwards.


class ModelChanged(Fact, frozen=True, tag="agent.model_changed"):
    model: str
    by_user: bool = True
    priced: bool = True


class ModelRefused(Fact, frozen=True, tag="agent.model_refused"):
    """Pi could not switch to `model`."""

    model: str
    kept: str


class EntriesNoted(Fact, frozen=True, tag="agent.entries_noted"):
    """Gives imported entries that mean nothing to the rules a place in the journal."""

    renamed: dict[str, Place] = {}  # Entries from before, under the ids that Pi has since given them.


# People, files and the clock

Verb = Literal[
    "watchdog", "watchdog on", "watchdog off", "watchdog now",
    "gauntlet", "gauntlet add", "gauntlet rm", "gauntlet run", "gauntlet log",
    "gauntlet protect", "gauntlet unprotect", "gauntlet editable",
    "goal start", "goal status", "goal stop", "goal pause", "goal resume", "goal restore", "goal diff", "goal ask",
    "run recover",
    "invalid",
]  # fmt: skip


class CommandReceived(Fact, frozen=True, tag="command.received"):
    verb: Verb
    by: Actor = "user"
    name: str = ""  # Of a check; for "invalid", of the command that was typed.
    text: str = ""  # The goal, shell command, glob, reason or question; for "invalid", what is wrong.


SteeringAction = Literal["say", "pause", "stop", "skip"]


class SteeringReceived(Fact, frozen=True, tag="steering.received"):
    """From another process. Nothing proves that a person sent it."""

    id: str
    action: SteeringAction
    origin: str
    text: str = ""


class MessageDelivered(Fact, frozen=True, tag="message.delivered"):
    id: str


class QuestionAnswered(Fact, frozen=True, tag="question.answered"):
    command: CommandReceived
    approved: bool


class BackgroundJob(Struct, frozen=True):
    """A process group that one of the model's commands left running."""

    group: int
    name: str


class FilesCounted(Fact, frozen=True, tag="files.counted"):
    counts: dict[str, int] = {}  # For each protected glob that could be searched.


class ManyFilesFound(Fact, frozen=True, tag="files.many_found"):
    """The project is so large that a goal's start would keep the model waiting."""


class FilesPinned(Fact, frozen=True, tag="files.pinned"):
    pins: dict[str, str] = {}
    empty: tuple[str, ...] = ()  # Globs that match no file.
    starting_files: StartingFiles | None = field(default=None, name="baseline")
    notes: tuple[str, ...] = ()  # What the loop will do without.
    problem: str | None = None  # Why protected files could not be pinned.
    counts: dict[str, int] = {}  # How many files each glob holds.


class Writes(Struct, frozen=True, omit_defaults=True):
    """The first of the files that were written since an earlier look."""

    changes: tuple[Change, ...] = ()
    touched: tuple[str, ...] = ()  # They hold what they did before.

    @property
    def paths(self) -> tuple[str, ...]:
        return (*(change.path for change in self.changes), *self.touched)


class FilesInspected(Fact, frozen=True, tag="files.inspected"):
    tree: str | None = None
    inputs: dict[str, str] = {}  # By check.
    tampered: tuple[Change, ...] = ()
    tests_changed: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    problem: str | None = None  # Why protected files could not be compared.
    other_files: str | None = ""  # A digest of those that `tree` does not hold. None: too many to look at.
    background: tuple[BackgroundJob, ...] = ()  # Looked for only when the model seems to be waiting.
    newest: int = 0  # The latest ctime among the files.
    writes: Writes = Writes()


class CommitChecked(Fact, frozen=True, tag="commit.checked"):
    """The commit that a goal which works aside would make of the files that passed."""

    faults: tuple[str, ...] = ()  # For the model.
    notes: tuple[str, ...] = ()  # For the user.
    problem: str | None = None


class BackgroundChanged(Fact, frozen=True, tag="background.changed"):
    what: Literal["job", "files"]  # A job has ended, or the files have changed.


Recording = Literal["start", "baseline", "left", "resume"]


class OriginalsRecorded(Fact, frozen=True, tag="originals.recorded"):
    """At a goal's start, after its baseline, when its loop stops running, and with the user's edits on resume."""

    when: Recording
    id: str | None = None
    problem: str | None = None
    inherited: Inherited | None = None
    wrote_files: bool = False  # The baseline did.
    written: tuple[str, ...] = ()  # By the baseline.
    note: str = ""


class BaselineCheckFinished(Fact, frozen=True, tag="baseline.check_finished"):
    result: Result


class EditsFound(Fact, frozen=True, tag="edits.found"):
    edits: Edits = Edits()
    unproven: dict[str, Names] = {}  # By check: tests of its baseline that should pass, and do not.
    still_inherited: bool = False  # Some file that an earlier goal's review refused is still as it was then.
    problem: str | None = None
    need_change: NeedChange | None = None  # If it is known with no run.


class OriginalsRunFinished(Fact, frozen=True, tag="originals.run_finished"):
    results: tuple[Result, ...] = ()
    unproven: dict[str, Names] = {}  # As in `EditsFound`, but for those that pass in neither run.
    problem: str | None = None


class NewTestsRunFinished(Fact, frozen=True, tag="new_tests.run_finished"):
    results: tuple[Result, ...] = ()
    need_change: NeedChange | None = None
    problem: str | None = None


class FilesPutBack(Fact, frozen=True, tag="originals.put_back"):
    """An earlier release had been killed with the original tests swapped into the folder."""

    notice: str


class ReviewStarted(Fact, frozen=True, tag="review.started"):
    id: str
    problem: str | None = None  # Why it gets no diff.


class ReviewerLooked(Fact, frozen=True, tag="review.looked"):
    """It asked to read or search the files, so another request follows."""

    id: str
    model: str
    looks: tuple[str, ...] = ()  # What for, in short.
    tokens: int = 0
    cost: float = 0


class ReviewAnswered(Fact, frozen=True, tag="review.answered"):
    """With a verdict, a provider's error, or neither: then the answer is unusable, and `reason` says why."""

    id: str
    model: str
    approved: bool | None = None
    reason: str = ""
    error: str = ""
    http_status: int | None = None
    headers: dict[str, str] = {}
    zone: str = "UTC"
    tokens: int = 0
    cost: float = 0


class CheckFinished(Fact, frozen=True, tag="check.finished"):
    result: Result


class RestoresLookedUp(Fact, frozen=True, tag="restore.looked_up"):
    """What the whole session's journal says, right before a restore is asked for."""

    undo: tuple[SavedFiles, ...] = ()  # The next is the last.
    redo: tuple[SavedFiles, ...] = ()
    restored: tuple[str, ...] = ()  # The checkpoints that restores have brought back.
    last_placed: str | None = None  # The tree of the last restore, undo or redo.
    goals: tuple[str, ...] = ()  # How each begins.
    goal: Goal | None = None  # The one that was asked for by its number.
    loop_ended: float = 0  # 0 if the last checkpoint is all there is to go by.


class RestorePreviewed(Fact, frozen=True, tag="restore.previewed"):
    label: str
    saved: str | None = None
    changed: int = 0
    changes: tuple[Change, ...] = ()  # The first of them.
    edited: tuple[str, ...] = ()  # After the loop ended, and about to be replaced or deleted.
    dry_run: bool = False
    problem: str | None = None
    left_out: tuple[str, ...] = ()  # They stay, since one of their two versions could not be saved.


class FilesRestored(Fact, frozen=True, tag="files.restored"):
    label: str
    saved: str | None = None
    changed: int = 0
    blocked: tuple[str, ...] = ()  # Not brought back, as an ignored file is in the way.
    problem: str | None = None
    changes: tuple[Change, ...] = ()
    edited: tuple[str, ...] = ()
    step: RestoreStep = "restore"
    left_out: tuple[str, ...] = ()


class CheckpointLookedUp(Fact, frozen=True, tag="checkpoint.looked_up"):
    """The last one before the point of Pi's tree that the user has moved to."""

    checkpoint: Checkpoint


class FilesCompared(Fact, frozen=True, tag="files.compared"):
    checkpoint: Checkpoint
    changed: int = 0
    changes: tuple[Change, ...] = ()  # The first of them.


class JournalRecovered(Fact, frozen=True, tag="journal.recovered"):
    """Its file was deleted while in use, and has been written again."""

    path: str


class BatchBudgetNoted(Fact, frozen=True, tag="budget.batch_noted"):
    """The limits of the batch that this goal is part of."""

    max_cost: float | None = None
    deadline: float | None = None
    spent_elsewhere: float = 0


class CredentialsChanged(Fact, frozen=True, tag="credentials.changed"):
    pass


class MachineResumed(Fact, frozen=True, tag="machine.resumed"):
    """It was suspended while a tool ran."""

    seconds: float


class DeadlineReached(Fact, frozen=True, tag="deadline.reached"):
    pass


class NotificationFinished(Fact, frozen=True, tag="notification.finished"):
    problem: str | None = None


class GoalDropped(Fact, frozen=True, tag="goal.dropped"):
    branch: str | None = None


class PullRequestOpened(Fact, frozen=True, tag="pull_request.opened"):
    """Or brought up to date. On a forge other than GitHub, the branch was only pushed."""

    branch: str  # On the remote.
    commit: str
    url: str | None = None


class PullRequestRead(Fact, frozen=True, tag="pull_request.read"):
    """Comments and failed jobs that the model has been given."""

    ids: tuple[str, ...]


RecoveryPoint = AgentStopped | RetryStarted
ToolUse = ToolStarted | ToolFinished
ReviewerReplied = ReviewerLooked | ReviewAnswered
Spending = TurnEnded | ToolFinished | AgentCompacted | UsageNoted | ReviewerReplied
