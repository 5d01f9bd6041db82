"""Contents, kept under their hash in the goal's store. It is git's hash, so that a commit can supply them too."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.infra.worktree.disk import make_private_folder
from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.git import Git


def hash_of(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


@dataclass(frozen=True)
class Vault:
    database: sqlite3.Connection
    cwd: Path
    store: Path

    def keep(self, data: bytes) -> str:
        key = hash_of(data)
        if self.get(key) != data:
            self.put(key, data)
        return key

    def content(self, key: str) -> bytes | None:
        """None if it is gone, or is no longer what the hash says."""
        data = self.get(key)
        if data is None and len(key) == 40 and key.isalnum():
            with suppress(WorkTreeError):
                data = os.fsencode(Git(self.cwd).run("cat-file", "blob", key))
        return data if data is not None and hash_of(data) == key else None

    def put(self, key: str, data: bytes) -> None:
        self.database.execute("REPLACE INTO contents VALUES (?, ?)", (key, zlib.compress(data, 1)))

    def get(self, key: str) -> bytes | None:
        row = self.database.execute("SELECT data FROM contents WHERE key = ?", (key,)).fetchone()
        with suppress(zlib.error):
            return zlib.decompress(row[0]) if row else None
        return None


@contextmanager
def vault_of(store: Path, cwd: Path, *, create: bool = False) -> Iterator[Vault]:
    file = store / "originals.sqlite3"
    if create:
        make_private_folder(store)
    elif not file.exists():
        raise WorkTreeError(f"the record of the original files is gone from {store}")
    try:
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS contents (key TEXT PRIMARY KEY, data BLOB)")
            yield Vault(database, cwd, store)
    except sqlite3.Error as error:
        raise WorkTreeError(f"{file} cannot be used: {error}") from error
