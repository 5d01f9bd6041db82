import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from pi_dogged.domain.events.batch import Source
from pi_dogged.domain.events.facts import SeedRead
from pi_dogged.domain.outputs.jobs import CheckCommit, RunCheck
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.git import commits
from pi_dogged.infra.git.repositories import LocalRepository
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation
from pi_dogged.infra.worktrees import fresh_clone, worktrees
from pi_dogged.infra.worktrees.committing import Work
from pi_dogged.runner.signals import Stop
from pi_dogged.runner.workplace import Workplace
from rig.projects import Project, home, project, repo, scratch  # noqa: F401


class Aside(Project):
    """A goal's worktree, set up, and the calls that dogged makes on it."""

    def __init__(self, checkout, dogged, session="session-1", made=None, **seed):
        self.home, self.session, head = dogged, session, checkout.git("rev-parse", "HEAD")
        repository = LocalRepository(dogged, checkout.path)
        made = made or worktrees.add(dogged, repository, session, "goal", [head], Source(str(checkout.path), ".", head))
        self.place = Workplace(dogged, made, {"sandbox": "false"}, print, Stop())
        super().__init__(Path(made.path))
        with self.place.set_up(SeedRead(**seed)), open_project(self.path, dogged, session) as opened:
            self.start = opened.checkpoint().tree

    def run(self, command):
        done = subprocess.run(command, shell=True, cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return self

    def found(self, check="true", told=()):
        """What the model would be told, and what the user would."""

        def run(job, cwd, environment):
            options = {"log_path": self.home.logs / "log", "reaper": reaper, "cancellation": Cancellation()}
            return run_check(job, cwd=cwd, environment=environment, timeout_ms=60_000, **options)

        with open_project(self.path, self.home, self.session) as opened, closing(Reaper()) as reaper:
            work = Work(self.place.worktree, opened, self.start, opened.checkpoint().tree)
            job = CheckCommit("", work.start, work.end, ((RunCheck(1, 1, "t", check, None, None), 0),), told)
            found = list(fresh_clone.check_commit(work, job, run, lambda: False))
        return [each.text for each in found if not isinstance(each, str)], [e for e in found if isinstance(e, str)]

    def committed(self):
        worktree = self.place.worktree
        with open_project(self.path, self.home, self.session) as opened:
            tree = Work(worktree, opened, self.start, opened.checkpoint().tree).write_tree()
        commit = commits.commit_tree(worktree.git, tree, worktree.parents, "work")
        return self.place.committed(commit, "goal", max(each.lstat().st_ctime for each in self.path.rglob("*")))


@pytest.fixture
def aside(tmp_path):
    dogged = Home(tmp_path / "home", tmp_path / "home/.pi", tmp_path / "dogged")
    return lambda checkout, **options: Aside(checkout, dogged, **options)
