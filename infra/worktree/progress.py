"""A digest of the files that no checkpoint holds, which tells whether the model changed any of them.

Outside a repository, that is all of them. Inside one, it is those of the repositories that it ignores.
"""

import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.files.tool_caches import is_tool_cache
from pi_dogged.infra.worktree.budget import Budget
from pi_dogged.infra.worktree.errors import failures_explained
from pi_dogged.infra.worktree.fingerprints import fingerprints
from pi_dogged.infra.worktree.git import find_repository
from pi_dogged.infra.worktree.ignores import IgnoreRules
from pi_dogged.infra.worktree.manifests import short_hash
from pi_dogged.infra.worktree.names import names_in

SECONDS = 1  # It is taken twice in each iteration, in whatever folder that is.
MOST_FILES_READ = 500
MOST_BYTES_READ = 20_000_000
_MOST_SEARCHED = 300  # Folders in an ignored one, nearest first. Build output has thousands, and no repository.


@failures_explained()
def digest(cwd: Path, *, has_checkpoint: bool, ours: Collection[Path] = (), ignored: list[str] | None = None) -> str:
    """Empty if there are no such files. Raises if they are too many to look at.

    `ignored` are the repository's ignored folders, if a snapshot has just found them.
    """
    cwd = cwd.resolve(strict=True)
    if has_checkpoint and ignored is None:
        root = find_repository(cwd).root
        ignored = [f"{root}/{folder}" for folder in names_in(root).ignored_folders]
    search = _Search(Budget(SECONDS), {str(folder.resolve()) for folder in ours})
    if has_checkpoint:
        folders = (Path(path) for path in ignored or () if not is_tool_cache(path[:-1].rpartition("/")[2]))
        files = [file for folder in folders for file in search.files_of_repositories(folder)]
    else:
        files = list(search.files(cwd))
    statuses = {}
    for file in files:
        with suppress(FileNotFoundError):
            statuses[file] = os.lstat(file)
    if not statuses:
        return ""
    if len(statuses) <= MOST_FILES_READ and sum(each.st_size for each in statuses.values()) <= MOST_BYTES_READ:
        return short_hash(fingerprints(cwd, statuses, search.budget), 20)
    # By times and sizes, a file that was written again unchanged counts as changed. That errs towards going on.
    return short_hash({file: (each.st_size, each.st_ctime_ns) for file, each in statuses.items()}, 20)


@dataclass
class _Search:
    budget: Budget
    passed_over: set[str]  # Our own folders, and the repositories that were already found.

    def files(self, top: Path) -> Iterator[str]:
        """Those that no .gitignore under `top` hides, and those of the repositories that one does hide."""
        self.passed_over.add(str(top))
        rules, pending = IgnoreRules.none(), [""]
        while pending:
            prefix = pending.pop()
            rules.read(top, prefix)
            for entry in self._entries(top / prefix):
                is_folder = entry.is_dir(follow_symlinks=False)
                is_ignored = rules.ignore(prefix + entry.name, is_folder)
                if not is_ignored and is_folder:
                    pending.append(f"{prefix}{entry.name}/")
                elif not is_ignored:
                    yield entry.path
                if (is_ignored and is_folder) or entry.is_symlink():
                    yield from self.files_of_repositories(Path(os.path.realpath(entry)))

    def files_of_repositories(self, folder: Path) -> Iterator[str]:
        pending = deque([folder])
        for _ in range(_MOST_SEARCHED):
            if not pending:
                return
            folder = pending.popleft()
            if str(folder) in self.passed_over or is_tool_cache(folder.name):
                continue
            if os.path.lexists(folder / ".git"):
                yield from self.files(folder)
            else:
                found = (entry.path for entry in self._entries(folder) if entry.is_dir(follow_symlinks=False))
                pending += map(Path, sorted(found))

    def _entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                self.budget.visit_entry()
                if not is_tool_cache(entry.name) and entry.path not in self.passed_over:
                    yield entry
