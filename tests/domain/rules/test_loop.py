import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Check, Result
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.outputs.jobs import jobs
from pi_dogged.domain.outputs.replies import reply
from pi_dogged.domain.rules.permissions import settings_in_force
from pi_dogged.domain.text.status import goal_status
from rig.sim import Sim, kinds


def seeded(*checks, **settings):
    sim = Sim(**settings)
    sim.send(f.SeedRead(checks))
    sim.type("/goal the goal")
    return sim


def started(sim):
    return [event.name for event in sim.events(d.CheckStarted)]


def test_n_iterations_are_n_reports_and_one_more_run():
    sim = Sim(max_iterations=3).start_goal()
    assert started(sim) == []
    while sim.status == "running":
        sim.reply()
    assert (sim.status, len(sim.events(d.ContinuationSent)), started(sim)) == ("exhausted", 3, ["t"] * 4)


def test_every_check_runs_in_order_even_after_a_failure():
    sim = Sim().start_goal(b=1, a=0, c=2)
    sim.reply()
    assert started(sim) == ["b", "a", "c"]
    assert "✗ b (exit 1)" in sim.report
    assert "✗ c (exit 2)" in sim.report
    assert "✗ a" not in sim.report


def test_the_report_says_what_changed_and_names_a_missing_command():
    sim = Sim().start_goal(a=1, b=0, c=127)
    sim.reply()
    sim.exits, sim.tree, sim.output = {"a": 0, "b": 1}, "other", "```\nout"
    sim.reply()
    assert "fixed: a; newly broken: b; still failing: c" in sim.report
    assert "✗ c (exit 127, command not found)\n````\n$ 127\n```\nout\n````" in sim.report


def test_removing_the_last_check_is_no_pass():
    sim = Sim().start_goal(t=0)
    sim.type("/gauntlet rm t")
    assert sim.status == "blocked"


def test_a_check_that_cannot_start_blocks():
    sim = Sim().start_goal()
    sim.holding = True
    sim.reply()
    sim.send(f.FilesInspected())
    sim.holding = False
    sim.send(f.CheckFinished(Result("t", "1", None, problem="No such file or directory: bash")))
    sim.send(f.AgentStopped())
    assert (sim.status, sim.goal.reason) == ("blocked", "t cannot be run: No such file or directory: bash")


@pytest.mark.parametrize("change", ["/gauntlet add t 1", "/gauntlet add new 1"])
def test_a_check_changed_before_the_verdict_is_run_before_it(change):
    sim = Sim().start_goal(t=0)
    sim.turn()
    assert "gauntlet.finished" in kinds(sim.send(f.AgentEnded()))
    sim.type(change)
    assert kinds(sim.send(f.AgentStopped())) == ["gauntlet.judged", "continuation.sent"]


def test_a_verdict_is_dropped_if_another_run_follows():
    sim = Sim().start_goal(t=0)
    sim.turn()
    sim.send(f.AgentEnded())
    sim.exits = {"t": 1}
    sim.reply()
    assert (sim.status, sim.goal.iteration) == ("running", 1)


def test_a_message_that_never_became_a_run_does_not_lose_the_verdict():
    sim = Sim().start_goal(t=0)
    sim.holding = True
    sim.reply()
    assert kinds(sim.send(f.PromptReceived())) == ["gauntlet.cancelled"]
    assert jobs(sim.state) == []
    sim.holding = False
    sim.send(f.AgentStopped())
    assert sim.status == "passed"


def test_a_paused_loop_runs_nothing_and_spends_nothing():
    sim = Sim().start_goal()
    sim.reply()
    sim.pass_time(10)
    sim.type("/goal pause")
    sim.stop()
    sim.pass_time(1000)
    sim.reply()
    sim.type("/goal resume")
    assert (sim.goal.iteration, sim.goal.tokens, sim.goal.seconds, len(started(sim))) == (1, 100, 10, 1)


