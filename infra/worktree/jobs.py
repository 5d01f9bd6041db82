"""The jobs that look at the project's files, each ending in a fact."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import StartingFiles
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.test_files import TEST_FILES
from pi_dogged.domain.outputs.jobs import Compare, Count, Inspect, Pin, PreviewRestore, Restore
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.worktree import pins, progress, restoring, snapshots
from pi_dogged.infra.worktree.beside import beside
from pi_dogged.infra.worktree.errors import WorkTreeError

_T = TypeVar("_T")
_MOST_CHANGES = 200  # More would bloat the journal and tell nobody anything new.


def pin(job: Pin, cwd: Path, home: Home) -> f.FilesPinned:
    store, notes, starting_files = home.store(job.store), list[str](), None
    try:
        pinned = {glob: pins.pin(cwd, [glob], store) for glob in job.globs}
    except WorkTreeError as error:
        return f.FilesPinned(problem=f"the protected files cannot be pinned: {error}")
    if job.with_starting_files:
        with beside(lambda: pins.pin(cwd, TEST_FILES, store).id) as pinned_tests:
            look = _or_note(lambda: snapshots.look(cwd, store), "No checkpoints or tree hashes", notes)
            tests = _or_note(pinned_tests, "Changes to tests will not be listed", notes)
        starting_files = StartingFiles(look.tree if look else None, tests, _other_files(cwd, home, look))
    empty = tuple(glob for glob, found in pinned.items() if not found.count)
    ids, counts = {g: found.id for g, found in pinned.items()}, {g: found.count for g, found in pinned.items()}
    return f.FilesPinned(ids, empty, starting_files, tuple(notes), counts=counts)


def count(job: Count, cwd: Path) -> f.FilesCounted:
    counts = {}
    for glob in job.globs:
        with suppress(WorkTreeError):  # A goal's start will say why.
            counts[glob] = pins.count(cwd, [glob])
    return f.FilesCounted(counts)


def inspect(job: Inspect, cwd: Path, home: Home) -> f.FilesInspected:
    store, notes = home.store(job.store), list[str]()
    tampered: list[Change] = []
    tests: list[Change] = []
    inputs: dict[str, str] = {}
    look = problem = None
    if job.snapshot:
        # A run on request promises no checkpoint, so it has nothing to apologise for.
        look = _or_note(lambda: snapshots.look(cwd, store), "No checkpoint this time", notes if job.judged else [])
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
    tree, other_files = look.tree if look else None, _other_files(cwd, home, look) if job.other_files else None
    return f.FilesInspected(
        tree, inputs, tuple(tampered[:_MOST_CHANGES]), tuple(tests[:_MOST_CHANGES]), tuple(notes), problem, other_files
    )


def compare(job: Compare, cwd: Path, home: Home) -> f.FilesCompared:
    changes: list[Change] = []
    if (store := home.store(job.checkpoint.store)).exists():
        with suppress(WorkTreeError):  # It could not be restored either.
            changes = snapshots.changes_since(cwd, store, job.checkpoint.tree)
    return f.FilesCompared(job.checkpoint, len(changes), tuple(changes[:5]))


def preview_restore(job: PreviewRestore, cwd: Path, home: Home, most: int | None = _MOST_CHANGES) -> f.RestorePreviewed:
    asked = job.restore
    try:
        found = restoring.preview(cwd, home.store(asked.store), asked.tree, asked.known, asked.loop_ended)
    except WorkTreeError as error:
        return f.RestorePreviewed(asked.label, problem=f"Could not restore {asked.label}: {error}.")
    changes = found.changes
    return f.RestorePreviewed(asked.label, found.saved, len(changes), changes[:most], found.edited, asked.dry_run)


def restore(job: Restore, cwd: Path, home: Home) -> f.FilesRestored:
    asked = job.restore
    try:
        done = restoring.restore(cwd, home.store(asked.store), asked.tree)
    except restoring.PartlyRestoredError as error:
        problem = f"Could not restore {asked.label}: {error}. Undo brings them back."
        return f.FilesRestored(asked.label, error.saved, problem=problem)
    except WorkTreeError as error:
        return f.FilesRestored(asked.label, problem=f"Could not restore {asked.label}: {error}.")
    return f.FilesRestored(
        asked.label,
        done.saved,
        len(done.changes),
        done.blocked[:_MOST_CHANGES],
        changes=done.changes[:_MOST_CHANGES],
        edited=job.edited,
        step=asked.step,
    )


def _other_files(cwd: Path, home: Home, look: snapshots.Look | None) -> str | None:
    with suppress(WorkTreeError):
        ignored = look.ignored_folders if look else None
        return progress.digest(cwd, has_checkpoint=bool(look), ours=(home.root, home.agent), ignored=ignored)
    return None


def _or_note(attempt: Callable[[], _T], loss: str, notes: list[str]) -> _T | None:
    try:
        return attempt()
    except WorkTreeError as error:
        notes.append(f"{loss}: {error}.")
        return None
