"""A throwaway git directory of our own over the user's work tree.

It reads the user's objects and writes new ones to the store. It shares neither their index nor their
configuration, so conflicts, locks, assume-unchanged bits and line-ending or LFS filters cannot come between
a file's bytes and its snapshot.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pi_dogged.domain.files.changes import Change
from pi_dogged.infra.worktree import base as bases
from pi_dogged.infra.worktree import history
from pi_dogged.infra.worktree.base import Base
from pi_dogged.infra.worktree.beside import beside
from pi_dogged.infra.worktree.disk import make_private_folder, path_within
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git, Repository
from pi_dogged.infra.worktree.grafting import Grafter, can_graft
from pi_dogged.infra.worktree.listing import ListedFile, list_files
from pi_dogged.infra.worktree.names import Names, names_in
from pi_dogged.infra.worktree.packed_names import pack, unpack
from pi_dogged.infra.worktree.sizing import Size, size_with

_CLOCK_GRAIN_SECONDS = 2
_HOW: dict[str, Literal["added", "deleted", "changed"]] = {"A": "added", "D": "deleted"}
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
_CONFIG = """\
[core]
repositoryFormatVersion = {version}
looseCompression = 1
protectNTFS = false
"""


@dataclass(frozen=True)
class Shadow:
    git: Git
    git_dir: Path
    store: Path
    repository: Repository
    ignored_folders: list[str] = field(default_factory=list)  # As the last `write_tree` came across them.

    def write_tree(self, *, reread_everything: bool = False) -> str:
        if not reread_everything and (base := bases.load(self.store)):
            with suppress(OSError, WorkTreeError):  # Its index may be damaged, or its objects pruned.
                return self._write_changes(base)
        began = time.time()
        self._index.unlink(missing_ok=True)
        files = self._every_file()
        size = size_with(Size(), files, lambda: files, self.git, self.repository)
        return self._write_base(files, size, began)

    def changes(self, old: str, new: str) -> list[Change]:
        fields = self.git.records("diff-tree", "-r", "--no-renames", "--name-status", old, new)
        found = (Change(path, _HOW.get(how, "changed")) for how, path in zip(fields[::2], fields[1::2], strict=True))
        return sorted(found, key=lambda change: change.path)

    def files_in(self, tree: str) -> dict[str, str]:
        """Path → mode, type and object."""
        entries = (record.partition("\t") for record in self.git.records("ls-tree", "-r", tree))
        return {path: details for details, _, path in entries}

    def extract(self, tree: str, paths: list[str]) -> Path:
        """Writes these files of a tree into a new folder, which lasts as long as the shadow."""
        folder = self.git_dir / "extracted"
        folder.mkdir()
        git = Git(folder, {**self.git.variables, "GIT_WORK_TREE": str(folder)})
        git.run("read-tree", tree)
        git.feed("checkout-index", paths=paths)
        return folder

    @property
    def _index(self) -> Path:
        return self.git_dir / "index"

    def _names(self) -> Names:
        names = names_in(self.git.folder)
        self.ignored_folders[:] = names.ignored_folders
        return names

    def _every_file(self) -> list[ListedFile]:
        root = self.git.folder
        return list_files(root, self._names(), path_within(root, self.store)).unread

    def _write_changes(self, base: Base) -> str:
        began, root = time.time(), self.git.folder
        with beside(self._names) as names, beside(lambda: self._stale(base)) as stale:
            history.require(base.owned, self.git)
            changes = list_files(root, names(), path_within(root, self.store), base.paths, stale())
        size = size_with(base.size, changes.unread, self._every_file, self.git, self.repository)
        if can_graft(changes):
            return Grafter(self.git, self.store / "objects", self.repository.object_format).graft(base.tree, changes)
        shutil.copy2(self.store / "index", self._index)
        bases.require_index(base, self._index)
        outdated = sorted(changes.outdated, reverse=True)  # Git is quickest from the end.
        self.git.feed("update-index", "--force-remove", paths=outdated)
        return self._write_base(changes.unread, size, began)

    def _stale(self, base: Base) -> set[str]:
        """The files whose times, size or inode are not as the index has them."""
        git = Git(self.git.folder, {**self.git.variables, "GIT_INDEX_FILE": str(self.store / "index")})
        bases.require_index(base, self.store / "index")
        # With a file that it cannot look at, git complains and carries on.
        found = git.output("diff-files", "-z", "--name-only", may_complain=False)
        bases.require_index(base, self.store / "index")
        return unpack(base.unsettled + found)

    def _write_base(self, unread: list[ListedFile], size: Size, began: float) -> str:
        paths = sorted(file.path for file in unread)
        self.git.feed("update-index", "--add", "--remove", paths=paths)
        with beside(lambda: _unsettled(self.git.folder, paths, began)) as unsettled:
            tree = self.git.run("write-tree").strip()
            owned = history.own(tree, self.git, self.repository, self.store)
            indexed = self.git.output("ls-files", "-z")
        with suppress(FileNotFoundError):
            os.utime(self._index, (began, began))  # Git reads again what is no older than its index.
            base = Base(tree, bases.checksum(self._index), indexed, pack(unsettled() & unpack(indexed)), owned, size)
            bases.save(base, self._index, self.store)
        return tree


def _unsettled(root: Path, paths: list[str], began: float) -> set[str]:
    """Git compares whole seconds, so it could miss another edit to a file that was touched just now."""

    def is_settled(path: str) -> bool:
        try:
            return os.lstat(f"{root}/{path}").st_ctime < began - _CLOCK_GRAIN_SECONDS
        except OSError:
            return False

    return {path for path in paths if not is_settled(path)}


@contextmanager
def shadow_of(repository: Repository, store: Path) -> Iterator[Shadow]:
    store = store.resolve()
    make_private_folder(store / "objects")
    with tempfile.TemporaryDirectory(dir=store, prefix="shadow-", ignore_cleanup_errors=True) as name:
        git_dir = Path(name)
        _lay_out(git_dir, repository.object_format)
        borrowed = (repository.objects, *(each / "objects" for each in history.git_dirs_of_submodules(repository)))
        variables = {
            "GIT_DIR": name,
            "GIT_WORK_TREE": str(repository.root),
            "GIT_OBJECT_DIRECTORY": str(store / "objects"),
            history.ALTERNATES: ":".join(map(_quoted, borrowed)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
        }
        yield Shadow(Git(repository.root, variables), git_dir, store, repository)


def _lay_out(git_dir: Path, object_format: str) -> None:
    """What `git init` would make, without the subprocess."""
    config = _CONFIG.format(version=0)
    if object_format == "sha256":
        config = _CONFIG.format(version=1) + "[extensions]\nobjectFormat = sha256\n"
    (git_dir / "refs").mkdir()
    (git_dir / "info").mkdir()
    (git_dir / "HEAD").write_text("ref: refs/heads/unused\n")
    (git_dir / "config").write_text(config)
    (git_dir / "info" / "attributes").write_text(_ATTRIBUTES)


def _quoted(path: Path) -> str:
    """In quotes, a colon does not end the path."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
