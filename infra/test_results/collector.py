"""Gathers the test results of one run of a check. Nothing that goes wrong here changes how the check runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pi_dogged.domain.checks.reading import Reading, note
from pi_dogged.domain.events.evidence import TestReport
from pi_dogged.domain.outputs.jobs import ReadTests
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.infra.ecosystems.on_disk import files_in
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.test_results import junit_files, probing, stored


class Collector:
    def __init__(self, wanted: ReadTests, command: str, cwd: Path, store: Path) -> None:
        self.printed = reading = Reading(command, files_in(cwd), wanted.junit)
        self._wanted, self._cwd, self._store = wanted, cwd, store
        self._scratch: TemporaryDirectory[str] | None = None
        self._problem: Exception | None = None
        self.prelude = ""
        try:
            self._stale = junit_files.stamps(cwd, reading.junit) if reading.junit else {}
            self._scratch = TemporaryDirectory(prefix="dogged-tests-", ignore_cleanup_errors=True)
            self.prelude = probing.install(Path(self._scratch.name), cwd, command, reading.prelude)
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
        glob = self.printed.junit
        junit = junit_files.written_since(self._cwd, glob, self._stale) if glob else []
        return self.printed.finish(exit_code, probing.read_logs(Path(self._scratch.name)), junit)
