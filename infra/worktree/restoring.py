"""The way back to a snapshot: what it would change, and changing it."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.infra.worktree import placing
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained, printable
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.shadow import Shadow, shadow_of
from pi_dogged.infra.worktree.snapshots import repository_of


@dataclass(frozen=True)
class Restored:
    """Paths are relative to the session's folder."""

    saved: str  # The snapshot taken first: restoring it undoes this.
    changes: tuple[Change, ...]  # What the restore did.
    blocked: tuple[str, ...] = ()  # Files not brought back, because an ignored one is in the way.


@dataclass(frozen=True)
class Preview:
    """Paths are relative to the session's folder."""

    saved: str
    changes: tuple[Change, ...]
    edited: tuple[str, ...]  # Those of the changes that would replace or delete someone's later work.


class PartlyRestoredError(WorkTreeError):
    def __init__(self, cause: WorkTreeError, saved: str) -> None:
        super().__init__(f"the restore stopped part-way ({cause}); the files as they were are saved as tree {saved}")
        self.saved = saved


@dataclass(frozen=True)
class _Plan:
    """Paths are relative to the repository."""

    cwd: Path
    shadow: Shadow
    saved: str
    present: dict[str, str]
    changes: list[Change]
    extracted: Path  # Holds the content for the changes.

    @property
    def root(self) -> Path:
        return self.shadow.repository.root

    def shown(self, change: Change) -> Change:
        return Change(printable(os.path.relpath(self.root / change.path, self.cwd)), change.how)


@failures_explained()
def preview(cwd: Path, store: Path, tree: str, known: Collection[str] = (), since: float = 0) -> Preview:
    """Touches no file of the project. One counts as edited if it changed after `since` to what no `known` tree has."""
    with _plan(cwd, store, tree) as plan:
        removed = {change.path for change in plan.changes if change.how == "deleted"}
        changes = [
            change
            for change in plan.changes
            if change.how != "added" or not placing.stays_in_the_way(plan.root, change.path, removed)
        ]
        edited = [change for change in changes if change.how != "added" and _ctime(plan.root / change.path) > since]
        for other in known:
            with suppress(WorkTreeError):  # It is gone, or in another store, so more files are named.
                files = plan.shadow.files_in(other)
                edited = [change for change in edited if files.get(change.path) != plan.present[change.path]]
    return Preview(plan.saved, tuple(map(plan.shown, changes)), tuple(plan.shown(each).path for each in edited))


@failures_explained()
def restore(cwd: Path, store: Path, tree: str) -> Restored:
    """Makes the work tree equal a snapshot, but for files that are ignored now or were ignored then."""
    with _plan(cwd, store, tree) as plan:
        try:
            done = _carry_out(plan)
        except WorkTreeError as error:
            raise PartlyRestoredError(error, plan.saved) from error
    return Restored(
        plan.saved,
        changes=tuple(plan.shown(change) for change in plan.changes if change in done),
        blocked=tuple(plan.shown(change).path for change in plan.changes if change not in done),
    )


@contextmanager
def _plan(cwd: Path, store: Path, tree: str) -> Iterator[_Plan]:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", tree):
        raise WorkTreeError(f"{tree[:80]!r} is not the hash of a snapshot")
    cwd = cwd.resolve(strict=True)
    with shadow_of(repository_of(cwd), store) as shadow:
        # What is about to be overwritten must really be in the store, whatever a cache says.
        saved = shadow.write_tree(reread_everything=True)
        present = shadow.files_in(saved)
        try:
            target = shadow.files_in(tree)
            changes = compare(present, target)
            gitignores = {path for path in target if f"/{path}".endswith("/.gitignore")}
            extracted = shadow.extract(tree, sorted(gitignores | {c.path for c in changes if c.how != "deleted"}))
        except WorkTreeError as error:
            problem = f"snapshot {tree[:12]} is gone or incomplete, so no file was touched ({error})"
            raise WorkTreeError(problem) from error
        spared = _ignored_then(shadow, extracted, gitignores, [each.path for each in changes if each.how == "deleted"])
        yield _Plan(cwd, shadow, saved, present, [each for each in changes if each.path not in spared], extracted)


def _ignored_then(shadow: Shadow, extracted: Path, gitignores: set[str], paths: list[str]) -> set[str]:
    """Which paths git would ignore if the extracted .gitignore files were the project's.

    It is asked in a folder with nothing else, since it refuses a path that lies beyond a symlink.
    """
    if not paths:
        return set()
    folder = shadow.git_dir / "gitignores"
    folder.mkdir()
    for path in gitignores:
        if not (extracted / path).is_symlink():  # Git does not follow one either.
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(extracted / path, folder / path)
    return Git(folder, {"GIT_DIR": str(shadow.repository.git_dir), "GIT_WORK_TREE": str(folder)}).ignored(paths)


@failures_explained()
def _carry_out(plan: _Plan) -> set[Change]:
    def apply(change: Change) -> bool:
        if change.how == "deleted":
            return placing.remove(plan.root, change.path, plan.cwd)
        return placing.place(plan.extracted / change.path, plan.root, change.path, overwrite=change.how == "changed")

    # Deletions go first: they make room where a file and a folder have swapped.
    return {change for change in sorted(plan.changes, key=lambda each: each.how != "deleted") if apply(change)}


def _ctime(file: Path) -> float:
    """Not the mtime, which `mv` and `cp -p` keep."""
    with suppress(FileNotFoundError):
        return file.lstat().st_ctime
    return 0
