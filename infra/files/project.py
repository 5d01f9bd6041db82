"""A goal's project: the folder that it covers, and looks at that folder whose trees the goal holds on to."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import FilesError, failures_explained, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import Contents, key, mode
from pi_dogged.infra.files.ignores import IgnoreRules
from pi_dogged.infra.files.looking import LARGEST_FILE, Look, Policy, look
from pi_dogged.infra.files.walk import Entry, Walker
from pi_dogged.infra.git.command import Git, Repository, find_repository

MANY_FILES = 2_000
_MOST_SEARCHED = 1_000  # Entries of an ignored folder. Build output has many thousands, and no repository.
_MOST_READ_OF_OTHERS = 20_000_000


@dataclass(frozen=True)
class Project:
    """Paths in its trees are relative to `top`."""

    cwd: Path
    top: Path
    home: Home
    store: Path  # The goal's own folder.
    repository: Repository | None  # If `top` is its root.
    contents: Contents

    def walker(self, rules: IgnoreRules | None = None) -> Walker:
        """With the present ignore rules, unless others are given."""
        present = rules or (IgnoreRules.above(self.top, self.repository) if self.repository else IgnoreRules.none())
        return Walker(self.top, present, not rules, {str(self.home.root.resolve()), str(self.home.agent.resolve())})

    def checkpoint(self, *, quick: bool = False) -> Look:
        """Every file that git tracks or would add, those of nested repositories too, byte for byte."""
        walker = self.walker()
        return self.keep(walker, self._unignored("checkpoint", walker), quick=quick)

    def keep(self, walker: Walker, policy: Policy, *, quick: bool = False) -> Look:
        found = look(walker, replace(policy, keeps=True, borrows=self._committed), self.contents, quick=quick)
        self.hold(found.tree, policy.name)
        return found

    def hold(self, tree: str, purpose: str) -> None:
        """`prune` leaves it whole for as long as it leaves this list."""
        if tree not in disk.text_or_nothing(trees := self.store / f"{purpose}.trees"):
            with trees.open("a") as file:
                file.write(f"\n{tree}")

    def content(self, path: str, file: str) -> bytes | None:
        """From the store, or else from the folder if that still has it."""
        with suppress(OSError):
            if not self.contents.holds(key(file)) and (self.top / path).lstat().st_size <= LARGEST_FILE:
                content = disk.content_of(self.top / path, mode(file))
                if self.contents.hash(content) == key(file):
                    return content
        return self.contents.get(key(file))

    def changes(self, old: str, new: str) -> list[Change]:
        """Paths are relative to the session's folder."""
        return [Change(printable(self.from_cwd(each.path)), each.how) for each in self.contents.differences(old, new)]

    def from_cwd(self, path: str) -> str:
        here = f"{self.cwd}/".removeprefix(f"{self.top}".rstrip("/") + "/")
        return path[len(here) :] if path.startswith(here) else os.path.relpath(self.top / path, self.cwd)

    def from_top(self, path: str) -> str:
        return path if self.cwd == self.top else os.path.relpath(self.cwd / path, self.top)

    def other_repositories(self, found: Look) -> str:
        """A digest of those that are ignored or linked, which no checkpoint holds. Empty if there are none."""
        trees = {}
        for folder in (Path(os.path.realpath(self.top / path)) for path in found.hidden()):
            for root in _repositories_in(folder) if folder.is_dir() and not self.top.is_relative_to(folder) else ():
                other = replace(self, top=root, repository=None)
                policy = replace(other._unignored("progress", walker := other.walker()), most_read=_MOST_READ_OF_OTHERS)
                trees[str(root)] = look(walker, policy, self.contents, quick=True).tree
        return hashlib.sha256(ascii(sorted(trees.items())).encode()).hexdigest()[:20] if trees else ""

    @cached_property
    def tracked(self) -> bytes:
        """As git prints them, since a set of 100,000 names is slow to make and seldom needed."""
        return Git(self.top).output("ls-files", "-z", "--recurse-submodules") if self.repository else b""

    def tracks(self) -> tuple[Callable[[Entry], bool], str]:
        """The test for a tracked file or a folder that holds one, and a digest of what it goes by."""

        @cache
        def paths() -> set[str]:
            files = os.fsdecode(self.tracked).split("\0")
            return {*files, *folders_of(files)}

        def is_tracked(entry: Entry) -> bool:
            return (entry.prefix if entry.kind == "folder" else entry.path) in paths()

        return is_tracked, hashlib.sha1(self.tracked, usedforsecurity=False).hexdigest()

    def _unignored(self, name: str, walker: Walker) -> Policy:
        is_tracked, digest = self.tracks()
        key = hashlib.sha256(ascii((digest, walker.rules.excludes, sorted(walker.ours))).encode()).hexdigest()[:16]
        return Policy(name, lambda entry: not (entry.ignored or entry.made_as) or is_tracked(entry), key)

    def _committed(self) -> set[str]:
        found = set[str]()
        for git_dir in self.repository.git_dirs() if self.repository else ():
            with suppress(FilesError):  # It has no commit yet.
                git = Git(self.top, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(self.top)})
                found.update(record.split(maxsplit=3)[2] for record in git.records("ls-tree", "-r", "HEAD"))
        return found


