"""What a worktree holds that its commit does not."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pi_dogged.domain.ecosystems import DEPENDENCY_FOLDERS
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.aside.copies import OWN_CACHE_MARKS
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.files.walk import Entry, Walker
from pi_dogged.infra.git import commits
from pi_dogged.infra.worktrees.worktrees import Worktree


def reason_to_keep(worktree: Worktree) -> str | None:
    """None if its folder holds nothing of which there is no other copy."""
    if worktree.is_scratch:
        return None
    if not worktree.commit:
        return "its work is unfinished"
    if edited := edited_files(worktree):
        return f"these files were edited in it: {printable(listing(edited, 5))}"
    try:
        return None if _is_delivered(worktree, worktree.commit) else "its commit is on no branch yet"
    except (FilesError, OSError) as error:
        return f"its repository cannot be read: {error}"


def edited_files(worktree: Worktree) -> list[str]:
    """Since its commit, or at any time if they were copied from the checkout, since no commit holds those."""
    edited = []
    for entry, ctime in written_after(worktree, 0, dependencies=False) if Path(worktree.path).exists() else ():
        if entry.kind == "folder":
            continue
        if worktree.checkout and is_copied(worktree, entry.path):
            is_edited = ctime > worktree.set_up_at and not _is_as_in_checkout(worktree, entry.path)
        else:
            is_edited = ctime > worktree.committed_at
        edited += [entry.path] * is_edited
    return sorted(edited)


def is_copied(worktree: Worktree, path: str) -> bool:
    return f"{path}/".startswith(tuple(f"{name}/" for name in worktree.copied))


def written_after(worktree: Worktree, time: float, *, dependencies: bool) -> Iterator[tuple[Entry, float]]:
    """Files and folders, each with its ctime. Caches and venvs do not count."""

    def counts(entry: Entry) -> bool:
        if entry.kind == "folder" and any(
            os.path.lexists(f"{worktree.path}/{entry.path}/{mark}") for mark in OWN_CACHE_MARKS
        ):
            return False
        is_dependency = dependency_folder(entry.path) and not entry.name.startswith(".")
        return dependencies if is_dependency and entry.made_as else entry.made_as in ("", "build")

    for entry in Walker(Path(worktree.path)).walk(lambda each: each.kind == "folder" and counts(each)):
        with suppress(OSError):
            if (ctime := os.lstat(f"{worktree.path}/{entry.path}").st_ctime) > time and counts(entry):
                yield entry, ctime


def dependency_folder(path: str) -> str | None:
    """The outermost that holds it, or that it is."""
    names = path.split("/")
    return next(("/".join(names[: n + 1]) for n, name in enumerate(names) if name in DEPENDENCY_FOLDERS), None)


def _is_as_in_checkout(worktree: Worktree, path: str) -> bool:
    with suppress(OSError):
        return filecmp.cmp(Path(worktree.path, path), Path(worktree.checkout or "", path), shallow=False)
    return False


def _is_delivered(worktree: Worktree, commit: str) -> bool:
    """It changes nothing, or it once got a branch, or the user's checkout has a squash of it."""
    git = worktree.git
    if commit in worktree.parents or (worktree.branch and not worktree.merging):
        return True
    if git.run("for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes"):
        return True
    return commits.apply(git, worktree.parents[0], commit, "HEAD").tree == commits.tree_of(git, "HEAD")
