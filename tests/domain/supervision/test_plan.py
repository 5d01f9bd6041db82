import pytest

from pi_dogged.domain.structs import replace
from pi_dogged.domain.supervision import plan as supervision
from pi_dogged.domain.supervision.plan import Plan, replied
from rig.sim import Sim


def test_commands_ask_only_for_what_is_missing():
    plan, sim = Plan("the goal", {"t": "1", "u": "0"}, ("tests",)), Sim()
    sim.type("/gauntlet add t 1")
    assert [(command.verb, command.name) for command in supervision.setup_commands(plan, sim.state, begun=False)] == [
        ("gauntlet add", "u"),
        ("gauntlet protect", ""),
    ]

    def verb(begun):
        command = supervision.start_command(plan, sim.state, begun=begun, interruption="")
        return command and command.verb

    assert verb(begun=False) == "goal start"
    sim.type("/goal the goal")
    assert verb(begun=True) == "run recover"
    sim.type("/goal stop")
    assert (verb(begun=True), verb(begun=False)) == (None, "goal resume")


def test_given_checks_replace_the_sessions_but_not_those_that_the_model_added_since():
    plan, sim = Plan(checks={"right": "0"}), Sim().start_goal(typo=1)
    commands = [
        [command.verb for command in supervision.setup_commands(plan, sim.state, begun=b)] for b in (False, True)
    ]
    assert commands == [["gauntlet add", "gauntlet rm"], ["gauntlet add"]]


def test_a_pass_stands_only_for_a_bare_resume_with_every_check_proven():
    sim = Sim().start_goal(t=0)
    sim.reply()

    def goal_to_start(given, earlier=None):
        return supervision.resumed(earlier or Plan("the goal"), given, None, sim.state).goal

    assert goal_to_start(Plan()) is None
    for given in (Plan("the goal"), Plan(checks={"t": "0"}), Plan(protect=("tests",))):
        assert goal_to_start(given) == "the goal"
    assert goal_to_start(Plan(), Plan("never begun", follows=sim.goal.id)) == "never begun"
    sim.type("/gauntlet add lint 1")
    assert (supervision.is_proven(sim.state), goal_to_start(Plan())) == (False, "the goal")


def test_each_reply_gets_the_limits_that_the_user_set_and_a_pass_becomes_a_new_goal():
    sim = Sim(max_iterations=2, max_cost_usd=0.25).start_goal()
    sim.reply(after_a_tool=True)
    sim.tree = "other"
    sim.reply(after_a_tool=True)
    first = replied(Plan(), Plan(), None, sim.state, sim.goal, "Go on")
    assert (first.goal, first.say, first.settings) == (None, "Go on", {"maxIterations": "4", "maxCostUsd": "0.45"})
    raised = replace(sim.state, settings=replace(sim.state.settings, max_iterations=4))
    assert replied(first, Plan(), None, raised, sim.goal, "Again").settings == first.settings
    assert (
        replied(first, Plan(settings={"maxCostUsd": "1"}), None, raised, sim.goal, "x").settings["maxCostUsd"] == "1.2"
    )

    passed = Sim().start_goal(t=0)
    passed.reply(after_a_tool=True)
    change = replied(first, Plan(), None, passed.state, passed.goal, "Add a test")
    assert (change.goal[:9], change.goal[-10:], change.settings) == ("the goal\n", "Add a test", first.allowance)


@pytest.mark.parametrize(
    ("earlier", "given", "expected"),
    [
        ("--model a", "", "--model a"),
        ("--model a", "--model b", "--model b"),
        ("-na --model a", "--model b", "--model b --no-approve"),
        ("--model a --no-approve", "-a", "--model a --approve"),
        ("--model a --approve", "--api-key k", "--model a --api-key k --approve"),
    ],
)
def test_a_resume_keeps_the_trust_and_a_key_replaces_no_argument(earlier, given, expected):
    plans = (Plan(pi_arguments=tuple(each.split())) for each in (earlier, given))
    assert " ".join(supervision.resumed(*plans, None, Sim().state).pi_arguments) == expected
