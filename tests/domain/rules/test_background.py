import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from rig.sim import START, Sim, kinds

JOB = (f.BackgroundJob(4242, "build"),)


def started_a_job(**settings):
    sim = Sim(**settings).start_goal()
    sim.background = JOB
    return sim


def test_the_loop_waits_for_a_job_and_passes_without_an_iteration():
    sim = started_a_job()
    assert kinds(sim.reply(after_a_tool=True))[-1] == "background.wait_started"
    assert sim.pass_time(25) == []
    sim.exits, sim.background = {"t": 0}, ()
    sim.send(f.BackgroundChanged("job"))
    sim.send(f.AgentStopped())
    assert (sim.status, sim.goal.iteration, sim.goal.flaky) == ("passed", 0, ())


def test_a_job_is_waited_for_once_however_often_it_changes_the_files():
    sim = started_a_job()
    sim.reply(after_a_tool=True)
    for number in range(5):
        sim.pass_time(50)
        sim.tree = f"log{number}"
        sim.send(f.BackgroundChanged("files"))
    assert kinds(sim.pass_time(50)) == ["background.wait_expired", "gauntlet.finished"]
    sim.send(f.AgentStopped())
    for _ in range(3):
        sim.reply()
    assert (sim.status, sim.now - START) == ("stuck", 300)


def test_a_server_delays_no_iteration_in_which_files_change():
    sim = started_a_job()
    for number in range(5):
        sim.tree = f"edit{number}"
        sim.reply(after_a_tool=True)
    assert (sim.goal.iteration, sim.events(d.BackgroundWaitStarted)) == (5, [])


@pytest.mark.parametrize("fact", [f.PromptReceived(), f.AgentAborted(), f.CommandReceived("goal stop")])
def test_the_user_ends_the_wait(fact):
    sim = started_a_job()
    sim.reply(after_a_tool=True)
    assert "gauntlet.cancelled" in kinds(sim.send(fact))
    assert sim.pass_time(1000) == []
