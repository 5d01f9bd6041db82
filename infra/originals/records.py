"""A record of the files, kept under an id that vouches for it. Paths are relative to the session's folder."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import Any

import msgspec

from pi_dogged.domain.ecosystems import python
from pi_dogged.domain.files.changes import compare
from pi_dogged.domain.files.versions import Version, as_text
from pi_dogged.domain.originals import by_products, roles
from pi_dogged.domain.structs import replace
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.errors import FilesError
from pi_dogged.infra.files import disk
from pi_dogged.infra.files.contents import Files, key, mode
from pi_dogged.infra.files.pins import short_hash
from pi_dogged.infra.files.project import Project, open_project
from pi_dogged.infra.originals import scope as scopes
from pi_dogged.infra.originals.scope import PURPOSE, Scope


class Record(msgspec.Struct, frozen=True):
    scope: Scope
    tree: str
    by_products: tuple[str, ...] = ()
    user_edited: tuple[str, ...] = ()


@dataclass
class Originals:
    """A record beside the files as they are now."""

    project: Project
    record: Record

    @cached_property
    def old(self) -> Files:
        return self._files(self.record.tree)

    @cached_property
    def tree_now(self) -> str:
        return scopes.look(self.project, self.record.scope).tree

    @cached_property
    def now(self) -> Files:
        files, skipped = self._files(self.tree_now), set(self.record.by_products)
        return {p: file for p, file in files.items() if p in self.old or not by_products.includes(skipped, p)}

    @cached_property
    def versions(self) -> tuple[Version, Version]:
        """Old, and now."""
        return self.version(self.old), self.version(self.now)

    def content(self, files: Files, path: str) -> bytes | None:
        """Empty if there is no such file, and None if it was not kept."""
        return self.project.content(self.project.from_top(path), files[path]) if path in files else b""

    def version(self, files: Files) -> Version:
        text = cache(lambda path: as_text(self.content(files, path) or b""))
        links = [path for path, file in files.items() if mode(file) == disk.LINK and roles.may_judge(path)]
        places = {path: normpath(join(self.project.cwd, dirname(path), text(path))) for path in links}
        top = f"{self.project.top}/"
        return Version(files, text, {path: self.project.from_cwd(to.removeprefix(top)) for path, to in places.items()})

    def save(self, record: Record, files: Files) -> str:
        tree = self.project.contents.put_tree({self.project.from_top(path): file for path, file in files.items()})
        return _save(self.project, replace(record, tree=tree))

    def _files(self, tree: str) -> Files:
        contents = self.project.contents
        return {
            self.project.from_cwd(path): file
            for path, file in contents.files(tree).items()
            if not python.only_names_folders(path, partial(contents.get, key(file)))
        }


@contextmanager
def open_originals(cwd: Path, home: Home, goal: str, record_id: str) -> Iterator[Originals]:
    with open_project(cwd, home, goal) as project:
        record = _load(project, record_id)
        yield Originals(record.scope.of(project), record)


def record_start(project: Project) -> str:
    """An id is the same for the same contents."""
    scope, found = scopes.first_look(project)
    return _save(project, Record(scope, found.tree))


def record_now(originals: Originals) -> str:
    return _save(originals.project, replace(originals.record, tree=originals.tree_now))


def after_baseline(originals: Originals, known_by_products: Collection[str] = ()) -> str:
    """What differs from the record is what the baseline wrote."""
    record = originals.record
    record = replace(record, by_products=tuple(sorted({*record.by_products, *known_by_products})))
    if originals.tree_now == record.tree:
        return _save(originals.project, record)
    learnt = by_products.learn(compare(originals.old, originals.now), originals.old, set(record.scope.also))
    files = {path: file for path, file in originals.now.items() if path not in learnt}
    return originals.save(replace(record, by_products=tuple(sorted(learnt.union(record.by_products)))), files)


def with_user_edits(originals: Originals, left: str) -> str:
    """The originals, with whatever has changed since the record `left`."""
    record, now = originals.record, originals.now
    changes = compare(Originals(originals.project, _load(originals.project, left)).old, now)
    edited = {c.path for c in changes if c.path in now or not by_products.includes(record.by_products, c.path)}
    files = {path: file for path, file in originals.old.items() if path not in edited}
    tests = {path for path in edited if roles.is_test(path)}.union(record.user_edited)
    files |= {path: now[path] for path in edited & now.keys()}
    return originals.save(replace(record, user_edited=tuple(sorted(tests))), files)


def _save(project: Project, record: Record) -> str:
    # The standard library's JSON, since msgspec refuses file names that are not UTF-8.
    text = json.dumps(record, default=msgspec.structs.asdict, sort_keys=True)
    project.hold(record.tree, PURPOSE)
    disk.write(project.store / PURPOSE / (record_id := short_hash(text, 32)), "644", text.encode())
    return record_id


def _load(project: Project, record_id: str) -> Record:
    text = disk.text_or_nothing(project.store / PURPOSE / file_name(record_id))
    if not (found := json.loads(text) if short_hash(text, 32) == record_id else _from_database(project, record_id)):
        raise FilesError(f"the record of the original files is gone from {project.store}, or damaged")
    scope = Scope(**found["scope"] | {"also": tuple(found["scope"]["also"])})
    return Record(scope, found["tree"], tuple(found["by_products"]), tuple(found["user_edited"]))


def _from_database(project: Project, record_id: str) -> dict[str, Any] | None:
    """Before goals shared their contents, each had a database of its own, in which a record listed every file."""
    if not (file := project.store / "originals.sqlite3").exists():
        return None
    with suppress(sqlite3.Error, zlib.error, KeyError), closing(sqlite3.connect(file)) as database:
        rows = {name: zlib.decompress(data) for name, data in database.execute("SELECT key, data FROM contents")}
        found, files = json.loads(rows[record_id]), {}
        project = Scope(**found["scope"]).of(project)
        for path, stored in found["files"].items():
            kind = disk.LINK if mode(stored) == disk.LINK else "755" if int(mode(stored), 8) & 0o100 else "644"
            content = project.contents.put(rows[key(stored)]) if key(stored) in rows else key(stored)
            if content.isalnum():  # Or else it was too large to be read.
                files[project.from_top(path)] = f"{kind}:{content}"
        return dict(found, tree=project.contents.put_tree(files))
    return None
