import os
import subprocess

import pytest

from rig.projects import home, project, repo, scratch  # noqa: F401


@pytest.fixture
def store(tmp_path):
    return tmp_path / "dogged/checkpoints/goal"


@pytest.fixture
def no_subprocesses(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: pytest.fail(f"started {args}"))


@pytest.fixture
def name_that_is_not_utf8(tmp_path):
    name = os.fsdecode(b"caf\xe9.py")
    try:
        (tmp_path / name).touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    return name
