"""Finds the files that count: those that are not ignored, and ignored ones that can alter a run."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pi_dogged.domain.files.tool_caches import VIRTUALENV_MARK, VIRTUALENV_PARTS, is_tool_cache
from pi_dogged.domain.originals import roles, stand_ins
from pi_dogged.infra.originals.records import Scope
from pi_dogged.infra.worktree.disk import text_or_nothing
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git, find_repository
from pi_dogged.infra.worktree.ignores import IgnoreRules
from pi_dogged.infra.worktree.listing import MAX_FILES

DRAFT = ".dogged-swap"
_DEEPEST_IGNORED = 3  # Folders within an ignored one. Data sets can be vast, and runners look near the top.
_OUTPUT = frozenset({"target", "build", "dist", "out", "coverage", "htmlcov", "vendor"})
_BUILT_BY = {"target": ("Cargo.toml", "pom.xml"), "build": ("build.gradle", "build.gradle.kts")}


def top_of(cwd: Path) -> Path:
    """The repository's root, unless it tracks nothing here: it may then be a whole home folder."""
    with suppress(WorkTreeError):
        root = find_repository(cwd).root
        return root if root == cwd or Git(cwd).records("ls-files") else cwd
    return cwd


def first_look(cwd: Path, top: Path, ours: Collection[str]) -> tuple[Scope, list[str]]:
    excludes, tracked = "", []
    with suppress(WorkTreeError):  # Outside git, the project's own .gitignore files still show the intent.
        repository = find_repository(top)
        excludes = IgnoreRules.above(repository.root, repository).excludes if top == repository.root else ""
        tracked = Git(top).records("ls-files", "--recurse-submodules")
    scope = Scope(len(cwd.relative_to(top).parts), excludes=excludes)
    walk = _Walk(cwd, scope, ours, is_first=True)
    paths = list(walk.paths())
    hidden = {walk.shown(path) for path in tracked if not is_tool_cache(roles.name_of(path))} - {*paths}
    also = sorted(hidden.union(walk.test_data))
    return Scope(scope.depth, walk.rules.gitignores, scope.excludes, tuple(also)), [*paths, *_reachable(cwd, also)]


def look(cwd: Path, scope: Scope, ours: Collection[str]) -> list[str]:
    return [*_Walk(cwd, scope, ours).paths(), *_reachable(cwd, scope.also)]


def _reachable(cwd: Path, paths: Collection[str]) -> list[str]:
    """Not those beyond what has become a symlink."""
    folders = {posixpath.dirname(path) for path in paths}
    real = {folder for folder in folders if os.path.realpath(cwd / folder) == os.path.normpath(cwd / folder)}
    return [path for path in paths if posixpath.dirname(path) in real]


@dataclass
class _Walk:
    cwd: Path
    scope: Scope
    ours: Collection[str]
    is_first: bool = False
    test_data: list[str] = field(default_factory=list)  # Ignored. What appears later is the tests' own output.

    def __post_init__(self) -> None:
        self.top = self.scope.top(self.cwd)
        self.here = "".join(f"{name}/" for name in self.cwd.relative_to(self.top).parts)
        self.rules = IgnoreRules("", dict(self.scope.gitignores), self.scope.excludes)

    def shown(self, path: str) -> str:
        return path[len(self.here) :] if path.startswith(self.here) else posixpath.relpath(f"/{path}", f"/{self.here}")

    def paths(self) -> Iterator[str]:
        pending, count = [("", 0)], 0
        while pending:
            prefix, ignored_depth = pending.pop()
            entries = self._entries(prefix)
            if prefix and VIRTUALENV_MARK in entries:
                yield from self._start_up_files(prefix)
                entries = {name: entry for name, entry in entries.items() if name not in VIRTUALENV_PARTS}
            if self.is_first and ".gitignore" in entries and not ignored_depth:
                self.rules.read(self.top, prefix)
            if (count := count + (0 if ignored_depth else len(entries))) > MAX_FILES:
                raise WorkTreeError(f"{self.top} has over {MAX_FILES:,} files and folders that are not ignored")
            for name, entry in entries.items():
                path, is_folder = prefix + name, entry.is_dir(follow_symlinks=False)
                if name == ".venv":
                    yield from self._start_up_files(f"{path}/")
                if is_tool_cache(name) or name == DRAFT or entry.path in self.ours:
                    continue
                is_ignored = bool(ignored_depth) or self.rules.ignore(path, is_folder)
                if not is_folder:
                    if not is_ignored or self._counts_though_ignored(self.shown(path), ignored_depth):
                        yield self.shown(path)
                elif not is_ignored and not any(each in entries for each in _BUILT_BY.get(name, ())):
                    pending.append((f"{path}/", 0))
                elif ignored_depth < _DEEPEST_IGNORED and _may_be_loaded(entry):
                    pending.append((f"{path}/", ignored_depth + 1))

    def _counts_though_ignored(self, path: str, depth: int) -> bool:
        if (roles.configures(path) and not path.endswith(".pth")) or stand_ins.shadows_a_tool(path):
            return True
        in_tests = roles.in_test_folder(path)
        if (in_tests or not depth) and (roles.decides_a_run(path) or (in_tests and roles.language_of(path))):
            return True
        if self.is_first and (in_tests or (not depth and roles.language_of(path))):
            self.test_data.append(path)
        return False

    def _entries(self, prefix: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(self.top / prefix) as listing:
                return {entry.name: entry for entry in listing}
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            if not prefix:
                raise
            return {}

    def _start_up_files(self, environment: str) -> Iterator[str]:
        """What Python runs before anything else. Those of an editable install only say where the project is."""
        for folder in (self.top / environment).glob("lib/python*/site-packages"):
            for file in folder.iterdir() if folder.resolve() == folder else ():
                runs = file.suffix == ".pth" and re.search(r"(?m)^import(?! _\w*editable)", text_or_nothing(file))
                if runs or file.name in ("sitecustomize.py", "usercustomize.py"):
                    yield self.shown(str(file.relative_to(self.top)))


def _may_be_loaded(folder: os.DirEntry[str]) -> bool:
    """Not build output, the state of some tool, or another checkout."""
    is_hidden = folder.name.startswith(".") and folder.name not in (".cargo", ".config", ".mvn")
    return not (is_hidden or folder.name in _OUTPUT or os.path.lexists(f"{folder.path}/.git"))
