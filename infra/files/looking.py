"""A look at a folder: the tree of the files that a policy takes. Only what changed since the last look is read.

No single file can make it fail. One that is too large or unreadable is known by its size and times, and when
there is too much that is new, the largest batch of it is hashed and not kept.
"""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from pi_dogged.domain.originals import roles
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk, states
from pi_dogged.infra.files.contents import FOLDER, Contents, key
from pi_dogged.infra.files.states import FolderState, View
from pi_dogged.infra.files.walk import Entry, Walker

MOST_FILES = 300_000
LARGEST_FILE = 100_000_000
MOST_READ = 4_000_000_000
MOST_KEPT = 200_000_000  # For one look, as it fills the disk.
_BLOCK = 4096
_BORROW_OVER = 8_000_000  # A small project is copied whole, so that it does not depend on its repository.
_QUICK_OVER = 100  # Folders.


@dataclass(frozen=True)
class Policy:
    name: str
    takes: Callable[[Entry], object]  # A file, or a folder to enter.
    key: str = ""  # It differs whenever `takes` might.
    keeps: bool = False  # The contents too.
    borrows: Callable[[], Collection[str]] = frozenset  # The hashes of contents that need no keeping.
    most_read: int = MOST_READ
    most_files: int = MOST_FILES


@dataclass(frozen=True)
class Look:
    tree: str
    left_out: list[str]  # New files whose contents could not be kept.
    top: str
    folders: dict[bytes, FolderState] = field(repr=False)

    @property
    def newest(self) -> int:
        return max(folder.newest for folder in self.folders.values())

    def paths(self) -> Iterator[str]:
        return (_joined(path, name) for path, folder in self.folders.items() for name in folder.file_names())

    def touched_after(self, ctime: int) -> list[str]:
        """Files that were written, even if with what they held before."""
        found = []
        for path, folder in self.folders.items():
            for name in folder.file_names() if folder.newest > ctime else ():
                with suppress(OSError):
                    if os.lstat(f"{self.top}/{_joined(path, name)}").st_ctime_ns > ctime:
                        found.append(_joined(path, name))
        return sorted(found)

    def hidden(self) -> list[str]:
        return [_joined(path, os.fsdecode(name)) for path, folder in self.folders.items() for name in folder.hidden]

    def empty_folders(self) -> list[str]:
        return [os.fsdecode(path) for path, folder in self.folders.items() if not folder.entry]


class _Unread(NamedTuple):
    path: str
    mode: str
    size: int
    stand_in: str  # For its content, should that not be read.
    files: list[str]  # Those of its folder, and its place among them.
    place: int


def look(walker: Walker, policy: Policy, contents: Contents, *, quick: bool = False) -> Look:
    """A `quick` one may miss an edit if the clock was set back, until the next look that is not."""
    file = states.cache_file(contents.folder, walker.top)
    views = {name: view for name, view in states.load(file).items() if _is_whole(view, contents)}
    looking = _Looking(walker, policy, contents, views)
    found = looking.run(quick=quick)
    if looking.has_learnt:
        complete_until = min(found.newest, states.settled_before(looking.began, found.newest))
        states.save(file, views | {policy.name: View(found.folders, policy.keeps, complete_until)})
    return found


def _is_whole(view: View, contents: Contents) -> bool:
    tree = key(view.folders[b""].entry)
    return len(tree) == len(contents.hash(b"")) and contents.holds(tree)


