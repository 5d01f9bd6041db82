"""Which work is to be judged: from where, up to where, and what its commits say of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.infra.errors import RefusedError, failures_explained
from pi_dogged.infra.files import disk
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.repositories import git_in

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")


@dataclass(frozen=True)
class Work:
    source: Source
    base: str
    tip: str
    uncommitted: tuple[str, ...]  # Paths whose present state in the checkout counts too.
    messages: str


def find_work(source: Source, branch: str | None, base: str | None) -> Work:
    git = git_in(Path(source.checkout))
    if not (tip := commits.find(git, branch or "HEAD")):
        raise RefusedError(f"There is no branch or commit {branch}.")
    if not (
        other := next(filter(None, (commits.find(git, name) for name in ([base] if base else _DEFAULT_BRANCHES))), "")
    ):
        raise RefusedError(
            f"There is no branch or commit {base}." if base else "No default branch is known. Give --base."
        )
    if not (fork := git.run("merge-base", other, tip, may_find_nothing=True).strip()):
        raise RefusedError("The work and its base share no history. In a shallow clone, run: git fetch --unshallow")
    status = ("status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    changed = () if branch else tuple(dict.fromkeys(record[3:] for record in git.records(*status)))
    log = ("log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", f"{fork}..{tip}")
    return Work(source, fork, tip, changed, git.output(*log).decode(errors="replace").strip())


@failures_explained()
def copy_uncommitted(work: Work, root: Path) -> None:
    """As files, so that none of them enters the user's repository."""
    for path in work.uncommitted:
        if not disk.obstacle(root, path):
            disk.delete(root / path)
    for path in work.uncommitted:
        theirs = Path(work.source.checkout, path)
        if (theirs.is_symlink() or theirs.is_file()) and not any(
            disk.obstacle(top, path) for top in (root, Path(work.source.checkout))
        ):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(theirs, root / path, follow_symlinks=False)
