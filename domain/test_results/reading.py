"""Which results count for a run of a check, and what to say of them."""

import re
from collections.abc import Sequence

from pi_dogged.domain.config.test_commands import runs_tests
from pi_dogged.domain.test_results.results import Results, UnreadableError, merged

_STOPS_EARLY = re.compile(r"(?<!\S)--?(bail|fail-?fast|maxfail|exitfirst)\b(?!=(0|false))")
_KILLED = range(129, 160)
_GO_OUTPUT_IS_USED = re.compile(r"(?i)\bgo[)}]? test\b(?:\\\n|2>&1|[^\n|>])*+[|>]")


def chosen(command: str, exit_code: int | None, runs: Sequence[Results], junit: Sequence[Results] | None) -> Results:
    """`junit` holds the reports that this run wrote, if the check names any. Then they alone name the tests."""
    seen = merged(junit or runs)
    if junit == [] and not (runs and seen.detail == "error"):
        raise UnreadableError("this run wrote no file that matches the glob of its JUnit reports")
    # A compiler's error is no runner's, if no runner was called.
    if not junit and (not runs or (seen.detail == "error" and junit is None and not runs_tests(command))):
        raise UnreadableError("no test runner was recognised. A junit glob on the check would give results")
    if exit_code is None and seen.detail == "error":
        raise UnreadableError("it was stopped before any test finished")
    seen.cut_short |= exit_code is None or exit_code in _KILLED or any(run.cut_short for run in runs)
    seen.cut_short |= bool(_STOPS_EARLY.search(command) and seen.count("failed"))
    return seen


def fully_probed(probed: Sequence[tuple[str, Results]], exit_code: int | None) -> set[str]:
    """The runners whose printed totals are ignored. `jest --bail` exits before its probe has heard of any test."""
    return {runner for runner, results in probed if results.cases or results.unloaded or exit_code == 0}


def note(results: Results) -> str:
    if results.unloaded:
        more = f" and {len(results.unloaded) - 1} more" if results.unloaded[1:] else ""
        return f"the tests in {results.unloaded[0][:200]}{more} could not be loaded"
    if results.cut_short:
        return "the runner stopped before any test" if results.detail == "error" else "the run was cut short"
    if results.skipped_steps:
        return "the task has steps after the tests that failed. Make them a check of their own"
    return "only totals could be read" if results.unnamed else ""


def usual_junit(command: str) -> str | None:
    """Where Maven and Gradle write their reports. Gradle writes none for tests that it finds up to date."""
    if re.search(r"\bmvnw? ", command) and runs_tests(command):
        return "**/target/*-reports/TEST-*.xml"
    return "**/build/test-results/**/TEST-*.xml" if re.search(r"\bgradlew? .*\bclean(Test)? ", command) else None


def uses_go_output(scripts: str) -> bool:
    """Whether the output of `go test` is piped or saved, so that making it verbose could change a result."""
    return bool(_GO_OUTPUT_IS_USED.search(scripts))
