"""Refuses a snapshot that would be too large, before anything is read or written."""

from collections.abc import Sequence

from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.listing import ListedFile

MAX_NEW_FILES = 20_000
MAX_NEW_MEGABYTES = 200
MAX_MEGABYTES = 4_000  # A goal's first snapshot reads every file.


def refuse_if_too_large(files: Sequence[ListedFile], git: Git) -> None:
    if _excess(files) is None:
        return
    if excess := _excess(_new_files(files, git)):
        raise WorkTreeError(f"a snapshot would be too large: {excess}")
    if _megabytes(files) > MAX_MEGABYTES:
        raise WorkTreeError(f"a snapshot would be too large: the work tree holds over {MAX_MEGABYTES:,} MB")


def _excess(new: Sequence[ListedFile]) -> str | None:
    if len(new) > MAX_NEW_FILES:
        return f"{len(new):,} files are new or changed, and the limit is {MAX_NEW_FILES:,}"
    if _megabytes(new) > MAX_NEW_MEGABYTES:
        largest = max(new, key=lambda file: file.size)
        return (
            f"new and changed files hold {_megabytes(new):,.0f} MB, and the limit is {MAX_NEW_MEGABYTES} MB "
            f"(the largest is {largest.path})"
        )
    return None


def _new_files(files: Sequence[ListedFile], git: Git) -> list[ListedFile]:
    """Those that the repository cannot supply, going by size: untracked, edited, or kept in Git LFS."""
    blobs = "".join(f"{file.staged_blob}\n" for file in files if file.staged_blob)
    sizes = git.run("cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)", stdin=blobs)
    stored = set(sizes.splitlines())
    return [file for file in files if f"{file.staged_blob} {file.size}" not in stored]


def _megabytes(files: Sequence[ListedFile]) -> float:
    return sum(file.size for file in files) / 1_000_000
