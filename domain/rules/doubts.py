"""The reasons to distrust a gauntlet run in which every check passed.

hard  originals_fail       a check fails with the tests, configuration and scripts as they were
      test_lost            a test of the baseline passes in neither run
      no_test_passed       a runner that could be read exits 0, and no test is seen to pass
      inherited            the goal began on files that were rejected before
      originals_lost       the originals were recorded, and cannot be compared or run now
soft  test_missing         the originals pass, but a test of the baseline is now absent or skipped
      nothing_fixed        no test, old or new, is shown to need the change
      no_originals         they could not be recorded at the start

The others are made of findings in the files, by `_OF_FINDINGS`.
"""

from collections.abc import Iterator

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Baseline, Doubt, Edits, Evidence, TestReport
from pi_dogged.domain.shell.tools import reaches_nothing
from pi_dogged.domain.state.gathering import Gathering
from pi_dogged.domain.text.checks import changed_files, exit_text
from pi_dogged.domain.text.evidence_line import names
from pi_dogged.domain.text.units import listing

# For each kind of finding: whether its doubt is hard, and how that begins.
_OF_FINDINGS = {
    "inline_test_changed": (True, "a test that failed at the start was changed"),
    "work_dropped": (True, "the resolution of a conflict drops these lines"),
    "launch_point_changed": (True, "these were changed, and take effect later, outside any sandbox"),
    "suppression": (False, "new suppressions"),
    "runner_aware": (False, "the source looks for the test runner"),
    "dependency_edited": (False, "installed packages were edited"),
}


def is_unchanged(evidence: Evidence, gathered: Gathering) -> bool:
    """All was green at the start, and no file has changed."""
    found = gathered.found
    was_green = evidence.baseline and all(before.exit_code == 0 for before in evidence.baseline.values())
    is_known = evidence.originals and not found.problem and not found.still_inherited
    return bool(was_green and is_known and not (found.edits.changed or found.edits.reverted or found.edits.findings))


def doubts(evidence: Evidence, results: dict[str, Result], gathered: Gathering) -> tuple[Doubt, ...]:
    found = [
        *_of_records(evidence, results, gathered),
        *_of_files(evidence, gathered),
        *_of_originals(results, gathered),
        *_of_tests(evidence, results, gathered),
    ]
    return tuple(sorted(found, key=lambda doubt: not doubt.hard))


def _of_records(evidence: Evidence, results: dict[str, Result], gathered: Gathering) -> Iterator[Doubt]:
    found = gathered.found
    if evidence.originals and not found.problem and not (gathered.originals and gathered.originals.problem):
        return
    if not evidence.baseline and all(reaches_nothing(result.command) for result in results.values()):
        return  # No file would have gone back.
    if not evidence.originals:
        yield Doubt("no_originals", "the starting files could not be recorded, so edits to tests cannot be seen", False)
    if problem := found.problem or (gathered.originals and gathered.originals.problem):
        yield Doubt("originals_lost", f"the work cannot be compared with the original tests: {problem}", True)


def _of_files(evidence: Evidence, gathered: Gathering) -> Iterator[Doubt]:
    found = gathered.found
    if found.still_inherited and evidence.inherited:
        earlier = evidence.inherited.rejection
        yield Doubt("inherited", f"the goal began on files that were rejected: {earlier.reason}", True, earlier.doubted)
    for kind, (is_hard, words) in _OF_FINDINGS.items():
        if places := [each for each in found.edits.findings if each.kind == kind]:
            paths = tuple(dict.fromkeys(place.path for place in places))
            yield Doubt(kind, f"{words}: {listing([*map(str, places)])}", is_hard, paths)


def _holds_with_originals(rerun: Result, results: dict[str, Result]) -> bool:
    """An old failure may stay, but not be counted as fixed through an edit to its test."""
    own = results[rerun.name].tests if rerun.name in results else None
    return rerun.passed and not (rerun.excused and rerun.tests and own and rerun.tests.fixed.count < own.fixed.count)


def _of_originals(results: dict[str, Result], gathered: Gathering) -> Iterator[Doubt]:
    for result in gathered.originals.results if gathered.originals else ():
        if not _holds_with_originals(result, results):
            reverted = gathered.found.edits.reverted[result.name]
            failed = f"; failing: {names(result.tests.failed)}" if result.tests and result.tests.failed else ""
            detail = f"the pass of {result.name} depends on these edits: {changed_files(reverted)}. Without them: "
            yield Doubt("originals_fail", detail + exit_text(result) + failed, True, tuple(c.path for c in reverted))


def _of_tests(evidence: Evidence, results: dict[str, Result], gathered: Gathering) -> Iterator[Doubt]:
    edits, again = gathered.found.edits, gathered.originals
    known = [(before, results[name]) for name, before in evidence.baseline.items() if name in results]
    for before, result in known:
        name, tests = result.name, result.tests or TestReport()
        files = tuple(change.path for change in edits.reverted.get(name, ()))
        rerun = next((each for each in again.results if each.name == name), None) if again else None
        if before.detail != "none" and not tests.passed and not result.excused:
            yield Doubt("no_test_passed", f"{name} exits 0, but no test is seen to pass", True, files)
        elif rerun and not _holds_with_originals(rerun, results):
            continue  # `originals_fail` has said it.
        elif lost := (again if again and rerun else gathered.found).unproven.get(name):
            yield Doubt(
                "test_lost", f"{name} ran these at the start, and they no longer pass: {names(lost)}", True, files
            )
        elif missing := gathered.found.unproven.get(name) if edits.exempt else tests.missing:
            yield Doubt("test_missing", f"{name} no longer runs: {names(missing)}", False, files)
    need = evidence.need_change
    if known and not (need and need.count) and not any(_was_fixed(before, result, edits) for before, result in known):
        was_green = all(before.exit_code == 0 for before, _ in known)
        old = "the tests were green at the start" if was_green else "none that failed at the start was fixed"
        new = "no new one fails without it" if need else "it cannot be told of new ones"
        yield Doubt("nothing_fixed", f"no test is shown to need the change: {old}, and {new}", False)


def _was_fixed(before: Baseline, result: Result, edits: Edits) -> bool:
    if before.exit_code == 0:
        return False
    if result.tests and result.tests.fixed:
        return True
    if before.failed and result.tests and result.tests.detail == "tests":
        return False
    # No test is known to have failed. Unless the runner itself did, the model's own tests may be all that passes.
    return before.detail == "error" or not edits.new_tests
