"""The facts: everything that the rules know of the world."""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain.branch import Baseline, Branch, Check, Result
from pi_dogged.domain.events import Actor, Fact, Place
from pi_dogged.domain.files import Change
from pi_dogged.domain.settings import Settings

# The session


class SessionOpened(Fact, frozen=True, tag="session.opened"):
    cwd: str = ""
    file: str | None = None
    parent: str | None = None  # The session that this one was forked from.
    mode: str = "print"  # Pi's tui, rpc, print or json; or our own import or cli.
    can_ask: bool = False
    supervised: bool = False  # By `dogged run`.
    pid: int = 0
    pi_version: str = ""
    dogged_version: str = ""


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


class SeedRead(Fact, frozen=True, tag="seed.read"):
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    broken: bool = False  # Some problem is worse than an unknown key.


class CheckpointSaved(Fact, frozen=True, tag="checkpoint.saved"):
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


class ToolFinished(Fact, frozen=True, tag="agent.tool_finished"):
    tool: str
    duration_ms: int = 0
    failed: bool = False
    tokens: int = 0  # A tool may call a model itself.
    cost: float = 0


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
    waiters: int = 0  # Other sittings that wait for the same moment.
    learned: float = 0


class AgentStopped(Fact, frozen=True, tag="agent.stopped"):
    """Pi's own retries, compaction and queue are spent: it settles unless we continue it."""

    queued: bool = False
    dots: tuple[str, ...] = ()  # Our earlier continuations that the model would see.
    errors: tuple[str, ...] = ()  # The failed replies at the end of its context.
    goal_visible: bool = False  # Its context holds a brief or a report.
    windows: dict[str, int] = {}  # Of the present, first and fallback models; 0 if Pi cannot use one.
    limits: dict[str, KnownLimit] = {}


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
    "gauntlet protect", "gauntlet unprotect",
    "goal start", "goal status", "goal stop", "goal pause", "goal resume", "goal restore",
    "run recover",
    "invalid",
]  # fmt: skip


class CommandReceived(Fact, frozen=True, tag="command.received"):
    verb: Verb
    by: Actor = "user"
    name: str = ""
    text: str = ""  # The goal, shell command, glob or reason; for "invalid", what is wrong.


class QuestionAnswered(Fact, frozen=True, tag="question.answered"):
    command: CommandReceived
    approved: bool


class FilesPinned(Fact, frozen=True, tag="files.pinned"):
    pins: dict[str, str] = {}
    empty: tuple[str, ...] = ()  # Globs that match no file.
    baseline: Baseline | None = None
    notes: tuple[str, ...] = ()  # What the loop will do without.
    problem: str | None = None  # Why protected files could not be pinned.


class FilesInspected(Fact, frozen=True, tag="files.inspected"):
    tree: str | None = None
    inputs: dict[str, str] = {}  # By check.
    tampered: tuple[Change, ...] = ()
    tests_changed: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    problem: str | None = None  # Why protected files could not be compared.


class CheckFinished(Fact, frozen=True, tag="check.finished"):
    result: Result


class FilesRestored(Fact, frozen=True, tag="files.restored"):
    label: str
    saved: str | None = None
    changed: int = 0
    blocked: tuple[str, ...] = ()  # Not brought back, as an ignored file is in the way.
    problem: str | None = None


class CredentialsChanged(Fact, frozen=True, tag="credentials.changed"):
    pass


class DeadlineReached(Fact, frozen=True, tag="deadline.reached"):
    pass


class NotificationFinished(Fact, frozen=True, tag="notification.finished"):
    problem: str | None = None


ToolUse = ToolStarted | ToolFinished
Spending = TurnEnded | ToolFinished | AgentCompacted | UsageNoted
