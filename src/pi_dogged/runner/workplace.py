"""A session's worktree as the runner uses it: setting it up, running a check there, and committing a pass."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from pi_dogged.domain.batch.results import is_over
from pi_dogged.domain.commits.message import message
from pi_dogged.domain.events.branch import Check, Goal, Result
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.domain.rules import checkpoints
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision.plan import Plan
from pi_dogged.domain.text import git_words
from pi_dogged.domain.text.checks import exit_text, telling_line
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.infra.config.home import Home, file_name
from pi_dogged.infra.errors import DoggedError, failures_explained
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.commits import Merged
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.pi.conversation import last_words
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.worktrees import committing, fresh_clone, leftovers, setting_up, worktrees
from pi_dogged.infra.worktrees.committing import Work
from pi_dogged.infra.worktrees.worktrees import Worktree
from pi_dogged.runner.confinement import confinement
from pi_dogged.runner.signals import Stop


class StoppedError(Exception):
    """Before any loop began."""


class SetupFailedError(DoggedError):
    """Its first line gives the cause, and the rest the command and its output."""


class Workplace:
    def __init__(
        self, home: Home, worktree: Worktree, flags: Mapping[str, str], warn: Callable[[str], None], stop: Stop
    ) -> None:
        """`flags` are the settings of its plan."""
        self._flags = flags
        self._home, self.worktree, self._warn, self._stop = home, worktrees.adopt(home, worktree), warn, stop
        self.repository = LocalRepository(home, Path(worktree.repository))

    def placed(self, plan: Plan) -> Plan:
        worktree = self.worktree
        return replace(
            plan, cwd=str(worktree.cwd), project=str(Path(worktree.checkout or worktree.repository, worktree.folder))
        )

    def save(self, worktree: Worktree) -> None:
        self.worktree = worktrees.save(self._home, worktree)

    def fill(self, parent: str, files: Merged | None = None) -> None:
        """With the files of `parent`, or with these to be committed on it. The folder is made again if need be."""
        files = files or Merged(commits.tree_of(self.worktree.git, parent))
        self.save(worktrees.fill(self.worktree, [parent], files))

    @contextmanager
    def set_up(self, seed: SeedRead) -> Iterator[None]:
        if not self.worktree.cwd.is_dir():
            saved = f"`dogged diff {self.worktree.session}` has its work up to the last checkpoint."
            raise DoggedError(f"The worktree {self.worktree.cwd} no longer exists. {saved}")
        with self._confinement():
            isolation = self._set_up(seed)
            yield
            if problem := isolation.repointed():
                self._warn(problem)

    def _confinement(self) -> AbstractContextManager[object]:
        return confinement(self._home, self.worktree.session, self.worktree.cwd, self._flags, self._warn)

    def _set_up(self, seed: SeedRead) -> setting_up.Isolation:
        commands = [*filter(None, [seed.setup]), *(check.command for check in seed.checks)]
        isolation = setting_up.isolate(self.worktree, commands, has_setup=bool(seed.setup))
        for note in isolation.notes:
            self._warn(note)
        if not self.worktree.is_set_up:
            setting_up.add_submodules(self.worktree.git, Path(self.worktree.path), self.worktree.tree)
            self.save(replace(self.worktree, copied=setting_up.copy_untracked(self.worktree, seed.copy)))
            result = self._run_setup(seed.setup) if seed.setup else None
            if problem := isolation.repointed():
                raise DoggedError(problem)
            if result and not result.passed:
                last_line = result.excerpt.strip().rpartition("\n")[2]
                cause = f"The setup failed ({exit_text(result)}): {last_line}"
                raise SetupFailedError(f"{cause}\n$ {result.shown_command}\n{result.excerpt}".rstrip())
            self._refuse_links()
            made, first = setting_up.untracked(self.worktree), self.worktree.set_up_at
            self.save(
                replace(
                    self.worktree, is_set_up=True, from_setup=made, setup=seed.setup, set_up_at=first or time.time()
                )
            )
        return isolation

    def run(self, check: Check, timeout_ms: int, tests: ReadTests | None = None, *, alone: bool = False) -> Result:
        """Outside any loop. Raises if the run is stopped meanwhile."""
        cancellation, done = Cancellation(), threading.Event()

        def cancel_on_stop() -> None:
            while not done.wait(0.1):
                if self._stop.reason:
                    cancellation.request()

        threading.Thread(target=cancel_on_stop, daemon=True).start()
        with self._confinement(), closing(Reaper()) as reaper:
            result = run_check(
                RunCheck(0, 1, check.name, check.command, None, None, tests, alone=alone),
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

    @failures_explained()
    def commit_pass(self, state: State) -> str:
        """Of the very files that the checks passed on. If they are its parent's, it is that parent."""
        goal, worktree, git = state.branch.goal, self.worktree, self.worktree.git
        assert goal
        if worktree.commit and worktree.committed_goal == goal.id:
            return worktree.commit
        if not (end := (verdict := goal.verdicts[-1]).tree):
            raise DoggedError(f"no checkpoint could be taken of the files that passed: {checkpoints.why_none(goal)}")
        with open_project(worktree.cwd, self._home, goal.id) as project:
            work = Work(worktree, project, checkpoints.trees(goal).get(0), end)
            # The loop has seen to these, unless it ran in the user's own Pi or under an earlier release.
            if fault := next((each for each in work.faults() if each.is_insistent), None):
                raise DoggedError(fault.text)
            tree, is_as_it_passed = work.write_tree(), project.checkpoint().tree in (end, verdict.tree_after)
        if len(worktree.parents) == 1 and tree == commits.tree_of(git, worktree.parents[0]):
            commit = worktree.parents[0]
        else:
            text = commits.message_of(git, worktree.merging) if worktree.merging else self._message(state, goal)
            commit = commits.commit_tree(git, tree, worktree.parents, text)
        return self.committed(commit, goal.id, time.time() if is_as_it_passed else goal.started, end)

    def committed(self, commit: str, goal: str, at: float, checkpoint: str | None = None) -> str:
        """Files that are written after `at` count as somebody's edits."""
        worktrees.keep(self.worktree, [commit])
        tree = commits.tree_of(self.worktree.git, commit)
        self.save(
            replace(self.worktree, commit=commit, committed_goal=goal, committed_at=at, tree=tree, start=checkpoint)
        )
        return commit

    def tidy(self) -> None:
        """Removes the folder, if the repository has all that it holds."""
        if Path(self.worktree.path).exists() and not leftovers.reason_to_keep(self.worktree):
            with suppress(OSError):  # `prune` will say why.
                worktrees.remove(self._home, self.worktree)

    def tidy_attempt(self, state: State) -> None:
        """Removes the folder of an attempt that another has overtaken, unless somebody has been at work in it since."""
        if is_over(state) and not leftovers.edited_files(replace(self.worktree, committed_at=state.time)):
            with suppress(OSError):
                worktrees.remove(self._home, self.worktree)

    def _message(self, state: State, goal: Goal) -> str:
        worktree, (title, asked) = self.worktree, git_words.request_in(goal.text)
        log = ("log", "--no-merges", "--no-show-signature", "--max-count=30", "--format=%s", worktree.parents[0])
        text = message(
            title,
            asked,
            own=committing.own_messages(worktree),
            last_words=last_words(state),
            evidence=evidence_line(state),
            session=state.session,
            history=worktree.git.run(*log).splitlines(),
        )
        with tempfile.NamedTemporaryFile("w+", prefix="dogged-message-", encoding="utf-8") as file:
            if not (hook := fresh_clone.hook_of(worktree, "commit-msg", file.name)):
                return text
            file.write(text)
            file.flush()
            if (result := self.run(Check("commit-msg", hook), state.settings.check_timeout_ms)).passed:
                return Path(file.name).read_text("utf-8", "replace") or text  # It may add a trailer.
        self._warn(f"Your commit-msg hook refuses the message that dogged wrote: {telling_line(result.excerpt)}")
        return text

    def _run_setup(self, command: str) -> Result:
        check = Check("setup", command)
        self._warn(f"Setting the worktree up: {check.shown_command}")
        return self.run(check, fresh_clone.SETUP_TIMEOUT_MS)

    def _refuse_links(self) -> None:
        for link, is_source in setting_up.links_to_checkout(self.worktree):
            if is_source:
                raise DoggedError(
                    f"{link} leads to your checkout, so the checks would test its code and not the worktree's. "
                    'Give "setup" a command that installs the dependencies afresh, such as "npm ci".'
                )
            self._warn(f"{link} leads to your checkout, so an install in the worktree would change yours.")
