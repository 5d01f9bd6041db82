"""The folder in which a session works aside, with a repository of its own, and the record of it."""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.git_words import PREFIX
from pi_dogged.infra.aside import copies
from pi_dogged.infra.config.home import Home, file_name, make_private
from pi_dogged.infra.config.json_files import write_atomically
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.files import disk, states
from pi_dogged.infra.git import commits, own_repository
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import LocalRepository, git_in
from pi_dogged.infra.locks import locked

_FILE_CLOCK_LAG_S = 0.02
_SHARED_START = 23  # All of a UUID but its last group.


class Worktree(msgspec.Struct, frozen=True):
    """It is stored: add fields with defaults."""

    session: str
    path: str
    repository: str
    checkout: str | None  # The user's, if this machine has it.
    folder: str  # Where the goal works, relative to the root.
    parents: tuple[str, ...]  # Of the commit to come, or of `commit`.
    conflicts: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    from_setup: tuple[str, ...] = ()  # What it wrote that git does not ignore.
    is_set_up: bool = False
    merging: str | None = None  # The commit that was applied here, for a merge.
    merge_goal: str | None = None  # What its model was asked, if the merge went back to it.
    tip: str | None = None  # What the merge is made on.
    commit: str | None = None  # Of the files as they are, once they have passed.
    committed_goal: str = ""
    tree: str = ""  # That the files were made from. Empty while the folder is a linked worktree of the user's.
    start: str | None = None  # The checkpoint of the files when they were that tree, if an earlier goal took it.
    is_sparse: bool = False
    setup: str | None = None
    set_up_at: float = 0  # When it first was.
    committed_at: float = 0
    branch: str | None = None  # The goal's own.
    is_scratch: bool = False  # It holds nobody's work, so `prune` takes what a killed process left of it.

    @property
    def cwd(self) -> Path:
        return Path(self.path, self.folder)

    @property
    def python(self) -> Path:
        return Path(f"{self.path}.python")

    @property
    def git(self) -> Git:
        """In the repository that it was made from."""
        return git_in(Path(self.repository))


def load(home: Home, session: str) -> Worktree | None:
    path = _record(home, session)
    try:
        return _decode(path) if path.exists() else None
    except msgspec.MsgspecError as error:
        raise DoggedError(f"{path} is damaged ({error}).") from None


def save(home: Home, worktree: Worktree) -> Worktree:
    write_atomically(_record(home, worktree.session), msgspec.json.encode(worktree).decode())
    return worktree


def all_worktrees(home: Home, starting: str = "") -> Iterator[Worktree]:
    for path in sorted(home.worktrees.glob(f"{starting}*.json")):
        with suppress(OSError, msgspec.MsgspecError):
            yield _decode(path)


def merge_session(session: str, commit: str) -> str:
    """For a merge that cannot use the goal's own folder. It has the form of a UUID, and begins like the goal's."""
    return f"{session[:_SHARED_START]}-{commit[:12]}"


def of_goal(home: Home, session: str) -> list[Worktree]:
    """Its own, and those of its merges."""
    return list(all_worktrees(home, starting=session[:_SHARED_START]))


def add(
    home: Home, repository: LocalRepository, session: str, name: str, bases: Sequence[str], source: Source
) -> Worktree:
    """Several bases are merged. If they conflict, the markers stay for the model to resolve."""
    make_private(home.root)
    # A folder of its own above it takes the instructions that lie above the user's checkout.
    path = home.worktrees.resolve() / file_name(session) / f"{name}-{file_name(session)[:8]}"
    shutil.rmtree(path.parent, ignore_errors=True)  # With no record, it is what a crash left of an earlier try.
    checkout = None if source.remote else source.checkout
    worktree = Worktree(session, str(path), str(repository.folder), checkout, source.folder, ())
    return save(home, fill(worktree, *commits.merge(repository.git, bases)))


@contextmanager
def scratch(home: Home, repository: LocalRepository, name: str, base: str, source: Source) -> Iterator[Worktree]:
    """One that lasts only as long as its checks take."""
    session = str(uuid.uuid4())
    with locked(home.task_lock(session), timeout_s=0):
        try:
            made = add(home, repository, session, name, [base], source)
        except FilesError as error:
            raise DoggedError(f"The worktree cannot be made: {error}.") from None
        try:
            yield save(home, replace(made, is_scratch=True))
        finally:
            remove(home, made)
            forget(home, session)
            home.task_lock(session).unlink(missing_ok=True)


def fill(worktree: Worktree, parents: Sequence[str], files: Merged) -> Worktree:
    """Makes its tracked files these, to be committed on `parents`. What git ignores stays, and so does its setup."""
    path, git = Path(worktree.path), worktree.git
    is_there = path.exists()
    keep(worktree, parents)
    fill_folder(git, path, parents[0], files.tree, (worktree.tree or _head(worktree)) if is_there else "")
    _unregister(worktree)
    return replace(
        worktree,
        parents=tuple(parents),
        tree=files.tree,
        start=None,
        conflicts=files.conflicts,
        commit=None,
        is_sparse=_is_sparse(git),
        is_set_up=is_there and worktree.is_set_up and files.tree == worktree.tree,
        set_up_at=worktree.set_up_at if is_there else 0,
    )


def rebase(worktree: Worktree, commit: str) -> Worktree:
    """Keeps its unfinished edits. Raises FilesError, and changes nothing, if `commit` changes one of the same files."""
    tree = commits.tree_of(worktree.git, commit)
    added = worktree.git.records("diff-tree", "-r", "--name-only", "--diff-filter=A", worktree.tree, tree)
    if any(os.path.lexists(Path(worktree.path, name)) for name in added):  # Git lets that pass if ignored or sparse.
        raise FilesError("both have added one file")
    keep(worktree, [commit])
    fill_folder(worktree.git, Path(worktree.path), commit, tree, worktree.tree, keep_edits=True)
    return replace(worktree, parents=(commit,), tree=tree)


