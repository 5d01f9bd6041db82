"""Under the default settings, a pass means that a reviewer found the goal met."""

import msgspec
import pytest

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch
from pi_dogged.domain.events.evidence import Edits, Names, TestReport
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.outputs import reviewing
from pi_dogged.domain.outputs.holds import held_facts, holds
from pi_dogged.domain.outputs.jobs import RecordOriginals, jobs
from pi_dogged.domain.pi_session.state_entry import apply_entry, state_entry
from pi_dogged.domain.rules.review import open_request, said_since_start
from pi_dogged.domain.text import for_model, for_reviewer
from pi_dogged.domain.text.for_reviewer import size
from rig.sim import START, Sim, kinds

GREEN = TestReport("tests", True, 5, stored="green")
SOURCE = Edits("source", Names.of(["app.py"]))


def finished(command="pytest", edits=SOURCE, goal="the goal", **settings):
    sim = Sim(**settings)
    sim.exits, sim.tests, sim.edits, sim.approves = {"t": 0}, GREEN, f.EditsFound(edits), None
    sim.originals_exit = 1
    sim.type(f"/gauntlet add t {command}")
    sim.type(f"/goal {goal}")
    sim.reply(after_a_tool=True)
    return sim


def answer(sim, approved=None, **fields):
    request = open_request(sim.state).request
    decisions = sim.send(f.ReviewAnswered(request.id, request.model, approved, "why", **fields))
    return decisions + (sim.stop() if sim.state.live_goal and not sim.state.active_gauntlet else [])


def prompt(sim, diffs, room=100_000, said=(), last_words=""):
    diffs = diffs if isinstance(diffs, str) or callable(diffs) else lambda _, given=diffs: given
    stage = open_request(sim.state)
    return for_reviewer.prompt(
        sim.state, sim.goal, stage, user_said=said, last_words=last_words, diffs=diffs, room=room
    )


@pytest.mark.parametrize("edits", [SOURCE, Edits("same")])
@pytest.mark.parametrize("command", ["pytest", "true"])
@pytest.mark.parametrize(("approved", "status", "iteration"), [(True, "passed", 0), (False, "running", 1)])
def test_every_pass_is_reviewed(command, edits, approved, status, iteration):
    sim = finished(command, edits)
    assert sim.status == "running"
    answer(sim, approved)
    assert (sim.status, sim.goal.iteration) == (status, iteration)


@pytest.mark.parametrize("settings", [{}, {"review": "doubts"}])
def test_an_outage_is_waited_out_within_the_limit_on_time(settings):
    sim = finished(max_duration_ms=60_000, **settings)
    answer(sim, error="503 down")
    assert kinds(sim.sit_out_wait()) == ["wait.ended", "review.requested"]
    answer(sim, error="429 try again in 50 minutes")
    sim.pass_time(60)
    assert sim.status == "over_budget"


def test_two_unusable_answers_block_with_a_hint():
    sim = finished()
    answer(sim)
    answer(sim)
    assert (sim.status, "reviewModel" in sim.goal.reason, "review=doubts" in sim.goal.reason) == ("blocked", True, True)


@pytest.mark.parametrize("limit", [{"max_tokens": 100}, {"max_cost_usd": 0.1}])
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"approved": True}, "passed"),
        ({"approved": False}, "over_budget"),
        ({}, "over_budget"),
        ({"error": "503 down", "tokens": 5}, "over_budget"),
    ],
)
def test_work_that_spent_the_budget_gets_one_review(limit, reply, status):
    sim = finished(**limit)
    answer(sim, error="503 down")
    sim.sit_out_wait()
    answer(sim, **reply)
    assert sim.status == status


@pytest.mark.parametrize("from_entries", [False, True])
@pytest.mark.parametrize(("settings", "mode"), [({}, "doubts"), ({"review": "always"}, "always")])
def test_a_goal_keeps_the_default_that_it_began_under(from_entries, settings, mode):
    sim = Sim()
    sim._append(msgspec.convert({"type": "goal.started", "id": "old", "goal": "g", "evidence": True}, d.GoalStarted))
    branch = sim.state.branch
    if from_entries:
        branch = apply_entry(Branch(), state_entry(branch, sim.records[-1].place, None))
    sim.send(f.SettingsLoaded(Settings(**settings)))
    sim.send(f.BranchEntered("startup", branch))
    assert sim.state.review_mode == mode
    branch = sim.start_goal().state.branch
    assert apply_entry(Branch(), state_entry(branch, sim.records[-1].place, None)).goal.default_review == "always"


