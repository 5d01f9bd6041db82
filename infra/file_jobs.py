"""The jobs that look at the project's files, each ending in a fact."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain import facts as f
from pi_dogged.domain.branch import Baseline
from pi_dogged.domain.files import TEST_FILES, Change
from pi_dogged.domain.jobs import Inspect, Pin, Restore
from pi_dogged.infra.home import Home
from pi_dogged.infra.worktree import pins, snapshots
from pi_dogged.infra.worktree.errors import WorkTreeError

_MOST_CHANGES = 200  # More would bloat the journal and tell nobody anything new.


def pin(job: Pin, cwd: Path, home: Home) -> f.FilesPinned:
    store, notes, baseline = home.store(job.store), list[str](), None
    try:
        pinned = {glob: pins.pin(cwd, [glob], store) for glob in job.globs}
    except WorkTreeError as error:
        return f.FilesPinned(problem=f"the protected files cannot be pinned: {error}")
    if job.with_baseline:
        baseline = Baseline(
            _or_note(lambda: snapshots.snapshot(cwd, store), "No checkpoints or tree hashes", notes),
            _or_note(lambda: pins.pin(cwd, TEST_FILES, store).id, "Changes to tests will not be listed", notes),
        )
    empty = tuple(glob for glob, found in pinned.items() if not found.count)
    return f.FilesPinned({glob: found.id for glob, found in pinned.items()}, empty, baseline, tuple(notes))


def inspect(job: Inspect, cwd: Path, home: Home) -> f.FilesInspected:
    store, notes = home.store(job.store), list[str]()
    tampered: list[Change] = []
    tests: list[Change] = []
    inputs: dict[str, str] = {}
    tree = problem = None
    if job.snapshot:
        # A run on request promises no checkpoint, so it has nothing to apologise for.
        tree = _or_note(lambda: snapshots.snapshot(cwd, store), "No checkpoint this time", notes if job.judged else [])
    try:
        tampered = [change for glob, pinned in job.pins for change in pins.changes(cwd, [glob], pinned, store)]
    except WorkTreeError as error:
        problem = f"the protected files cannot be compared: {error}"
    for name, globs in job.inputs:
        with suppress(WorkTreeError):  # The check is then run for real.
            if digest := pins.digest(cwd, globs):
                inputs[name] = digest
    if job.tests:
        try:
            tests = pins.changes(cwd, TEST_FILES, job.tests, store)
        except WorkTreeError as error:
            notes.append(f"Changes to tests cannot be listed: {error}.")
    return f.FilesInspected(
        tree, inputs, tuple(tampered[:_MOST_CHANGES]), tuple(tests[:_MOST_CHANGES]), tuple(notes), problem
    )


def restore(job: Restore, cwd: Path, home: Home) -> f.FilesRestored:
    try:
        restored = snapshots.restore(cwd, home.store(job.store), job.tree)
    except WorkTreeError as error:
        return f.FilesRestored(job.label, problem=f"Could not restore {job.label}: {error}.")
    return f.FilesRestored(job.label, restored.saved, len(restored.changes), restored.blocked[:_MOST_CHANGES])


def _or_note(attempt: Callable[[], str], loss: str, notes: list[str]) -> str | None:
    try:
        return attempt()
    except WorkTreeError as error:
        notes.append(f"{loss}: {error}.")
        return None
