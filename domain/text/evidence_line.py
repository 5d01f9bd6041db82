"""What a pass rests on, in words."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from pi_dogged.domain.events.branch import Result
from pi_dogged.domain.events.evidence import Assessment, Baseline, Names, NeedChange, TestReport
from pi_dogged.domain.state.model import State
from pi_dogged.domain.text.units import count, shorten


class TestTotals(Struct, frozen=True):
    """Across all checks."""

    __test__ = False

    passed: int
    failed: int
    fixed: Names
    broken: Names
    added: Names
    missing: Names
    still_failing: Names
    new_failing: Names


def names(found: Names, most: int = 10) -> str:
    shown = found.first[:most]
    rest = f" and {found.count - len(shown):,} more" if found.count > len(shown) else ""
    return ", ".join(shown) + rest if shown else count(found.count, "test")


def totals_of(results: Iterable[Result]) -> TestTotals | None:
    reports = [result.tests for result in results if result.tests and result.tests.detail in ("tests", "totals")]
    if not reports:
        return None
    return TestTotals(
        sum(report.passed for report in reports),
        sum(report.failed.count for report in reports),
        Names.joined(report.fixed for report in reports),
        Names.joined(report.broken for report in reports),
        Names.joined(report.added for report in reports),
        Names.joined(report.missing for report in reports),
        Names.joined(report.still_failing for report in reports),
        Names.joined(report.new_failing for report in reports),
    )


def tests_text(report: TestReport | None) -> str:
    """Such as "2 of 414 tests fail". Empty where there is nothing to count."""
    if not report or not (ran := report.passed + report.failed.count):
        return ""
    if report.failed:
        return f"{report.failed.count:,} of {count(ran, 'test')} failing"
    return f"{count(ran, 'test')} passing"


def evidence_line(state: State) -> str:
    """Empty if there is nothing to go by but exit codes."""
    if not (evidence := state.evidence):
        return ""
    totals = totals_of(state.branch.results.values())
    tests = _tests(totals, evidence.baseline.values(), evidence.need_change) if totals else ""
    unread = [
        f"no test results could be read from {result.name}"
        + (result.tests.note and f" ({shorten(result.tests.note, 160)})")
        for result in state.branch.results.values()
        if result.tests and result.tests.detail not in ("tests", "totals")
    ]
    return "; ".join(filter(None, [tests, *unread, *(_assessment(evidence.assessment) if evidence.assessment else ())]))


def _tests(totals: TestTotals, baselines: Collection[Baseline], need: NeedChange | None) -> str:
    if not any(before.stored for before in baselines):
        return f"{count(totals.passed, 'test')} passing" + (f", {totals.failed:,} failing" if totals.failed else "")
    changed, added = need.changed.count if need else 0, totals.added.without(totals.new_failing).count
    kept = max(0, totals.passed - totals.fixed.count - added - changed)
    still = "more" if any(before.incomplete for before in baselines) else "still"
    others = {
        "broken": totals.broken.without(totals.new_failing).count,
        f"added{_of_which(totals, need)}": totals.added.count,
        f"changed that {_fail(changed)} without the change": changed,
        "missing": totals.missing.count,
        f"{still} passes" if kept == 1 else f"{still} pass": kept,
        "still fails" if totals.still_failing.count == 1 else "still fail": totals.still_failing.count,
    }
    parts = (f"{number:,} {label}" for label, number in others.items() if number)
    return ", ".join([f"{count(totals.fixed.count, 'test')} fixed", *parts])


def _of_which(totals: TestTotals, need: NeedChange | None) -> str:
    if failing := totals.new_failing.count:
        return f", {failing:,} of which {_fail(failing)}"
    if not need:
        return ""
    return f", {need.added.count or 'none'} of which {_fail(need.added.count)} without the change"


def _fail(number: int) -> str:
    return "fail" if number > 1 else "fails"


def _assessment(assessment: Assessment) -> list[str]:
    review, doubts = assessment.review, "; ".join(shorten(doubt.detail, 160) for doubt in assessment.doubts)
    parts = [
        "nothing changed" if assessment.unchanged else "",
        "original tests pass too" if assessment.originals_pass else "",
    ]
    if review:
        return [
            *parts,
            f"{'approved' if review.approved else 'refused'} by {review.model}: {shorten(review.reason, 160)}",
        ]
    if assessment.unreviewed:
        return [*parts, f"not reviewed, as {shorten(assessment.unreviewed, 120)}; in doubt: {doubts}"]
    return [*parts, doubts and f"in doubt: {doubts}"]
