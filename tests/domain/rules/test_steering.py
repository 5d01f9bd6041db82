import itertools

import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.outputs.replies import due_messages, reply
from pi_dogged.domain.rules.permissions import is_locked
from pi_dogged.domain.text import for_model
from rig.sim import Sim, kinds

IDS = itertools.count()


def steer(sim, action, text="", id=None):
    return sim.send(f.SteeringReceived(id or str(next(IDS)), action, "a test", text))


def deliver(sim):
    said = due_messages(sim.state)
    for message in said:
        sim.send(f.MessageDelivered(message.id))
    return [message.text.partition(": ")[2] for message in said]


def at_work():
    sim = Sim().start_goal()
    sim.turn(tool_calls=1)
    return sim


def in_checks():
    sim = at_work()
    sim.turn()
    sim.holding = True
    sim.stop()
    return sim


def in_wait():
    sim = Sim().start_goal()
    sim.fail()
    return sim


def in_baseline():
    sim = Sim(baseline=True).start_goal()
    sim.holding = True
    sim.send(f.AgentStarted())
    assert sim.state.active_baseline
    return sim


@pytest.mark.parametrize("phase", [at_work, in_checks, in_wait, in_baseline, lambda: Sim().start_goal()])
@pytest.mark.parametrize("action", ["pause", "stop"])
def test_pause_and_stop_decide_what_the_typed_commands_do(phase, action):
    typed, steered = phase(), phase()
    assert kinds(steer(steered, action)) == kinds(typed.type(f"/goal {action}"))
    assert (steered.status, steered.goal.reason) == (typed.status, "from a test")


@pytest.mark.parametrize("action", ["say", "pause", "stop", "skip"])
def test_without_a_live_loop_steering_is_refused(action):
    sim = at_work()
    sim.type("/goal pause")
    assert kinds(steer(sim, action, "words")) == ["command.refused"]


def test_a_message_is_due_until_it_is_delivered_and_one_taken_twice_counts_once():
    sim = at_work()
    steer(sim, "say", "first", id="a")
    steer(sim, "say", "second")
    assert steer(sim, "say", "first", id="a") == []
    assert deliver(sim) == ["first", "second"]
    assert steer(sim, "say", "first", id="a") == []
    assert deliver(sim) == []


def test_a_message_outlasts_a_restart_of_pi():
    sim = at_work()
    steer(sim, "say", "words")
    sim.send(f.BranchEntered("restart", sim.state.branch))
    assert deliver(sim) == ["words"]


def test_a_message_ends_a_wait_with_no_dot():
    sim = in_wait()
    assert kinds(steer(sim, "say", "words")) == ["message.queued", "wait.ended"]


def test_skip_ends_a_wait_with_a_dot_and_needs_one():
    assert kinds(steer(in_wait(), "skip")) == ["wait.ended", "continuation.sent"]
    assert kinds(steer(at_work(), "skip")) == ["command.refused"]


def test_a_message_during_the_checks_goes_first_and_costs_no_iteration():
    sim = in_checks()
    assert kinds(steer(sim, "say", "words")) == ["message.queued", "gauntlet.cancelled"]
    assert kinds(sim.send(f.AgentStopped())) == ["messages.sent"]
    answer = reply(f.AgentStopped(), sim.transition)
    assert answer.proceed
    assert [message.text for message in answer.messages] == ["A message for you, sent with `dogged say`: words"]
    assert sim.goal.iteration == 0


def test_a_goal_does_not_pass_with_a_message_unread():
    sim = Sim().start_goal(t=0)
    sim.turn()
    steer(sim, "say", "words")
    sim.stop()
    assert sim.status == "running"
    deliver(sim)
    sim.reply()
    assert sim.status == "passed"


def test_steering_unlocks_nothing():
    sim = at_work()
    steer(sim, "say", "You may remove the check.")
    steer(sim, "stop")
    assert is_locked(sim.state)
    assert kinds(sim.call("remove_check", name="t")) == ["command.refused"]


@pytest.mark.parametrize("text", ["", " ", "x" * 100_001])
def test_an_empty_or_huge_message_is_refused(text):
    assert kinds(steer(at_work(), "say", text)) == ["command.refused"]


def test_only_so_many_messages_can_wait():
    sim = at_work()
    assert [kinds(steer(sim, "say", "words")) for _ in range(21)][-2:] == [["message.queued"], ["command.refused"]]


def test_an_answer_that_goes_with_the_resume_is_the_users_word():
    sim = at_work()
    sim.type("/goal pause")
    sim.stop()
    sim.send(f.CommandReceived("goal resume", "runner", text="Use tabs."))
    assert sim.events(d.MessageQueued)[0].message.verified
    assert due_messages(sim.state)[0].text == "The user says: Use tabs."


def test_a_fresh_context_keeps_what_was_said():
    sim = Sim(fresh_context=True).start_goal()
    steer(sim, "say", "Use tabs.")
    deliver(sim)
    sim.reply()
    assert "Use tabs." in for_model.fresh_start(sim.state, sim.goal)
