import pytest

from pi_dogged.domain.events import batch as b
from pi_dogged.projections.batch_outcome import batch_outcome, exit_code, next_line
from rig.batch_sim import BatchSim

THREE = "- Goal a\n- Goal b\n- Goal c\n"
CHAIN = "- Goal c\n  after: Goal b\n- Goal a\n- Goal b\n  after: Goal a\n"
DIAMOND = "- Goal a\n  check: a=test -e a\n- Goal b\n  check: a=test -e b\n- Goal c\n  after: Goal a, Goal b\n"


def test_goals_run_in_order_and_no_more_at_once_than_the_jobs():
    sim = BatchSim(THREE, jobs=2)
    assert sim.tasks == {0: "work", 1: "work"}
    sim.finish(1)
    assert sim.tasks == {0: "work", 1: "publish"}
    sim.finish(1)
    sim.pass_goal(0)
    assert (sim.tasks, exit_code(sim.batch)) == ({2: "work"}, None)
    sim.pass_goal(2)
    assert (sim.batch.ended, exit_code(sim.batch)) == ("passed", 0)


def test_a_failure_skips_all_that_comes_after_it_and_gives_the_exit_code():
    sim = BatchSim(CHAIN)
    sim.finish(1, "stuck")
    assert (sim.statuses, sim.batch.ended, exit_code(sim.batch)) == (["skipped", "stuck", "skipped"], "failed", 5)


def test_a_goal_starts_from_the_results_that_it_comes_after():
    sim = BatchSim(DIAMOND, jobs=3)
    assert sim.order(0).bases == ("start",)
    sim.pass_goal(1)
    assert 2 not in sim.tasks
    sim.pass_goal(0)
    assert sim.order(2).bases == ("commit-1", "commit-2")


def test_attempts_escalate_with_a_digest_and_a_new_session():
    sim = BatchSim("- Goal a\n", attempts=3, models=("small", "large"))
    models = []
    for digest in ("stuck: first", "stuck: second", "stuck: third"):
        assert sim.batch.goals[0].session == ""
        models.append(sim.order(0).plan.pi_arguments[-1])
        text = sim.order(0).plan.goal
        sim.finish(0, "stuck", cost=1, digest=digest)
    assert models == ["small", "large", "large"]
    assert "Attempt 2 ended as stuck: second" in text
    assert [batch_outcome(sim.batch)["goals"][0][key] for key in ("status", "attempts", "cost_usd")] == ["stuck", 3, 3]


def test_a_goal_that_a_person_stopped_is_not_tried_again():
    sim = BatchSim("- Goal a\n", attempts=3)
    sim.finish(0, "stopped", by_person=True)
    assert (sim.statuses, exit_code(sim.batch)) == (["stopped"], 7)


def test_merges_go_one_at_a_time_with_the_checks_of_those_before():
    sim = BatchSim(DIAMOND, jobs=3, into="night")
    for place in (1, 1, 0, 0):
        sim.finish(place, limits={"maxIterations": 7})
    assert sim.tasks == {1: "merge"}
    sim.finish(1)
    sim.finish(1, "tip_moved")
    assert sim.tasks == {1: "merge"}
    sim.pass_goal(1)
    plan = sim.order(0).plan
    assert [(check.name, check.command) for check in plan.seed.checks] == [
        ("t", "true"),
        ("a", "test -e a"),
        ("a-2", "test -e b"),
    ]
    assert plan.settings == {"maxIterations": "7"}
    sim.pass_goal(0)
    assert sim.order(2).bases == tuple(goal.work.commit for goal in sim.batch.goals[:2])


def test_a_goal_starts_from_the_target_branch_if_a_model_mended_the_merge_of_those_before_it():
    sim = BatchSim(DIAMOND, into="night")
    sim.pass_goal(0)
    for outcome in ({"goal": "b"}, None, {"goal": "the merge"}, None):
        sim.finish(1, outcome=outcome)
    assert sim.order(2).bases == (sim.batch.goals[1].merge.commit,)


def test_a_merge_that_fails_lets_the_next_go_on_and_keeps_the_branch():
    sim = BatchSim("- Goal a\n- Goal b\n", jobs=2, into="night", attempts=2)
    for place in (0, 0, 1, 1):
        sim.finish(place)
    sim.finish(0, "exhausted")
    assert sim.tasks == {1: "merge"}
    assert (sim.batch.goals[0].reason, sim.batch.goals[0].branch) == ("not merged: exhausted", "dogged/0")


def test_a_pause_ends_the_batch_once_its_goals_have_paused_and_a_resume_repeats_none():
    sim = BatchSim(THREE, jobs=2)
    sim.pass_goal(0)
    sim.claim(1)
    sim.send(b.PauseRequested("Ctrl+C"))
    assert (sim.tasks, sim.batch.ended) == ({1: "work"}, None)
    sim.finish(1, "paused")
    assert (sim.statuses, exit_code(sim.batch)) == (["passed", "paused", "paused"], 7)
    sim.resume()
    assert sim.tasks == {1: "work", 2: "work"}


def test_one_paused_goal_holds_up_only_what_comes_after_it():
    sim = BatchSim(DIAMOND, jobs=3)
    sim.finish(0, "paused")
    sim.pass_goal(1)
    assert (sim.statuses, sim.batch.ended) == (["paused", "passed", "paused"], "paused")


