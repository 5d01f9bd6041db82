from pi_dogged.domain import decisions as d
from pi_dogged.domain import facts as f
from pi_dogged.domain.rules import supervision
from pi_dogged.domain.rules.supervision import Plan, Setbacks
from rig.sim import START, Sim, kinds


def test_silence_is_excused_only_while_a_wait_or_a_check_can_last():
    sim = Sim().start_goal()
    assert supervision.stall_time(sim.state, START, 10) == START + 10
    sim.fail("429 try again in 5 days")
    assert supervision.stall_time(sim.state, START, 10) == START + 3600 + 10

    sim = Sim().start_goal()
    sim.holding = True
    sim.reply()
    sim.tell(f.FilesInspected())
    assert supervision.stall_time(sim.state, START, 10) == START + 300 + 10


def test_a_stall_is_aborted_and_briefed_anew_without_a_pause():
    sim = Sim().start_goal()
    sim.tell(f.AgentStarted())
    assert kinds(sim.tell(f.CommandReceived("run recover", "runner", text="why"))) == [
        "abort.requested",
        "work.interrupted",
    ]
    sim.turn(stop_reason="aborted", aborted=True)
    assert (kinds(sim.stop()), sim.status) == (["goal.briefed"], "running")


def test_orders_ask_only_for_what_is_missing():
    plan, sim = Plan("the goal", {"t": "1", "u": "0"}, ("tests",)), Sim()
    sim.type("/gauntlet add t 1")
    assert [(order.verb, order.name) for order in supervision.preparations(plan, sim.state, begun=False)] == [
        ("gauntlet add", "u"),
        ("gauntlet protect", ""),
    ]

    def verb(begun):
        order = supervision.go_ahead(plan, sim.state, begun=begun, interruption="")
        return order and order.verb

    assert verb(begun=False) == "goal start"
    sim.type("/goal the goal")
    assert verb(begun=True) == "run recover"
    sim.type("/goal stop")
    assert (verb(begun=True), verb(begun=False)) == (None, "goal resume")


def test_restarts_are_paced_and_end():
    assert [Setbacks(deaths).restart_delay_s for deaths in range(1, 6)] == [0.25, 0.5, 1, 2, 4]
    assert [Setbacks(deaths).reason_to_give_up for deaths in (5, 6)] == [None, "Pi died 6 times with no progress"]


def test_only_a_judged_gauntlet_run_makes_up_for_interruptions():
    setbacks = Setbacks()
    for _ in range(49):
        assert setbacks.after_death().reason_to_give_up is None
        setbacks = setbacks.after_death().after(d.WorkInterrupted("")).after(f.TurnEnded(tool_calls=1))
    assert ("50 times" in setbacks.reason_to_give_up, setbacks.restart_delay_s) == (True, 4)
    sim = Sim().start_goal()
    sim.reply()
    assert setbacks.after(*sim.events(d.GauntletJudged)) == Setbacks()


def test_given_checks_replace_the_sessions_but_not_those_that_the_model_added_since():
    plan, sim = Plan(checks={"right": "0"}), Sim().start_goal(typo=1)
    orders = [[order.verb for order in supervision.preparations(plan, sim.state, begun=b)] for b in (False, True)]
    assert orders == [["gauntlet add", "gauntlet rm"], ["gauntlet add"]]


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
