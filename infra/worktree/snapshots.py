"""Snapshots of a repository's work tree as git trees, and the way back to one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.files import Change, compare
from pi_dogged.infra.worktree import placing
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained, printable
from pi_dogged.infra.worktree.git import Git, Repository, find_repository
from pi_dogged.infra.worktree.shadow import Shadow, shadow_of


@dataclass(frozen=True)
class Restored:
    """Paths are relative to the session's folder."""

    saved: str  # The snapshot taken first: restoring it undoes this.
    changes: tuple[Change, ...]  # What the restore did.
    blocked: tuple[str, ...] = ()  # Files not brought back, because an ignored one is in the way.


@failures_explained()
def snapshot(cwd: Path, store: Path) -> str:
    """The tree hash of every file in the repository that is not ignored, byte for byte."""
    with shadow_of(_repository_of(cwd.resolve(strict=True)), store) as shadow:
        return shadow.write_tree()


@failures_explained()
def restore(cwd: Path, store: Path, tree: str) -> Restored:
    """Makes the work tree equal a snapshot, but for files that are ignored now or were ignored then."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", tree):
        raise WorkTreeError(f"{tree[:80]!r} is not the hash of a snapshot")
    cwd = cwd.resolve(strict=True)
    repository = _repository_of(cwd)
    with shadow_of(repository, store) as shadow:
        # What is about to be overwritten must really be in the store, whatever a cache says.
        saved = shadow.write_tree(reread_everything=True)
        plan, extracted = _prepare(shadow, saved, tree)
        spared = _ignored_by(extracted, repository, [each.path for each in plan if each.how == "deleted"])
        plan = [change for change in plan if change.path not in spared]
        try:
            done = _carry_out(plan, extracted, repository.root, cwd)
        except WorkTreeError as error:
            raise WorkTreeError(
                f"the restore stopped part-way ({error}); the files as they were are saved as tree {saved}"
            ) from error

    def shown(change: Change) -> str:
        return printable(os.path.relpath(repository.root / change.path, cwd))

    return Restored(
        saved,
        changes=tuple(Change(shown(change), change.how) for change in plan if change in done),
        blocked=tuple(shown(change) for change in plan if change not in done),
    )


@failures_explained()
def changes_since(cwd: Path, store: Path, tree: str) -> list[Change]:
    """Paths are relative to the repository."""
    with shadow_of(_repository_of(cwd.resolve(strict=True)), store) as shadow:
        changes = compare(shadow.files_in(tree), shadow.files_in(shadow.write_tree()))
    return [Change(printable(change.path), change.how) for change in changes]


def _repository_of(cwd: Path) -> Repository:
    repository = find_repository(cwd)
    if cwd != repository.root and Git(repository.root).ignored([str(cwd.relative_to(repository.root))]):
        raise WorkTreeError(f"this folder is ignored by the git repository at {repository.root}")
    return repository


def _prepare(shadow: Shadow, saved: str, tree: str) -> tuple[list[Change], Path]:
    """What must change, and a folder that holds all the content for it, with the tree's .gitignore files."""
    present = shadow.files_in(saved)
    try:
        target = shadow.files_in(tree)
        plan = compare(present, target)
        needed = {change.path for change in plan if change.how != "deleted"}
        needed.update(path for path in target if f"/{path}".endswith("/.gitignore"))
        return plan, shadow.extract(tree, sorted(needed))
    except WorkTreeError as error:
        raise WorkTreeError(f"snapshot {tree[:12]} is gone or incomplete, so no file was touched ({error})") from error


def _ignored_by(extracted: Path, repository: Repository, paths: list[str]) -> set[str]:
    """Which paths git would ignore if the extracted .gitignore files were the project's."""
    variables = {"GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": str(extracted)}
    return Git(extracted, variables).ignored(paths) if paths else set()


@failures_explained()
def _carry_out(plan: list[Change], extracted: Path, root: Path, cwd: Path) -> set[Change]:
    def apply(change: Change) -> bool:
        if change.how == "deleted":
            return placing.remove(root, change.path, cwd)
        return placing.place(extracted / change.path, root, change.path, overwrite=change.how == "changed")

    # Deletions go first: they make room where a file and a folder have swapped.
    return {change for change in sorted(plan, key=lambda each: each.how != "deleted") if apply(change)}
