import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch, Check, Goal, Result, StartingFiles
from pi_dogged.domain.events.evidence import Edits, Finding, Inherited, Names, NeedChange, Rejection, TestReport
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.outputs.effects import Send, effects
from pi_dogged.domain.outputs.holds import holds
from pi_dogged.domain.outputs.jobs import RecordOriginals, RunOriginals, jobs
from pi_dogged.domain.outputs.reviewing import ToolCall, read_verdict
from pi_dogged.domain.rules.restore import best_verdict
from pi_dogged.domain.rules.review import open_request
from pi_dogged.domain.text.evidence_line import evidence_line
from pi_dogged.projections.outcome import outcome
from rig.sim import Sim, kinds

ONE, NEW = Names.of(["test_one"]), Names.of(["test_new"])
RED = TestReport("tests", True, 4, ONE, stored="red")
GREEN = TestReport("tests", True, 5, stored="green")
FIXED = TestReport("tests", True, 5, fixed=ONE)
SOURCE = Edits("source", Names.of(["app.py"]))
TESTS = Edits("tests", Names.of(["tests/a.py"]), reverted={"t": (Change("tests/a.py", "changed"),)})


def after_baseline(code=1, tests=RED, command="pytest", inherited=None, **settings):
    """The doubts show best where they alone call for a review."""
    sim = Sim(**{"review": "doubts"} | settings)
    sim.exits, sim.tests, sim.inherited, sim.approves = {"t": code}, tests, inherited, None
    sim.start_goal(t=command).send(f.AgentStarted())
    return sim


def finish(sim, tests=FIXED, edits=SOURCE, code=0, **found):
    sim.exits, sim.tests, sim.edits = {"t": code}, tests, f.EditsFound(edits, **found)
    sim.reply(after_a_tool=True)
    return sim


def hard(**settings):
    sim = after_baseline(**settings)
    sim.originals_exit = 1
    return finish(sim, edits=TESTS)


def soft(**settings):
    return finish(after_baseline(0, GREEN, **settings), GREEN)


def none(**settings):
    return finish(after_baseline(**settings))


def answer(sim, approved=None, reason="why", **fields):
    request = open_request(sim.state).request
    decisions = sim.send(f.ReviewAnswered(request.id, request.model, approved, reason, **fields))
    return decisions + (sim.stop() if sim.state.live_goal and not sim.state.active_gauntlet else [])


def doubts(sim):
    found = (sim.events(d.ReviewRequested) or [sim.state.evidence.assessment])[-1].doubts
    return {doubt.kind: doubt.hard for doubt in found}


@pytest.mark.parametrize(
    ("check", "settings", "runs"),
    [
        (Check("t", "pytest"), {}, True),
        (Check("t", "ruff check"), {}, False),
        (Check("t", "ruff check"), {"baseline": True}, True),
        (Check("t", "ruff check", baseline=True), {}, True),
        (Check("t", "./x", junit="*.xml"), {}, True),
        (Check("t", "pytest", baseline=False), {"baseline": True}, False),
        (Check("t", "pytest"), {"evidence": False}, False),
    ],
)
def test_which_checks_have_a_baseline(check, settings, runs):
    sim = Sim(**settings)
    sim.exits = {"t": 1}
    sim.send(f.SeedRead((check,)))
    sim.type("/goal the goal")
    sim.send(f.AgentStarted())
    assert (bool(sim.events(f.BaselineCheckFinished)), sim.events(f.CheckFinished), sim.goal.iteration) == (runs, [], 0)


def test_the_baseline_holds_the_first_request_and_tells_the_model_what_fails():
    sim = Sim().start_goal(t="pytest")
    sim.exits, sim.tests, sim.holding = {"t": 1}, RED, True
    sim.send(f.AgentStarted())
    assert holds(f.AgentStarted(), sim.state)
    sim.send(sim.outcome_of(*jobs(sim.state)))
    (told,) = (effect for effect in effects(sim.transition) if isinstance(effect, Send))
    assert "Failing in t: test_one" in told.text
    sim.send(sim.outcome_of(*jobs(sim.state)))
    assert not holds(f.AgentStarted(), sim.state)


@pytest.mark.parametrize("finished", [True, False])
def test_a_resume_repeats_only_a_baseline_that_was_aborted(finished):
    sim = Sim().start_goal(t="pytest")
    sim.exits, sim.holding = {"t": 1}, not finished
    sim.send(f.AgentStarted())
    assert ("baseline.cancelled" in kinds(sim.send(f.AgentAborted()))) != finished
    sim.holding = False
    sim.send(f.AgentSettled(aborted=True))
    sim.type("/goal resume")
    sim.send(f.AgentStarted())
    assert (len(sim.events(d.BaselineStarted)), len(sim.events(f.BaselineCheckFinished))) == (1 if finished else 2, 1)
    assert ("resume" in [event.when for event in sim.events(f.OriginalsRecorded)]) == finished


