"""The state that the rules read: the host, the settings, the branch, and what is going on right now."""

from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from pi_dogged.domain.branch import Branch, Goal, GoalStatus, Result, Wait
from pi_dogged.domain.decisions import ErrorClassified, RestoreStarted
from pi_dogged.domain.facts import FilesInspected, SessionOpened
from pi_dogged.domain.settings import Settings

Status = Literal["idle", "waiting"] | GoalStatus

#   idle ─started→ working ─ended→ ended ─stopped→ stopped ─settled→ idle
#                     ↑              │ Pi retries      │ a report or a wait
#                     └──────────────┴── continuing ←──┘
Phase = Literal["idle", "working", "ended", "stopped", "continuing"]

EXIT_CODES: dict[Status, int] = {
    "passed": 0,
    "exhausted": 3,
    "over_budget": 4,
    "stuck": 5,
    "blocked": 6,
    "paused": 7,
    "stopped": 7,
}
FAILED_EXIT_CODE = 1


class Round(Struct, frozen=True):
    """One run of the gauntlet."""

    number: int
    judged: bool
    before: FilesInspected | None = None
    after: FilesInspected | None = None
    running: dict[str, float] = {}  # Since when.
    attempts: dict[str, int] = {}
    results: dict[str, Result] = {}
    flaky: tuple[str, ...] = ()
    finished: bool = False

    @property
    def inspections(self) -> tuple[FilesInspected, ...]:
        return tuple(found for found in (self.before, self.after) if found)

    @property
    def tree(self) -> str | None:
        return self.before.tree if self.before else None


class Run(Struct, frozen=True):
    """What holds only in this process, on this branch."""

    phase: Phase = "idle"
    leaf: str | None = None
    model: str = ""
    turn_model: str = ""
    answered: bool = False
    tools: tuple[str, ...] = ()  # Running now.
    turn_started: float = 0
    turn_is_goals: bool = False  # The loop was live when the turn began.
    turn_is_last: bool = False  # The last turn called no tool.
    failure: ErrorClassified | None = None  # Of the last turn.
    failed_at: float = 0
    failure_hidden: bool = False  # A wait took the failed reply from Pi, which has not gone on since.
    queued: bool = False
    aborting: bool = False
    compacted: bool = False  # Since the model last heard the goal from us.
    compaction_failed: bool = False  # Since the last turn began.
    goal_forgotten: bool = False
    user_spoke: bool = False  # Since the loop ended.
    brief_due: bool = False
    brief_in_flight: bool = False
    interruption: str | None = None
    waiting_since: float | None = None
    round: Round | None = None
    asking: bool = False
    restoring: RestoreStarted | None = None


class State(Struct, frozen=True):
    session: str = ""
    time: float = 0
    host: SessionOpened = SessionOpened()
    settings: Settings = Settings()
    branch: Branch = Branch()
    run: Run = Run()
    entered: bool = False  # A branch has been entered, so `branch` means something.
    rounds: int = 0
    loop_ran: bool = False  # In this process, which then owes its exit code to the loop.

    @property
    def live_goal(self) -> Goal | None:
        goal = self.branch.goal
        return goal if goal and goal.status == "running" else None

    @property
    def open_goal(self) -> Goal | None:
        goal = self.branch.goal
        return goal if goal and goal.status in ("running", "paused") else None

    @property
    def wait(self) -> Wait | None:
        return self.branch.outage.wait if self.branch.outage and self.run.waiting_since is not None else None

    @property
    def active_round(self) -> Round | None:
        return self.run.round if self.run.round and not self.run.round.finished else None

    @property
    def unpinned(self) -> tuple[str, ...]:
        goal = self.open_goal
        return tuple(glob for glob in self.branch.protect if glob not in goal.pins) if goal else ()

    @property
    def status(self) -> Status:
        if self.wait and (self.live_goal or not self.branch.goal):
            return "waiting"
        return self.branch.goal.status if self.branch.goal else "idle"

    @property
    def exit_code(self) -> int | None:
        """None leaves it to Pi."""
        if self.loop_ran and self.branch.goal:
            return EXIT_CODES.get(self.status, FAILED_EXIT_CODE)  # To end with the loop still live is to fail.
        # `pi -p` goes by its last reply, and with none it would report success.
        return FAILED_EXIT_CODE if self.run.failure_hidden and self.host.mode == "print" else None

    def with_run(self, **changes: Any) -> Self:
        return replace(self, run=replace(self.run, **changes))

    def with_round(self, **changes: Any) -> Self:
        return self.with_run(round=replace(self.run.round, **changes)) if self.run.round else self

    def with_branch(self, **changes: Any) -> Self:
        return replace(self, branch=replace(self.branch, **changes))

    def with_goal(self, **changes: Any) -> Self:
        return self.with_branch(goal=replace(self.branch.goal, **changes)) if self.branch.goal else self
