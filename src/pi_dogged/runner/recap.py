"""How a run went: for its closing summary, and for CI."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain import decisions as d
from pi_dogged.domain.files import Change
from pi_dogged.domain.state import EXIT_CODES, FAILED_EXIT_CODE, State
from pi_dogged.domain.texts.checks import changed_files
from pi_dogged.domain.texts.status import spend
from pi_dogged.domain.texts.units import count, duration
from pi_dogged.infra.home import Home
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.snapshots import changes_since
from pi_dogged.projections import summary
from pi_dogged.projections.outcome import outcome


@dataclass(frozen=True)
class Recap:
    state: State
    failure: str | None
    files: list[Change] | None  # None where git cannot tell.
    errors: int
    seconds_lost: float
    interruptions: int

    @property
    def exit_code(self) -> int:
        return FAILED_EXIT_CODE if self.failure else EXIT_CODES.get(self.state.status, FAILED_EXIT_CODE)

    @property
    def verdict(self) -> str:
        goal = self.state.branch.goal
        if self.failure:
            return f"failed: {self.failure.splitlines()[0]}"
        return f"{self.state.status}: {goal.reason}" if goal else "the goal was never started"

    @property
    def next_command(self) -> str:
        session, settings, goal = self.state.session, self.state.settings, self.state.branch.goal
        resume = f"dogged run --resume {session}"
        if self.failure or not goal:
            return resume
        if goal.status == "passed":
            return f"dogged report {session} -o report.html"
        if goal.status == "exhausted":
            return f"{resume} --max-iterations {2 * max(goal.iteration, settings.max_iterations)}"
        if goal.status == "stuck":
            return f"dogged audit {session}"
        raised = (
            ("--max-tokens {:.0f}", goal.tokens, settings.max_tokens),
            ("--max-cost {:g}", goal.cost, settings.max_cost_usd),
            (
                "--max-time {:.0f}s",
                max(goal.seconds, 0.5),
                settings.max_duration_ms and settings.max_duration_ms / 1000,
            ),
        )
        return " ".join([resume, *(flag.format(2 * used) for flag, used, limit in raised if limit and used >= limit)])

    def rows(self) -> list[tuple[str, str]]:
        goal = self.state.branch.goal
        if not goal:
            return [("Outcome", self.verdict)]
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


def recap(journal: Journal, home: Home, state: State, failure: str | None) -> Recap:
    """Covers the whole goal, across resumes."""
    goal, files = state.branch.goal, None
    if goal and goal.baseline and goal.baseline.tree:
        with suppress(WorkTreeError):
            files = changes_since(Path(state.host.cwd), home.store(goal.id), goal.baseline.tree)
    totals, interruptions = summary.Summary(state.session), 0
    for record in journal.session_records(state.session):
        if goal and isinstance(record.event, d.GoalStarted) and record.event.id == goal.id:
            totals, interruptions = summary.Summary(state.session), 0
        summary.add(totals, record)
        interruptions += isinstance(record.event, d.WorkInterrupted)
    errors = sum(tally.errors for tally in totals.errors.values())
    return Recap(state, failure, files, errors, totals.seconds_lost, interruptions)
