"""Pi is let go from its checks before their results are journaled. Nothing may hang on that."""

import pytest

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.outputs.jobs import jobs
from pi_dogged.feeder import wire
from rig.fake_pi import FakePi
from rig.sim import Sim


@pytest.fixture
def pi(tmp_path):
    """Held while its check runs."""
    pi = FakePi(tmp_path)
    pi.type("gauntlet", "add a 1")
    pi.type("goal", "go")
    pi.send(f.TurnEnded())
    pi.post(f.AgentEnded())
    assert not pi.hear()
    return pi


def finish_jobs(pi):
    while due := jobs(pi.feeder.state):
        pi.feeder.finish_job(due[0], Sim().outcome_of(due[0]), next(pi.numbers))


@pytest.mark.parametrize("feeder_dies", [False, True])
def test_the_stop_gets_one_report_whether_or_not_the_results_were_journaled(pi, feeder_dies):
    assert pi.feeder.early_line() is None
    finish_jobs(pi)
    early = pi.feeder.early_line()
    assert (early.version, list(early.replies)) == (pi.journal.head(pi.stream).version, list(pi.unanswered))
    pi.unanswered.clear()
    if feeder_dies:
        pi.feeder = pi.new_feeder()
        pi.feeder.greet(wire.Hello(pi.stream, early.version, ()), next(pi.numbers))
    assert pi.send(wire.Stopping(False)).report
    tags = [record.event.tag() for record in pi.journal.records(pi.stream)]
    assert (tags.count("check.finished"), tags.count("continuation.sent")) == (1, 1)


@pytest.mark.parametrize("command", ["pause", "status"])
def test_nothing_is_early_if_pi_has_to_be_told_something_first(pi, command):
    pi.post(wire.Typed("goal", command))
    finish_jobs(pi)
    assert pi.feeder.early_line() is None
    pi.hear()
    assert not pi.unanswered
