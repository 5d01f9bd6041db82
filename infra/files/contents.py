"""The one store of contents, which all goals share.

It holds git's loose objects. So a large project can borrow what its commit holds, git can show the difference
between two trees, and the tree of a folder has the hash that git would give it. A tree may name a file whose
content was not kept.
"""

import fcntl
import hashlib
import os
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk
from pi_dogged.infra.git.command import Git
from pi_dogged.infra.git.own_repository import lay_out

FOLDER = "folder"
SUBMODULE = "submodule"
_GIT_MODES = {"644": b"100644", "755": b"100755", disk.LINK: b"120000", FOLDER: b"40000", SUBMODULE: b"160000"}
_MODES = {git: ours for ours, git in _GIT_MODES.items()}

Files = dict[str, str]  # Path → "mode:hash".


class Difference(NamedTuple):
    path: str
    old: str | None  # As in `Files`.
    new: str | None

    @property
    def how(self) -> Literal["changed", "deleted", "added"]:
        return "added" if not self.old else "changed" if self.new else "deleted"


def mode(file: str) -> str:
    return file.partition(":")[0]


def key(file: str) -> str:
    return file.partition(":")[2]


@dataclass
class Contents:
    folder: Path
    object_format: str = "sha1"
    borrowed: Sequence[Path] = ()  # Other folders of objects.
    _stack: ExitStack = field(default_factory=ExitStack)

    @contextmanager
    def in_use(self, lock: int = fcntl.LOCK_SH) -> Iterator["Contents"]:
        """Nothing is swept away meanwhile."""
        disk.make_private_folder(self.folder / "objects")
        with (self.folder / "lock").open("a") as file, self._stack:
            fcntl.flock(file, lock)
            yield self

    def hash(self, content: bytes, kind: str = "blob") -> str:
        return hashlib.new(self.object_format, _header(kind, content) + content, usedforsecurity=False).hexdigest()

    def put(self, content: bytes, kind: str = "blob", *, verify: bool = False) -> str:
        """With `verify`, a copy that a power cut has damaged is replaced."""
        found = self.hash(content, kind)
        if not (self._loose(found) == content if verify else self.holds(found)):
            disk.write(Path(self._path(found)), "644", zlib.compress(_header(kind, content) + content, 1))
        return found

    def holds(self, wanted: str) -> bool:
        return os.path.exists(self._path(wanted))  # noqa: PTH110 (it is called for every file)

    def get(self, wanted: str, kind: str = "blob") -> bytes | None:
        """None if it was not kept, is gone, or is no longer what its hash says."""
        for read in (self._loose, self._from_git) if wanted.isalnum() else ():
            if (content := read(wanted)) is not None and self.hash(content, kind) == wanted:
                return content
        return None

    def put_folder(self, entries: Mapping[str, str]) -> str:
        rows = sorted(
            (os.fsencode(name), _GIT_MODES[mode(entry)], bytes.fromhex(key(entry))) for name, entry in entries.items()
        )
        rows.sort(key=lambda row: row[0] + b"/" * (row[1] == _GIT_MODES[FOLDER]))
        return self.put(b"".join(b"%s %s\0%s" % (kind, name, raw) for name, kind, raw in rows), "tree")

    def put_tree(self, files: Mapping[str, str]) -> str:
        here, below = {}, defaultdict[str, Files](dict)
        for path, file in files.items():
            name, slash, rest = path.partition("/")
            if slash:
                below[name][rest] = file
            else:
                here[name] = file
        return self.put_folder(here | {name: f"{FOLDER}:{self.put_tree(inner)}" for name, inner in below.items()})

    def folder_of(self, tree: str) -> Files:
        """By name."""
        if (content := self.get(tree, "tree")) is None:
            raise FilesError(f"the tree {tree[:12]} is gone or damaged")
        entries, start = {}, 0
        while start < len(content):
            end = content.index(b"\0", start)
            kind, _, name = content[start:end].partition(b" ")
            start = end + 1 + len(tree) // 2
            if b"/" in name or name.lower() in (b"", b".", b"..", b".git"):
                raise FilesError(f"the tree {tree[:12]} holds the name {os.fsdecode(name)!r}")
            entries[os.fsdecode(name)] = f"{_MODES.get(kind, '644')}:{content[end + 1 : start].hex()}"
        return entries

    def files(self, tree: str) -> Files:
        return {each.path: each.new for each in self.differences(None, tree) if each.new}

    def differences(self, old: str | None, new: str | None, prefix: str = "") -> Iterator[Difference]:
        """It costs what differs, whatever the size of the trees."""
        if old == new:
            return
        before, after = (self.folder_of(tree) if tree else {} for tree in (old, new))
        for name in sorted(before.keys() | after.keys()):
            if (sides := (before.get(name), after.get(name)))[0] == sides[1]:
                continue
            trees = [key(side) if side and mode(side) == FOLDER else None for side in sides]
            files = [None if tree else side for side, tree in zip(sides, trees, strict=True)]
            if any(files):
                yield Difference(prefix + name, files[0], files[1])
            yield from self.differences(trees[0], trees[1], f"{prefix}{name}/")

    @cached_property
    def git(self) -> Git:
        """It reads the store, and has no configuration of the user's that could come between it and the bytes."""
        git_dir = Path(self._stack.enter_context(TemporaryDirectory(prefix="dogged-git-")))
        lay_out(git_dir, self.object_format)
        variables = {
            "GIT_DIR": str(git_dir),
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(_quoted(each) for each in self.borrowed if each.is_dir()),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
        }
        return Git(git_dir, variables)

    def unused(self, trees: Iterable[str]) -> list[Path]:
        """The objects that none of these trees needs."""
        needed, pending = set[str](), list(trees)
        while pending:
            if (tree := pending.pop()) not in needed:
                needed.add(tree)
                with suppress(FilesError):
                    store = Contents(self.folder, "sha1" if len(tree) == 40 else "sha256")
                    for entry in store.folder_of(tree).values():
                        (pending.append if mode(entry) == FOLDER else needed.add)(key(entry))
        return [file for file in self.folder.glob("objects/*/*") if file.parent.name + file.name not in needed]

    def _path(self, wanted: str) -> str:
        return f"{self.folder}/objects/{wanted[:2]}/{wanted[2:]}"

    def _loose(self, wanted: str) -> bytes | None:
        with suppress(OSError, zlib.error):
            return zlib.decompress(disk.content_of(self._path(wanted), "644")).partition(b"\0")[2]
        return None

    def _from_git(self, wanted: str) -> bytes | None:
        if not self.borrowed:
            return None
        asked, answers = self._reader.stdin, self._reader.stdout
        assert asked
        assert answers
        asked.write(f"{wanted}\n".encode())
        asked.flush()
        size = answers.readline().split()[2:]
        return answers.read(int(size[0]) + 1)[:-1] if size else None

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        return self._stack.enter_context(self.git.start("cat-file", "--batch"))


def _header(kind: str, content: bytes) -> bytes:
    return f"{kind} {len(content)}\0".encode()


def _quoted(path: Path) -> str:
    """In quotes, a colon does not end the path."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
