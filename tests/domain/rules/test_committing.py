from pi_dogged.domain.events import facts as f
from pi_dogged.domain.structs import replace
from rig.sim import Sim, kinds


def aside(commit):
    sim = Sim()
    sim.state = replace(sim.state, host=replace(sim.state.host, project="/shop"))
    sim.commit, sim.newest = commit, 1
    return sim.start_goal(t=0)


def test_a_commit_that_is_not_fit_goes_back_to_the_model_before_any_review():
    sim = aside(f.CommitChecked(faults=(".env.bak holds a secret.",)))
    assert "review.requested" not in kinds(sim.reply(after_a_tool=True))
    assert (sim.status, ".env.bak holds a secret." in sim.report) == ("running", True)
    sim.commit, sim.tree = f.CommitChecked(), "mended"
    assert "review.requested" in kinds(sim.reply(after_a_tool=True))
    assert sim.status == "passed"


def test_a_commit_that_cannot_be_made_is_no_pass():
    sim = aside(f.CommitChecked(problem="the disk is full"))
    sim.reply(after_a_tool=True)
    assert (sim.status, sim.goal.reason) == ("blocked", "the disk is full")