@pytest.mark.parametrize(
    ("after_a_tool", "new_tree", "new_output", "status"),
    [
        (False, False, False, "stuck"),
        (False, False, True, "stuck"),
        (True, False, False, "stuck"),
        (True, False, True, "exhausted"),
        (True, True, False, "exhausted"),
    ],
)
def test_stuck_needs_the_same_tree_and_no_sign_of_progress_elsewhere(after_a_tool, new_tree, new_output, status):
    sim = Sim().start_goal()
    while sim.status == "running":
        sim.tree += "+" * new_tree
        sim.output += "+" * new_output
        sim.reply(after_a_tool=after_a_tool)
    assert (sim.status, sim.goal.iteration) == (status, 3 if status == "stuck" else 10)


def test_files_that_a_check_writes_are_no_progress():
    sim = Sim().start_goal()
    look = sim.outcome_of

    def check_changes_the_tree(job):
        sim.tree += "+" * hasattr(job, "command")
        return look(job)

    sim.outcome_of = check_changes_the_tree
    for _ in range(4):
        sim.reply()
    assert sim.status == "stuck"


def test_stuck_can_be_turned_off_and_resume_starts_its_count_afresh():
    off, resumed = Sim(stuck_after=0).start_goal(), Sim().start_goal()
    for sim in (off, resumed):
        for _ in range(4):
            sim.reply()
    resumed.type("/goal resume")
    resumed.reply()
    assert (off.status, resumed.status) == ("running", "running")


def test_a_budget_stops_a_run_that_never_settles():
    sim = Sim(max_tokens=250).start_goal()
    turns = [kinds(sim.turn(stop_reason="toolUse", tool_calls=1, tokens=100)) for _ in range(3)]
    assert turns == [[], [], ["abort.requested", "goal.ended"]]
    assert "Raise the limit first" in sim.type("/goal resume")[0].reason


@pytest.mark.parametrize(("code", "status"), [(0, "passed"), (1, "over_budget")])
def test_work_finished_on_the_last_token_still_gets_its_verdict(code, status):
    sim = Sim(max_cost_usd=0.05).start_goal(t=code)
    sim.reply()
    assert (sim.status, sim.events(d.ContinuationSent)) == (status, [])


def test_the_time_budget_runs_through_a_wait():
    sim = Sim(max_duration_ms=60_000).start_goal()
    sim.fail("429 try again in 30 minutes")
    assert sim.pass_time(59.9) == []
    assert kinds(sim.pass_time(0.2)) == ["wait.ended", "abort.requested", "goal.ended"]


def test_tampering_fails_green_checks_until_it_is_undone():
    sim = Sim()
    sim.type("/gauntlet protect 'tests/**'")
    sim.start_goal(t=0)
    sim.tampered = (Change("tests/a.py", "changed"),)
    sim.reply()
    assert "tests/a.py (changed)" in sim.report
    sim.tampered = ()
    sim.reply()
    assert (sim.status, sim.state.branch.protect) == ("passed", ("tests/**",))


def test_files_protected_during_a_pause_are_pinned_at_once():
    sim = Sim().start_goal()
    sim.type("/goal pause")
    sim.type("/gauntlet protect tests")
    assert sim.goal.pins == {"tests": "pin"}


@pytest.mark.parametrize(
    ("text", "stands"), [("restore last", True), ("Stop!", True), ("help", True), ("stop the leak", False)]
)
def test_a_mistyped_command_does_not_replace_the_goal(text, stands):
    sim = Sim().start_goal()
    sim.type(f"/goal {text}")
    assert (sim.goal.text == "the goal") == stands


def test_retries_rerun_a_failure_and_a_pass_among_them_is_flaky():
    sim = seeded(Check("t", "1", retries=2), Check("u", "1", retries=1))
    sim.exits = {"t": [1, 0]}
    sim.reply()
    assert (started(sim), sim.goal.flaky) == (["t", "t", "u", "u"], ("t",))
    assert "flaky" in sim.report


