"""What each step of a goal does."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pi_dogged.batch.merge_checks import failing_checks
from pi_dogged.domain.batch import results
from pi_dogged.domain.batch.orders import Order, combined
from pi_dogged.domain.events.batch import TaskResult
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.units import paragraphs
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git.repositories import CheckedOutError, LocalRepository
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import commits, worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.runner.aside import Aside
from pi_dogged.runner.outcome import outcome_of
from pi_dogged.runner.run import run_plan
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Observer, Supervised


@dataclass
class Steps:
    home: Home
    journal: Journal
    repository: LocalRepository
    order: Order
    observer: Observer
    stop: Stop

    def carry_out(self) -> TaskResult:
        steps = {"work": self._work, "publish": self._publish, "merge": self._merge, "advance": self._advance}
        return steps[self.order.step]()

    def _work(self) -> TaskResult:
        order = self.order
        if not (worktree := worktrees.load(self.home, order.session)):
            self.repository.fetch()
            worktree = self._add_worktree(order.session, self._slug, order.bases)
        aside = Aside(self.home, worktree, self.observer.warn, self.stop)
        goal = paragraphs(order.plan.goal or "", git_words.conflicts_of_bases(worktree.conflicts, order.bases))
        with aside.set_up(self._seed):
            return self._loop(aside, replace(order.plan, goal=goal, seed=self._seed_for(worktree)))

    def _publish(self) -> TaskResult:
        self.repository.fetch()
        branch = self.repository.publish(self._slug, self.order.commit)
        self._drop_kept()
        return TaskResult("passed", branch=branch)

    def _merge(self) -> TaskResult:
        order, tip = self.order, self.repository.branches().get(self.order.into)
        self.repository.fetch()
        aside = Aside(self.home, self._worktree_for_merge(), self.observer.warn, self.stop)
        worktree, onto = aside.worktree, tip or order.source.commit
        is_begun = worktree.merging == order.commit
        if is_begun and worktree.commit and not worktree.merge_goal:
            return self._merged(aside, TaskResult("passed", commit=worktree.commit))
        tree = None
        if not (is_begun and worktree.merge_goal):
            aside.save(replace(worktree, merging=order.commit, merge_goal=None, tip=tip, parents=(onto,), commit=None))
            tree, conflicts = commits.apply(Path(worktree.path), order.commit, onto)
            is_the_same = tree == commits.tree_of(
                Path(worktree.path), order.commit
            )  # Else the dependencies may differ.
            aside.save(replace(aside.worktree, conflicts=conflicts, is_set_up=worktree.is_set_up and is_the_same))
        # A setup may fail on conflict markers. The model then installs what it needs.
        with aside.set_up(replace(self._seed, setup=None) if aside.worktree.conflicts else self._seed):
            if tree:
                settings = SettingsFiles(self.home, order.plan.settings).load().settings
                failures = [] if conflicts else failing_checks(aside, self._seed.checks, settings)
                if not conflicts and not failures:
                    message = git_words.merge_message(
                        commits.message_of(Path(worktree.path), order.commit), self._seed.checks
                    )
                    return self._merged(aside, TaskResult("passed", commit=aside.commit(tree, [onto], message)))
                goal = git_words.merge_goal(order.plan.goal or "", order.into, order.commit, conflicts, failures)
                aside.save(replace(aside.worktree, merge_goal=goal))
            seed = self._seed_for(aside.worktree)
            checks = {check.name: check.command for check in seed.checks}
            plan = replace(order.plan, goal=aside.worktree.merge_goal, seed=seed, checks=checks)
            return self._merged(aside, self._loop(aside, plan))

    def _merged(self, aside: Aside, result: TaskResult) -> TaskResult:
        return replace(
            result, tip=aside.worktree.tip, checks=self._seed.checks, limits=result.limits or self.order.limits
        )

    def _advance(self) -> TaskResult:
        order, tip = self.order, self.repository.branches().get(self.order.into)
        self.repository.fetch()
        is_there = tip and self.repository.contains(tip, order.commit)
        try:
            if not is_there and not self.repository.move(order.into, order.commit, order.tip):
                return TaskResult("tip_moved")
        except CheckedOutError as error:  # Someone is having a look, which must not cost the night's merges.
            return TaskResult("paused", f"{error}. Switch to another, and resume")
        self._drop_kept()
        return TaskResult("passed")

    def _loop(self, aside: Aside, plan: Plan) -> TaskResult:
        session = aside.worktree.session
        before = (latest(self.journal, session) or (None, State(session=session)))[1]
        if before.branch.goal and before.branch.goal.text == plan.goal:
            plan = replace(plan, goal=None, checks={})
        if plan.goal is None and results.is_over(before):
            outcome = outcome_of(self.journal, self.home, Supervised(before), {})
        else:
            outcome = run_plan(self.home, self.journal, aside.placed(plan), before, self.observer, self.stop)
        told = outcome.as_json() | {"worktree": aside.worktree.path}
        result = results.result_of(outcome.state, told, outcome.failure, outcome.cancelled)
        if result.status != "passed":
            return result
        try:
            return replace(
                result, commit=aside.commit_pass(outcome.state, self.order.title, self.order.plan.goal or "")
            )
        except DoggedError as error:
            return replace(result, status="failed", reason=f"it passed, but got no branch: {error}")

    def _worktree_for_merge(self) -> Worktree:
        """The goal's own, with its session and its dependencies, unless someone has been at work in it."""
        order, own = self.order, worktrees.load(self.home, self.order.session)
        if own and (own.merging == order.commit or worktrees.is_finished(own)):
            return own
        is_used = own or self.home.runner_plan(order.session).exists()  # Pi keeps a session to its folder.
        session = f"{order.session[:23]}-{order.commit[:12]}" if is_used else order.session
        name = f"{self._slug}-{order.commit[:8]}"
        return worktrees.load(self.home, session) or self._add_worktree(session, name, (order.commit,))

    def _add_worktree(self, session: str, name: str, bases: tuple[str, ...]) -> Worktree:
        source = self.order.source
        checkout = None if source.remote else source.checkout
        return worktrees.add(self.home, self.repository, session, name, bases, checkout, source.folder)

    def _seed_for(self, worktree: Worktree) -> SeedRead:
        more = [git_words.conflict_check(worktree.conflicts)] if worktree.conflicts else []
        return replace(self._seed, checks=combined([self._seed.checks, more]))

    def _drop_kept(self) -> None:
        with suppress(DoggedError):  # It does no harm where it is.
            self.repository.drop_kept(self.order.commit)

    @property
    def _seed(self) -> SeedRead:
        return self.order.plan.seed or SeedRead()

    @property
    def _slug(self) -> str:
        return git_words.slug(self.order.title)
