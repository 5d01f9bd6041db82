"""How a run of a check's tests differs from its baseline."""

from collections.abc import Callable, Sequence

from pi_dogged.domain.events.evidence import Names, NeedChange, TestReport
from pi_dogged.domain.structs import replace
from pi_dogged.domain.test_results.matching import among, counterparts
from pi_dogged.domain.test_results.results import Results


def report(now: Results, before: Results | None, *, whole: bool = False) -> TestReport:
    """`whole`: with every name, which is too much for the journal."""
    failed = Names.of([case.name for case in now.cases if case.outcome == "failed"])
    alone = TestReport(
        now.detail, now.complete, now.count("passed"), Names(now.count("failed"), failed.first), now.count("skipped")
    )
    if not before:
        return alone
    return _by_totals(alone, before) if before.unnamed or now.unnamed else _by_name(alone, now, before, whole)


def _by_name(alone: TestReport, now: Results, before: Results, whole: bool) -> TestReport:
    matches, was_unloaded = counterparts(before.cases, now.cases), _failed_to_load(before)
    earlier = {matches[case.name].name: case.outcome for case in before.cases if case.name in matches}
    fixed, broken, still_failing, added = list[str](), list[str](), list[str](), list[str]()
    for case in now.cases:
        was = earlier.get(case.name)
        is_loaded_at_last = was is None and was_unloaded(case.place)
        if case.outcome == "failed":
            (still_failing if was == "failed" else broken).append(case.name)
        elif case.outcome == "passed" and (was == "failed" or is_loaded_at_last):
            fixed.append(case.name)
        # A baseline that was cut short may just not have reached it.
        if was is None and not is_loaded_at_last and not before.cut_short:
            added.append(case.name)
    missing = [
        case.name
        for case in before.cases
        if case.outcome != "skipped" and (case.name not in matches or matches[case.name].outcome == "skipped")
    ]
    return replace(
        alone,
        fixed=Names.of(fixed, whole=whole),
        broken=Names.of(broken, whole=whole),
        new_failing=Names.of({*broken} & {*added}, whole=whole),
        still_failing=Names.of(still_failing, whole=whole),
        added=Names.of(added, whole=whole),
        missing=Names.of(missing, whole=whole),
    )


def _failed_to_load(run: Results) -> Callable[[str], bool]:
    """A test of a place. A runner that could not even build its tests names none."""
    return (lambda _: True) if run.detail == "error" and not run.unloaded else among(run.unloaded)


def _by_totals(alone: TestReport, before: Results) -> TestReport:
    passed, failed = before.count("passed"), before.count("failed")
    more = alone.passed + alone.failed.count - passed - failed
    fixed = min(failed - alone.failed.count, alone.passed - passed)
    return replace(
        alone,
        fixed=Names(alone.passed if before.detail == "error" else max(fixed, 0)),
        broken=Names(max(alone.failed.count - failed, 0)),
        still_failing=Names(min(alone.failed.count, failed)),
        added=Names(max(more, 0) if before.complete else 0),
        missing=Names(max(-more, 0)),
    )


def unproven(before: Results, runs: Sequence[Results], *, allow_failing: bool, exempt: Sequence[str]) -> Names:
    """The baseline's tests that have to pass, and pass in none of the runs."""
    is_exempt, owed_outcomes = among(exempt), ("passed",) if allow_failing else ("passed", "failed")
    owed = [case.name for case in before.cases if case.outcome in owed_outcomes and not is_exempt(case.place)]
    if before.unnamed or any(run.unnamed for run in runs):
        # Totals cannot tell which tests were in the exempt files.
        unnamed = 0 if exempt else sum(count for outcome, count in before.unnamed.items() if outcome in owed_outcomes)
        most_passed = max((run.count("passed") for run in runs if not run.cut_short), default=0)
        return Names(max(len(owed) + unnamed - most_passed, 0))
    proven = {
        name for run in runs for name, case in counterparts(before.cases, run.cases).items() if case.outcome == "passed"
    }
    has_a_pass = among({case.place for run in runs for case in run.cases if case.outcome == "passed"})
    unloaded = [place for place in before.unloaded if not (is_exempt(place) or has_a_pass(place))]
    return Names.of([name for name in owed if name not in proven] + unloaded)


def need_change(
    before: Results, now: Results, on_old_source: Results, files: Sequence[str], *, whole: bool = False
) -> NeedChange | None:
    """Which new and changed tests fail on the old source. `files` are the test files that the model wrote or changed.

    None if none is seen to, and some could not be tried there: a test in a source file goes when that goes back.
    """
    if before.unnamed or now.unnamed or on_old_source.unnamed or before.cut_short:
        return None
    matches, tried = counterparts(before.cases, now.cases), counterparts(now.cases, on_old_source.cases)
    earlier = {matches[case.name].name: case.outcome for case in before.cases if case.name in matches}
    was_unloaded, is_unloaded, is_edited = _failed_to_load(before), _failed_to_load(on_old_source), among(files)
    passing = [case for case in now.cases if case.outcome == "passed"]
    new = [case for case in passing if case.name not in earlier and not was_unloaded(case.place)]
    old = [case for case in passing if earlier.get(case.name, "failed") != "failed"]
    fails = {name for name, case in tried.items() if case.outcome == "failed"}
    unloaded = {c.name for c in passing if c.name not in tried and is_unloaded(c.place) and is_edited(c.place)}
    added = [case for case in new if case.name in fails or case.name in unloaded]
    explained = {case.place for case in added}  # Old tests in a file that a new one keeps from loading are bystanders.
    changed = [
        case.name for case in old if case.name in fails or (case.name in unloaded and case.place not in explained)
    ]
    is_open = not on_old_source.complete or any(case.name not in tried for case in new)
    if not (added or changed) and is_open:
        return None
    return NeedChange(Names.of([case.name for case in added], whole=whole), Names.of(changed, whole=whole))
