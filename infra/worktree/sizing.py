"""Refuses a snapshot that would be too large, before anything is read or written."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git, Repository
from pi_dogged.infra.worktree.history import committed_trees
from pi_dogged.infra.worktree.listing import ListedFile

MAX_NEW_FILES = 20_000
MAX_NEW_MEGABYTES = 200
MAX_MEGABYTES = 4_000  # A goal's first snapshot reads every file.


class Size(NamedTuple):
    """At most this much is in a snapshot."""

    new_files: int = 0
    new_bytes: int = 0
    all_bytes: int = 0


def size_with(
    size: Size, added: Sequence[ListedFile], every_file: Callable[[], Sequence[ListedFile]], git: Git, where: Repository
) -> Size:
    """Everything is measured only if a limit would be passed with all of `added` taken as new."""
    more = _bytes(added)
    size = Size(size.new_files + len(added), size.new_bytes + more, size.all_bytes + more)
    if all(each <= most for each, most in zip(size, _limits(), strict=True)):
        return size
    new = _new_files(files := every_file(), git, where)
    size = Size(len(new), _bytes(new), _bytes(files))
    if excess := _excess(size, new):
        raise WorkTreeError(f"a snapshot would be too large: {excess}")
    return size


def _limits() -> Size:
    return Size(MAX_NEW_FILES, MAX_NEW_MEGABYTES * 1_000_000, MAX_MEGABYTES * 1_000_000)


def _excess(size: Size, new: Sequence[ListedFile]) -> str | None:
    if size.new_files > MAX_NEW_FILES:
        return f"{len(new):,} files are new or changed, and the limit is {MAX_NEW_FILES:,}"
    if size.new_bytes > _limits().new_bytes:
        largest = max(new, key=lambda file: file.size)
        return (
            f"new and changed files hold {size.new_bytes / 1e6:,.0f} MB, and the limit is {MAX_NEW_MEGABYTES} MB "
            f"(the largest is {largest.path})"
        )
    return f"the work tree holds over {MAX_MEGABYTES:,} MB" if size.all_bytes > _limits().all_bytes else None


def _new_files(files: Sequence[ListedFile], git: Git, repository: Repository) -> list[ListedFile]:
    """Those that history cannot supply, going by size: untracked, edited, only staged, or kept in Git LFS."""
    entries = (entry for tree in committed_trees(repository) for entry in git.records("ls-tree", "-r", "-l", tree))
    committed = {fields[2]: fields[3] for entry in entries if (fields := entry.split(maxsplit=4))}
    records = Git(repository.root).records("ls-files", "--stage", "--recurse-submodules")
    sizes = {record.partition("\t")[2]: committed.get(record.split(maxsplit=2)[1]) for record in records}
    return [file for file in files if sizes.get(file.path) != str(file.size)]


def _bytes(files: Sequence[ListedFile]) -> int:
    return sum(file.size for file in files)