@pytest.mark.parametrize(("second_tree", "flaky"), [("tree", ("t",)), ("other", ()), (None, ())])
def test_a_check_that_turns_on_one_tree_is_flaky(second_tree, flaky):
    sim = Sim().start_goal()
    sim.tree = second_tree and "tree"
    sim.reply()
    sim.exits, sim.tree = {"t": 0}, second_tree
    sim.reply()
    assert (sim.status, sim.goal.flaky) == ("passed", flaky)


@pytest.mark.parametrize(("meanwhile", "runs"), [("nothing", 1), ("a tool", 2), ("an edit", 2), ("a stash", 2)])
def test_the_models_own_pass_is_the_verdict_only_if_nothing_has_happened_since(meanwhile, runs):
    sim = Sim().start_goal(t=0)
    sim.use_tool()
    sim.call("run")
    if meanwhile == "a tool":
        sim.use_tool("other")
    sim.tree = "edited" if meanwhile == "an edit" else sim.tree
    sim.newest += meanwhile == "a stash"  # It was popped again, so the checks may have seen other files.
    sim.reply()
    assert (sim.status, started(sim).count("t")) == ("passed", runs)


def test_a_pass_from_before_the_models_run_is_no_verdict():
    sim = Sim().start_goal(t=0)
    for line in ("/goal pause", "/gauntlet run"):
        sim.type(line)
    sim.exits = {"t": 1}  # As after an edit to an ignored file.
    sim.type("/goal resume")
    sim.reply()
    assert sim.goal.verdicts[-1].failing.keys() == {"t"}


def test_a_cached_pass_holds_while_its_inputs_do_and_never_makes_a_pass():
    sim = seeded(Check("types", "0", inputs=("*.ts",)), Check("tests", "1"), stuck_after=0)
    sim.reply()
    sim.reply()
    assert started(sim).count("types") == 1
    sim.inputs = "edited"
    sim.reply()
    assert started(sim).count("types") == 2
    sim.exits = {"types": 1, "tests": 0}
    sim.reply()
    assert (sim.status, sim.goal.verdicts[-1].passing) == ("running", ("tests",))


def test_parallel_starts_every_check_at_once():
    sim = Sim(parallel=True).start_goal(a=0, b=0)
    sim.holding = True
    sim.reply()
    assert kinds(sim.send(f.FilesInspected())) == ["check.started"] * 2


def test_the_best_iteration_has_its_protected_files_and_the_most_passes():
    sim = Sim(max_iterations=3)
    sim.type("/gauntlet protect tests")
    sim.start_goal(a=1, b=1, c=1)
    for sim.tree, passing, cheats in (
        ("one", "a", False),
        ("two", "ab", False),
        ("three", "abc", True),
        ("four", "", False),
    ):
        sim.exits, sim.tampered = dict.fromkeys(passing, 0), (Change("tests/x", "added"),) * cheats
        sim.reply()
    assert sim.type("/goal restore")[0].tree == "two"


TOOL_CALLS = st.sampled_from(
    [
        {"action": "add_check", "name": "t", "command": "0"},
        {"action": "add_check", "name": " t ", "command": "0"},
        {"action": "add_check", "name": "easy", "command": "0"},
        {"action": "remove_check", "name": "t"},
        {"action": "start", "goal": "the goal"},
        {"action": "start", "goal": "another"},
        {"action": "stop"},
        {"action": "run"},
    ]
)


@given(
    st.lists(TOOL_CALLS | st.sampled_from(["reply", "extension speaks", "/goal pause", "/goal status"]), max_size=25)
)
def test_no_sequence_of_tool_calls_moves_the_goalposts(moves):
    sim = Sim(max_iterations=2).start_goal()
    goal, iterations, tokens = sim.goal, 0, 0
    for move in moves:
        if isinstance(move, dict):
            sim.call(**move)
        elif move.startswith("/"):
            sim.type(move)
        else:
            sim.reply() if move == "reply" else sim.send(f.PromptReceived(by_user=False))
        assert sim.state.branch.check("t") == Check("t", "1")
        assert (sim.goal.id, sim.goal.text) == (goal.id, goal.text)
        assert sim.status != "passed"
        assert sim.goal.iteration >= iterations
        assert sim.goal.tokens >= tokens
        iterations, tokens = sim.goal.iteration, sim.goal.tokens
    assert len(sim.events(d.GoalStarted)) == 1