def test_a_stop_ends_every_goal_for_good():
    sim = BatchSim(CHAIN)
    sim.send(b.PauseRequested("by hand", for_good=True))
    assert sim.statuses == ["stopped"] * 3


def test_a_batch_that_is_paused_or_at_its_limit_can_still_be_stopped():
    paused, spent = BatchSim(THREE), BatchSim(THREE, max_cost=1)
    paused.pass_goal(0)
    paused.send(b.PauseRequested("Ctrl+C"))
    spent.finish(0, cost=2)
    spent.pass_goal(0)
    for sim in (paused, spent):
        assert sim.send(b.PauseRequested("again")) is None
        sim.send(b.PauseRequested("by hand", for_good=True))
        assert (sim.statuses, sim.batch.ended) == (["passed", "stopped", "stopped"], "failed")
        assert sim.send(b.PauseRequested("again", for_good=True)) is None


def test_at_the_limit_on_cost_a_pass_still_gets_its_branch_and_a_higher_limit_goes_on():
    sim = BatchSim(THREE, max_cost=1)
    sim.finish(0, cost=1.2)
    sim.pass_goal(0)
    assert (sim.statuses, exit_code(sim.batch)) == (["passed", "over_budget", "over_budget"], 4)
    sim.resume()
    assert sim.batch.ended == "over_budget"
    sim.resume(max_cost=5)
    assert sim.tasks == {1: "work"}


def test_time_counts_only_while_something_runs_the_batch():
    sim = BatchSim(THREE, max_seconds=100)
    sim.now += 60
    sim.claim(0)
    sim.now += 5000
    sim.resume()
    assert sim.batch.deadline == sim.now + 40
    sim.now += 41
    sim.finish(0, "over_budget", batch_limit=True)
    assert sim.statuses == ["over_budget"] * 3


def test_a_stop_waits_for_the_goals_at_work_and_gives_them_no_other_attempt():
    sim = BatchSim(THREE, jobs=2, attempts=3)
    sim.pass_goal(0)
    sim.claim(1)
    sim.claim(2)
    sim.send(b.PauseRequested("Ctrl+C"))
    sim.send(b.PauseRequested("by hand", for_good=True))
    assert sim.send(b.PauseRequested("Ctrl+C")) is None
    sim.finish(1, "stopped", by_person=True)
    assert sim.batch.ended is None
    sim.finish(2, "paused")
    assert (sim.statuses, exit_code(sim.batch)) == (["passed", "stopped", "stopped"], 7)


def test_the_limit_on_time_halts_merges_too_and_a_higher_one_goes_on():
    sim = BatchSim(THREE, jobs=2, into="night", max_seconds=100)
    sim.finish(0)
    sim.claim(1)
    sim.now += 101
    sim.send(b.TimeLimitReached())
    assert sim.tasks == {0: "publish", 1: "work"}
    sim.finish(0)
    sim.finish(1, "paused")
    assert (sim.statuses, exit_code(sim.batch), sim.batch.goals[0].branch) == (["over_budget"] * 3, 4, "dogged/0")
    sim.resume()
    assert sim.batch.ended == "over_budget"
    sim.resume(max_seconds=200)
    assert sim.tasks == {0: "merge", 1: "work"}


@pytest.mark.parametrize(
    ("seconds", "cost", "raised"), [(100, 0, "--max-total-time 201s"), (5, 40, "--max-total-cost 80")]
)
def test_the_next_command_raises_the_limit_that_was_met_and_lowers_no_other(seconds, cost, raised):
    sim = BatchSim(THREE, max_seconds=100, max_cost=40)
    sim.now += seconds
    sim.finish(0, "over_budget", cost=cost, batch_limit=True)
    assert next_line(sim.batch) == f"Next: dogged batch --resume batch-1 {raised}"


def test_a_task_that_was_taken_from_a_worker_accepts_nothing_more_of_it():
    sim = BatchSim("- Goal a\n")
    task = sim.claim(0, "frozen")
    assert sim.send(b.TaskClaimed(task, "other", "s")) is None
    sim.send(b.TaskReturned(task, "no answer"))
    assert sim.send(b.TaskFinished(task, b.TaskResult("passed", commit="late"))) is None
    assert (sim.tasks, sim.batch.goals[0].attempt) == ({0: "work"}, 1)


def test_a_goal_that_always_kills_its_process_fails_in_the_end():
    sim = BatchSim("- Goal a\n")
    for _ in range(50):
        sim.send(b.TaskReturned(sim.claim(0), "killed", killed=True))
    assert (sim.statuses, exit_code(sim.batch)) == (["failed"], 1)


def test_a_pass_after_a_reply_reopens_the_goals_that_were_skipped_for_it_alone():
    sim = BatchSim(f"{CHAIN}- Goal d\n- Goal e\n  after: Goal a, Goal d\n", jobs=2)
    sim.finish(1, "stuck", outcome={"status": "stuck"})
    sim.finish(3, "exhausted", outcome={"status": "exhausted"})
    sim.answer(1)
    assert sim.statuses == ["queued", "passed", "queued", "exhausted", "skipped"]
    for place in (2, 0):
        sim.pass_goal(place)
    assert sim.statuses == ["passed", "passed", "passed", "exhausted", "skipped"]
    assert sim.batch.goals[4].reason == 'it comes after "Goal d", which did not pass'
