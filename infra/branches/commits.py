"""Making commits in a worktree of ours: with no hooks, no signing prompt, and no need of an identity."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from pi_dogged.domain.files.by_products import by_products
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.branches.repositories import git_in
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.shadow import shadow_of
from pi_dogged.infra.worktree.snapshots import repository_of

_SUBMODULE = "160000 "


def commit_tree(path: Path, tree: str, parents: Sequence[str], message: str) -> str:
    options = [part for parent in parents for part in ("-p", parent)]
    return _with_identity(path).run("commit-tree", "--no-gpg-sign", tree, *options, stdin=message).strip()


def tree_of(path: Path, commit: str) -> str:
    return git_in(path).run("rev-parse", f"{commit}^{{tree}}").strip()


def message_of(path: Path, commit: str) -> str:
    return git_in(path).run("cat-file", "commit", commit).partition("\n\n")[2]


def tree_of_checkpoint(
    path: Path, store: Path, start: str, end: str, base: str, copied: Collection[str], from_setup: Collection[str]
) -> str:
    """Checkpoint `end` as git would add it on `base`: through its filters, and with submodules as links."""
    with shadow_of(repository_of(path), store) as shadow, tempfile.TemporaryDirectory() as scratch:
        tracked, before, after = shadow.files_in(base), shadow.files_in(start), shadow.files_in(end)
        submodules = tuple(f"{name}/" for name, details in tracked.items() if details.startswith(_SUBMODULE))
        in_submodules = [
            n for n in before.keys() | after.keys() if n.startswith(submodules) and before.get(n) != after.get(n)
        ]
        if in_submodules:
            raise DoggedError(f"it edited files inside a submodule: {listing(sorted(in_submodules), 5)}")
        left_out = by_products(after.keys() - tracked.keys(), before, after, copied, from_setup)
        changed = [
            n for n in after if after[n] != tracked.get(n) and n not in left_out and not n.startswith(submodules)
        ]
        gone = [name for name in tracked if name not in after and f"{name}/" not in submodules]
        git_dir = git_in(path).run("rev-parse", "--absolute-git-dir").strip()
        files = shadow.extract(end, changed)
        git = git_in(files, GIT_DIR=git_dir, GIT_WORK_TREE=str(files), GIT_INDEX_FILE=f"{scratch}/index")
        git.run("read-tree", base)
        git.feed("update-index", "--force-remove", paths=gone)
        git.feed("update-index", "--add", "--replace", paths=changed)
        return git.run("write-tree").strip()


def merge(path: Path, bases: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Into the first, which is checked out. Returns the parents for the next commit, and the conflicts."""
    git, head, conflicts = git_in(path), bases[0], list[str]()
    for other in bases[1:]:
        conflicts += _allowing_conflicts(path, "merge", "--no-commit", "--no-ff", other)
        head = commit_tree(path, git.run("write-tree").strip(), (head, other), "Merge the goals that come before\n")
        git.run("reset", "--quiet", "--hard", head)
    # No commit that holds conflict markers is to end up on a branch.
    return (tuple(bases) if conflicts else (head,)), tuple(dict.fromkeys(conflicts))


def apply(path: Path, commit: str, onto: str) -> tuple[str, tuple[str, ...]]:
    """Leaves the files as `onto` with the commit's changes. Returns their tree, and the conflicts."""
    git = git_in(path)
    git.run("reset", "--quiet", "--hard", onto)
    conflicts = _allowing_conflicts(path, "cherry-pick", "--no-commit", commit)
    tree = git.run("write-tree").strip()
    git.run("cherry-pick", "--quit")
    return tree, tuple(conflicts)


def _allowing_conflicts(path: Path, *arguments: str) -> list[str]:
    git = _with_identity(path)
    try:
        git.run("-c", "rerere.enabled=false", "-c", "merge.verifySignatures=false", *arguments)
    except WorkTreeError:
        if not (conflicts := git.records("diff", "--name-only", "--diff-filter=U")):
            raise
        git.run("add", "--update")
        return conflicts
    return []


def _with_identity(path: Path) -> Git:
    try:
        for role in ("AUTHOR", "COMMITTER"):
            git_in(path).run("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT")
    except WorkTreeError:
        name, email = "dogged", "dogged@localhost"
        return git_in(
            path, GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_COMMITTER_NAME=name, GIT_COMMITTER_EMAIL=email
        )
    return git_in(path)
