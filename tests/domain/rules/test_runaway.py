import pytest

from pi_dogged.domain.events import facts as f
from rig.sim import Sim, kinds


def decided_at(sim, calls):
    return {number: kinds(decided) for number, call in enumerate(calls, 1) if (decided := sim.use_tool(*call))}


def test_the_tenth_repeat_is_told_and_going_on_ends_in_an_iteration():
    sim = Sim().start_goal()
    assert decided_at(sim, [("c", "r")] * 16) == {10: ["repeats.noticed"], 16: ["repeats.interrupted"]}
    sim.stop()
    assert (sim.goal.iteration, "You kept repeating" in sim.report) == (1, True)
    assert decided_at(sim, [("c", "r")] * 9) == {}


def test_a_cycle_of_a_few_calls_is_told_once():
    found = decided_at(Sim().start_goal(), ([("a", "r"), ("b", "r"), ("c", "r")] * 16)[:46])
    assert found == {28: ["repeats.noticed"], 46: ["repeats.interrupted"]}


@pytest.mark.parametrize(
    "calls",
    [
        pytest.param([("c", f"r{n}") for n in range(50)], id="polling whose results change"),
        pytest.param([("c", "r", 10_001)] * 50, id="slow calls"),
        pytest.param([("sleep", "", 30_000), ("c", "r")] * 50, id="looks between sleeps"),
        pytest.param([call for n in range(50) for call in ((f"edit{n}", "ok"), ("test", "red"))], id="edits between"),
    ],
)
def test_waiting_and_working_are_no_loop(calls):
    assert decided_at(Sim().start_goal(), calls) == {}


def test_without_a_goal_repeats_are_the_users_business():
    assert decided_at(Sim(), [("c", "r")] * 50) == {}


def test_a_model_that_heeds_the_hint_late_is_not_interrupted():
    assert decided_at(Sim().start_goal(), [*[("c", "r")] * 15, ("fix", "ok")]) == {10: ["repeats.noticed"]}


def in_a_tool(tool="bash", sim=None, **settings):
    sim = sim or Sim(**settings).start_goal()
    for fact in (f.AgentStarted(), f.TurnStarted(), f.ToolStarted(tool)):
        sim.send(fact)
    return sim


def test_a_call_has_no_limit_by_default_and_is_warned_of_once_after_an_hour():
    sim = in_a_tool()
    assert (sim.pass_time(3599), kinds(sim.pass_time(86_400)), sim.status) == ([], ["tool.overdue"], "running")


def test_a_call_over_its_limit_is_interrupted_and_ten_such_are_stuck():
    sim = in_a_tool(tool_timeout_ms=60_000)
    for _ in range(9):
        assert kinds(sim.pass_time(60)) == ["tool.timed_out", "abort.requested", "work.interrupted"]
        sim.send(f.TurnEnded(aborted=True))
        (briefed,) = sim.stop()
        assert "the bash tool ran for over 1m" in briefed.interruption
        in_a_tool(sim=sim)
    sim.pass_time(60)
    assert (sim.status, "10 times" in sim.goal.reason) == ("stuck", True)


def test_neither_a_suspend_nor_our_own_checks_count_against_the_limit():
    sim = in_a_tool(tool_timeout_ms=60_000)
    sim.now += 1000
    assert sim.send(f.MachineResumed(990)) + sim.pass_time(49) == []
    assert "tool.timed_out" in kinds(sim.pass_time(1))
    assert in_a_tool("gauntlet", tool_timeout_ms=1).pass_time(100) == []
