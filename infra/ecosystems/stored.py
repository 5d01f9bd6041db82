"""The result for each test, kept in a goal's store under a hash of its content."""

import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from pi_dogged.domain.events.evidence import Names
from pi_dogged.domain.test_results import compare
from pi_dogged.domain.test_results.results import Results
from pi_dogged.infra.config.home import file_name
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.files import disk

_FOLDER = "test-results"


def save(store: Path, results: Results) -> str:
    content = msgspec.json.encode(results)
    stored = _id(content)
    try:
        disk.make_private_folder(store / _FOLDER)
        disk.write(store / _FOLDER / stored, "644", zlib.compress(content, 1))
    except OSError as error:
        raise DoggedError(f"the test results cannot be saved in {store}: {error.strerror}") from error
    return stored


def load(store: Path, stored: str) -> Results:
    try:
        content = zlib.decompress((store / _FOLDER / file_name(stored)).read_bytes())
    except (OSError, zlib.error) as error:
        raise DoggedError(f"the test results that were saved in {store} are gone or damaged") from error
    if _id(content) != stored:
        raise DoggedError(f"the test results that were saved in {store} have been changed")
    return msgspec.json.decode(content, type=Results)


def failed_at(store: Path, stored: str) -> list[str]:
    return [case.name for case in load(store, stored).cases if case.outcome == "failed"]


def unproven(
    store: Path, baseline: str, runs: Sequence[str | None], *, allow_failing: bool, exempt: Sequence[str]
) -> Names:
    """The baseline's tests that have to pass, and pass in none of `runs`. None is a run that could not be read."""
    readable = [load(store, run) for run in runs if run]
    return compare.unproven(load(store, baseline), readable, allow_failing=allow_failing, exempt=exempt)


def _id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
