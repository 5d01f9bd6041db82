import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.outputs.effects import news_of
from pi_dogged.domain.pi_session.state_entry import apply_entry, state_entry
from pi_dogged.domain.text.status import goal_status
from pi_dogged.projections import story
from pi_dogged.projections.outcome import outcome
from rig.sim import Sim

QUESTION = "Which one?\n" + "A long option. " * 300 + "Or the last"


def asked(question=QUESTION, **options):
    sim = Sim(**options).start_goal()
    sim.turn(tool_calls=1)
    sim.call("ask", question=question)
    return sim


@pytest.mark.parametrize(
    ("can_ask", "command"), [(True, "/goal resume YOUR ANSWER"), (False, 'dogged reply s "YOUR ANSWER"')]
)
def test_a_question_blocks_the_goal_and_is_shown_whole_with_its_command(can_ask, command):
    sim = asked(can_ask=can_ask)
    assert [outcome(sim.state)[key] for key in ("status", "exit_code", "question")] == ["blocked", 6, QUESTION]
    for shown in (news_of(sim.transition)[0].text, goal_status(sim.state)):
        assert f"Question: {QUESTION}\nTo answer: {command}" in shown
    assert story.headline(sim.records[-1]).endswith("Or the last")
    assert apply_entry(Branch(), state_entry(sim.state.branch, sim.records[-1].place, None)).goal.question == QUESTION


def test_the_answer_resumes_the_goal_as_the_users_word():
    sim = asked()
    sim.type("/goal resume the last one")
    (message,) = sim.goal.messages
    assert (sim.status, sim.goal.text, outcome(sim.state)["question"]) == ("running", "the goal", None)
    assert (message.text, message.verified, message.answers) == ("the last one", True, QUESTION)


@pytest.mark.parametrize(("by_user", "question"), [(True, ""), (False, QUESTION)])
def test_a_typed_message_answers_it_too(by_user, question):
    sim = asked()
    sim.send(f.PromptReceived(by_user))
    assert sim.goal.question == question


@pytest.mark.parametrize("question", [" ", "x" * 20_001])
def test_a_question_that_is_empty_or_too_long_is_refused(question):
    sim = asked(question)
    assert (sim.status, len(sim.events(d.CommandRefused))) == ("running", 1)


def test_a_question_is_masked_and_needs_a_loop():
    assert asked("Is \x1b[32msk-ant-api03-" + "a1B2" * 20 + " right?").goal.question == "Is [masked] right?"
    assert isinstance(Sim().call("ask", question="Why?")[0], d.CommandRefused)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["/goal add it"], 2),
        (["/goal resume"], 2),
        (["/gauntlet add t 0", "/goal help"], 2),
        (["/goal add it", "/gauntlet add t 0", "/goal add it", "reply"], 0),
        (["/gauntlet add t 0", "/goal add it", "reply", "/goal resume"], 2),
        (["/gauntlet add t 1", "/goal add it", "reply", "reply", "/goal resume"], 3),
        (["/goal status", "/goal stop", "/gauntlet rm t"], None),
    ],
)
def test_a_refused_goal_exits_2(lines, code):
    sim = Sim(max_iterations=1)
    for line in lines:
        sim.reply() if line == "reply" else sim.type(line)
    assert sim.state.exit_code == code
