"""The jobs that look at the project's files, each ending in a fact."""

from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import StartingFiles
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.originals import roles
from pi_dogged.domain.outputs.jobs import Compare, Count, Inspect, Pin, PreviewRestore, Restore
from pi_dogged.domain.rules import changed_files
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.restores import not_saved
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.files import pins, restoring
from pi_dogged.infra.files.looking import Look
from pi_dogged.infra.files.project import Project, open_project

_MOST_CHANGES = 200  # More would bloat the journal and tell nobody anything new.


def pin(job: Pin, cwd: Path, home: Home) -> f.FilesPinned:
    try:
        pinned = {glob: pins.pin(cwd, [glob], home.store(job.store)) for glob in job.globs}
    except FilesError as error:
        return f.FilesPinned(problem=f"the protected files cannot be pinned: {error}")
    ids, counts = {glob: each.id for glob, each in pinned.items()}, {glob: each.files for glob, each in pinned.items()}
    found = f.FilesPinned(ids, tuple(glob for glob, files in counts.items() if not files), counts=counts)
    if not job.with_starting_files:
        return found
    try:
        with open_project(cwd, home, job.store) as project:
            look = project.checkpoint()
            start = StartingFiles(look.tree, other_files=_other_files(project, look), newest=look.newest)
            return replace(found, starting_files=start, notes=_notes(project, look))
    except FilesError as error:
        return replace(
            found, starting_files=StartingFiles(None, problem=str(error)), notes=(f"No checkpoints: {error}.",)
        )


def count(job: Count, cwd: Path) -> f.FilesCounted:
    counts = {}
    for glob in job.globs:
        with suppress(FilesError):  # A goal's start will say why.
            counts[glob] = len(pins.fingerprints(cwd, [glob]))
    return f.FilesCounted(counts)


def inspect(job: Inspect, cwd: Path, home: Home) -> f.FilesInspected:
    found, inputs = f.FilesInspected(other_files=None), {}
    try:
        found = _look(job, cwd, home) if job.snapshot else found
    except FilesError as error:
        # A run on request promises no checkpoint, so it has nothing to apologise for.
        found = replace(found, notes=(f"No checkpoint this time: {error}.",) * job.judged)
        if job.is_final:
            found = replace(found, problem=f"it cannot be told whether the files are those that passed: {error}")
    for name, globs in job.inputs:
        with suppress(FilesError):  # The check is then run for real.
            if files := pins.fingerprints(cwd, globs):
                inputs[name] = pins.short_hash(files, 20)
    try:
        tampered = [
            each for glob, pinned in job.pins for each in pins.changes(cwd, [glob], pinned, home.store(job.store))
        ]
    except FilesError as error:
        return replace(found, inputs=inputs, problem=f"the protected files cannot be compared: {error}")
    return replace(found, inputs=inputs, tampered=tuple(tampered[:_MOST_CHANGES]))


def _look(job: Inspect, cwd: Path, home: Home) -> f.FilesInspected:
    with open_project(cwd, home, job.store) as project:
        look, tests = project.checkpoint(quick=not job.is_final), list[Change]()
        with suppress(FilesError):  # The start was pruned.
            tests = [each for each in project.changes(job.start or look.tree, look.tree) if _bears_on_tests(each.path)]
        return f.FilesInspected(
            look.tree,
            tests_changed=tuple(tests[:_MOST_CHANGES]),
            notes=_notes(project, look),
            other_files=_other_files(project, look),
            newest=look.newest,
            writes=writes_since(project, look, *job.since) if job.since else f.Writes(),
        )


def writes_since(project: Project, look: Look, tree: str, newest: int) -> f.Writes:
    changes = sorted(project.changes(tree, look.tree), key=changed_files.rank)
    touched = {printable(project.from_cwd(path)) for path in look.touched_after(newest)} - {c.path for c in changes}
    return f.Writes(tuple(changes[:_MOST_CHANGES]), tuple(sorted(touched)[:_MOST_CHANGES]))


def compare(job: Compare, cwd: Path, home: Home) -> f.FilesCompared:
    changes: list[Change] = []
    with suppress(FilesError):  # It could not be restored either.
        changes = changes_since(cwd, home, job.checkpoint.store, job.checkpoint.tree)
    return f.FilesCompared(job.checkpoint, len(changes), tuple(changes[:5]))


def changes_since(cwd: Path, home: Home, goal: str, tree: str) -> list[Change]:
    """Paths are relative to the project's top."""
    with open_project(cwd, home, goal) as project:
        found = project.contents.differences(tree, project.checkpoint(quick=True).tree)
        return [Change(printable(each.path), each.how) for each in found]


def preview_restore(job: PreviewRestore, cwd: Path, home: Home, most: int | None = _MOST_CHANGES) -> f.RestorePreviewed:
    asked = job.restore
    try:
        with open_project(cwd, home, asked.store) as project:
            found = restoring.preview(project, asked.tree, asked.known, asked.loop_ended)
    except FilesError as error:
        return f.RestorePreviewed(asked.label, problem=f"Could not restore {asked.label}: {error}.")
    changes, edited, left_out = found.changes, found.edited[:most], found.left_out[:most]
    return f.RestorePreviewed(
        asked.label, found.saved, len(changes), changes[:most], edited, asked.dry_run, None, left_out
    )


def restore(job: Restore, cwd: Path, home: Home) -> f.FilesRestored:
    asked = job.restore
    try:
        with open_project(cwd, home, asked.store) as project:
            done = restoring.restore(project, asked.tree)
    except restoring.PartlyRestoredError as error:
        problem = f"Could not restore {asked.label}: {error}. Undo brings them back."
        return f.FilesRestored(asked.label, error.saved, problem=problem)
    except FilesError as error:
        return f.FilesRestored(asked.label, problem=f"Could not restore {asked.label}: {error}.")
    return f.FilesRestored(
        asked.label,
        done.saved,
        len(done.changes),
        done.blocked[:_MOST_CHANGES],
        changes=done.changes[:_MOST_CHANGES],
        edited=job.edited,
        step=asked.step,
        left_out=done.left_out[:_MOST_CHANGES],
    )


def _bears_on_tests(path: str) -> bool:
    return roles.is_test(path) or roles.decides_a_run(path)


def _other_files(project: Project, look: Look) -> str | None:
    with suppress(FilesError):
        return project.other_repositories(look)
    return None


def _notes(project: Project, look: Look) -> tuple[str, ...]:
    return (not_saved([printable(project.from_cwd(path)) for path in look.left_out]),) if look.left_out else ()
