"""Snapshots of a repository's work tree as git trees."""

from pathlib import Path
from typing import NamedTuple

from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.worktree.errors import WorkTreeError, failures_explained, printable
from pi_dogged.infra.worktree.git import Git, Repository, find_repository
from pi_dogged.infra.worktree.shadow import shadow_of


class Look(NamedTuple):
    tree: str
    ignored_folders: list[str]  # Absolute.


@failures_explained()
def look(cwd: Path, store: Path) -> Look:
    with shadow_of(repository_of(cwd.resolve(strict=True)), store) as shadow:
        tree = shadow.write_tree()
        return Look(tree, [f"{shadow.repository.root}/{folder}" for folder in shadow.ignored_folders])


def snapshot(cwd: Path, store: Path) -> str:
    """The tree hash of every file in the repository that is not ignored, byte for byte."""
    return look(cwd, store).tree


@failures_explained()
def changes_since(cwd: Path, store: Path, tree: str, *, as_on_disk: bool = False) -> list[Change]:
    """Paths are relative to the repository, and printable unless `as_on_disk`."""
    with shadow_of(repository_of(cwd.resolve(strict=True)), store) as shadow:
        changes = shadow.changes(tree, shadow.write_tree())
    return changes if as_on_disk else [Change(printable(change.path), change.how) for change in changes]


def repository_of(cwd: Path) -> Repository:
    repository = find_repository(cwd)
    if cwd != repository.root and Git(repository.root).ignored([str(cwd.relative_to(repository.root))]):
        raise WorkTreeError(f"this folder is ignored by the git repository at {repository.root}")
    return repository
