"""Makes a tree from another and a few changes. Git would read and write a whole index for that."""

import hashlib
import os
import re
import stat
import tempfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.domain.originals.by_products import folders_of
from pi_dogged.infra.worktree.disk import open_regular
from pi_dogged.infra.worktree.git import Git
from pi_dogged.infra.worktree.listing import ListedFile, Listing

MOST_FILES = 200
_MOST_BYTES = 8_000_000
_FOLDER = "40000"
_GIT_MAY_REFUSE = re.compile(rb"(?i)(^|/)\.git(modules)?(/|$)")

_Entry = tuple[str, str]  # A mode and an object.


def can_graft(changes: Listing) -> bool:
    return (
        len(changes.unread) + len(changes.gone) <= MOST_FILES
        and sum(file.size for file in changes.unread) <= _MOST_BYTES
        and not any(_GIT_MAY_REFUSE.search(file.path.encode("ascii", "ignore")) for file in changes.unread)
    )


@dataclass(frozen=True)
class Grafter:
    """Whatever it makes goes into `objects`, even if the repository has it, since that may not last."""

    git: Git
    objects: Path
    object_format: str

    def graft(self, tree: str, changes: Listing) -> str:
        touched = folders_of([*changes.gone, *(file.path for file in changes.unread)])
        folders = self._entries(tree, touched)
        for path in changes.gone:
            folder, name = _split(path)
            folders[folder].pop(name, None)
        for file in changes.unread:
            folder, name = _split(file.path)
            folders[folder][name] = self._blob(file, folders[folder].get(name))
        for path in sorted(touched, reverse=True):  # Each before the one that holds it.
            folder, name = _split(path[:-1])
            if folders[path]:
                folders[folder][name] = _FOLDER, self._tree(folders[path], folders[folder].get(name))
            elif folders[folder].get(name, ("",))[0] == _FOLDER:  # Or else a file has taken its place.
                del folders[folder][name]
        return self._tree(folders[""], (_FOLDER, tree))

    def _entries(self, tree: str, folders: set[str]) -> defaultdict[str, dict[str, _Entry]]:
        found = defaultdict[str, dict[str, _Entry]](dict)
        for record in self.git.records("ls-tree", "-t", tree, "--", ".", *(f":(literal){each}" for each in folders)):
            details, _, path = record.partition("\t")
            (mode, _, key), (folder, name) = details.split(), _split(path)
            found[folder][name] = mode.lstrip("0"), key
        return found

    def _blob(self, file: ListedFile, before: _Entry | None) -> _Entry:
        path = f"{self.git.folder}/{file.path}"
        if stat.S_ISLNK(file.mode):
            return "120000", self._write(b"blob", os.readlink(os.fsencode(path)), before)  # noqa: PTH115
        with open_regular(path) as stream:
            return "100755" if file.mode & stat.S_IXUSR else "100644", self._write(b"blob", stream.read(), before)

    def _tree(self, entries: dict[str, _Entry], before: _Entry | None) -> str:
        rows = sorted(
            (os.fsencode(f"{name}/" if mode == _FOLDER else name), os.fsencode(f"{mode} {name}\0") + bytes.fromhex(key))
            for name, (mode, key) in entries.items()
        )
        return self._write(b"tree", b"".join(row for _, row in rows), before)

    def _write(self, kind: bytes, content: bytes, before: _Entry | None) -> str:
        data = b"%s %d\0%s" % (kind, len(content), content)
        key = hashlib.new(self.object_format, data, usedforsecurity=False).hexdigest()
        file = self.objects / key[:2] / key[2:]
        if not (before and before[1] == key) and not file.exists():
            file.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=file.parent, prefix="tmp_obj_", delete=False) as draft:
                draft.write(zlib.compress(data, 1))
            Path(draft.name).replace(file)
        return key


def _split(path: str) -> tuple[str, str]:
    folder, slash, name = path.rpartition("/")
    return folder + slash, name
