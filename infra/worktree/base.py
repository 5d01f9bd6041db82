"""The last snapshot that went through git's index. Later ones are made from how the files differ from it."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from pi_dogged.infra.worktree.errors import WorkTreeError
from pi_dogged.infra.worktree.sizing import Size


class Base(msgspec.Struct, frozen=True):
    tree: str
    index: bytes  # The checksum of the index that goes with it.
    paths: bytes  # Each ends in a NUL. As bytes, since msgspec refuses names that are not UTF-8.
    unsettled: bytes  # Those that were so new that a second edit could have left the same times.
    owned: str  # The objects that history does not hold, one a line.
    size: Size


def load(store: Path) -> Base | None:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.msgpack.decode((store / "base").read_bytes(), type=Base)
    return None


def save(base: Base, index: Path, store: Path) -> None:
    draft = index.with_name("base")
    draft.write_bytes(msgspec.msgpack.encode(base))
    index.replace(store / "index")
    draft.replace(store / "base")


def checksum(index: Path) -> bytes:
    with index.open("rb") as file:
        file.seek(-20, os.SEEK_END)
        return file.read()


def require_index(base: Base, index: Path) -> None:
    if checksum(index) != base.index:
        raise WorkTreeError("another snapshot has replaced the index")