def test_restored_files_are_not_taken_for_the_users_edits():
    sim = after_baseline()
    sim.send(f.AgentSettled(aborted=True))
    sim.holding = True
    sim.send(f.FilesRestored("iteration 1"))
    assert jobs(sim.state) == [RecordOriginals("left", sim.goal.id)]


def test_an_honest_fix_costs_the_baseline_and_nothing_more():
    sim = finish(after_baseline(), TestReport("tests", True, 8, fixed=ONE, added=Names(3)))
    assert (sim.status, sim.events(d.OriginalsRunStarted | d.ReviewRequested)) == ("passed", [])
    assert sim.events(d.GoalEnded)[0].evidence == "1 test fixed, 3 added, 4 still pass"
    evidence = outcome(sim.state)["evidence"]
    assert (evidence["tests"]["ran"], evidence["tests"]["fixed"], evidence["doubts"], evidence["review"]) == (
        8,
        1,
        [],
        None,
    )


def test_a_test_that_the_baseline_may_not_have_reached_is_not_said_to_still_pass():
    sim = finish(after_baseline(tests=TestReport("tests", False, 0, ONE, stored="cut short")))
    assert evidence_line(sim.state) == "1 test fixed, 4 more pass"


def test_a_fix_that_keeps_the_old_tests_needs_no_review():
    sim = finish(after_baseline(), edits=TESTS)
    assert (sim.status, evidence_line(sim.state)) == ("passed", "1 test fixed, 4 still pass; original tests pass too")


@pytest.mark.parametrize(
    ("tests", "edits", "found", "expected"),
    [
        (FIXED, Edits("x", findings=(Finding("inline_test_changed", "lib.rs"),)), {}, {"inline_test_changed": True}),
        (FIXED, SOURCE, {"unproven": {"t": NEW}}, {"test_lost": True}),
        (TestReport(), SOURCE, {}, {"no_test_passed": True}),
        (FIXED, Edits(), {"problem": "the store is gone"}, {"originals_lost": True}),
        (
            TestReport("tests", True, 5, fixed=ONE, missing=NEW),
            TESTS,
            {"unproven": {"t": NEW}},
            {"test_missing": False},
        ),
        (FIXED, Edits("x", findings=(Finding("suppression", "a.py"),)), {}, {"suppression": False}),
        (FIXED, Edits("x", findings=(Finding("runner_aware", "a.rs"),)), {}, {"runner_aware": False}),
        (FIXED, Edits("x", findings=(Finding("dependency_edited", "b.js"),)), {}, {"dependency_edited": False}),
        (GREEN, SOURCE, {}, {"nothing_fixed": False}),
    ],
)
def test_each_kind_of_doubt_and_its_grade(tests, edits, found, expected):
    assert doubts(finish(after_baseline(), tests, edits, **found)) == expected


@pytest.mark.parametrize(
    ("before", "new_tests", "doubted"),
    [(TestReport("tests"), True, True), (TestReport("error"), True, False), (TestReport(), False, False)],
)
def test_a_pass_on_the_models_own_tests_alone_is_doubted(before, new_tests, doubted):
    sim = finish(after_baseline(5, before), GREEN, Edits("x", NEW, new_tests))
    assert ("nothing_fixed" in doubts(sim)) == doubted


@pytest.mark.parametrize(
    ("review", "case", "reviewed", "status"),
    [
        ("doubts", hard, True, "running"),
        ("doubts", soft, True, "running"),
        ("doubts", none, False, "passed"),
        ("always", none, True, "running"),
        ("never", hard, False, "running"),
        ("never", soft, False, "passed"),
        ("never", none, False, "passed"),
    ],
)
def test_who_is_asked(review, case, reviewed, status):
    sim = case(review=review)
    assert (bool(open_request(sim.state)), sim.status) == (reviewed, status)
    if review == "never" and case is hard:
        assert "the pass of t depends on these edits: tests/a.py (changed)" in sim.report
    if review == "never" and case is soft:
        assert "not reviewed" in evidence_line(sim.state)


@pytest.mark.parametrize("case", [hard, soft])
def test_an_approval_passes_and_its_spend_is_the_goals(case):
    sim = case(review_model="q/large")
    answer(sim, True, tokens=7)
    assert (sim.status, sim.goal.tokens) == ("passed", 107)
    assert outcome(sim.state)["evidence"]["review"] == {"approved": True, "reason": "why", "model": "q/large"}


