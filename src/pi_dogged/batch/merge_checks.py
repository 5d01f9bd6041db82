"""Running all the checks on a merge, with no model."""

from collections.abc import Sequence
from pathlib import Path

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.outputs.jobs import ReadTests
from pi_dogged.domain.rules import baseline
from pi_dogged.infra.git.repositories import git_in
from pi_dogged.infra.worktrees import commits
from pi_dogged.runner.aside import Aside


def failing_checks(aside: Aside, checks: Sequence[Check], settings: Settings) -> list[Result]:
    failures = []
    for check in checks:
        result, retries = aside.run(check, settings.check_timeout_ms), check.retries
        while not result.passed and retries:
            result, retries = aside.run(check, settings.check_timeout_ms), retries - 1
        if not result.passed and not _has_only_old_failures(aside, check, settings):
            failures.append(result)
    return failures


def _has_only_old_failures(aside: Aside, check: Check, settings: Settings) -> bool:
    """The target branch's tip is the baseline."""
    if not baseline.may_allow_failing(settings, check):
        return False
    worktree = aside.worktree
    path, tip, store = Path(worktree.path), worktree.parents[0], f"merge-{worktree.session}"
    git_in(path).run("reset", "--quiet", "--hard", tip)
    before = aside.run(check, settings.check_timeout_ms, ReadTests(store, check.junit)).tests
    commits.apply(path, worktree.merging or "", tip)
    if not before or before.detail != "tests":
        return False
    return baseline.is_excused(
        aside.run(check, settings.check_timeout_ms, ReadTests(store, check.junit, before.stored))
    )
