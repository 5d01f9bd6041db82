"""Which work is to be judged: from where, up to where, and what its commits say of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.text.units import count, listing
from pi_dogged.infra.errors import RefusedError, failures_explained, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.repositories import git_in

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")


@dataclass(frozen=True)
class Work:
    source: Source
    base: str
    tip: str
    uncommitted: tuple[str, ...]  # Paths whose present state in the checkout counts too.
    messages: str
    description: str
    changes_settings: bool  # The checkout's or the branch's `.pi/gauntlet.json` is not the base's.


def find_work(source: Source, branch: str | None, base: str | None) -> Work:
    git = git_in(Path(source.checkout))
    if not (tip := commits.find(git, branch or "HEAD")):
        raise RefusedError(f"There is no branch or commit {branch}.")
    if not (other := next((name for name in ([base] if base else _DEFAULT_BRANCHES) if commits.find(git, name)), "")):
        raise RefusedError(
            f"There is no branch or commit {base}." if base else "No default branch is known. Give --base."
        )
    if not (fork := git.run("merge-base", "--end-of-options", other, tip, may_find_nothing=True).strip()):
        raise RefusedError("The work and its base share no history. In a shallow clone, run: git fetch --unshallow")
    changed = () if branch else _uncommitted(git)
    log = ("log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", f"{fork}..{tip}")
    if other == "origin/HEAD":
        other = git.run("rev-parse", "--abbrev-ref", other).strip()
    number = int(git.run("rev-list", "--count", f"{fork}..{tip}"))
    parts = [count(number, "commit")] * bool(number) + [count(len(changed), "uncommitted file")] * bool(changed)
    description = f"{' and '.join(parts) or 'no change'}, against {other} at {fork[:10]}"
    settings = f":(literal){Path(source.folder, '.pi/gauntlet.json')}"
    differs = git.records("diff", "--name-only", fork, tip, "--", settings) or git.records(
        "status", "--porcelain", "--ignored", "--", settings
    )
    messages = git.output(*log).decode(errors="replace").strip()
    return Work(source, fork, tip, changed, messages, description, bool(differs))


def _uncommitted(git: Git) -> tuple[str, ...]:
    """A submodule is taken at its commit, so a verdict would not be about what has changed in it since."""
    records = git.records(
        "status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=untracked"
    )
    tracked = (record[3:] for record in records if not record.startswith("??"))
    if submodules := [path for path in tracked if (git.folder / path / ".git").exists()]:
        names = printable(listing(submodules, 5))
        raise RefusedError(f"To judge changes to a submodule, first commit them, in it and here: {names}")
    return tuple(dict.fromkeys(record[3:] for record in records))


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