def fill_folder(git: Git, folder: Path, head: str, tree: str, present: str = "", *, keep_edits: bool = False) -> None:
    """Through the filters and the sparse patterns of `git`, which a repository of its own then has too."""
    disk.make_private_folder(folder)
    with tempfile.TemporaryDirectory() as temporary:
        theirs = own_repository.over(git, folder, index := Path(temporary, "index"))
        if present:  # So that only what differs is written.
            theirs.run("read-tree", present)
            theirs.run("update-index", "-q", "--refresh", may_find_nothing=True)
            _await_next_second()
        theirs.run("read-tree", "-u", *(("-m", present) if keep_edits else ("--reset",)), tree)
        own_repository.create(git, folder, head, index)


def adopt(home: Home, worktree: Worktree) -> Worktree:
    """An earlier release made a linked worktree. It gets a repository of its own, and its files stay as they are."""
    if worktree.tree or not (path := Path(worktree.path)).exists():
        return worktree
    if (path / ".git").is_file():
        head, index = (
            git_in(path).run("rev-parse", "HEAD", "--path-format=absolute", "--git-path", "index").splitlines()
        )
        keep(worktree, [*worktree.parents, head])
        own_repository.create(worktree.git, path, head, Path(index))
    _unregister(worktree)
    worktree = replace(worktree, branch=branch_of(worktree))
    return save(
        home, replace(worktree, tree=commits.tree_of(worktree.git, _head(worktree)), is_sparse=_is_sparse(worktree.git))
    )


def branch_of(worktree: Worktree) -> str | None:
    """An earlier release did not record it. It named the folder like the branch."""
    if worktree.tree or not worktree.commit:
        return worktree.branch
    named = f"refs/heads/{PREFIX}/{Path(worktree.path).name.rpartition('-')[0]}*"
    with suppress(FilesError, OSError):
        shown = ("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", worktree.merging or worktree.commit)
        return min(worktree.git.run(*shown, named).split(), key=len, default=None)
    return None


def give_branch(home: Home, worktree: Worktree, branch: str | None) -> Worktree:
    """A name is free again once its branch is deleted, and the goal that had it must not touch the new one."""
    for other in owners(home, worktree.repository, branch):
        save(home, replace(other, branch=None))
    return save(home, replace(worktree, branch=branch))


def owners(home: Home, repository: str, branch: str | None) -> list[Worktree]:
    return [each for each in all_worktrees(home) if branch and (each.repository, each.branch) == (repository, branch)]


def keep(worktree: Worktree, needed: Sequence[str]) -> None:
    """Refs that keep the user's `git gc` from the history which it borrows, and from its commit."""
    lines = (f"update {_kept(worktree)}{commit} {commit}\n" for commit in dict.fromkeys(needed))
    worktree.git.run("update-ref", "--stdin", stdin="".join(lines))


def remove(home: Home, worktree: Worktree) -> None:
    """The record stays, so that the folder can be made again where its session expects it."""
    path = Path(worktree.path)
    copy = copies.folder_of(home, path)
    caches = [states.cache_file(home.contents, top) for top in (path, *copy.glob(f"files/*/{path.name}"))]
    doomed = path.with_name(f"{path.name}.removed")
    disk.delete(doomed)
    with suppress(FileNotFoundError):
        path.rename(doomed)  # In one step, since half of it would look like an edit.
    above = [path.parent] if path.parent.name == file_name(worktree.session) else []
    for each in (doomed, worktree.python, copy, copy.with_suffix(".lock"), *caches, *above):
        disk.delete(each)
    with suppress(FilesError, FileNotFoundError):  # The repository may be gone.
        _unregister(worktree)
        refs = worktree.git.run("for-each-ref", "--format=delete %(refname)", _kept(worktree))
        worktree.git.run("update-ref", "--stdin", stdin=refs)


def forget(home: Home, session: str) -> None:
    _record(home, session).unlink(missing_ok=True)


def _await_next_second() -> None:
    """Python's caches take a file of the same size and whole second for the same file, and would run the old code."""
    time.sleep(1 - time.time() % 1 + _FILE_CLOCK_LAG_S)


def _head(worktree: Worktree) -> str:
    return worktree.commit or worktree.parents[0]


def _is_sparse(git: Git) -> bool:
    return git.run("config", "--type=bool", "core.sparseCheckout", may_find_nothing=True).strip() == "true"


def _kept(worktree: Worktree) -> str:
    return f"refs/dogged-kept/{file_name(worktree.session)}/"


def _unregister(worktree: Worktree) -> None:
    """What the user's repository knows of a linked worktree."""
    if not worktree.tree:
        linked = worktree.git.run("rev-parse", "--path-format=absolute", "--git-path", "worktrees").strip()
        for note in Path(linked).glob("*/gitdir"):
            if disk.text_or_nothing(note).strip() == os.path.join(worktree.path, ".git"):  # noqa: PTH118
                shutil.rmtree(note.parent)


def _decode(path: Path) -> Worktree:
    worktree = msgspec.json.decode(path.read_bytes(), type=Worktree)
    is_undated = worktree.commit and not worktree.committed_at  # It was last saved for that commit.
    return replace(worktree, committed_at=path.stat().st_mtime) if is_undated else worktree


def _record(home: Home, session: str) -> Path:
    return home.worktrees / f"{file_name(session)}.json"
