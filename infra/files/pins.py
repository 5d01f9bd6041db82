"""Pins the files that globs select, and later says which of them changed.

This is the strictest of the policies: it follows symlinks, and reads every file each time.
"""

import base64
import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pi_dogged.domain.files.changes import Change, compare
from pi_dogged.domain.files.versions import folders_of
from pi_dogged.infra.errors import FilesError, failures_explained, printable
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.globs import Selection, select
from pi_dogged.infra.files.ignores import IgnoreRules
from pi_dogged.infra.files.walk import Entry, Walker
from pi_dogged.infra.git.command import Git, find_repository

SECONDS = 30
MOST_ENTRIES = 200_000
MOST_FILES = 50_000
MOST_MEGABYTES = 500
_HEADROOM = 2  # What could just be pinned must still be comparable after the project has grown.


class Pinned(NamedTuple):
    id: str
    files: int


@dataclass(frozen=True)
class _Manifest:
    files: dict[str, str]
    rules: IgnoreRules

    @property
    def id(self) -> list[str]:
        """A hash of each part, so that each can be recognised by itself once the manifest is gone."""
        rules = self.rules
        return [short_hash(self.files, 12), short_hash([rules.cwd, rules.gitignores], 6), short_hash(rules.excludes, 6)]


@failures_explained()
def pin(cwd: Path, globs: Sequence[str], store: Path) -> Pinned:
    """Records the matching files, and the ignore rules of this moment, in a manifest under `store`."""
    manifest = _survey(cwd, globs, store)
    pinned = Pinned("-".join(manifest.id), len(manifest.files))
    disk.make_private_folder(store)
    # The standard library's JSON, since msgspec refuses file names that are not UTF-8.
    record = json.dumps({"files": manifest.files, "rules": vars(manifest.rules)})
    disk.write(store / f"pins-{pinned.id}.json", "644", record.encode())
    return pinned


@failures_explained()
def changes(cwd: Path, globs: Sequence[str], pinned_id: str, store: Path) -> list[Change]:
    """What was changed, deleted or added since `pin`. Only the ignore rules as pinned excuse a new file."""
    parts = pinned_id.split("-")
    is_ours = len(parts) == 3 and all(map(str.isalnum, parts))
    if is_ours and (pinned := _load(store / f"pins-{pinned_id}.json")) and pinned.id == parts:
        now = _survey(cwd, globs, store, pinned.rules, pinned.files, _HEADROOM)
        return [Change(printable(each.path), each.how) for each in compare(pinned.files, now.files)]
    if is_ours and _still_the_same(cwd, globs, store, parts):
        return []
    raise FilesError("the files differ from those pinned, and the list of pinned files is gone")


@failures_explained()
def fingerprints(cwd: Path, globs: Sequence[str]) -> dict[str, str]:
    """Of the files that `pin` would record."""
    return _survey(cwd, globs).files


def matching(walker: Walker, selection: Selection, tracked: Collection[str] = ()) -> Iterator[str]:
    """In no order, and some perhaps twice. No folder is entered that cannot hold one."""
    top, counted = walker.top, {*tracked, *folders_of(tracked)}
    wanted_folders, followed = set[str](), dict[str, Path]()

    def counts(entry: Entry) -> bool:
        is_hidden = entry.ignored and entry.path not in counted and entry.prefix not in counted
        return not is_hidden and entry.made_as not in ("cache", "environment")

    def opens(entry: Entry) -> bool:
        return entry.kind == "folder" or (entry.kind == "link" and os.path.isdir(top / entry.path))  # noqa: PTH112

    def is_wanted(entry: Entry) -> bool:
        in_wanted = entry.path in wanted_folders or entry.path.rpartition("/")[0] in wanted_folders
        return in_wanted or selection.wanted.match(entry.path, opens(entry))

    def enters(entry: Entry) -> bool:
        leads = selection.spelled_out if entry.kind == "link" else selection.on_the_way
        if not (counts(entry) and opens(entry)):
            return False
        if is_wanted(entry):
            wanted_folders.add(entry.path)
        elif not leads.match(entry.path, is_folder=True):
            return False
        if entry.kind == "link":  # Not back to where the walk has come from.
            behind = [followed[each] for each in folders_of([entry.path]) if each in followed]
            followed[entry.prefix] = target = (top / entry.path).resolve()
            return not any(each.is_relative_to(target) for each in (top, (top / entry.path).parent.resolve(), *behind))
        return True

    # A file that a glob gives by its very path counts even if it is ignored or in a cache.
    yield from (path for path in selection.named_files if os.path.isfile(f"{top}/{path}"))  # noqa: PTH113
    yield from (each.path for each in walker.walk(enters) if each.kind != "folder" and counts(each) and is_wanted(each))


def short_hash(value: object, length: int) -> str:
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
    return base64.b32encode(digest).decode().lower()[:length]


def _survey(
    cwd: Path,
    globs: Sequence[str],
    store: Path | None = None,
    rules: IgnoreRules | None = None,
    also: Iterable[str] = (),
    headroom: int = 1,
) -> _Manifest:
    """By the present ignore rules, unless others are given."""
    cwd, selection, present, tracked = cwd.resolve(strict=True), select(tuple(globs)), IgnoreRules.none(), []
    with suppress(FilesError):  # With no git to ask, the project's own .gitignore files still show the intent.
        if not rules:
            present = IgnoreRules.above(cwd, find_repository(cwd))
            tracked = Git(cwd).records("ls-files", "--recurse-submodules")
    ours = [str(store.resolve())] if store else []
    walker = Walker(cwd, rules or present, not rules, ours, MOST_ENTRIES * headroom, SECONDS * headroom)
    paths = dict.fromkeys([*matching(walker, selection, tracked), *also])
    if len(paths) > MOST_FILES * headroom:
        raise FilesError(f"over {MOST_FILES * headroom:,} files match")
    if sum(_size(cwd / path) for path in paths) > MOST_MEGABYTES * headroom * 1_000_000:
        raise FilesError(f"the matching files hold over {MOST_MEGABYTES * headroom:,} MB")
    files = {}
    for path in paths:
        walker.check_clock()
        if found := _fingerprint(cwd / path):
            files[path] = found
    return _Manifest(files, walker.rules)


def _load(file: Path) -> _Manifest | None:
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(disk.text_or_nothing(file))
        return _Manifest(record["files"], IgnoreRules(**record["rules"]))
    return None


def _still_the_same(cwd: Path, globs: Sequence[str], store: Path, pinned: list[str]) -> bool:
    """Without the manifest, today's ignore rules may excuse a file only if they are the pinned ones."""
    now = _survey(cwd, globs, store, headroom=_HEADROOM)
    _, gitignores, excludes = (ours == theirs for ours, theirs in zip(now.id, pinned, strict=True))
    proven = IgnoreRules(now.rules.cwd, now.rules.gitignores if gitignores else {}, now.rules.excludes * excludes)
    return now.id == pinned or _survey(cwd, globs, store, proven, headroom=_HEADROOM).id[0] == pinned[0]


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0


def _fingerprint(file: Path) -> str | None:
    try:
        return f"link to {file.readlink()}: {_content(file)}" if file.is_symlink() else _content(file)
    except OSError:
        return "unreadable"


def _content(file: Path) -> str | None:
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "unreadable"
    if not stat.S_ISREG(status.st_mode):
        return f"type {stat.filemode(status.st_mode)[0]}"
    with suppress(OSError), disk.open_regular(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]
    return f"unreadable: {status.st_size} bytes at {status.st_mtime_ns}"  # All there is to go by.
