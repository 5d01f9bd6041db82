"""A project's files beside one record of them, with no swap under way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pi_dogged.domain.originals import by_products, roles
from pi_dogged.domain.originals.versions import Version
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.locks import locked
from pi_dogged.infra.originals import finding, reading, records, swapping
from pi_dogged.infra.originals.place import Place
from pi_dogged.infra.originals.records import Record
from pi_dogged.infra.originals.vault import Vault, vault_of

_PATIENCE_S = 3600  # Another session's run with the originals lasts as long as its check.


@dataclass(frozen=True)
class Project:
    cwd: Path
    home: Home
    vault: Vault
    record: Record

    @property
    def place(self) -> Place:
        return Place.of(self.record.scope.top(self.cwd), self.home)

    def file(self, path: str) -> Path:
        return Path(os.path.normpath(self.cwd / path))

    def files_now(self) -> dict[str, str]:
        paths, skipped = finding.look(self.cwd, self.record.scope, ours(self.home)), set(self.record.by_products)
        if skipped:
            paths = [path for path in paths if path in self.record.files or not by_products.includes(skipped, path)]
        files = reading.read(self.cwd, paths, self.vault, self.record.files)
        self.vault.database.commit()
        return files

    def version(self, files: dict[str, str]) -> Version:
        text = cache(lambda path: records.as_text(records.content(files, path, self.vault) or b""))
        links = [path for path, entry in files.items() if entry.startswith(records.LINK) and roles.may_judge(path)]
        targets = {path: os.path.relpath(self.file(path).parent / text(path), self.cwd) for path in links}
        return Version(files, text, targets)


def ours(home: Home) -> set[str]:
    return {str(home.root.resolve()), str(home.agent.resolve())}


@contextmanager
def settled(place: Place) -> Iterator[None]:
    with locked(place.lock, timeout_s=_PATIENCE_S):
        swapping.finish_interrupted(place)
        yield


@contextmanager
def project_of(cwd: Path, home: Home, store: Path, record_id: str) -> Iterator[Project]:
    cwd = cwd.resolve(strict=True)
    with vault_of(store, cwd) as vault:
        project = Project(cwd, home, vault, records.load(record_id, vault))
        with settled(project.place):
            yield project
