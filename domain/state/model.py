"""The state that the rules read: the host, the settings, the branch, and what is going on right now."""

from typing import Literal

from msgspec import Struct

from pi_dogged.domain.config.settings import DEFAULT_REVIEW, ReviewMode, Settings
from pi_dogged.domain.events.branch import Branch, Check, Checkpoint, Goal, GoalStatus, Wait
from pi_dogged.domain.events.evidence import Evidence
from pi_dogged.domain.events.facts import BatchBudgetNoted, Recording, RestoresLookedUp, SessionOpened
from pi_dogged.domain.state.agent import Agent
from pi_dogged.domain.state.gathering import BaselineRun
from pi_dogged.domain.state.gauntlet import GauntletRun
from pi_dogged.domain.state.restoring import Restoring
from pi_dogged.domain.state.runaway import Runaway

Status = Literal["idle", "waiting"] | GoalStatus
# How far this process has come: `branch` means something once it is entered. Then the user's goal is refused, or a
# loop runs. The process owes its exit code to either.
Stage = Literal["opened", "entered", "refused", "looped"]
# How a goal starts. In a project with many files the model gets a head start: it is briefed at once, and its tools
# wait until the files are recorded.
Start = Literal["plain", "many_files", "head_start"]
# Whose turn it is. The goal's lasts to the end of Pi's run, even if the loop ends in it. The user's begins with a
# message, and lasts until a loop runs or ends.
Floor = Literal["nobody", "goal", "user"]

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
REFUSED_EXIT_CODE = 2


class State(Struct, frozen=True):
    session: str = ""
    time: float = 0
    host: SessionOpened = SessionOpened()
    settings: Settings = Settings()
    branch: Branch = Branch()
    left_goals: dict[str, Goal] = {}  # By id: those that this stream had before, without their details.
    agent: Agent = Agent()
    gauntlet: GauntletRun | None = None
    baseline_run: BaselineRun | None = None
    runaway: Runaway = Runaway()
    waiting_since: float | None = None  # The outage's wait is being sat out in this process.
    restore_history: RestoresLookedUp = RestoresLookedUp()
    restoring: Restoring | None = None
    comparing: Checkpoint | None = None  # With the files, after a move in Pi's tree.
    batch_budget: BatchBudgetNoted = BatchBudgetNoted()
    uncounted: tuple[str, ...] = ()  # Globs protected outside a goal, whose files the user is to be told of.
    discovered: tuple[Check, ...] = ()  # To offer for a goal that has no checks.
    start: Start = "plain"
    expired_jobs: tuple[int, ...] = ()  # Background jobs that were waited for in vain.
    floor: Floor = "nobody"
    owner: int | None = None  # Another Pi, in which this branch's loop is live. We then only look on.
    stage: Stage = "opened"
    gauntlet_runs: int = 0

    @property
    def entered(self) -> bool:
        return self.stage != "opened"

    @property
    def loop_ran(self) -> bool:
        return self.stage == "looped"

    @property
    def head_start(self) -> bool:
        return self.start == "head_start"

    @property
    def review_mode(self) -> ReviewMode:
        return self.settings.review or (self.branch.goal.default_review if self.branch.goal else DEFAULT_REVIEW)

    @property
    def live_goal(self) -> Goal | None:
        goal = self.branch.goal
        return goal if goal and goal.status == "running" and not self.owner else None

    @property
    def open_goal(self) -> Goal | None:
        goal = self.branch.goal
        return goal if goal and goal.status in ("running", "paused") and not self.owner else None

    @property
    def question(self) -> str:
        return self.branch.goal.question if self.branch.goal else ""

    @property
    def wait(self) -> Wait | None:
        return self.branch.outage.wait if self.branch.outage and self.waiting_since is not None else None

    @property
    def active_gauntlet(self) -> GauntletRun | None:
        return self.gauntlet if self.gauntlet and not self.gauntlet.finished else None

    @property
    def active_baseline(self) -> BaselineRun | None:
        return self.baseline_run if self.baseline_run and not self.baseline_run.finished else None

    @property
    def evidence(self) -> Evidence | None:
        return self.branch.goal.evidence if self.branch.goal else None

    @property
    def awaits_baseline(self) -> bool:
        return bool(self.live_goal and self.evidence and self.evidence.stage != "ready")

    @property
    def due_recording(self) -> Recording | None:
        """Which record of the files a live goal is waiting for."""
        if not self.live_goal or not (evidence := self.evidence):
            return None
        if evidence.stage == "ready":
            return None if evidence.left is None else "resume"
        return None if evidence.stage == "baseline_due" else "start" if evidence.stage == "unrecorded" else "baseline"

    @property
    def resumable_evidence(self) -> Evidence | None:
        """That of a goal whose loop is not running, and may be resumed."""
        goal = self.branch.goal
        return goal.evidence if goal and goal.status not in ("running", "passed") else None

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
        if self.stage == "refused":
            return REFUSED_EXIT_CODE
        if self.loop_ran and self.branch.goal:
            return EXIT_CODES.get(self.status, FAILED_EXIT_CODE)  # To end with the loop still live is to fail.
        # `pi -p` goes by its last reply, and with none it would report success.
        return FAILED_EXIT_CODE if self.agent.error_hidden and self.host.mode == "print" else None
