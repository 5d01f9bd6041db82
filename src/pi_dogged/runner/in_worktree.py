"""A run in a worktree of its own, whose pass goes on a branch."""

from contextlib import suppress
from dataclasses import replace as with_fields
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.errors import DoggedError, FilesError, RefusedError, printable
from pi_dogged.infra.git.repositories import CheckedOutError, LocalRepository
from pi_dogged.infra.journal.liveness import pi_at_work
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import leftovers, worktrees
from pi_dogged.runner import stored_plans
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.run import run_plan
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Cancelled, Failed, Observer, Supervised
from pi_dogged.runner.workplace import StoppedError, Workplace


def run_in_worktree(
    source: Source | None, home: Home, journal: Journal, plan: Plan, before: State, observer: Observer, stop: Stop
) -> RunOutcome:
    """As `run_plan`, and a pass gets a branch. With no `source`, the session has its worktree already."""
    slug = git_words.slug(git_words.title_of(plan.goal or (before.branch.goal.text if before.branch.goal else "")))
    try:
        if source:
            repository = LocalRepository(home, Path(source.checkout))
            worktrees.add(home, repository, before.session, slug, [source.commit], source)
        if not (worktree := worktrees.load(home, before.session)):
            raise RefusedError(
                f"The worktree of session {before.session} was dropped or pruned. "
                "To go on from a branch that it left, check that out and start a new goal."
            )
        place = Workplace(home, worktree, plan.settings, observer.warn, stop)
        if worktree.commit and plan.goal is None:
            outcome = outcome_of(journal, home, Supervised(before), plan.variables)
        else:
            if plan.goal is not None:
                _go_on_from_branch(place, before)
            if not pi_at_work(journal, before.session):
                _follow_branch(place)
            stored_plans.save(home, before.session, plan := place.placed(plan))
            with place.set_up(plan.seed or SeedRead()):
                outcome = run_plan(home, journal, plan, before, observer, stop)
        outcome = with_fields(outcome, worktree=worktree.path)
        if outcome.exit_code:
            return outcome
        return _delivered(home, place, outcome, slug, observer, is_alone=not plan.batch)
    except StoppedError:
        return outcome_of(journal, home, Supervised(before, Cancelled(stop.reason or "")), plan.variables)
    except FilesError as error:
        raise DoggedError(f"The worktree cannot be made: {error}.") from None


def _go_on_from_branch(place: Workplace, before: State) -> None:
    """A new goal after a pass starts from the goal's own branch, with whatever the user has added to it."""
    worktree, goal = place.worktree, before.branch.goal
    is_resolving = worktree.merge_goal and goal and git_words.is_merge_goal(goal.text)
    is_cut_off = worktree.merging and not worktree.commit and not is_resolving  # It holds a merge, and nobody's work.
    if not worktree.commit and not is_cut_off:
        if goal and not worktree.start:  # The commit will hold that goal's unfinished work too.
            place.save(replace(worktree, start=checkpoints.trees(goal).get(0)))
        return
    tip = place.repository.branches().get(worktree.branch or "")
    own = tip or worktree.merging or worktree.commit
    assert own
    if is_cut_off or not (edited := leftovers.edited_files(worktree)):
        place.fill(own)
    elif own != worktree.commit:
        raise RefusedError(
            f"These files were edited in {worktree.path}, and would be lost: {printable(listing(edited, 5))}. "
            "Move them away, or delete that folder."
        )
    branch = worktree.branch if tip else None
    place.save(replace(place.worktree, parents=(own,), commit=None, merging=None, merge_goal=None, branch=branch))


def _follow_branch(place: Workplace) -> None:
    """It may have got commits while a reply was unfinished. If they clash with that work, the pass gets another."""
    worktree = place.worktree
    tip = place.repository.branches().get(worktree.branch or "")
    if tip and tip not in worktree.parents and not worktree.merging and Path(worktree.path).exists():
        with suppress(FilesError):
            place.save(worktrees.rebase(worktree, tip))


def _delivered(
    home: Home, place: Workplace, outcome: RunOutcome, slug: str, observer: Observer, *, is_alone: bool
) -> RunOutcome:
    try:
        commit = place.commit_pass(outcome.state)
        worktree, repository = place.worktree, place.repository
        branch, parent = worktree.branch, worktree.parents[0]
        if commit != parent and not worktree.merging:  # A merge is the batch's to deliver.
            obstacle = branch and _move(repository, branch, commit, parent)
            if obstacle or not branch:
                branch = repository.publish(slug, commit)
            if obstacle:
                observer.warn(f"The result is on {branch}, since {obstacle}.")
            place.worktree = worktrees.give_branch(home, worktree, branch)
    except DoggedError as error:
        told = f"The goal passed, but got no branch: {str(error).rstrip('.')}. Its files are in {place.worktree.path}"
        return with_fields(outcome, mishap=Failed(told))
    if is_alone:
        place.tidy()
    return with_fields(outcome, branch=branch, worktree=worktree.path if Path(worktree.path).exists() else None)


def _move(repository: LocalRepository, branch: str, commit: str, parent: str) -> str | None:
    """Returns what is in the way."""
    try:
        is_there = repository.holds(branch, commit) or repository.move(branch, commit, parent)
    except CheckedOutError as error:
        return str(error)
    return None if is_there else f"{branch} has moved meanwhile"
