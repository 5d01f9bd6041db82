"""What a checkpoint may borrow from the repository, and what it must hold itself.

It borrows the files of the commit that the goal started on. Anything else in the repository can be gone after a
`git gc`: what was only staged or stashed, and what the model committed and then reset.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from pi_dogged.infra.worktree.disk import text_or_nothing
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git, Repository

ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"


def git_dirs_of_submodules(repository: Repository) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(repository.modules):
        if "HEAD" in files and "objects" in subfolders:
            yield Path(folder)
            subfolders[:] = {"modules"}.intersection(subfolders)


def committed_trees(repository: Repository) -> list[str]:
    """That of HEAD, in the repository and in each submodule that has a commit."""
    trees = []
    for git_dir in (repository.git_dir, *git_dirs_of_submodules(repository)):
        git = Git(repository.root, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(repository.root)})
        trees += git.run("rev-parse", "--quiet", "--verify", "HEAD^{tree}", may_find_nothing=True).split()
    return trees


def own(tree: str, git: Git, repository: Repository, store: Path) -> str:
    """Has the store hold what `tree` may not borrow, and returns that, one a line. `git` reads both."""
    revisions = "\n".join([tree, *(f"^{borrowed}" for borrowed in _starting_trees(repository, store))])
    needed = git.run("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--stdin", stdin=revisions)
    if lacking := _lacking(needed, git):
        git.run("pack-objects", "--quiet", "--window=0", str(store / "objects/pack/pack"), stdin=lacking)
    return needed


def require(owned: str, git: Git) -> None:
    if _lacking(owned, git):
        raise WorkTreeError("the store has lost some of its objects")


def _lacking(objects: str, git: Git) -> str:
    if not objects:
        return ""
    store_alone = Git(git.folder, {**git.variables, ALTERNATES: ""})
    found = store_alone.run("cat-file", "--buffer", "--batch-check=%(objectname)", stdin=objects).splitlines()
    return "".join(f"{line.split()[0]}\n" for line in found if line.endswith(" missing"))


def _starting_trees(repository: Repository, store: Path) -> list[str]:
    file = store / "borrowed"
    if not file.exists():
        file.write_text("\n".join(committed_trees(repository)))  # Read half-written, it only makes for more copies.
    return [tree for tree in text_or_nothing(file).split() if tree.isalnum()]
