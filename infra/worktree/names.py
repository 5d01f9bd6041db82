"""What a repository's work tree holds, from one walk by git."""

import re
from pathlib import Path
from typing import NamedTuple

from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.packed_names import unpack

_FIRST_TRACKED = re.compile(rb"\0[^?]|\0\Z")  # The records of the others come first, and begin with "?".
_TAG = re.compile(rb"\0. ")
_MOST_NAMED = 200  # With more folders than that, another whole walk is quicker.


class Names(NamedTuple):
    """A nested repository is one name."""

    tracked: bytes  # Even if gone. Packed.
    untracked: set[str]  # Those that are not ignored.
    ignored_folders: list[str]

    def all(self) -> set[str]:
        return unpack(self.tracked) | self.untracked


def names_in(repository: Path) -> Names:
    """A walk with the ignore rules would give one of the two, so it goes without, and enters no untracked folder."""
    git = Git(repository)
    records = b"\0" + git.output("ls-files", "-z", "-t", "--cached", "--others", "--directory")
    split = next(_FIRST_TRACKED.finditer(records)).start()
    untracked, kept = unpack(_without_tags(records[: split + 1])), set[str]()
    matched = git.ignored(name.removesuffix("/") for name in untracked) if untracked else set()
    ignored = [name for name in untracked if name.removesuffix("/") in matched]
    new = untracked.difference(ignored)
    folders = {name for name in new if name.endswith("/")}
    if folders:
        # With a name at the top among them, git keeps the whole index, which says what is a nested repository.
        named = [f":(literal){name}" for name in (".git", *folders)] if len(folders) <= _MOST_NAMED else []
        others = ("ls-files", "--others", "--exclude-standard")
        kept.update(git.records(*others, "--", *named))
        ignored += git.records(*others, "--ignored", "--directory", "--", *named)
    kept |= new - folders
    return Names(_without_tags(records[split:]), kept, sorted({name for name in ignored if name.endswith("/")}))


def _without_tags(records: bytes) -> bytes:
    """`records` has a NUL before its first one too."""
    return _TAG.sub(b"\0", records)[1:]
