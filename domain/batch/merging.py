"""What it takes to put a goal's work on the `--into` branch, and what its model is asked where goals conflict."""

from collections.abc import Sequence
from typing import Literal

from pi_dogged.domain.batch.orders import Order, combined
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import paragraphs


def need(
    order: Order, merged: str, conflicts: bool, target: str, work: str
) -> Literal["nothing", "a commit", "checks"]:
    """By the trees of the merge, the target branch and the work. Files that have passed these checks need no more."""
    if conflicts:
        return "checks"
    if merged == target:
        return "nothing"
    is_checked = merged == work and {check.command for check in order.seed.checks} <= set(order.passed)
    return "a commit" if is_checked else "checks"


def work_plan(order: Order, conflicts: Sequence[str]) -> Plan:
    """The goals that it comes after may conflict."""
    others = [text for commit, text in order.others if commit in order.bases]
    goal = paragraphs(order.plan.goal or "", git_words.conflicts_of_bases(conflicts, order.bases, others))
    return replace(order.plan, goal=goal, seed=_with_conflict_check(order.seed, conflicts))


def merge_plan(order: Order, goal: str | None, conflicts: Sequence[str]) -> Plan:
    seed = _with_conflict_check(order.seed, conflicts)
    return replace(order.plan, goal=goal, seed=seed, checks={check.name: check.command for check in seed.checks})


def seed_to_set_up(plan: Plan, conflicts: Sequence[str]) -> SeedRead:
    """A setup may fail on conflict markers. The model then installs what it needs."""
    seed = plan.seed or SeedRead()
    return replace(seed, setup=None) if conflicts else seed


def _with_conflict_check(seed: SeedRead, conflicts: Sequence[str]) -> SeedRead:
    return replace(seed, checks=combined([seed.checks, [git_words.conflict_check(conflicts)] if conflicts else []]))