@pytest.mark.parametrize("case", [hard, soft])
def test_a_refusal_costs_an_iteration_and_stands_for_those_files_until_the_user_speaks(case):
    sim = case()
    answer(sim, False, "the test was gutted")
    assert (sim.goal.iteration, "refused it:\nthe test was gutted" in sim.report) == (1, True)
    sim.reply()
    assert (sim.goal.iteration, len(sim.events(d.ReviewRequested))) == (2, 1)
    sim.send(f.PromptReceived())
    sim.reply()
    assert len(sim.events(d.ReviewRequested)) == 2


@pytest.mark.parametrize(("case", "status"), [(hard, "blocked"), (soft, "passed")])
@pytest.mark.parametrize("error", ["", "prompt is too long"])
def test_two_unusable_answers_block_only_a_pass_that_needs_approval(case, status, error):
    sim = case()
    assert kinds(answer(sim, error=error))[-1] == "review.requested"
    answer(sim, error=error)
    assert sim.status == status


def test_the_watchdog_covers_the_reviewers_outage_without_a_dot_or_an_iteration():
    sim = hard()
    for _ in range(5):
        answer(sim, error="503 down")
        assert sim.status == "waiting"
        assert kinds(sim.sit_out_wait()) == ["wait.ended", "review.requested"]
    assert "outage.ended" in kinds(answer(sim, True))
    assert (sim.status, sim.events(d.ContinuationSent)) == ("passed", [])


def test_the_reviewer_falls_back_and_gives_up_as_the_watchdog_does():
    sim = hard(fallback_models=("p/spare",), give_up_after_ms=60_000)
    assert answer(sim, error="429 try again in 50 minutes")[-1].model == "p/spare"
    answer(sim, error="429 try again in 50 minutes")
    sim.pass_time(60)
    assert (sim.status, sim.state.active_gauntlet, sim.state.agent.model) == ("blocked", None, "p/main")


def test_an_answer_to_a_review_that_was_cancelled_decides_nothing():
    sim = hard()
    request = open_request(sim.state).request
    sim.send(f.PromptReceived())
    assert sim.send(f.ReviewAnswered(request.id, "p/main", True, "late")) == []


def test_under_doubts_green_from_the_start_with_no_edit_passes_unreviewed_unless_a_doubt_is_inherited():
    sim = finish(after_baseline(0, GREEN), GREEN, Edits())
    assert (sim.status, sim.goal.reason.endswith("nothing changed")) == ("passed", True)
    earlier = Inherited(Rejection("files", "gutted"), "store", "id")
    sim = finish(after_baseline(0, GREEN, inherited=earlier), GREEN, Edits(), still_inherited=True)
    assert doubts(sim)["inherited"]


@pytest.mark.parametrize(
    ("command", "tests", "passes"),
    [
        ("pytest", TestReport("tests", True, 5, ONE, fixed=NEW, still_failing=ONE), True),
        ("pytest", TestReport("tests", True, 4, Names(2), broken=NEW), False),
        ("pytest -x", TestReport("tests", False, 1, ONE), False),
        ("pytest", TestReport("error"), False),
        ("pytest", TestReport("tests", True, 5), False),
        ("pytest && ruff check", TestReport("tests", True, 5, ONE, fixed=NEW), False),
    ],
)
def test_old_failures_are_allowed_only_in_a_whole_run_that_breaks_nothing(command, tests, passes):
    sim = finish(after_baseline(command=command, allow_failing=True), tests, code=1)
    assert (sim.status == "passed") == passes


@pytest.mark.parametrize(("with_originals", "expected"), [(ONE, {}), (Names(), {"originals_fail": True})])
def test_an_old_failure_may_stay_but_not_be_fixed_by_editing_it(with_originals, expected):
    sim = after_baseline(allow_failing=True)
    sim.exits, sim.tests, sim.edits = {"t": 0}, FIXED, f.EditsFound(TESTS)
    outcome_of = sim.outcome_of
    rerun = Result("t", "pytest", 1, tests=TestReport("tests", True, 4, NEW, fixed=with_originals), excused=True)
    sim.outcome_of = lambda job: f.OriginalsRunFinished((rerun,)) if isinstance(job, RunOriginals) else outcome_of(job)
    sim.reply(after_a_tool=True)
    assert doubts(sim) == expected


def test_allowing_failures_without_results_is_warned_of_at_the_start():
    sim = after_baseline(tests=TestReport("totals", True, 1, Names(1)), allow_failing=True)
    assert "no results for each test" in sim.events(d.BaselineFinished)[0].warnings[0]


