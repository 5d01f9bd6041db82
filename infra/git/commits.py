"""Making and merging commits with no work tree: no hooks, no signing prompt, and no need of an identity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.git.command import Git

NO_IDENTITY = {"name": "dogged", "email": "dogged@localhost"}
_MOST_SEARCHED = 300


class Merged(NamedTuple):
    tree: str  # With markers in the files that conflict.
    conflicts: tuple[str, ...] = ()


def commit_tree(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    options = [part for parent in parents for part in ("-p", parent)]
    if not has_identity(git):
        ours = {
            f"GIT_{role}_{key.upper()}": value for role in ("AUTHOR", "COMMITTER") for key, value in NO_IDENTITY.items()
        }
        git = replace(git, variables={**ours, **git.variables})
    return git.run("commit-tree", "--no-gpg-sign", tree, *options, stdin=message).strip()


def has_identity(git: Git) -> bool:
    try:
        git.run("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    except FilesError:
        return False
    return True


def find(git: Git, name: str) -> str:
    """Empty if the repository has no such commit."""
    verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return git.run(*verify, may_find_nothing=True).strip()


def holds(git: Git, tip: str, commit: str) -> bool:
    return git.run("merge-base", tip, commit, may_find_nothing=True).strip() == commit


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", f"{commit}^{{tree}}").strip()


def parents_of(git: Git, commit: str) -> list[str]:
    return git.run("rev-parse", f"{commit}^@").split()


def message_of(git: Git, commit: str) -> str:
    return git.run("cat-file", "commit", commit).partition("\n\n")[2]


def of_session(git: Git, tip: str, session: str) -> list[str]:
    """The commits that name it, oldest first. They are near the tip, so a long history is not searched."""
    near = git.run("rev-list", f"--max-count={_MOST_SEARCHED}", tip)
    found = git.run("rev-list", "--no-walk=unsorted", "--fixed-strings", f"--grep={session}", "--stdin", stdin=near)
    return found.split()[::-1]


def merge(git: Git, bases: Sequence[str]) -> tuple[tuple[str, ...], Merged]:
    """Returns the parents for the next commit too."""
    head, merged = bases[0], Merged(tree_of(git, bases[0]))
    for other in bases[1:]:
        step = _merge(git, head, other)
        merged = Merged(step.tree, tuple(dict.fromkeys(merged.conflicts + step.conflicts)))
        head = commit_tree(git, merged.tree, (head, other), "Merge the goals that come before\n")
    # No commit that holds conflict markers is to end up on a branch.
    return (tuple(bases) if merged.conflicts else (head,)), merged


def apply(git: Git, base: str, commit: str, onto: str) -> Merged:
    """`onto`, with all that `commit` changed since `base`."""
    return _merge(git, *(commit_tree(git, tree_of(git, side), [base], "A side\n") for side in (onto, commit)))


def copy_of(git: Git, commit: str, tree: str, parents: Sequence[str]) -> str:
    """With its author and its message."""
    name, email, date = git.run("log", "-1", "--format=%an%x00%ae%x00%aI", commit).strip().split("\0")
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
    return commit_tree(replace(git, variables={**git.variables, **author}), tree, parents, message_of(git, commit))


def _merge(git: Git, ours: str, theirs: str) -> Merged:
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    tree, *paths = git.run("merge-tree", *options, ours, theirs, may_find_nothing=True).split("\0")
    if not tree:
        raise FilesError(f"git cannot merge {ours[:10]} and {theirs[:10]}")
    return Merged(tree, tuple(dict.fromkeys(filter(None, paths))))