class _Looking:
    def __init__(self, walker: Walker, policy: Policy, contents: Contents, views: dict[str, View]) -> None:
        self.walker, self.policy, self.contents = walker, policy, contents
        self.last = views.get(policy.name, View())
        self.sources = [view for view in views.values() if view.is_kept or not policy.keeps]
        self.began, self.has_learnt = time.time_ns(), False
        self.changed: dict[bytes, list[str]] = {}  # The files of each folder that is not as it was.
        self.unread: list[_Unread] = []

    def run(self, *, quick: bool) -> Look:
        folders, count, last, top = {}, 0, self.last, self.walker.top
        with ThreadPoolExecutor(1) as pool:
            is_quick = quick and len(last.folders) > _QUICK_OVER
            search = pool.submit(states.folders_with_news, top, last.folders, last.complete_until) if is_quick else None
            for path, folder in self._folders():
                folders[path] = folder
                if (count := count + folder.names.count(0) + bool(folder.names)) > self.policy.most_files:
                    raise FilesError(f"{top} has over {self.policy.most_files:,} files")
            news = search.result() if search else None
        for path, folder in folders.items():
            if news is None or path in news or not folder.is_settled:
                self._stat_files(path, folder)
        left_out = self._read()
        for path, folder in reversed(folders.items()):  # Each before the one that holds it.
            self._put_folder(path, folder, folders)
        return Look(key(folders[b""].entry), left_out, str(self.walker.top), folders)

    def _folders(self) -> Iterator[tuple[bytes, FolderState]]:
        pending, top = [(b"", Entry(), self.policy.key)], bytes(self.walker.top)
        for path, entry, rules in pending:
            known, stamp = self.last.folders.get(path), 0
            with suppress(OSError):
                stamp = states.stamp(os.lstat(top + b"/" + path), self.began)
            has_same_names = known and stamp and known.stamp == stamp
            if (not has_same_names or (known and known.has_gitignore)) and (own := self.walker.read_rules(entry)):
                rules = hashlib.sha256(os.fsencode(f"{rules}\0{entry.path}\0{own}")).hexdigest()[:16]
            folder = known if known and has_same_names and known.rules == rules else self._list(entry, stamp, rules)
            yield path, folder
            for name, ignored, made_as in folder.folders:
                inner = path + b"/" + name if path else name
                pending.append((inner, Entry(os.fsdecode(inner), "folder", ignored, made_as), rules))

    def _list(self, folder: Entry, stamp: int, rules: str) -> FolderState:
        self.has_learnt, entries, names = True, [], []
        is_locked = bool(folder.path) and not os.access(f"{self.walker.top}/{folder.path}", os.R_OK | os.X_OK)
        with suppress(*[OSError] if folder.path else []):  # It may have gone just now.
            entries = [] if is_locked else self.walker.entries(folder)
        state = FolderState(stamp, rules, any(each.name == ".gitignore" for each in entries), [], [], b"", is_locked)
        for each in entries:
            is_taken = each.kind != "other" and self.policy.takes(each)
            if is_taken and each.kind == "folder":
                state.folders.append((os.fsencode(each.name), each.ignored, each.made_as))
            elif is_taken:
                names.append(each.name)
            if not each.made_as and (each.kind == "link" or (each.kind == "folder" and not is_taken)):
                state.hidden.append(os.fsencode(each.name))
        state.names = os.fsencode("\0".join(names))
        return state

    def _stat_files(self, path: bytes, folder: FolderState) -> None:
        found, prefix = {}, f"{self.walker.top}/{_joined(path, '')}"
        for name in folder.file_names():
            with suppress(OSError):
                found[name] = os.lstat(prefix + name)
        stamps = [states.stamp(status, self.began) for status in found.values()]
        if folder.is_settled and states.pack(stamps) == folder.stamps:
            return
        known: dict[tuple[str, int], str] = {}
        for view in self.sources:
            known |= view.folders[path].by_stamp() if path in view.folders else {}
        files = self.changed[path] = []
        for (name, status), stamp in zip(found.items(), stamps, strict=True):
            files.append(known.get((name, stamp), "") if stamp else "")
            if not files[-1]:
                # A copy keeps the size and the mtime, and so is known for one.
                stand_in = f"unread {status.st_size} {status.st_mtime_ns} {self.policy.keeps and status.st_ctime_ns}"
                unread = _Unread(_joined(path, name), disk.mode_of(status), status.st_size, stand_in, files, len(files))
                self.unread.append(unread)
        folder.names, folder.stamps, folder.is_settled = os.fsencode("\0".join(found)), states.pack(stamps), all(stamps)
        folder.newest = max((status.st_ctime_ns for status in found.values()), default=0)
        self.has_learnt = True

    def _read(self) -> list[str]:
        is_large = sum(file.size + _BLOCK for file in self.unread) > _BORROW_OVER
        # Later, the commit may be the model's, which a reset would take away.
        borrowed = self.policy.borrows() if self.policy.keeps and is_large and not self.sources else ()
        batches = Counter(file.path.partition("/")[0] for file in self.unread)
        self.unread.sort(key=lambda file: (batches[file.path.partition("/")[0]], file.size))
        to_read, to_keep, left_out = self.policy.most_read, MOST_KEPT, []
        for file in self.unread:
            content = None
            if file.size <= min(LARGEST_FILE, to_read):
                with suppress(OSError):
                    content = disk.content_of(f"{self.walker.top}/{file.path}", file.mode)
                    to_read -= len(content)
            found = self.contents.hash(file.stand_in.encode() if content is None else content)
            file.files[file.place - 1] = f"{file.mode}:{found}"
            if not self.policy.keeps or found in borrowed or self.contents.holds(found):
                continue
            if content is not None and (file.size + _BLOCK <= to_keep or roles.has_test_name(file.path)):
                self.contents.put(content)
                to_keep -= file.size + _BLOCK
            else:
                left_out.append(file.path)
        return sorted(left_out)

    def _put_folder(self, path: bytes, folder: FolderState, folders: dict[bytes, FolderState]) -> None:
        below = [folders[path + b"/" + name if path else name].entry for name, _, _ in folder.folders]
        if path in self.changed:
            folder.files = " ".join(self.changed[path]).encode()
        elif below == folder.below:
            return
        entries = dict(zip(folder.file_names(), folder.files.decode().split(), strict=True))
        entries |= {
            os.fsdecode(name): entry for (name, _, _), entry in zip(folder.folders, below, strict=True) if entry
        }
        folder.below, folder.entry = below, ""
        if folder.is_locked:  # Like a file that cannot be read, so that what it hides is not taken for deleted.
            folder.entry = f"644:{self.contents.hash(b'unread')}"
        elif entries or not path:
            folder.entry = f"{FOLDER}:{self.contents.put_folder(entries)}"


def _joined(folder: bytes, name: str) -> str:
    return f"{os.fsdecode(folder)}/{name}" if folder else name
