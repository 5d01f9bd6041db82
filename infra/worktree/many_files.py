"""A quick guess at a repository's size. It starts no process, since the first request waits for it."""

from contextlib import suppress
from pathlib import Path

from pi_dogged.infra.worktree.disk import open_regular, text_or_nothing

MANY = 2_000


def has_many_files(cwd: Path) -> bool:
    for folder in (cwd, *cwd.parents):
        linked = text_or_nothing(folder / ".git").removeprefix("gitdir: ").strip()
        with suppress(OSError, ValueError), open_regular(folder / (linked or ".git") / "index") as index:
            return int.from_bytes(index.read(12)[8:]) >= MANY  # After the signature and the version.
    return False
