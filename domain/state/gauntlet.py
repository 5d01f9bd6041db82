"""The gauntlet run in progress, or the one that has just finished."""

from msgspec import Struct

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.decisions import BackgroundWaitStarted
from pi_dogged.domain.events.evidence import Assessment
from pi_dogged.domain.events.facts import CommitChecked, FilesInspected
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.state.gathering import Assessed, EvidenceStage


class GauntletRun(Struct, frozen=True):
    number: int
    judged: bool  # False for a run on request, which has no say in the loop.
    before: FilesInspected | None = None
    after: FilesInspected | None = None
    commit: CommitChecked | None = None
    final: FilesInspected | None = None  # Once the evidence is assessed.
    changed: tuple[str, ...] = ()  # By somebody, so that the run is no pass.
    changed_before: int = 0  # How many runs in a row have ended so.
    running: dict[str, float] = {}  # Since when.
    attempts: dict[str, int] = {}
    results: dict[str, Result] = {}
    flaky: tuple[str, ...] = ()
    alone: tuple[str, ...] = ()  # Run again, with no check of another goal beside them.
    finished: bool = False
    waiting: BackgroundWaitStarted | None = None  # Checks fail, and a job of the model's may yet mend that.
    earlier_wait: BackgroundWaitStarted | None = None  # The one whose end began this run.
    reruns: int = 0  # How many runs in a row have begun so.
    evidence: EvidenceStage | None = None
    disturbed: bool = False  # Since this run began, the model has used another tool or begun a new run.
    passed_on: str | None = None  # The `stamp` of the model's own run, if that passed as the last thing that it did.

    @property
    def all_pass(self) -> bool:
        return all(result.passed for result in self.results.values())

    @property
    def could_pass(self) -> bool:
        """Its checks are over, and nothing has been found against it yet."""
        is_faulty = self.tampered or self.changed or self.problems or (self.commit and self.commit.faults)
        return bool(self.judged and self.after and self.all_pass and not is_faulty)

    @property
    def problems(self) -> list[str]:
        """What could not be found out."""
        return [found.problem for found in (*self.inspections, self.commit) if found and found.problem]

    @property
    def assessment(self) -> Assessment | None:
        return self.evidence.assessment if isinstance(self.evidence, Assessed) else None

    @property
    def inspections(self) -> tuple[FilesInspected, ...]:
        return tuple(found for found in (self.before, self.after, self.final) if found)

    @property
    def tree(self) -> str | None:
        return self.before.tree if self.before else None

    @property
    def other_files(self) -> str | None:
        return self.before.other_files if self.before else None

    @property
    def files(self) -> str | None:
        """The same for two runs only if they ran on the same files."""
        return self.tree + self.other_files if self.tree and self.other_files is not None else None

    @property
    def stamp(self) -> str | None:
        """Unlike `files`, it differs after an edit that was undone, as by `git stash` and `git stash pop`."""
        return f"{self.files} {self.before.newest}" if self.files and self.before else None

    @property
    def tampered(self) -> tuple[Change, ...]:
        """Seen before the checks or after: neither a check nor a late edit may hide it."""
        return tuple({change.path: change for found in self.inspections for change in found.tampered}.values())
