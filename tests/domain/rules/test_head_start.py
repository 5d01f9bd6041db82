"""In a large project the brief goes first, and the model's tools wait."""

import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.outputs.holds import held_facts, holds
from pi_dogged.domain.outputs.jobs import jobs
from pi_dogged.domain.text.status import present_activity, widget
from rig.sim import Sim

TOOL = f.ToolStarted("bash")


def starting(*commands, many=True, **settings):
    sim = Sim(**settings)
    sim.holding = True
    if many:
        sim.send(f.ManyFilesFound())
    for command in commands:
        sim.type(command)
    return sim.start_goal()


def at_first_tool(**settings):
    sim = starting(**settings)
    for fact in (f.AgentStarted(), f.TurnStarted(), TOOL):
        sim.send(fact)
    return sim


def finish_job(sim):
    sim.send(sim.outcome_of(jobs(sim.state)[0]))


def test_the_request_goes_at_once_and_a_tool_waits_for_the_last_record():
    sim = starting()
    assert not holds(f.AgentStarted(), sim.state)
    for _ in ("pin", "originals"):
        assert TOOL.tag() in held_facts(sim.state)
        assert holds(TOOL, sim.state)
        finish_job(sim)
    assert (holds(TOOL, sim.state), jobs(sim.state), len(sim.events(d.GoalBriefed))) == (False, [], 1)


@pytest.mark.parametrize(
    ("commands", "many"), [((), False), (["/gauntlet add tests pytest"], True), (["/gauntlet protect tests"], True)]
)
def test_there_is_none_in_a_small_project_or_before_a_baseline_or_a_pin(commands, many):
    assert not starting(*commands, many=many).events(d.GoalBriefed)


def test_a_check_added_meanwhile_gets_no_baseline_from_files_that_the_model_has_edited():
    sim = at_first_tool()
    sim.type("/gauntlet add tests pytest")
    finish_job(sim)
    finish_job(sim)
    assert (sim.state.evidence.stage, sim.events(d.BaselineStarted)) == ("ready", [])


def test_a_tool_that_waits_is_not_shown_as_running():
    state = at_first_tool().state
    assert present_activity(state, state.time, ["bash: make"]).startswith("looking at the files")
    assert widget(state, state.time)[-1] == "▸ looking at the files"


def test_the_wait_does_not_count_as_the_tools_time():
    sim = at_first_tool(tool_timeout_ms=5_000)
    sim.pass_time(60)
    finish_job(sim)
    finish_job(sim)
    sim.pass_time(4)
    assert not sim.events(d.ToolTimedOut)
    sim.pass_time(2)
    assert sim.events(d.ToolTimedOut)
