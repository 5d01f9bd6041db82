"""The record of a pin, kept under an id that vouches for it."""

import base64
import hashlib
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pi_dogged.infra.worktree.disk import make_private_folder, text_or_nothing
from pi_dogged.infra.worktree.ignores import IgnoreRules


class ManifestId(NamedTuple):
    """A hash of each part, so that each can be recognised by itself once the manifest is gone."""

    files: str
    gitignores: str
    excludes: str

    def __str__(self) -> str:
        return "-".join(self)

    @classmethod
    def parse(cls, text: str) -> "ManifestId | None":
        parts = text.split("-")
        return cls(*parts) if len(parts) == 3 and all(map(str.isalnum, parts)) else None


@dataclass(frozen=True)
class Manifest:
    files: dict[str, str]
    rules: IgnoreRules

    @property
    def id(self) -> ManifestId:
        return ManifestId(
            files=short_hash(self.files, 12),
            gitignores=short_hash([self.rules.cwd, self.rules.gitignores], 6),
            excludes=short_hash(self.rules.excludes, 6),
        )


def short_hash(value: object, length: int) -> str:
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
    return base64.b32encode(digest).decode().lower()[:length]


def save(manifest: Manifest, store: Path) -> ManifestId:
    manifest_id = manifest.id
    make_private_folder(store)
    # The standard library's JSON, since msgspec refuses file names that are not UTF-8.
    with tempfile.NamedTemporaryFile("w", dir=store, prefix="draft-", delete=False) as draft:
        draft.write(json.dumps({"files": manifest.files, "rules": vars(manifest.rules)}))
    Path(draft.name).replace(_file(manifest_id, store))
    return manifest_id


def load(manifest_id: ManifestId, store: Path) -> Manifest | None:
    """None if it is gone, or is no longer what the id describes."""
    try:
        record = json.loads(text_or_nothing(_file(manifest_id, store)))
        manifest = Manifest(record["files"], IgnoreRules(**record["rules"]))
    except (ValueError, KeyError, TypeError):
        return None
    return manifest if manifest.id == manifest_id else None


def _file(manifest_id: ManifestId, store: Path) -> Path:
    return store / f"pins-{manifest_id}.json"
