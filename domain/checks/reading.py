"""How to get the results of a check's tests, which of them count, and what to say of them."""

import re
from collections.abc import Collection, Sequence

from pi_dogged.domain.ecosystems import ECOSYSTEMS
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.shell import tasks
from pi_dogged.domain.shell.tools import runs_tests
from pi_dogged.domain.test_results.results import Results, UnreadableError, merged

_STOPS_EARLY = re.compile(r"(?<!\S)--?(bail|fail-?fast|maxfail|exitfirst|stop-on-\w+)\b(?!=(0|false))")
_KILLED = range(129, 160)
_LONGEST_LINE = 64 * 1024
_DECORATION = re.compile(r"\x1b\[[0-9;]*[mK]|\x1b\(B|\r")


class Reading:
    """One run of a check. It is made before the run, from the files as they are then, and is fed the output."""

    def __init__(self, command: str, files: Version, junit: str | None = None) -> None:
        calls = tasks.follow(command, files)
        every, steps = list(tasks.walk(calls)), tasks.steps(calls)
        tests = [(call, call.ecosystem) for call in every if call.runs_tests and call.ecosystem]
        reports = [ecosystem.reports(call.text, files) for call, ecosystem in tests if call.inner is None]
        self.junit = junit or next(filter(None, reports), None)  # A glob.
        self._only_junit = bool(junit or (reports and all(reports)))
        called = [each for each in ECOSYSTEMS if any(call.ecosystem is each for call in steps) and not self._only_junit]
        diverted = {ecosystem for call, ecosystem in tests if call.is_diverted}
        verbose = [each for each in called if each.verbose and each not in diverted]
        self.prelude = "\n".join([*(each.probe for each in called), *(each.verbose for each in verbose)])  # Shell code.

        self._runs_tests = runs_tests(command) or bool(tests)
        self._has_later_steps = any(tasks.has_later_steps(call, files) for call in calls)
        self._stops_early = any(_STOPS_EARLY.search(call.text) for call in every) or any(
            ecosystem.stops_early(call.text, files) for call, ecosystem in tests
        )
        readers = (reader(verbose=each in verbose) for each in ECOSYSTEMS for reader in each.readers)
        # A leading newline is searched for far faster than `^`.
        self._readers = [(re.compile(f"\n(?:{reader.lines})", re.MULTILINE), reader) for reader in readers]
        self._unfinished = b""
        self._problem: UnreadableError | None = None

    def feed(self, chunk: bytes) -> None:
        lines, _, rest = (self._unfinished + chunk).rpartition(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        if self._problem:
            return
        text = _DECORATION.sub("", "\n" + lines.decode(errors="replace"))
        try:
            for pattern, reader in self._readers:
                for line in pattern.finditer(text):
                    reader.take(line)
        except UnreadableError as problem:
            self._problem = problem

    def finish(
        self, exit_code: int | None, probed: Sequence[tuple[str, Results]] = (), junit: Sequence[Results] = ()
    ) -> Results:
        """`probed` is what each runner's probe logged, and `junit` holds the reports that this run wrote."""
        # A runner that gives up at once may exit before its probe has heard of any test.
        heard = {runner for runner, results in probed if results.cases or results.unloaded or exit_code == 0}
        runs = [*(results for _, results in probed), *self._printed(heard)]
        seen = merged(junit if junit and self._only_junit else [*runs, *junit])
        if self._only_junit and not junit and not (runs and seen.detail == "error"):
            raise UnreadableError("this run wrote no file that matches the glob of its JUnit reports")
        # A compiler's error is no runner's, if no runner was called.
        if not junit and (not runs or (seen.detail == "error" and not self.junit and not self._runs_tests)):
            raise UnreadableError("no test runner was recognised. A junit glob on the check would give results")
        if exit_code is None and seen.detail == "error":
            raise UnreadableError("it was stopped before any test finished")
        seen.cut_short |= exit_code is None or exit_code in _KILLED or any(run.cut_short for run in runs)
        if seen.count("failed"):
            seen.cut_short |= self._stops_early
            seen.skipped_steps = bool(exit_code) and self._has_later_steps
        return seen

    def _printed(self, probed: Collection[str]) -> list[Results]:
        self.feed(b"\n")
        if self._problem:
            raise self._problem
        heard = {*probed, *(reader.runner for _, reader in self._readers if reader.seen)}
        found = (reader.finish() for _, reader in self._readers if heard.isdisjoint(reader.replaced_by))
        return [results for results in found if results]


def note(results: Results) -> str:
    if results.unloaded:
        more = f" and {len(results.unloaded) - 1} more" if results.unloaded[1:] else ""
        return f"the tests in {results.unloaded[0][:200]}{more} could not be loaded"
    if results.cut_short:
        return "the runner stopped before any test" if results.detail == "error" else "the run was cut short"
    if results.skipped_steps:
        return "its task may have steps after the tests that failed. Make them a check of their own"
    return "only totals could be read" if results.unnamed else ""
