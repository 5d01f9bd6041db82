"""Making commits in a worktree of ours: with no hooks, no signing prompt, and no need of an identity."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.originals.not_work import by_products
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.errors import DoggedError, FilesError, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import SUBMODULE, mode
from pi_dogged.infra.files.project import Project
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.repositories import git_in


def commit_tree(path: Path, tree: str, parents: Sequence[str], message: str) -> str:
    options = [part for parent in parents for part in ("-p", parent)]
    return _with_identity(path).run("commit-tree", "--no-gpg-sign", tree, *options, stdin=message).strip()


def tree_of(path: Path, commit: str) -> str:
    return git_in(path).run("rev-parse", f"{commit}^{{tree}}").strip()


def message_of(path: Path, commit: str) -> str:
    return git_in(path).run("cat-file", "commit", commit).partition("\n\n")[2]


def tree_of_checkpoint(
    project: Project, start: str | None, end: str, base: str, copied: Collection[str], from_setup: Collection[str]
) -> tuple[str, list[str]]:
    """Checkpoint `end` as git would add it on `base`: through its filters, and with submodules as links.

    Also returns the files that were too large or unreadable, which stay as `base` has them.
    """
    contents = project.contents
    tracked, after = contents.files(tree_of(project.top, base)), contents.files(end)
    before = contents.files(start) if start else after
    submodules = tuple(f"{name}/" for name, file in tracked.items() if mode(file) == SUBMODULE)
    if inside := [each.path for each in compare(before, after) if each.path.startswith(submodules)]:
        raise DoggedError(f"it edited files inside a submodule: {listing(inside, 5)}")
    no_work = by_products(after.keys() - tracked.keys(), before, after, copied, from_setup)
    changed = [n for n in after if after[n] != tracked.get(n) and n not in no_work and not n.startswith(submodules)]
    with tempfile.TemporaryDirectory(dir=project.store) as scratch:
        files, left_out = Path(scratch, "files"), set[str]()
        files.mkdir()
        for name in changed:
            if (content := project.content(name, after[name])) is None:
                left_out.add(name)
            else:
                disk.write(files / name, mode(after[name]), content)
        kept = (*submodules, *(f"{name}/" for name in left_out))
        git_dir = git_in(project.top).run("rev-parse", "--absolute-git-dir").strip()
        git = git_in(files, GIT_DIR=git_dir, GIT_WORK_TREE=str(files), GIT_INDEX_FILE=f"{scratch}/index")
        git.run("read-tree", base)
        git.feed(
            "update-index",
            "--force-remove",
            paths=[n for n in tracked if n not in after and not f"{n}/".startswith(kept)],
        )
        git.feed("update-index", "--add", "--replace", paths=[name for name in changed if name not in left_out])
        return git.run("write-tree").strip(), sorted(printable(n) for n in left_out if after[n] != before.get(n))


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
    except FilesError:
        if not (conflicts := git.records("diff", "--name-only", "--diff-filter=U")):
            raise
        git.run("add", "--update")
        return conflicts
    return []


def _with_identity(path: Path) -> Git:
    try:
        for role in ("AUTHOR", "COMMITTER"):
            git_in(path).run("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT")
    except FilesError:
        name, email = "dogged", "dogged@localhost"
        return git_in(
            path, GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_COMMITTER_NAME=name, GIT_COMMITTER_EMAIL=email
        )
    return git_in(path)
