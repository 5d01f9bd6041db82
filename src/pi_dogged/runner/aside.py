"""A run in a git worktree of its own, whose pass becomes a commit."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace as with_fields
from pathlib import Path

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.checks import exit_text
from pi_dogged.domain.text.units import listing
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.errors import DoggedError, FilesError
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.worktrees import commits, setting_up, worktrees
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.runner import stored_plans
from pi_dogged.runner.outcome import RunOutcome, outcome_of
from pi_dogged.runner.run import RunRefusedError, run_plan
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.supervisor import Cancelled, Failed, Observer, Supervised

_SETUP_TIMEOUT_MS = 3_600_000


class StoppedError(Exception):
    """Before any loop began."""


def run_in_worktree(
    source: Source | None, home: Home, journal: Journal, plan: Plan, before: State, observer: Observer, stop: Stop
) -> RunOutcome:
    """As `run_plan`, and a pass gets a branch. With no `source`, the session has its worktree already."""
    goal = plan.goal or (before.branch.goal.text if before.branch.goal else "")
    title = git_words.title_of(goal)
    try:
        if source:
            repository = LocalRepository(home, Path(source.checkout))
            worktrees.add(
                home, repository, before.session, git_words.slug(title), [source.commit], source.checkout, source.folder
            )
        if not (worktree := worktrees.load(home, before.session)):
            raise RunRefusedError(
                f"The worktree of session {before.session} was pruned, as its work is on a branch. "
                "To go on from there, check that branch out and start a new goal."
            )
        aside = Aside(home, worktree, observer.warn, stop)
        stored_plans.save(home, before.session, plan := aside.placed(plan))
        with aside.set_up(plan.seed or SeedRead()):
            outcome = with_fields(run_plan(home, journal, plan, before, observer, stop), worktree=worktree.path)
    except StoppedError:
        return outcome_of(journal, home, Supervised(before, Cancelled(stop.reason or "")), stored_plans.variables(plan))
    except FilesError as error:
        raise DoggedError(f"The worktree cannot be made: {error}.") from None
    if outcome.exit_code:
        return outcome
    try:
        branch = aside.repository.publish(git_words.slug(title), aside.commit_pass(outcome.state, title, goal))
    except DoggedError as error:
        return with_fields(
            outcome, mishap=Failed(f"The goal passed, but got no branch: {error}. Its files are in {worktree.path}")
        )
    return with_fields(outcome, branch=branch)


class Aside:
    def __init__(self, home: Home, worktree: Worktree, warn: Callable[[str], None], stop: Stop) -> None:
        self._home, self.worktree, self._warn, self._stop = home, worktree, warn, stop
        self.repository = LocalRepository(home, Path(worktree.repository))

    def placed(self, plan: Plan) -> Plan:
        worktree = self.worktree
        return replace(
            plan, cwd=str(worktree.cwd), project=str(Path(worktree.checkout or worktree.repository, worktree.folder))
        )

    def save(self, worktree: Worktree) -> None:
        self.worktree = worktrees.save(self._home, worktree)

    @contextmanager
    def set_up(self, seed: SeedRead) -> Iterator[None]:
        if not self.worktree.cwd.is_dir():
            saved = f"`dogged diff {self.worktree.session}` has its work up to the last checkpoint."
            raise DoggedError(f"The worktree {self.worktree.cwd} no longer exists. {saved}")
        commands = [*filter(None, [seed.setup]), *(check.command for check in seed.checks)]
        isolation = setting_up.isolate(self.worktree, commands, has_setup=bool(seed.setup))
        for note in isolation.notes:
            self._warn(note)
        if not self.worktree.is_set_up:
            setting_up.add_submodules(self.repository, self.worktree)
            self.save(replace(self.worktree, copied=setting_up.copy_ignored(self.worktree, seed.copy)))
            result = self._run_setup(seed.setup) if seed.setup else None
            if problem := isolation.repointed():
                raise DoggedError(problem)
            if result and not result.passed:
                last_line = result.excerpt.strip().rpartition("\n")[2]
                cause = f"The setup failed ({exit_text(result)}): {last_line}"
                raise DoggedError(f"{cause}\n$ {result.shown_command}\n{result.excerpt}".rstrip())
            self._refuse_links()
            self.save(replace(self.worktree, is_set_up=True, from_setup=setting_up.untracked(self.worktree)))
        yield
        if problem := isolation.repointed():
            self._warn(problem)

    def run(self, check: Check, timeout_ms: int, tests: ReadTests | None = None) -> Result:
        """Outside any loop. Raises if the run is stopped meanwhile."""
        cancellation, done = Cancellation(), threading.Event()

        def cancel_on_stop() -> None:
            while not done.wait(0.1):
                if self._stop.reason:
                    cancellation.request()

        threading.Thread(target=cancel_on_stop, daemon=True).start()
        with closing(Reaper()) as reaper:
            result = run_check(
                RunCheck(0, 1, check.name, check.command, None, None, tests),
                cwd=self.worktree.cwd,
                timeout_ms=check.timeout_ms or timeout_ms,
                log_path=self._home.logs / file_name(self.worktree.session) / f"aside-{file_name(check.name)}.log",
                reaper=reaper,
                cancellation=cancellation,
                store=self._home.store(tests.store) if tests else None,
            )
        done.set()
        if self._stop.reason:
            raise StoppedError
        return result

    def commit_pass(self, state: State, title: str, text: str) -> str:
        """Of the very files that the checks passed on, whatever they wrote afterwards."""
        goal, worktree = state.branch.goal, self.worktree
        assert goal
        if worktree.commit and worktree.committed_goal == goal.id:
            return worktree.commit
        if not (end := goal.verdicts[-1].tree):
            raise DoggedError(f"no checkpoint could be taken of the files that passed: {checkpoints.why_none(goal)}")
        parents, start = (worktree.commit,) if worktree.commit else worktree.parents, checkpoints.trees(goal).get(0)
        with open_project(worktree.cwd, self._home, goal.id) as project:
            tree, left_out = commits.tree_of_checkpoint(
                project, start, end, parents[0], worktree.copied, worktree.from_setup
            )
        if left_out:
            self._warn(f"Too large or unreadable to be committed, and left in {worktree.path}: {listing(left_out)}")
        return self.commit(tree, parents, git_words.commit_message(title, text, state), goal.id)

    def commit(self, tree: str, parents: Sequence[str], message: str, goal: str = "") -> str:
        commit = commits.commit_tree(Path(self.worktree.path), tree, parents, message)
        self.worktree = worktrees.committed(self._home, self.worktree, commit, goal)
        return commit

    def _run_setup(self, command: str) -> Result:
        check = Check("setup", command)
        self._warn(f"Setting the worktree up: {check.shown_command}")
        return self.run(check, _SETUP_TIMEOUT_MS)

    def _refuse_links(self) -> None:
        for link, is_source in setting_up.links_to_checkout(self.worktree):
            if is_source:
                raise DoggedError(
                    f"{link} leads to your checkout, so the checks would test its code and not the worktree's. "
                    'Give "setup" a command that installs the dependencies afresh, such as "npm ci".'
                )
            self._warn(f"{link} leads to your checkout, so an install in the worktree would change yours.")
