"""From the checkpoint that passed to a tree in the user's repository. Nothing is written there until it is fit."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from pi_dogged.domain.commits import fitness
from pi_dogged.domain.commits.fitness import Fault
from pi_dogged.domain.commits.not_work import by_products
from pi_dogged.domain.ecosystems import is_tool_cache
from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.errors import FilesError, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import SUBMODULE, Files, mode
from pi_dogged.infra.files.project import Project
from pi_dogged.infra.git import own_repository
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.worktrees.setting_up import is_instruction
from pi_dogged.infra.worktrees.worktrees import Worktree

_LARGEST_SEARCHED = 5_000_000
_MOST_PRIVATE_FILES = 200


@dataclass
class Work:
    """How the checkpoint `end` differs from the tree that the worktree was made from."""

    worktree: Worktree
    project: Project
    start: str | None  # The goal's first checkpoint.
    end: str

    def __post_init__(self) -> None:
        contents, worktree = self.project.contents, self.worktree
        self.contents = contents = replace(contents, borrowed=[*contents.borrowed, _objects(worktree.git)])
        self.tracked, self.after = contents.files(worktree.tree), contents.files(self.end)
        start = worktree.start if worktree.start and contents.holds(worktree.start) else self.start
        self.before = contents.files(start) if start else self.after
        self.submodules = tuple(f"{name}/" for name, file in self.tracked.items() if mode(file) == SUBMODULE)

    @cached_property
    def changed(self) -> Files:
        """A file that a filter stores in another form is among them only if the goal changed it."""
        tracked, before, after, worktree = self.tracked, self.before, self.after, self.worktree
        skipped = by_products(after.keys() - tracked.keys(), before, after, worktree.copied, worktree.from_setup)
        names = [
            n for n in after if after[n] != tracked.get(n) and n not in skipped and not n.startswith(self.submodules)
        ]
        filters = self._filters(names)
        return {n: after[n] for n in names if not (n in filters and n in tracked and after[n] == before.get(n))}

    @cached_property
    def gone(self) -> list[str]:
        """A sparse checkout never had those outside its cone."""
        had = self.before if self.worktree.is_sparse else self.tracked
        return [n for n in self.tracked if n in had and n not in self.after and f"{n}/" not in self.submodules]

    @cached_property
    def paths(self) -> set[str]:
        """Of the commit."""
        return {*self.tracked, *self.changed}.difference(self.gone)

    def faults(self) -> Iterator[Fault]:
        if inside := [each.path for each in compare(self.before, self.after) if each.path.startswith(self.submodules)]:
            yield Fault(f"A commit cannot hold edits inside a submodule. Undo them: {printable(listing(inside))}.")
        secrets, filters, too_large = fitness.secrets_of(self._private_files()), self._filters(list(self.changed)), []
        for path, file in self.changed.items():
            if (content := self.project.content(path, file)) is None:
                is_new = filters.get(path) != "lfs" and (file != self.before.get(path) or path not in self.tracked)
                too_large += [printable(path)] * is_new
            elif mode(file) == disk.LINK and content.startswith(bytes(Path(self.worktree.path))):
                yield Fault(f"{printable(path)} is a link into this very folder. Make it relative.")
            elif "crypt" not in filters.get(path, ""):
                found = fitness.leaks(printable(path), content[:_LARGEST_SEARCHED].decode(errors="replace"), secrets)
                yield from (fault for string, fault in islice(found, 20) if not self._has_already(string))
        new = map(printable, self.changed.keys() - self.tracked.keys())
        yield from fitness.refused_by_forges(new, [*map(printable, self.paths)], too_large)

    def write_tree(self, theirs: Git | None = None) -> str:
        """As git would add it: through the user's filters, and with submodules as links."""
        with tempfile.TemporaryDirectory(dir=self.project.store) as scratch:
            files, filters, written = Path(scratch, "files"), self._filters(list(self.changed)), []
            files.mkdir()
            for name, file in self.changed.items():
                if (content := self.project.content(name, file)) is not None:
                    disk.write(files / name, mode(file), content)
                elif filters.get(name) == "lfs" and not disk.obstacle(self.project.top, name):
                    (files / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(self.project.top / name, files / name, follow_symlinks=False)
                else:
                    continue
                written.append(name)
            unread = tuple(f"{name}/" for name in self.changed.keys() - written)  # It may stand for a folder.
            git = own_repository.over(theirs or self.worktree.git, files, Path(scratch, "index"))
            git.run("read-tree", self.worktree.tree)
            git.feed(
                "update-index", "--force-remove", paths=[name for name in self.gone if not name.startswith(unread)]
            )
            git.feed("update-index", "--add", "--replace", paths=written)
            return git.run("write-tree", "--missing-ok").strip()

    def patch(self) -> bytes:
        """It may not be fit to push, so its contents stay out of their repository."""
        with tempfile.TemporaryDirectory(dir=self.project.store) as scratch:
            git = self.worktree.git
            places = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(_objects(git))}
            git = replace(git, variables={**git.variables, **places})
            return git.output("diff-tree", "--patch", "--binary", self.worktree.tree, self.write_tree(git))

    def _filters(self, paths: list[str]) -> dict[str, str]:
        if not paths:
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            git = own_repository.over(self.worktree.git, self.project.top, Path(scratch, "index"))
            fields = git.run("check-attr", "-z", "--stdin", "filter", stdin="\0".join(paths)).split("\0")
        return {
            path: name
            for path, name in zip(fields[::3], fields[2::3], strict=False)
            if name not in ("unspecified", "unset")
        }

    def _private_files(self) -> dict[str, str]:
        """Those that were copied, and the checkout's own files of variables, which the model can read."""
        if not (checkout := self.worktree.checkout):
            return {}
        names = [
            name for name in self.worktree.copied if not is_instruction(name) and not is_tool_cache(Path(name).name)
        ]
        found = [
            file
            for name in names
            for file in (Path(checkout, name), *islice(Path(checkout, name).rglob("*"), _MOST_PRIVATE_FILES))
        ]
        found += (file for folder in {".", self.worktree.folder} for file in Path(checkout, folder).glob(".env*"))
        small = (file for file in found if file.is_file() and file.stat().st_size <= _LARGEST_SEARCHED)
        return {printable(str(file.relative_to(checkout))): disk.text_or_nothing(file) for file in small}

    def _has_already(self, string: str) -> bool:
        """Then it is no secret, or none of this goal's making."""
        line = max(string.splitlines(), key=len)
        with suppress(FilesError):
            return bool(
                self.worktree.git.run("grep", "-lF", "-f", "-", self.worktree.tree, stdin=line, may_find_nothing=True)
            )
        return False


def own_messages(worktree: Worktree) -> list[str]:
    """Of the commits that the model made, oldest first."""
    git = Git(Path(worktree.path))
    with suppress(FilesError):
        made = git.run("rev-list", "--reverse", "--max-count=20", "HEAD", "--not", *worktree.parents).split()
        return [git.run("cat-file", "commit", commit).partition("\n\n")[2] for commit in made]
    return []


def _objects(git: Git) -> Path:
    return Path(git.run("rev-parse", "--path-format=absolute", "--git-path", "objects").strip())
