"""How a run went: for its closing summary, and for CI."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Goal
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.state.model import EXIT_CODES, FAILED_EXIT_CODE, State
from pi_dogged.domain.supervision.plan import is_proven
from pi_dogged.domain.text.checks import changed_files
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.domain.text.next_steps import way_on_arguments
from pi_dogged.domain.text.status import spend
from pi_dogged.domain.text.units import count, duration, ending_of, shorten
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files.diffs import NoDiffError, diffs_of
from pi_dogged.infra.files.jobs import changes_since
from pi_dogged.infra.journal.database import JournalError
from pi_dogged.infra.journal.lookups import goals_before
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.pi.conversation import last_words
from pi_dogged.projections import summary
from pi_dogged.projections.outcome import outcome
from pi_dogged.projections.timeline import timeline
from pi_dogged.runner.supervisor import Cancelled, Failed, Mishap, Refused, Supervised


@dataclass(frozen=True)
class RunOutcome:
    state: State
    mishap: Mishap | None
    files: list[Change] | None  # None without a checkpoint to compare them with.
    errors: int
    seconds_lost: float
    interruptions: int
    variables: dict[str, str] = field(default_factory=dict)  # That the next command needs.
    lines: tuple[int, int] | None = None  # Added, and removed.
    last_words: str = ""
    earlier: dict[int, Goal] = field(default_factory=dict)
    worktree: str | None = None
    branch: str | None = None
    files_problem: str = ""
    merged_into: str | None = None
    pull_request: str | None = None
    seconds_in_model: float = 0
    seconds_in_checks: float = 0

    @property
    def failure(self) -> str | None:
        return self.mishap.reason if isinstance(self.mishap, Failed) else None

    @property
    def cancelled(self) -> str | None:
        return self.mishap.reason if isinstance(self.mishap, Cancelled) else None

    @property
    def exit_code(self) -> int:
        if self.failure:
            return FAILED_EXIT_CODE
        if self.cancelled:
            return EXIT_CODES["paused"]
        if self.state.status == "passed" and not is_proven(self.state):
            return FAILED_EXIT_CODE
        return EXIT_CODES.get(self.state.status, FAILED_EXIT_CODE)

    @property
    def status(self) -> str:
        return self.state.status

    @property
    def headline(self) -> str:
        goal = self.state.branch.goal
        if self.failure:
            return f"failed: {self.failure.splitlines()[0]}"
        if self.cancelled:
            return f"paused before the work began: {self.cancelled}"
        return f"{self.status}: {goal.reason}" if goal else "the goal was never started"

    @property
    def next_command(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*settings, "dogged", *self._next_arguments()])

    def _next_arguments(self) -> list[str]:
        session = shlex.quote(self.state.session)
        if not self.exit_code:
            return ["report", session, "-o", "report.html"]
        return way_on_arguments(self.state)

    @property
    def warning(self) -> str | None:
        if isinstance(self.mishap, Refused):
            return self.mishap.reason
        return self.failure and f"Error: {self.failure}"

    @property
    def evidence(self) -> str:
        return evidence_line(self.state) or ("exit codes alone" if self.state.status == "passed" else "")

    @property
    def _reviewed_doubts(self) -> str:
        """The evidence names only those that no reviewer has weighed."""
        assessment = self.state.evidence and self.state.evidence.assessment
        doubts = assessment.doubts if assessment and assessment.review else ()
        return "\n".join(shorten(doubt.detail, 300) for doubt in doubts)

    @property
    def _why_no_branch(self) -> str:
        return "none, since nothing changed" if self.state.host.project and not self.exit_code else ""

    def rows(self) -> list[tuple[str, str]]:
        goal = self.state.branch.goal
        if not goal:
            return [("Outcome", self.headline), *([("Next", self.next_command)] if self.cancelled else [])]
        files = f"unknown: {self.files_problem}" if self.files is None else changed_files(self.files, 10) or "none"
        outages = f"{duration(self.seconds_lost)} lost to {count(self.errors, 'provider error')}"
        rows = [
            ("Outcome", self.headline),
            ("Evidence", self.evidence),
            ("In doubt", self._reviewed_doubts),
            ("Branch", ", merged into ".join(filter(None, [self.branch, self.merged_into])) or self._why_no_branch),
            ("Pull request", self.pull_request or ""),
            ("Worktree", "" if self.branch else self.worktree or ""),
            ("Iterations", f"{goal.iteration} of {self.state.settings.max_iterations}"),
            ("Files changed", files),
            ("Lines", "{:,} added, {:,} removed".format(*self.lines) if self.lines and self.files else ""),
            ("Tests changed", changed_files(goal.tests_changed, 10)),
            ("Outages", outages if self.errors else "none"),
            ("Interruptions", str(self.interruptions or "")),
            ("Time", f"{duration(self.seconds_in_model)} in the model, {duration(self.seconds_in_checks)} in checks"),
            ("Spend", spend(self.state, goal)),
            ("Last words", ending_of(self.last_words, 600)),
            ("Question", goal.question),
            ("Next", self.next_command),
            ("To publish", f"dogged pr {self.branch}" if self.branch and not self.pull_request else ""),
        ]
        return [row for row in rows if row[1]]

    def as_json(self) -> dict[str, object]:
        return outcome(self.state, self.earlier) | {
            "exit_code": self.exit_code,
            "failure": self.failure,
            "files_changed": None if self.files is None else [change.path for change in self.files],
            "lines_added": self.lines and self.lines[0],
            "lines_removed": self.lines and self.lines[1],
            "last_words": self.last_words or None,
            "branch": self.branch,
            "merged": bool(self.merged_into),
            "pull_request": self.pull_request,
            "sandbox": msgspec.to_builtins(self.state.host.sandbox),
            "model_s": round(self.seconds_in_model, 3),
            "checks_s": round(self.seconds_in_checks, 3),
            "lost_s": self.seconds_lost,
            "interruptions": self.interruptions,
            "next": self.next_command,
        }


def outcome_of(journal: Journal, home: Home, ended: Supervised, variables: dict[str, str]) -> RunOutcome:
    """Covers the whole goal, across resumes."""
    state = ended.state
    goal, files = state.branch.goal, None
    problem = checkpoints.why_none(goal) if goal else ""
    if goal and goal.starting_files and goal.starting_files.tree:
        try:
            files = changes_since(Path(state.host.cwd), home, goal.id, goal.starting_files.tree)
        except FilesError as error:
            problem = str(error)
    totals, interruptions, earlier = summary.Summary(state.session), 0, {}
    records: list[Record] = []
    with suppress(JournalError):  # The run has failed for it already, and still owes its summary.
        earlier = goals_before(journal, state)
        for record in journal.session_records(state.session):
            if goal and isinstance(record.event, d.GoalStarted) and record.event.id == goal.id:
                totals, interruptions, records = summary.Summary(state.session), 0, []
            records.append(record)
            summary.add(totals, record)
            interruptions += isinstance(record.event, d.WorkInterrupted)
    errors = sum(tally.errors for tally in totals.errors.values())
    lost = summary.as_of(totals, state.time).seconds_lost
    lines = _changed_lines(home, state) if files else None if files is None else (0, 0)
    ending = variables, lines, last_words(state), earlier
    found = RunOutcome(state, ended.mishap, files, errors, lost, interruptions, *ending, files_problem=problem)
    times = timeline(records)
    return replace(found, seconds_in_model=times.seconds_in_model, seconds_in_checks=times.seconds("checks"))


def _changed_lines(home: Home, state: State) -> tuple[int, int] | None:
    with suppress(NoDiffError), diffs_of(home, state) as diffs:
        stats = diffs.stats(0, None)
        return sum(file.added or 0 for file in stats), sum(file.removed or 0 for file in stats)
    return None
