"""Gathers the test results of one run of a check. Nothing that goes wrong here changes how the check runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pi_dogged.domain.discovery.later_steps import has_later_steps, stops_at_a_package
from pi_dogged.domain.discovery.project import TASK_FILES, Project
from pi_dogged.domain.events.evidence import TestReport
from pi_dogged.domain.outputs.jobs import ReadTests
from pi_dogged.domain.sanitize.masking import mask
from pi_dogged.domain.sanitize.plain import plain
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results import compare, reading
from pi_dogged.domain.test_results.printed import PrintedResults
from pi_dogged.domain.test_results.results import Results, UnreadableError
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.test_results import junit_files, probing, stored
from pi_dogged.infra.worktree.disk import text_or_nothing
from pi_dogged.infra.worktree.errors import printable


class Collector:
    def __init__(self, wanted: ReadTests, command: str, cwd: Path, store: Path) -> None:
        wanted = replace(wanted, junit=wanted.junit or reading.usual_junit(command))
        self._wanted, self._command, self._cwd, self._store = wanted, command, cwd, store
        self._scratch: TemporaryDirectory[str] | None = None
        self._problem: Exception | None = None
        self.prelude, go_is_verbose = "", False
        try:
            self._stale = junit_files.stamps(cwd, wanted.junit) if wanted.junit else {}
            self._scratch = TemporaryDirectory(prefix="dogged-tests-", ignore_cleanup_errors=True)
            go_is_verbose = not wanted.junit and probing.can_make_go_verbose(cwd, command)
            self.prelude = probing.install(Path(self._scratch.name), cwd, command) + probing.VERBOSE_GO * go_is_verbose
        except (OSError, UnreadableError) as problem:
            self._problem = problem
        self.printed = PrintedResults(go_is_verbose=go_is_verbose)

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
        return replace(compare.report(results, before), stored=saved, note=reading.note(results))

    def _results(self, exit_code: int | None) -> Results:
        if self._problem or not self._scratch:
            raise UnreadableError(str(self._problem))
        probed, glob = probing.read_logs(Path(self._scratch.name)), self._wanted.junit
        runs = [results for _, results in probed] + self.printed.finish(reading.fully_probed(probed, exit_code))
        junit = junit_files.written_since(self._cwd, glob, self._stale) if glob else None
        results = reading.chosen(self._command, exit_code, runs, junit)
        if exit_code and results.count("failed"):
            texts = {name: text for name in TASK_FILES if (text := printable(text_or_nothing(self._cwd / name)))}
            project = Project(frozenset(texts), texts)
            results.skipped_steps = has_later_steps(self._command, project)
            results.cut_short |= stops_at_a_package(self._command, project)
        return results
