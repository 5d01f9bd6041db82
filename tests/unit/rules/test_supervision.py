from pi_dogged.domain import facts as f
from pi_dogged.domain.rules import supervision
from pi_dogged.domain.rules.supervision import Plan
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
    assert [(order.verb, order.name) for order in supervision.preparations(plan, sim.state)] == [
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
    assert [supervision.restart_delay_s(deaths) for deaths in range(1, 7)] == [0.25, 0.5, 1, 2, 4, None]
