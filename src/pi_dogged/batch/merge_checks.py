"""Running all the checks on a merge, with no model."""

from collections.abc import Sequence
from functools import partial

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.outputs.jobs import ReadTests
from pi_dogged.domain.rules import baseline
from pi_dogged.domain.rules.gauntlet import with_retries
from pi_dogged.infra.git.commits import Merged
from pi_dogged.runner.workplace import Workplace


def failing_checks(place: Workplace, checks: Sequence[Check], settings: Settings) -> list[Result]:
    failures = []
    for check in checks:
        result = with_retries(partial(place.run, check, settings.check_timeout_ms), check.retries)
        if result.may_pass_alone:
            result = place.run(check, settings.check_timeout_ms, alone=True)
        if not result.passed and not _has_only_old_failures(place, check, settings):
            failures.append(result)
    return failures


def _has_only_old_failures(place: Workplace, check: Check, settings: Settings) -> bool:
    """The target branch's tip is the baseline."""
    if not baseline.may_allow_failing(settings, check):
        return False
    worktree = place.worktree
    tip, store = worktree.parents[0], f"merge-{worktree.session}"
    place.fill(tip)
    before = place.run(check, settings.check_timeout_ms, ReadTests(store, check.junit)).tests
    place.fill(tip, Merged(worktree.tree))
    place.save(worktree)
    if not before or before.detail != "tests":
        return False
    return baseline.is_excused(
        place.run(check, settings.check_timeout_ms, ReadTests(store, check.junit, before.stored))
    )