def test_the_user_speaking_after_the_end_unlocks_but_not_before():
    sim = Sim().start_goal()
    sim.send(f.PromptReceived())
    sim.call("stop")
    assert kinds(sim.call("remove_check", name="t")) == ["command.refused"]
    sim.send(f.PromptReceived())
    assert kinds(sim.call("remove_check", name="t")) == ["check.removed"]


def test_a_running_loop_keeps_its_limits_but_follows_the_watchdogs_settings():
    sim, edited = Sim().start_goal(), Settings(max_iterations=99, enabled=False)
    assert settings_in_force(sim.state, edited, f.AgentEnded()) == Settings(enabled=False)
    assert settings_in_force(sim.state, edited, f.CommandReceived("goal start", "model")) == Settings(enabled=False)
    sim.type("/goal pause")
    assert settings_in_force(sim.state, edited, f.CommandReceived("goal resume")) == edited


def test_every_compaction_under_a_goal_is_followed_by_the_goal_and_its_checks():
    sim = Sim()
    assert sim.send(f.AgentCompacted()) == []
    sim.start_goal(tests=1).send(f.AgentCompacted())
    assert "Goal: the goal\n\nChecks:\n- tests: 1" in reply(sim.transition.fact, sim.transition).reminder


def test_replies_cut_for_length_are_named_to_the_model_and_the_user():
    sim = Sim().start_goal()
    while sim.status == "running":
        sim.turn(stop_reason="length")
        sim.stop()
    assert "cut off at the limit on its length" in sim.report
    assert (sim.status, "cut off at its output length limit" in sim.goal.reason) == ("stuck", True)


def test_a_report_puts_the_users_words_first_and_says_how_to_stop():
    sim = Sim().start_goal()
    sim.reply()
    assert "The user's own words come first" in sim.report
    assert 'the gauntlet tool with the action "stop"' in sim.report


def test_the_reply_after_the_models_stop_is_the_goals_but_not_what_the_user_asks_next():
    sim = Sim().start_goal()
    sim.turn(stop_reason="toolUse", tool_calls=1, tokens=300)
    sim.call("stop")
    sim.reply(tokens=100)
    sim.send(f.PromptReceived())
    sim.reply(tokens=7)
    assert sim.goal.tokens == 400


@pytest.mark.parametrize(("limit", "priced", "warned"), [(1, False, True), (1, True, False), (None, False, False)])
def test_a_cost_limit_on_a_model_with_no_price_is_warned_of_before_the_brief(limit, priced, warned):
    sim = Sim(max_cost_usd=limit)
    sim.send(f.ModelChanged("p/main", priced=priced))
    sim.start_goal().reply()
    found = kinds(sim.events(d.PriceMissing | d.GoalBriefed))
    assert found == [*(["budget.price_missing"] if warned else []), "goal.briefed"]


def test_a_loop_that_is_live_in_another_pi_is_shown_and_left_alone():
    sim = Sim(max_duration_ms=1)
    assert sim.send(f.BranchEntered("startup", Sim().start_goal().state.branch, owner=77)) == []
    assert "running (in another Pi, pid 77)" in goal_status(sim.state)
    for line in ("/goal resume", "/goal stop", "/goal another one", "/gauntlet rm t", "/gauntlet run"):
        assert kinds(sim.type(line)) == ["command.refused"]
    assert sim.type("/goal status") + sim.reply() + sim.pass_time(9) + sim.send(f.SessionClosed("quit")) == []
