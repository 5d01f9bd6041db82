import msgspec
import pytest

from pi_dogged.domain.events.base import Place
from pi_dogged.domain.pi_session.state_entry import state_entry
from pi_dogged.domain.pi_session.stored_state import CustomEntry, branch_from_entries
from rig.sim import Sim


def gauntlet(active, iteration, code=None, goal="fix it"):
    results = {} if code is None else {"t": {"code": code, "output": "\x1b[31mred"}}
    data = {"active": active, "iteration": iteration, "checks": [{"name": "t", "command": "make"}], "results": results}
    return CustomEntry("gauntlet-state", data | ({"goal": goal} if goal else {}))


def ours(branch, saved):
    return CustomEntry("dogged", msgspec.json.decode(msgspec.json.encode(state_entry(branch, Place("s/1", 1), saved))))


@pytest.mark.parametrize(
    ("marks", "status"),
    [
        ([gauntlet(True, 0), gauntlet(True, 1, 1)], "running"),
        ([gauntlet(True, 0), gauntlet(True, 0, 0), gauntlet(False, 0, 0)], "passed"),
        ([gauntlet(True, 2, 1), gauntlet(False, 3, 1), gauntlet(False, 3, 1)], "exhausted"),
        ([gauntlet(True, 2, 1), gauntlet(False, 2, 1)], "stopped"),
        ([gauntlet(False, 0, 0, "earlier"), gauntlet(True, 0, 0), gauntlet(False, 0, 0)], "stopped"),
    ],
    ids=["live", "passed", "gave up", "stopped", "stopped on an earlier goal's green results"],
)
def test_pi_gauntlets_ending_is_read_from_what_changed(marks, status):
    branch, problem = branch_from_entries(marks)
    assert (branch.goal.text, branch.goal.status, problem) == ("fix it", status, None)
    assert branch.results["t"].excerpt == "red"


def test_our_entries_carry_the_plan_once_and_the_counters_always():
    sim = Sim()
    sim.type("/gauntlet protect tests")
    first = sim.start_goal(slow=0, t=2).state.branch
    sim.exits = {"slow": None}
    sim.reply()
    marks = [ours(first, None), ours(sim.state.branch, first)]
    assert "plan" not in marks[1].data

    branch, _ = branch_from_entries(marks)
    assert (branch.checks, branch.protect, branch.goal.pins) == (first.checks, ("tests",), {"tests": "pin"})
    assert (branch.goal.iteration, branch.goal.tokens) == (1, 100)
    assert [(result.exit_code, result.timed_out) for result in branch.results.values()] == [(None, True), (2, False)]


@pytest.mark.parametrize(
    ("mark", "cause"),
    [(CustomEntry("dogged", {"format": 2}), "newer pi-dogged"), (CustomEntry("gauntlet-state", []), "Expected")],
)
def test_an_unreadable_entry_is_named_and_the_one_before_stands(mark, cause):
    branch, problem = branch_from_entries([gauntlet(True, 1), mark])
    assert (branch.goal.iteration, cause in problem) == (1, True)
