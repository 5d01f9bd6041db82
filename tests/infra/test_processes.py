"""Telling processes apart, when the clock was set or an environment cannot be read, as on macOS."""

import os
import subprocess
import sys

import psutil
import pytest

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.events.facts import GoalDropped, SessionOpened
from pi_dogged.domain.state.model import State
from pi_dogged.infra.journal import liveness
from pi_dogged.infra.journal.store import Journal
from pi_dogged.infra.journal.writer import record_offline
from pi_dogged.infra.process.background_jobs import find_jobs
from pi_dogged.infra.process.sweep import sweep
from rig.waiting import wait_until


def left_behind(script, cwd, **variables):
    """The process of the script's last job, once its environment is gone."""
    command = ["sh", "-c", f"exec 3>&1 >/dev/null; {script} env -i sleep 60 3>&- & echo $! >&3"]
    pid = subprocess.check_output(command, cwd=cwd, env=os.environ | variables, start_new_session=True)
    process = psutil.Process(int(pid))
    wait_until(lambda: process.name() == "sleep", "the job")
    return process


def test_a_job_with_no_environment_is_known_by_its_folder(tmp_path):
    process = left_behind("", tmp_path)
    try:
        assert [job.name for job in find_jobs("s", tmp_path)] == ["sleep"]
        assert not find_jobs("s", tmp_path / "elsewhere")
    finally:
        process.kill()


def test_a_process_with_no_environment_is_swept_with_its_group(tmp_path):
    marked = f"{sys.executable} -c 'import time; time.sleep(60)' 3>&- &"
    ours, other = left_behind(marked, tmp_path, MARK=str(tmp_path)), left_behind("", tmp_path)
    sweep((), "MARK", str(tmp_path), 1)

    assert not ours.is_running() or ours.status() == psutil.STATUS_ZOMBIE
    assert other.status() != psutil.STATUS_ZOMBIE
    other.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a process's start does not move with the clock.")
def test_a_pi_lives_though_the_clock_has_jumped_since_it_opened():
    class Opening:
        time = psutil.Process().create_time() - 3600
        event = SessionOpened(pid=os.getpid(), birth=liveness.birth_of(os.getpid()))

    assert liveness._still_runs(Opening)
    Opening.event = SessionOpened(pid=os.getpid(), birth=liveness.birth_of(1))
    assert not liveness._still_runs(Opening)


def test_a_command_that_wrote_to_a_session_is_no_pi_that_has_it_open(tmp_path):
    with Journal(tmp_path / "journal.sqlite3") as journal:
        record_offline(journal, Place("s/1", 1), State("s"), GoalDropped())
        assert journal.heads("s")
        assert not liveness.has_open_stream(journal, "s")
