"""What belongs to a branch of a Pi session, and so outlives the process.

These are stored inside `branch.entered` events: add fields with defaults, and never change a stored name.
"""

from typing import Literal

from msgspec import Struct, field

from pi_dogged.domain.config.settings import ReviewMode
from pi_dogged.domain.events.evidence import Evidence, TestReport
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.provider_errors import ErrorKind
from pi_dogged.domain.sanitize.masking import mask

Ending = Literal["passed", "exhausted", "over_budget", "stuck", "blocked", "stopped"]
GoalStatus = Literal["running", "paused"] | Ending
RestoreStep = Literal["restore", "undo", "redo"]
WaitSource = Literal["stated", "shared", "backoff", "fallback"]


class Check(Struct, frozen=True, omit_defaults=True):
    name: str
    command: str
    timeout_ms: int | None = None
    retries: int = 0
    inputs: tuple[str, ...] = ()
    needs_approval: bool = False  # Seeded by a project that nobody vouched for, and not yet run.
    baseline: bool | None = None  # Whether it runs when a goal starts. None: if it runs tests.
    junit: str | None = None  # A glob of the reports that it writes.
    allow_failing: bool = False

    @property
    def shown_command(self) -> str:
        """The command itself is stored as it is, since it has to be run."""
        return mask(self.command)


class Result(Struct, frozen=True):
    """One run of one check. A check that timed out or could not start has no exit code."""

    name: str
    command: str
    exit_code: int | None
    timed_out: bool = False
    problem: str | None = None  # Why it could not start.
    duration_ms: int = 0
    excerpt: str = ""
    fingerprint: str = ""  # Of the output, timings aside.
    log: str | None = None
    inputs: str | None = None  # The digest of the check's input files.
    cached: bool = False
    failed_stage: int | None = None  # Only in old journals: the exit code that a pipeline hid.
    tests: TestReport | None = None  # None unless results were asked for.
    excused: bool = False  # It failed, but only in tests that failed at the baseline, which is allowed.
    shared: bool = False  # Other goals may have been in its way, or the PORT that it was given.

    @property
    def shown_command(self) -> str:
        return mask(self.command)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 or self.excused

    @property
    def may_pass_again(self) -> bool:
        """It failed. One that could not start, or was cancelled, would do no better."""
        return not self.passed and (self.exit_code is not None or self.timed_out)

    @property
    def may_pass_alone(self) -> bool:
        return self.shared and self.may_pass_again


class Verdict(Struct, frozen=True):
    """A gauntlet run that was judged. The Nth one's failures make iteration N's report."""

    number: int
    tree: str | None
    tree_after: str | None  # Checks write files too, and that is not the model's progress.
    passing: tuple[str, ...]
    failing: dict[str, str]  # Each check's name, with its output's fingerprint.
    tampered: tuple[str, ...] = ()
    cause: str = ""  # A telling line of the first failure.
    idle_reports: int = 0  # Reports in a row, up to this run, that changed nothing.
    failing_tests: int | None = None  # With those of the baseline that are missing. None if there are no results.
    rejected: bool = False  # Every check passed, but the evidence did not hold.
    cut_short: Literal["length", "repeats"] | None = None  # Why the model stopped, if not by choice.
    other_files: str | None = ""  # See `FilesInspected`.
    other_files_after: str | None = ""

    def has_other_files(self, digest: str | None) -> bool:
        """Whether they are known to be as this run found them, or as it left them."""
        return digest is not None and digest in (self.other_files, self.other_files_after)


class StartingFiles(Struct, frozen=True):
    """The files as a goal found them. Each is None where it could not be taken."""

    tree: str | None
    other_files: str | None = None  # See `FilesInspected`.
    newest: int = 0
    problem: str = ""  # Why there is no tree.
    tests: str | None = None  # Only in old journals: a pin of the test files.


class SavedFiles(Struct, frozen=True):
    """The files that a restore replaced."""

    store: str
    tree: str


class Message(Struct, frozen=True, omit_defaults=True):
    """Said to the model through dogged."""

    id: str
    text: str
    verified: bool = False  # It is the user's for certain. The model's shell can call `dogged say` too.
    delivered: bool = False
    answers: str = ""  # The model's question.


class Checkpoint(Struct, frozen=True):
    store: str
    tree: str
    number: int
    goal_number: int | None = None  # Among the session's, if it is not the branch's own goal.


class Goal(Struct, frozen=True):
    id: str
    text: str
    status: GoalStatus = "running"
    reason: str = ""
    iteration: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    starting_files: StartingFiles | None = field(default=None, name="baseline")
    pins: dict[str, str] = {}  # Each protected glob's manifest.
    verdicts: tuple[Verdict, ...] = field(default=(), name="trials")
    tool_called: bool = False  # Since the last verdict.
    seen: dict[str, bool] = {}  # "tree name": whether that check last passed on that tree.
    flaky: tuple[str, ...] = ()
    tests_changed: tuple[Change, ...] = ()  # Known once it has passed.
    evidence: Evidence | None = None  # None if exit codes alone decide.
    started: float = 0
    checked: bool = False  # Under pi-gauntlet, which keeps old results: its checks have run since it began.
    undo: str | None = None  # The tree that the last restore replaced, for a fork to undo.
    messages: tuple[Message, ...] = ()
    by_model: bool = False  # So its text is not the user's word.
    follows_another: bool = False
    default_review: ReviewMode = "doubts"  # That of the release which began it.
    question: str = ""  # The model's, until it is answered.
    commit_faults: tuple[str, ...] = ()  # The last that the model was told of.
    written_by_baseline: tuple[str, ...] = ()
    written_by_checks: tuple[str, ...] = ()  # In their last run.

    @property
    def undelivered(self) -> tuple[Message, ...]:
        return tuple(message for message in self.messages if not message.delivered)


class Wait(Struct, frozen=True):
    kind: ErrorKind
    error: str
    attempt: int
    model: str  # The one to try when the wait is over.
    until: float
    source: WaitSource
    holds_retry: bool = False  # It delays a retry of Pi's own or of the reviewer's, so no "." follows.


class Outage(Struct, frozen=True):
    """Error stops with no success between them."""

    since: float
    wait: Wait  # The latest.
    failures: int = 1  # In a row on the present model.


class Fallback(Struct, frozen=True):
    home: str
    current: str
    resting: dict[str, float | None]  # Until when each model is left alone; None: until a compaction.
    thinking: str = ""  # The level on the first model. Pi resets it on every switch.


class Branch(Struct, frozen=True):
    has_state: bool = False  # Once true, the project's seed no longer applies.
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    results: dict[str, Result] = {}
    goal: Goal | None = None
    outage: Outage | None = None
    fallback: Fallback | None = None
    editable: tuple[str, ...] = ()  # Globs of tests that the user wants changed.

    def check(self, name: str) -> Check | None:
        return next((check for check in self.checks if check.name == name), None)
