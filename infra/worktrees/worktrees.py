"""The git worktree of a session, and the record of it that lies beside it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from pi_dogged.domain.structs import replace
from pi_dogged.infra.aside import copies
from pi_dogged.infra.config.home import Home, file_name, make_private
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.git.repositories import LocalRepository, git_in
from pi_dogged.infra.worktrees import commits


class Worktree(msgspec.Struct, frozen=True):
    """It is stored: add fields with defaults."""

    session: str
    path: str
    repository: str
    checkout: str | None  # The user's, if this machine has it.
    folder: str  # Where the goal works, relative to the root.
    parents: tuple[str, ...]  # Of the commit to come.
    conflicts: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    from_setup: tuple[str, ...] = ()  # What it wrote that git does not ignore.
    is_set_up: bool = False
    merging: str | None = None  # The commit that was applied here, for a merge.
    merge_goal: str | None = None  # What its model was asked, if the merge went back to it.
    tip: str | None = None
    commit: str | None = None
    committed_goal: str = ""
    leftovers: str = ""  # A digest of what was uncommitted right after the commit: the checks' own output.

    @property
    def cwd(self) -> Path:
        return Path(self.path, self.folder)

    @property
    def python(self) -> Path:
        return Path(f"{self.path}.python")


def load(home: Home, session: str) -> Worktree | None:
    path = _record(home, session)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Worktree) if path.exists() else None
    except msgspec.MsgspecError as error:
        raise DoggedError(f"{path} is damaged ({error}).") from None


def save(home: Home, worktree: Worktree) -> Worktree:
    write_atomically(_record(home, worktree.session), msgspec.json.encode(worktree).decode())
    return worktree


def all_worktrees(home: Home) -> Iterator[Worktree]:
    for path in sorted(home.worktrees.glob("*.json")):
        with suppress(OSError, msgspec.MsgspecError):
            yield msgspec.json.decode(path.read_bytes(), type=Worktree)


def add(
    home: Home,
    repository: LocalRepository,
    session: str,
    name: str,
    bases: Sequence[str],
    checkout: str | None,
    folder: str,
) -> Worktree:
    """Several bases are merged. If they conflict, the markers stay for the model to resolve."""
    make_private(home.root)
    path = home.worktrees.resolve() / f"{name}-{file_name(session)[:8]}"
    shutil.rmtree(path, ignore_errors=True)  # With no record, it is what a crash left of an earlier try.
    with repository.locked():
        repository.git.run("worktree", "add", "--force", "--force", "--detach", "--no-checkout", str(path), bases[0])
    git_in(path).run("reset", "--quiet", "--hard")
    parents, conflicts = commits.merge(path, bases)
    return save(home, Worktree(session, str(path), str(repository.folder), checkout, folder, parents, conflicts))


def committed(home: Home, worktree: Worktree, commit: str, goal: str = "") -> Worktree:
    """The record comes first: a second try must not make a second commit."""
    worktree = save(home, replace(worktree, commit=commit, committed_goal=goal, leftovers=""))
    git = git_in(Path(worktree.path))
    git.run("update-ref", "--no-deref", "HEAD", commit)
    git.run("reset", "--quiet")
    return save(home, replace(worktree, leftovers=_leftovers(worktree)))


def is_finished(worktree: Worktree) -> bool:
    """It holds nothing of which there is no other copy."""
    if not worktree.commit:
        return False
    with suppress(FilesError, OSError):
        git = git_in(Path(worktree.path))
        is_on_a_branch = git.run(
            "for-each-ref", "--count=1", "--contains", worktree.commit, "refs/heads", "refs/remotes"
        )
        return bool(is_on_a_branch) and _leftovers(worktree) == worktree.leftovers
    return False


def remove(home: Home, worktree: Worktree) -> None:
    repository = LocalRepository(home, Path(worktree.repository))
    with repository.locked():
        repository.git.run("worktree", "remove", "--force", "--force", worktree.path)
    for folder in (worktree.python, copies.folder_of(home, Path(worktree.path))):
        shutil.rmtree(folder, ignore_errors=True)
    _record(home, worktree.session).unlink()


def _leftovers(worktree: Worktree) -> str:
    git = git_in(Path(worktree.path))
    listed = git.records("status", "--porcelain", "--no-renames", "--untracked-files=all")
    paths = (Path(worktree.path, record[3:]) for record in listed)
    times = [path.lstat().st_mtime_ns for path in paths if path.exists()]
    return sha256(ascii((git.run("rev-parse", "HEAD"), listed, times)).encode()).hexdigest()


def _record(home: Home, session: str) -> Path:
    return home.worktrees / f"{file_name(session)}.json"