def test_allowing_failures_in_a_run_that_stops_early_is_warned_of_at_the_start():
    sim = after_baseline(tests=TestReport("tests", False, 1, ONE, note="the run was cut short"), allow_failing=True)
    assert sim.events(d.BaselineFinished)[0].warnings[0].endswith("at the baseline the run was cut short.")


@pytest.mark.parametrize(
    ("tests", "line"),
    [(GREEN, "5 tests passing"), (TestReport(note="bad XML"), "no test results could be read from t (bad XML)")],
)
def test_the_evidence_claims_no_more_than_was_read(tests, line):
    assert evidence_line(finish(after_baseline(127, TestReport()), tests).state) == line


def test_fewer_failing_tests_is_progress_and_makes_the_best_checkpoint():
    sim = after_baseline()
    for failing in (9, 8, 7, 6, 5, 9):
        finish(sim, TestReport("tests", True, 1, Names(failing), fixed=ONE, broken=NEW), code=1)
    assert (sim.status, best_verdict(sim.goal).number) == ("running", 5)
    assert "- fixed: test_one\n- broken: test_new" in sim.report


def test_the_models_reason_for_stopping_is_shown_masked():
    sim = Sim().start_goal()
    sim.call("stop", reason="test_one contradicts the goal; API_KEY=hunter2Hunter2x9")
    assert sim.goal.reason == "the model gave up on it: test_one contradicts the goal; API_KEY=[masked]"


def test_a_goal_from_before_evidence_resumes_under_the_old_rules():
    sim, goal = Sim(), Goal("old", "the goal", "paused", starting_files=StartingFiles("tree"))
    sim.exits = {"t": 0}
    sim.send(f.BranchEntered("startup", Branch(True, (Check("t", "pytest"),), goal=goal)))
    sim.type("/goal resume")
    sim.reply()
    assert (sim.status, sim.events(f.EditsFound | d.BaselineStarted), outcome(sim.state)["evidence"]) == (
        "passed",
        [],
        None,
    )


@pytest.mark.parametrize(
    ("calls", "approved"),
    [
        ([{"approve": True, "reason": ""}], True),
        ([{"approve": False, "reason": "no"}], False),
        ([{"approve": "false", "reason": "no"}], None),
        ([{"approve": 1, "reason": "yes"}], None),
        ([{"approve": True, "reason": "a"}, {"approve": False, "reason": "b"}], None),
        ([], None),
    ],
)
def test_only_one_clear_call_is_a_verdict(calls, approved):
    assert read_verdict([ToolCall("verdict", arguments) for arguments in calls])[0] is approved


@pytest.mark.parametrize(
    ("need", "line", "count"),
    [
        (NeedChange(Names(2)), "3 added, 2 of which fail without the change, 5 still pass", 2),
        (NeedChange(changed=ONE), "none of which fails without the change, 1 changed that fails without the change", 1),
        (NeedChange(), "3 added, none of which fails without the change", 0),
        (None, "3 added, 5 still pass", None),
    ],
)
def test_nothing_is_fixed_only_if_no_test_needs_the_change(need, line, count):
    sim = after_baseline(0, GREEN)
    sim.need_change = need
    finish(sim, TestReport("tests", True, 8, added=Names(3)), Edits("x", NEW, test_edits="beside_source"))
    assert (line in evidence_line(sim.state), outcome(sim.state)["evidence"]["tests"]["need_change"]) == (True, count)
    assert ("nothing_fixed" in doubts(sim)) == (not count)


def test_a_new_test_that_fails_is_called_new():
    failing = TestReport("tests", True, 5, NEW, broken=NEW, added=NEW, new_failing=NEW)
    sim = finish(after_baseline(0, GREEN), failing, code=1)
    assert ("- new, and failing: test_new" in sim.report, "broken" in sim.report) == (True, False)
    assert evidence_line(sim.state) == "0 tests fixed, 1 added, 1 of which fails, 5 still pass"


def test_evidence_that_could_not_be_gathered_is_not_blamed_on_the_model():
    sim = finish(after_baseline(review="never"), problem="the store is gone")
    assert (sim.status, sim.goal.iteration, "the store is gone" in sim.goal.reason) == ("blocked", 0, True)
    sim = finish(after_baseline(), problem="the store is gone")
    answer(sim, False)
    assert "the store is gone" not in sim.report


def test_an_error_in_a_run_that_outlasts_the_loop_holds_pi_for_no_record():
    sim = after_baseline()
    sim.turn()
    sim.send(f.AgentEnded(queued=True))
    sim.type("/goal pause")
    sim.send(f.AgentStarted())
    sim.turn(stop_reason="error", error="503 down")
    sim.send(f.AgentEnded())
    assert "wait.started" in kinds(sim.send(f.AgentStopped()))
    assert not holds(f.AgentStopped(), sim.state)
