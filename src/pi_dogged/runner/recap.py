"""How a run went: for its closing summary, and for CI."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.domain import decisions as d
from pi_dogged.domain.branch import Goal
from pi_dogged.domain.files import Change
from pi_dogged.domain.rules import budget
from pi_dogged.domain.rules.supervision import is_proven
from pi_dogged.domain.settings import Settings
from pi_dogged.domain.state import EXIT_CODES, FAILED_EXIT_CODE, State
from pi_dogged.domain.texts.checks import changed_files
from pi_dogged.domain.texts.status import spend
from pi_dogged.domain.texts.units import count, duration
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.snapshots import changes_since
from pi_dogged.projections import summary
from pi_dogged.projections.outcome import outcome
from pi_dogged.runner.supervisor import Ended


@dataclass(frozen=True)
class Recap:
    state: State
    failure: str | None
    files: list[Change] | None  # None where git cannot tell.
    errors: int
    seconds_lost: float
    interruptions: int
    called_off: str | None = None
    variables: dict[str, str] = field(default_factory=dict)  # That the next command needs.

    @property
    def exit_code(self) -> int:
        if self.failure:
            return FAILED_EXIT_CODE
        if self.called_off:
            return EXIT_CODES["paused"]
        if self.state.status == "passed" and not is_proven(self.state):
            return FAILED_EXIT_CODE
        return EXIT_CODES.get(self.state.status, FAILED_EXIT_CODE)

    @property
    def verdict(self) -> str:
        goal = self.state.branch.goal
        if self.failure:
            return f"failed: {self.failure.splitlines()[0]}"
        if self.called_off:
            return f"paused before the work began: {self.called_off}"
        return f"{self.state.status}: {goal.reason}" if goal else "the goal was never started"

    @property
    def next_command(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*settings, "dogged", *self._next_arguments()])

    def _next_arguments(self) -> list[str]:
        session, goal = shlex.quote(self.state.session), self.state.branch.goal
        if not self.exit_code:
            return ["report", session, "-o", "report.html"]
        if self.exit_code == EXIT_CODES["stuck"]:
            return ["audit", session]
        return ["run", "--resume", session, *(_raised_limits(goal, self.state.settings) if goal else ())]

    def rows(self) -> list[tuple[str, str]]:
        goal = self.state.branch.goal
        if not goal:
            return [("Outcome", self.verdict), *([("Next", self.next_command)] if self.called_off else [])]
        files = "unknown outside git" if self.files is None else changed_files(self.files, 10) or "none"
        outages = f"{duration(self.seconds_lost)} lost to {count(self.errors, 'provider error')}"
        rows = [
            ("Outcome", self.verdict),
            ("Iterations", f"{goal.iteration} of {self.state.settings.max_iterations}"),
            ("Files changed", files),
            ("Tests changed", changed_files(goal.tests_changed, 10)),
            ("Outages", outages if self.errors else "none"),
            ("Interruptions", str(self.interruptions or "")),
            ("Spend", spend(self.state, goal)),
            ("Next", self.next_command),
        ]
        return [row for row in rows if row[1]]

    def as_json(self) -> dict[str, object]:
        return outcome(self.state) | {
            "exit_code": self.exit_code,
            "failure": self.failure,
            "files_changed": None if self.files is None else [change.path for change in self.files],
            "lost_s": self.seconds_lost,
            "interruptions": self.interruptions,
            "next": self.next_command,
        }


def recap(journal: Journal, home: Home, ended: Ended, variables: dict[str, str]) -> Recap:
    """Covers the whole goal, across resumes."""
    state = ended.state
    goal, files = state.branch.goal, None
    if goal and goal.baseline and goal.baseline.tree:
        with suppress(WorkTreeError, OSError):
            files = changes_since(Path(state.host.cwd), home.store(goal.id), goal.baseline.tree)
    totals, interruptions = summary.Summary(state.session), 0
    with suppress(JournalError):  # The run has failed for it already, and still owes its summary.
        for record in journal.session_records(state.session):
            if goal and isinstance(record.event, d.GoalStarted) and record.event.id == goal.id:
                totals, interruptions = summary.Summary(state.session), 0
            summary.add(totals, record)
            interruptions += isinstance(record.event, d.WorkInterrupted)
    errors = sum(tally.errors for tally in totals.errors.values())
    lost = summary.as_of(totals, state.time).seconds_lost
    return Recap(state, ended.failure, files, errors, lost, interruptions, ended.called_off, variables)


def _raised_limits(goal: Goal, settings: Settings) -> Iterator[str]:
    """Twice what was used, for each limit that is spent."""
    if goal.status in ("exhausted", "over_budget") and goal.iteration >= settings.max_iterations:
        yield f"--max-iterations {2 * goal.iteration}"
    if budget.over_tokens(goal, settings):
        yield f"--max-tokens {2 * goal.tokens}"
    if budget.over_cost(goal, settings):
        yield f"--max-cost {2 * goal.cost:g}"
    if budget.over_time(goal, settings):
        yield f"--max-time {max(2 * goal.seconds, 1):.0f}s"
