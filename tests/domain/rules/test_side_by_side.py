import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.structs import replace
from rig.sim import Sim


class Crowded(Sim):
    """Its check fails whenever another goal's is running too."""

    passes_alone = True

    def outcome_of(self, job):
        outcome = super().outcome_of(job)
        if not isinstance(outcome, f.CheckFinished):
            return outcome
        code = int(not (job.alone and self.passes_alone))
        return f.CheckFinished(replace(outcome.result, exit_code=code, shared=not job.alone))


@pytest.mark.parametrize(("limits", "ending"), [({}, "stuck"), ({"max_iterations": 1}, "exhausted")])
@pytest.mark.parametrize("passes_alone", [True, False])
def test_a_check_runs_once_alone_before_its_goal_gives_up(limits, ending, passes_alone):
    sim = Crowded(**limits)
    sim.passes_alone = passes_alone
    sim.start_goal()
    while sim.status == "running":
        sim.reply()
    assert [event.alone for event in sim.events(d.CheckStarted)].count(True) == 1
    assert (sim.status, sim.goal.flaky) == ("passed" if passes_alone else ending, ())
