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
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.infra.worktree.disk import make_private_folder, path_within
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git, Repository
from pi_dogged.infra.worktree.listing import ListedFile, list_files
from pi_dogged.infra.worktree.sizing import refuse_if_too_large

_CLOCK_GRAIN_SECONDS = 2
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n"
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

    def write_tree(self, *, reread_everything: bool = False) -> str:
        if not reread_everything:
            # The last snapshot's index spares reading unchanged files. Its mtime is when that one began.
            with suppress(OSError, WorkTreeError):
                self._copy_last_index()
                return self._record_files()
        # That index may be absent or damaged, or name objects that have since been pruned.
        self._index.unlink(missing_ok=True)
        return self._record_files()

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

    def _copy_last_index(self) -> None:
        with (self.store / "index").open("rb") as last, self._index.open("wb") as copy:
            shutil.copyfileobj(last, copy)
            written = os.fstat(last.fileno()).st_mtime_ns  # Not by name: another call may have replaced it.
        os.utime(self._index, ns=(written, written))

    def _record_files(self) -> str:
        began = time.time()
        root = self.git.folder
        files = list_files(root, path_within(root, self.store))
        refuse_if_too_large(files, self.git)
        if self._index.exists():
            self._forget_all_but_settled(files)
        self.git.feed("update-index", "--add", "--remove", paths=sorted(file.path for file in files))
        tree = self.git.run("write-tree").strip()
        with suppress(FileNotFoundError):
            os.utime(self._index, (began, began))
            self._index.replace(self.store / "index")
        return tree

    def _forget_all_but_settled(self, files: list[ListedFile]) -> None:
        """Git compares whole seconds, so a file touched just before the last snapshot must be read again."""
        settled_before = self._index.stat().st_mtime - _CLOCK_GRAIN_SECONDS
        settled = {file.path for file in files if file.ctime < settled_before}
        self.git.feed("update-index", "--force-remove", paths=set(self.git.records("ls-files")) - settled)


@contextmanager
def shadow_of(repository: Repository, store: Path) -> Iterator[Shadow]:
    store = store.resolve()
    make_private_folder(store / "objects")
    with tempfile.TemporaryDirectory(dir=store, prefix="shadow-", ignore_cleanup_errors=True) as name:
        git_dir = Path(name)
        _lay_out(git_dir, repository.object_format)
        borrowed = (repository.objects, *_submodule_objects(repository))
        variables = {
            "GIT_DIR": name,
            "GIT_WORK_TREE": str(repository.root),
            "GIT_OBJECT_DIRECTORY": str(store / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(map(_quoted, borrowed)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
        }
        yield Shadow(Git(repository.root, variables), git_dir, store)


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


def _submodule_objects(repository: Repository) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(repository.modules):
        if "HEAD" in files and "objects" in subfolders:
            yield Path(folder, "objects")
            subfolders[:] = {"modules"}.intersection(subfolders)


def _quoted(path: Path) -> str:
    """In quotes, a colon does not end the path."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
