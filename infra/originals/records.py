"""A record of the files, kept under an id that vouches for it. Paths are relative to the session's folder."""

import json
from pathlib import Path

import msgspec

from pi_dogged.infra.originals.vault import Vault
from pi_dogged.infra.worktree.errors import WorkTreeError

LINK = "link"


class Scope(msgspec.Struct, frozen=True):
    """Which files count. It is settled when a goal starts, so that no later ignore rule hides anything."""

    depth: int  # Of the session's folder, below the top of what is recorded.
    gitignores: dict[str, str] = {}
    excludes: str = ""
    also: tuple[str, ...] = ()  # Ignored, but tracked or test data.

    def top(self, cwd: Path) -> Path:
        return (cwd, *cwd.parents)[min(self.depth, len(cwd.parents))]


class Record(msgspec.Struct, frozen=True):
    scope: Scope
    files: dict[str, str]  # Path → "mode:hash", where the mode is octal, or LINK.
    by_products: tuple[str, ...] = ()
    user_edited: tuple[str, ...] = ()


def save(record: Record, vault: Vault) -> str:
    # The standard library's JSON, since msgspec refuses file names that are not UTF-8.
    return vault.keep(json.dumps(record, default=msgspec.structs.asdict, sort_keys=True).encode())


def load(record_id: str, vault: Vault) -> Record:
    if (data := vault.content(record_id)) is None:
        raise WorkTreeError("the record of the original files is gone or damaged")
    found = json.loads(data)
    scope = Scope(**found["scope"] | {"also": tuple(found["scope"]["also"])})
    return Record(scope, found["files"], tuple(found["by_products"]), tuple(found["user_edited"]))


def content(files: dict[str, str], path: str, vault: Vault) -> bytes | None:
    """Empty if there is no such file, and None if it was not kept."""
    return vault.content(files[path].partition(":")[2]) if path in files else b""


def as_text(data: bytes) -> str:
    return "" if b"\0" in data[:8000] else data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
