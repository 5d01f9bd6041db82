import os
import stat
import subprocess

import pytest

from pi_dogged.domain.events.branch import Check
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.originals import api
from pi_dogged.infra.process.reaper import Reaper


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

    def record(self, **options):
        return api.record(self.cwd, self.home, self.store, **options)

    def start(self):
        self.originals = self.record()
        return self

    def edits(self, command="pytest", editable=()):
        return api.find_edits(self.cwd, self.home, self.store, self.originals, [Check("c", command)], editable, ())

    def reverted(self, command="pytest", editable=()):
        return {change.path for change in self.edits(command, editable).reverted.get("c", ())}

    def swapped(self, changes=None, command="pytest"):
        changes = self.edits(command).reverted["c"] if changes is None else changes
        return api.swapped_in(self.cwd, self.home, self.store, self.originals, tuple(changes), self.reaper)

    def diff(self):
        return api.diff(self.cwd, self.home, self.store, self.originals)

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
