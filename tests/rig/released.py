"""What the release with evidence and batches left on a disk, unpacked into a world."""

import hashlib
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1-evidence"
ROOT = "/tmp/fixture-root"  # Where they were made.


def unpack(world, name):
    """Every path that they hold is moved to the world's folder, so the journal's hashes no longer verify."""
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(world.root, filter="tar")
        files = [world.root / member.name for member in archive if member.isfile()]
    for file in files:
        if file.suffix in (".json", ".jsonl") or file.name in (".git", "gitdir"):
            file.write_text(file.read_text().replace(ROOT, str(world.root)))
    with closing(sqlite3.connect(world.home.journal)) as database, database:
        moved = "CAST(replace(CAST(state AS TEXT), ?, ?) AS BLOB)"
        database.execute(f"UPDATE stored_events SET state = {moved}", (ROOT, str(world.root)))
    for folder in world.home.agent.glob("sessions/*"):
        folder.rename(folder.with_name(folder.name.replace(_dashed(ROOT), _dashed(world.root))))
    for place in world.home.root.glob(f"runs/swaps/{_digest(f'{ROOT}/project')}"):
        place.rename(place.with_name(_digest(world.project)))
    return world


def _dashed(path):
    return re.sub(r"[/:]", "-", str(path))


def _digest(path):
    return hashlib.sha256(str(path).encode()).hexdigest()[:16]
