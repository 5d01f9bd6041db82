"""What belongs to a branch of a Pi session, and so outlives the process.

These are stored inside `branch.entered` events: add fields with defaults, and never rename one.
"""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain.errors.kinds import ErrorKind
from pi_dogged.domain.files import Change

Ending = Literal["passed", "exhausted", "over_budget", "stuck", "blocked", "stopped"]
GoalStatus = Literal["running", "paused"] | Ending
WaitSource = Literal["stated", "shared", "backoff", "fallback"]


class Check(Struct, frozen=True, omit_defaults=True):
    name: str
    command: str
    timeout_ms: int | None = None
    retries: int = 0
    inputs: tuple[str, ...] = ()
    needs_approval: bool = False  # Seeded by a project that nobody vouched for, and not yet run.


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

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Trial(Struct, frozen=True):
    """A gauntlet run that was judged. The Nth one's failures make iteration N's report."""

    number: int
    tree: str | None
    tree_after: str | None  # Checks write files too, and that is not the model's progress.
    passing: tuple[str, ...]
    failing: dict[str, str]  # Each check's name, with its output's fingerprint.
    tampered: tuple[str, ...] = ()
    cause: str = ""  # A telling line of the first failure.
    idle_reports: int = 0  # Reports in a row, up to this run, that changed nothing.


class Baseline(Struct, frozen=True):
    """The files as a goal found them. Each is None where it could not be taken."""

    tree: str | None
    tests: str | None


class Goal(Struct, frozen=True):
    id: str
    text: str
    status: GoalStatus = "running"
    reason: str = ""
    iteration: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    baseline: Baseline | None = None
    pins: dict[str, str] = {}  # Each protected glob's manifest.
    trials: tuple[Trial, ...] = ()
    tool_called: bool = False  # Since the last trial.
    seen: dict[str, bool] = {}  # "tree name": whether that check last passed on that tree.
    flaky: tuple[str, ...] = ()
    tests_changed: tuple[Change, ...] = ()  # Known once it has passed.
    undo: str | None = None  # The tree that the last restore replaced.


class Wait(Struct, frozen=True):
    kind: ErrorKind
    error: str
    attempt: int
    model: str  # The one to try when the wait is over.
    until: float
    source: WaitSource


class Outage(Struct, frozen=True):
    """Error stops with no success between them."""

    since: float
    wait: Wait  # The latest.
    failures: int = 1  # In a row on the present model.


class Fallback(Struct, frozen=True):
    home: str
    current: str
    resting: dict[str, float | None]  # Until when each model is left alone; None: until a compaction.


class Branch(Struct, frozen=True):
    has_state: bool = False  # Once true, the project's seed no longer applies.
    checks: tuple[Check, ...] = ()
    protect: tuple[str, ...] = ()
    results: dict[str, Result] = {}
    goal: Goal | None = None
    outage: Outage | None = None
    fallback: Fallback | None = None

    def check(self, name: str) -> Check | None:
        return next((check for check in self.checks if check.name == name), None)
