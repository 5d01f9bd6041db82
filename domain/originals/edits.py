"""From the changed files to what they could mean for a pass."""

from collections.abc import Collection, Sequence

from pi_dogged.domain.ecosystems.ecosystem import Use
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.events.evidence import Edits, Finding, TestEdits
from pi_dogged.domain.files import conflicts
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.originals import findings, going_back, roles
from pi_dogged.domain.originals.reach import reach_of


def judge(
    changes: Sequence[Change],
    old: Version,
    new: Version,
    checks: Sequence[Check],
    editable: Collection[str],
    failed_tests: Collection[str],
) -> Edits:
    """`editable` are those of the changed paths that the user wants changed."""
    if not changes:
        return Edits()
    reaches = {check.name: reach_of(check.command, old, new) for check in checks}
    for check in checks:
        if check.junit or check.allow_failing:
            reaches[check.name].uses.add(Use("test"))
    resolved = [c.path for c in changes if conflicts.is_resolved(old.text(c.path), new.text(c.path))]
    editable = {*editable, *resolved}  # With its markers, no file could go back.
    uses = {change: going_back.uses_of(change, old, new) for change in changes if change.path not in editable}
    reverted = {name: going_back.for_check(reach, uses.items()) for name, reach in reaches.items()}
    linted = {use.language for reach in reaches.values() for use in reach.uses if use.purpose == "lint"}
    staying = [change.path for change, found in uses.items() if not found]
    return Edits(
        new_tests=any(going_back.adds_tests(change, old, new) for change in changes),
        test_edits=_test_edits(changes, old, new),
        reverted={name: found for name, found in reverted.items() if found},
        exempt=tuple(sorted(editable)),
        findings=(
            *(
                Finding("work_dropped", path, line)
                for path in resolved
                for line in conflicts.dropped_lines(old.text(path), new.text(path))
            ),
            *findings.reworded_tests(staying, old, new, failed_tests),
            *findings.suppressions([change.path for change in changes], old, new, linted),
            *findings.runner_marks(staying, old, new),
        ),
    )


def _test_edits(changes: Sequence[Change], old: Version, new: Version) -> TestEdits:
    source = [change.path for change in changes if not roles.is_test(change.path)]
    if not source:
        return "alone"
    if any(change.how != "deleted" and roles.is_test(change.path) for change in changes):
        return "beside_source"
    return "inline" if findings.has_new_inline_tests(source, old, new) else "none"
