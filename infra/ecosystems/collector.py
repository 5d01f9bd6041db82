"""Gathers the test results of one run of a check. Nothing that goes wrong here changes how the check runs."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pi_dogged.domain.checks.reading import Reading, note
from pi_dogged.domain.events.evidence import TestReport
from pi_dogged.domain.outputs.jobs import ReadTests
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare
from pi_dogged.domain.test_results.reports import read_junit
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.infra.ecosystems import probing, stored
from pi_dogged.infra.ecosystems.on_disk import files_in
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.files import pins
from pi_dogged.infra.files.disk import open_regular
from pi_dogged.infra.files.globs import select
from pi_dogged.infra.files.walk import Walker

_MOST_MEGABYTES = 64
_CHUNK = 1024 * 1024

_Stamps = dict[str, tuple[int, int, int]]


class Collector:
    def __init__(self, wanted: ReadTests, command: str, cwd: Path, store: Path) -> None:
        self.reading = Reading(command, files_in(cwd), wanted.junit)
        self._wanted, self._cwd, self._store = wanted, cwd, store
        self._scratch: TemporaryDirectory[str] | None = None
        self._problem: Exception | None = None
        self.prelude = ""
        try:
            self._stale = _stamps(cwd, self.reading.junit) if self.reading.junit else {}
            self._scratch = TemporaryDirectory(prefix="dogged-tests-", ignore_cleanup_errors=True)
            self.prelude = probing.install(Path(self._scratch.name), cwd, command, self.reading.prelude)
            if wanted.selection:
                probing.select(Path(self._scratch.name), wanted.selection)
        except (OSError, UnreadableError) as problem:
            self._problem = problem

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def report(self, exit_code: int | None) -> TestReport:
        try:
            results = self._results(exit_code)
            before = stored.load(self._store, self._wanted.baseline) if self._wanted.baseline else None
            saved = stored.save(self._store, results)
        except (OSError, UnreadableError, DoggedError) as problem:
            return TestReport(note=mask(plain(str(problem)))[:500])
        return replace(compare.report(results, before), stored=saved, note=note(results))

    def _results(self, exit_code: int | None) -> Results:
        if self._problem or not self._scratch:
            raise UnreadableError(str(self._problem))
        glob = self.reading.junit
        junit = _junit_since(self._cwd, glob, self._stale) if glob else []
        return self.reading.finish(exit_code, probing.read_logs(Path(self._scratch.name)), junit)


def _stamps(cwd: Path, glob: str) -> _Stamps:
    """Each matching file's size, inode and time of change, whether git ignores it or not."""
    try:
        paths = pins.matching(Walker(cwd, most_entries=pins.MOST_ENTRIES, seconds=pins.SECONDS), select((glob,)))
        found = {path: (cwd / path).stat() for path in paths if (cwd / path).is_file()}
    except (OSError, FilesError) as error:
        raise UnreadableError(f"the JUnit reports cannot be listed: {error}") from error
    return {path: (status.st_size, status.st_ino, status.st_ctime_ns) for path, status in found.items()}


def _junit_since(cwd: Path, glob: str, before: _Stamps) -> list[Results]:
    sizes = {path: stamp[0] for path, stamp in _stamps(cwd, glob).items() if stamp != before.get(path)}
    if sum(sizes.values()) > _MOST_MEGABYTES * 1024 * 1024:
        raise UnreadableError(f"the JUnit reports are over {_MOST_MEGABYTES} MB")
    return [_read(cwd, path) for path in sorted(sizes)]


def _read(cwd: Path, path: str) -> Results:
    try:
        with open_regular(cwd / path) as file:
            return read_junit(iter(partial(file.read, _CHUNK), b""))
    except (OSError, UnreadableError) as error:
        raise UnreadableError(f"{path} cannot be read: {error}") from error