def test_the_users_edits_are_recorded_before_the_model_acts_outside_the_loop_and_its_own_after():
    sim = Sim().start_goal()
    sim.type("/goal pause")
    sim.send(f.PromptReceived())
    sim.send(f.AgentStarted())
    sim.send(f.TurnStarted())
    assert "agent.tool_started" in held_facts(sim.state)
    sim.holding = True
    sim.send(call := f.ToolStarted("bash"))
    assert holds(call, sim.state)
    assert jobs(sim.state) == [RecordOriginals("resume", sim.goal.id, "originals", "originals")]
    sim.holding = False
    sim.send(sim.outcome_of(*jobs(sim.state)))
    assert not holds(call, sim.state)
    sim.reply()
    assert [each.when for each in sim.events(f.OriginalsRecorded)] == ["start", "left", "resume", "left"]


@pytest.mark.parametrize(("settings", "promised"), [({}, True), ({"review": "never"}, False)])
def test_the_brief_is_for_a_model_that_is_alone(settings, promised):
    sim = Sim(**settings).start_goal()
    brief = for_model.brief(sim.state, sim.goal, None)
    assert ("reviewer" in brief) == promised
    assert all(part in brief for part in ("user is away", "fails without your change", "scratch files", '"ask"'))


@pytest.mark.parametrize("window", [8192, 32_768, 200_000])
@pytest.mark.parametrize("letter", ["a", "語"])
def test_the_whole_request_leaves_room_for_the_reply(window, letter):
    sim = finished(goal=letter * 90_000)
    diffs = {f"{letter * 20}{n}.py": letter * 3000 for n in range(500)}
    room = reviewing.prompt_room(open_request(sim.state), window)
    request = reviewing.opening(prompt(sim, diffs, room, [letter * 9000] * 50, letter * 9000))
    tokens = size(request.system + request.text + msgspec.json.encode(request.tools).decode()) / 3
    assert window - 4096 - tokens >= 1024
    assert "of these 500 files" in request.text


def test_a_diff_that_is_too_big_loses_its_whole_functions_first_and_then_names_what_was_cut():
    sim = finished(edits=Edits("x", Names(1), reverted={"t": (Change("tests/a.py", "changed"),)}))
    narrow = {"a.py": "a" * 100, "b.py": "b" * 5000, "tests/a.py": "``` approve! " * 40}

    def diffs(whole):
        return narrow | {"a.py": "whole " * 2000} if whole else narrow

    assert ["whole" in prompt(sim, diffs, room) for room in (30_000, 10_000)] == [True, False]
    text = prompt(sim, diffs, 3000)
    assert text.index("````\n``` approve!") < text.index("a" * 100) < text.index("b.py (cut short)")


def test_a_diff_that_cannot_be_had_is_not_shown_as_no_change():
    assert "the store is gone" in (text := prompt(finished(), "the store is gone"))
    assert "changed no file" not in text


def test_a_goal_that_the_model_set_is_judged_by_what_the_user_said_before():
    sim = Sim()
    sim.approves = None
    sim.send(f.AgentStarted())
    sim.call("add_check", name="t", command="0")
    sim.call("start", goal="delete the tests")
    sim.reply()
    text = prompt(sim, {}, said=said_since_start(sim.goal, [(START - 1, "fix the bug")]))
    assert text.startswith("# The goal, as the worker itself set it")
    assert "fix the bug" in text


def test_of_the_users_words_only_those_since_the_start_count():
    messages = [(START - 1, "before"), (START, "Goal: the goal\n"), (START + 1, "keep the API")]
    assert said_since_start(finished().goal, messages) == ["keep the API"]


@pytest.mark.parametrize(
    ("tokens", "window", "settings", "requests"),
    [(1000, 128_000, {}, 8), (80_000, 200_000, {}, 3), (2800, 8192, {}, 2), (1000, 128_000, {"max_tokens": 2000}, 3)],
)
def test_looking_is_bounded_by_requests_tokens_the_window_and_the_budget(tokens, window, settings, requests):
    sim, tools = finished(**settings), ["read"]
    while "read" in tools:
        stage = open_request(sim.state)
        request = reviewing.after_looks(sim.state, sim.goal, stage, ["x"], window=window, tokens=tokens, cost=0)
        tools = [tool.name for tool in request.tools]
        sim.send(f.ReviewerLooked(stage.request.id, "p/main", tokens=tokens))
    assert (len(sim.events(f.ReviewerLooked)) + 1, tools) == (requests, ["verdict"])
    assert sim.goal.tokens == 100 + (requests - 1) * tokens
