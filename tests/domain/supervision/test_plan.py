from pi_dogged.domain.supervision import plan as supervision
from pi_dogged.domain.supervision.plan import Plan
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
