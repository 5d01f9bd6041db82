import pytest

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.state import evolve
from pi_dogged.domain.state.evolve_agent import evolve_tools
from pi_dogged.domain.state.model import State
from pi_dogged.domain.structs import replace
from rig.loop_schedules import LoopSchedule


@pytest.mark.parametrize("event", [f.ToolStarted("bash", digest="a"), f.ToolFinished("bash", failed=True, digest="ab")])
def test_the_short_cut_for_tool_use_passes_over_no_fold_that_reads_it(event):
    for seed in range(5):
        schedule, state = LoopSchedule(seed), State()
        schedule.play()
        for record in schedule.sim.records:
            state = evolve.evolve(state, record)
            short, full = evolve.apply(state, event), evolve._apply_on_branch(state, event)
            assert short == replace(full, agent=evolve_tools(full, event))
