"""What each step of a goal does."""

import time
from contextlib import suppress
from dataclasses import dataclass

from pi_dogged.batch.merge_checks import failing_checks
from pi_dogged.batch.task_results import result_of_run
from pi_dogged.domain.batch import merging, results
from pi_dogged.domain.batch.orders import Order
from pi_dogged.domain.events.batch import TaskResult
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.config.settings_files import SettingsFiles
from pi_dogged.infra.errors import DoggedError
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import CheckedOutError, LocalRepository
from pi_dogged.infra.journal.lookups import latest
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.worktrees import leftovers, worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.runner.outcome import outcome_of
from pi_dogged.runner.run import run_plan
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Observer, Supervised
from pi_dogged.runner.workplace import Workplace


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
            worktree = self._add_worktree(order.session, order.bases)
        return self._loop(self._place(worktree), merging.work_plan(order, worktree.conflicts))

    def _publish(self) -> TaskResult:
        order = self.order
        self.repository.fetch()
        branch = self.repository.publish(self._slug, order.commit) if order.commit != order.base else None
        if (worktree := worktrees.load(self.home, order.session)) and worktree.commit == order.commit:
            worktrees.give_branch(self.home, worktree, branch)
        self._tidy(is_done=not order.into)
        return TaskResult("passed", branch=branch)

    def _merge(self) -> TaskResult:
        order, git, tip = self.order, self.repository.git, self.repository.branches().get(self.order.into)
        self.repository.fetch()
        onto = tip or order.source.commit
        passed = TaskResult("passed", tip=tip, checks=order.seed.checks, limits=order.limits)
        worktree = self._worktree_for_merge()
        if not (worktree and worktree.merging == order.commit and worktree.merge_goal):
            files = commits.apply(git, order.base, order.commit, onto)
            trees = commits.tree_of(git, onto), commits.tree_of(git, order.commit)
            match merging.need(order, files.tree, bool(files.conflicts), *trees):
                case "nothing":
                    return replace(passed, commit=onto)
                case "a commit" if commits.parents_of(git, order.commit) == [onto]:
                    return replace(passed, commit=order.commit)
            place = self._place(worktree or self._add_worktree(self._merge_session, (order.commit,)))
            if commit := self._check_merge(place, files, onto, tip):
                return replace(passed, commit=commit)
            worktree = place.worktree
        result = self._loop(self._place(worktree), merging.merge_plan(order, worktree.merge_goal, worktree.conflicts))
        return replace(result, checks=order.seed.checks, limits=result.limits or order.limits)

    def _check_merge(self, place: Workplace, files: Merged, onto: str, tip: str | None) -> str | None:
        """Returns its commit, or else leaves the worktree with what its model is to be asked."""
        order, git, failures = self.order, self.repository.git, []
        place.save(replace(place.worktree, merging=order.commit, merge_goal=None, tip=tip, commit=None))
        place.fill(onto, files)
        if not files.conflicts:
            with place.set_up(order.seed):
                settings = SettingsFiles(self.home, order.plan.settings).load().settings
                failures = failing_checks(place, order.seed.checks, settings)
            if not failures:
                commit = commits.commit_tree(git, files.tree, [onto], commits.message_of(git, order.commit))
                return place.committed(commit, "", time.time())
        paths = [f":(top,literal){path}" for path in files.conflicts[:100]]
        others = [
            text for commit, text in order.others if git.run("diff-tree", "-r", "--name-only", commit, "--", *paths)
        ]
        goal = git_words.merge_goal(order.plan.goal or "", order.into, order.commit, files.conflicts, failures, others)
        place.save(replace(place.worktree, merge_goal=goal))
        return None

    def _advance(self) -> TaskResult:
        order = self.order
        self.repository.fetch()
        is_there = order.commit == (order.tip or order.source.commit) or self.repository.holds(order.into, order.commit)
        try:
            if not is_there and not self.repository.move(order.into, order.commit, order.tip):
                return TaskResult("tip_moved")
        except CheckedOutError as error:  # Someone is having a look, which must not cost the night's merges.
            return TaskResult("paused", f"{error}. Switch to another, and resume")
        self._tidy(is_done=True)
        return TaskResult("passed")

    def _loop(self, place: Workplace, plan: Plan) -> TaskResult:
        session = place.worktree.session
        before = (latest(self.journal, session) or (None, State(session=session)))[1]
        if before.branch.goal and before.branch.goal.text == plan.goal:
            plan = replace(plan, goal=None, checks={})
        if plan.goal is None and results.is_over(before) and (place.worktree.commit or before.status != "passed"):
            return result_of_run(outcome_of(self.journal, self.home, Supervised(before), {}), place.worktree)
        with place.set_up(merging.seed_to_set_up(plan, place.worktree.conflicts)):
            outcome = run_plan(self.home, self.journal, place.placed(plan), before, self.observer, self.stop)
        try:
            if not outcome.exit_code:
                place.commit_pass(outcome.state)
        except DoggedError as error:
            failed = replace(result_of_run(outcome, place.worktree), status="failed", by_person=True)
            return replace(failed, reason=f"it passed, but got no branch: {error}")
        return result_of_run(outcome, place.worktree)

    def _worktree_for_merge(self) -> Worktree | None:
        """The goal's own, with its session and its dependencies, unless someone has been at work in it."""
        own = worktrees.load(self.home, self.order.session)
        if own and (own.merging == self.order.commit or (own.commit and not leftovers.edited_files(own))):
            return own
        return worktrees.load(self.home, self._merge_session)

    @property
    def _merge_session(self) -> str:
        order = self.order
        is_used = self.home.runner_plan(order.session).exists()  # Pi keeps a session to its folder.
        return worktrees.merge_session(order.session, order.commit) if is_used else order.session

    def _add_worktree(self, session: str, bases: tuple[str, ...]) -> Worktree:
        return worktrees.add(self.home, self.repository, session, self._slug, bases, self.order.source)

    def _place(self, worktree: Worktree) -> Workplace:
        return Workplace(self.home, worktree, self.order.plan.settings, self.observer.warn, self.stop)

    def _tidy(self, *, is_done: bool) -> None:
        """Once a branch has the commit, whatever was kept for it can go."""
        for worktree in worktrees.of_goal(self.home, self.order.session) if is_done else ():
            self._place(worktree).tidy()
        for session in self.order.attempts:  # Their checkpoints keep their work.
            if (earlier := worktrees.load(self.home, session)) and (found := latest(self.journal, session)):
                self._place(earlier).tidy_attempt(found[1])
        with suppress(DoggedError):  # It does no harm where it is.
            self.repository.drop_kept(self.order.commit)

    @property
    def _slug(self) -> str:
        return git_words.slug(self.order.title)
