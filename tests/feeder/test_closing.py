"""A loop stays live at the end of its session only if a runner is there to restart Pi."""

import fcntl
import threading
from contextlib import ExitStack

import pytest

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.supervision.feeder_options import FeederOptions
from pi_dogged.feeder import intake
from pi_dogged.infra.config.home import Home
from pi_dogged.infra.journal.store import Journal
from rig.sim import Sim


@pytest.mark.parametrize("is_dying", [False, True])
def test_a_runner_whose_lock_outlasts_it_by_a_moment_restarts_nothing(tmp_path, monkeypatch, is_dying):
    home = Home(tmp_path, tmp_path, tmp_path / "dogged")
    with Journal(home.journal) as journal, ExitStack() as stack:
        home.runner_lock("s").parent.mkdir(exist_ok=True)
        lock = stack.enter_context(home.runner_lock("s").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_dying:
            monkeypatch.setattr(intake, "_RUNNER_DIES_S", 30)
            threading.Timer(0.2, lock.close).start()
        reader = intake.Intake(home, journal, "s/1", FeederOptions("s"))
        assert reader.fact(f.SessionClosed("quit"), Sim().start_goal().state, 0).will_restart != is_dying