@contextmanager
def open_project(cwd: Path, home: Home, goal: str) -> Iterator[Project]:
    with failures_explained():
        cwd, store, repository = cwd.resolve(strict=True), home.store(goal), None
        with suppress(FilesError):
            repository = find_repository(cwd)
        # Settled once, so that a `git init` or a new ignore rule does not shift the paths between two trees.
        if not (layout := disk.text_or_nothing(store / "layout").split()):
            is_whole = repository and ((store / "objects").exists() or covers(repository, cwd, home))
            depth = len(cwd.relative_to(repository.root).parts) if repository and is_whole else 0
            layout = [str(depth), repository.object_format if repository else "sha1"]
            disk.make_private_folder(store)
            disk.write(store / "layout", "644", " ".join(layout).encode())
        top = (cwd, *cwd.parents)[min(int(layout[0]), len(cwd.parents))]
        repository = repository if repository and repository.root == top else None
        # Before goals shared their contents, each kept objects of its own.
        borrowed = [store / "objects", *(repository.object_folders() if repository else ())]
        with Contents(home.contents, layout[1], [each for each in borrowed if each.is_dir()]).in_use() as contents:
            yield Project(cwd, top, home, store, repository, contents)


def has_many_files(cwd: Path) -> bool:
    """A guess from git's index. It starts no process, since the first request waits for it."""
    for folder in (cwd, *cwd.parents):
        linked = disk.text_or_nothing(folder / ".git").removeprefix("gitdir: ").strip()
        with suppress(OSError, ValueError), disk.open_regular(folder / (linked or ".git") / "index") as index:
            return int.from_bytes(index.read(12)[8:]) >= MANY_FILES  # After the signature and the version.
    return False


def covers(repository: Repository, cwd: Path, home: Home) -> bool:
    """Not a folder that it ignores, nor one that it only has around it because it holds the user's dotfiles."""
    if cwd == repository.root:
        return True
    if home.user.resolve().is_relative_to(repository.root) and not Git(cwd).records("ls-files"):
        return False
    return not Git(repository.root).ignored([str(cwd.relative_to(repository.root))])


def _repositories_in(folder: Path) -> Iterator[Path]:
    def is_repository(entry: Entry) -> bool:
        return entry.kind == "folder" and not entry.made_as and os.path.lexists(folder / entry.path / ".git")

    if is_repository(Entry()):
        yield folder
        return
    with suppress(OSError):
        entries = Walker(folder).walk(lambda each: each.kind == "folder" and not (each.made_as or is_repository(each)))
        yield from (folder / entry.path for entry in islice(entries, _MOST_SEARCHED) if is_repository(entry))
