"""What a repository's work tree holds, from one walk by git."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pi_dogged.infra.worktree.git import Git

_FIRST_TRACKED = re.compile(r"(?<![^\0])[^?]")  # The records of the others come first, and begin with "?".
_MOST_NAMED = 200  # With more folders than that, another whole walk is quicker.


class Names(NamedTuple):
    kept: frozenset[str]  # Tracked, even if gone, or not ignored. A nested repository is one name.
    ignored_folders: list[str]


def names_in(repository: Path) -> Names:
    """A walk with the ignore rules would give one of the two, so it goes without, and enters no untracked folder."""
    git = Git(repository)
    records = git.run("ls-files", "-z", "-t", "--cached", "--others", "--directory")
    split = found.start() if (found := _FIRST_TRACKED.search(records)) else len(records)
    untracked, kept = [record[2:] for record in records[:split].split("\0")[:-1]], set[str]()
    matched = git.ignored(name.removesuffix("/") for name in untracked) if untracked else set()
    ignored = [name for name in untracked if name.removesuffix("/") in matched]
    new = {*untracked}.difference(ignored)
    folders = {name for name in new if name.endswith("/")}
    if folders:
        # With a name at the top among them, git keeps the whole index, which says what is a nested repository.
        named = [f":(literal){name}" for name in (".git", *folders)] if len(folders) <= _MOST_NAMED else []
        others = ("ls-files", "--others", "--exclude-standard")
        kept.update(git.records(*others, "--", *named))
        ignored += git.records(*others, "--ignored", "--directory", "--", *named)
    kept |= new - folders
    tracked = _tracked(records[split:])
    return Names(tracked | kept if kept else tracked, sorted({name for name in ignored if name.endswith("/")}))


@lru_cache(maxsize=1)  # Most looks find the same ones, and splitting them costs a third as much as git's walk.
def _tracked(records: str) -> frozenset[str]:
    return frozenset(record[2:] for record in records.split("\0")[:-1])
