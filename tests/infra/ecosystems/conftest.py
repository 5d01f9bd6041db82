import textwrap

import pytest

from pi_dogged.domain.outputs.jobs import ReadTests, RunCheck
from pi_dogged.infra.process.check_runner import run_check
from pi_dogged.infra.process.reaper import Reaper
from pi_dogged.infra.process.shell import Cancellation


class Project:
    def __init__(self, folder, reaper):
        self.cwd, self.store, self._log, self._reaper = folder / "project", folder / "store", folder / "log", reaper
        self.cwd.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.cwd / name).parent.mkdir(parents=True, exist_ok=True)
            (self.cwd / name).write_text(textwrap.dedent(text))

    def run(self, command, *, junit=None, baseline=None, timeout_ms=60_000):
        wanted = ReadTests("goal", junit, baseline and baseline.tests.stored)
        return run_check(
            RunCheck(1, 1, "tests", command, None, None, wanted),
            cwd=self.cwd,
            timeout_ms=timeout_ms,
            log_path=self._log,
            reaper=self._reaper,
            cancellation=Cancellation(),
            store=self.store,
        )


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Files are rewritten within a second.
    reaper = Reaper()
    yield Project(tmp_path, reaper)
    reaper.close()
