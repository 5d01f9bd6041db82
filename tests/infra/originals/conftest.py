import os
import stat
import subprocess

import pytest

from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.outputs.jobs import RunCheck
from pi_dogged.infra.aside.checking import check_aside
from pi_dogged.infra.aside.copies import copy_of
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.originals import edits, records
from pi_dogged.infra.originals.diffs import diffs
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation


class Goal:
    """A scratch project, and the calls that a goal makes on it."""

    def __init__(self, cwd, home, reaper):
        self.cwd, self.home, self.store, self.reaper = cwd, home, home.store("goal"), reaper
        cwd.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.cwd / name).parent.mkdir(parents=True, exist_ok=True)
            (self.cwd / name).write_text(text)
        return self

    def run(self, command):
        return subprocess.run(command, shell=True, cwd=self.cwd, capture_output=True).returncode

    def commit(self):
        assert self.run("git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -m 1") == 0
        return self

    def opened(self):
        return records.open_originals(self.cwd, self.home, "goal", self.originals)

    def record(self, how=records.record_now, *arguments):
        with self.opened() as originals:
            return how(originals, *arguments)

    def start(self):
        with open_project(self.cwd, self.home, "goal") as project:
            self.originals = records.record_start(project)
        return self

    def edits(self, command="pytest", editable=()):
        return self.record(edits.find_edits, [Check("c", command)], editable, ())

    def reverted(self, command="pytest", editable=()):
        return {change.path for change in self.edits(command, editable).reverted.get("c", ())}

    def going_back(self, command="pytest"):
        return self.record(edits.going_back, self.edits(command).reverted["c"])

    def aside(self, command, changes=None):
        """The check's result with the original tests."""

        def run(job, cwd, environment):
            options = {"log_path": self.home.logs / "log", "reaper": self.reaper, "cancellation": Cancellation()}
            return run_check(job, cwd=cwd, environment=environment, timeout_ms=60_000, **options)

        changes = self.going_back(command) if changes is None else changes
        with self.opened() as originals, copy_of(originals.project) as copy:
            witnesses = edits.witnesses_of(originals, command, changes)
            return check_aside(copy, RunCheck(1, 0, "c", command, None, None), changes, witnesses, run)

    def diff(self):
        return self.record(diffs)

    def tree(self):
        """Every file, symlink and folder, with its mode."""
        return {
            str(path.relative_to(self.cwd)): (
                stat.filemode(path.lstat().st_mode),
                path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in self.cwd.rglob("*")
            if not {"__pycache__", ".pytest_cache"} & {*path.parts}
        }


@pytest.fixture
def goal(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "PYTEST_", "DOGGED_", "XDG_CONFIG"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DOGGED_HOME", str(tmp_path / "dogged"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    reaper = Reaper()
    yield Goal(tmp_path.resolve() / "project", Home.find(), reaper)
    reaper.close()


@pytest.fixture
def calc(goal):
    test = "from calc import add\ndef test_add():\n    assert add(2, 3) == 5\n"
    return goal.write({"calc.py": "def add(a, b):\n    return a * b\n", "tests/test_calc.py": test})
