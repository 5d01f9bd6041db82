import pytest

from pi_dogged.domain.batch import morning
from pi_dogged.domain.events import batch as b
from pi_dogged.projections.batch_outcome import exit_code, next_command
from rig.batch_sim import BatchSim

PLAN = "- Goal c\n  after: Goal b\n- Goal a\n- Goal b\n  after: Goal a\n- Goal d\n"


def night(plan=PLAN, **options):
    sim = BatchSim(plan, **options)
    while sim.tasks:
        sim.finish(min(sim.tasks))
    return sim


def reused(plan, gone=(), earlier=None):
    def tip_of(goal):
        return None if goal.branch in gone else goal.work.commit

    batches = [(earlier or night()).batch]
    return sorted(morning.earlier_passes(BatchSim(plan).batch.submitted, batches, tip_of, lambda _: False))


@pytest.mark.parametrize(
    ("plan", "gone", "places"),
    [
        (PLAN + "- Goal e\n", (), [0, 1, 2, 3]),
        (PLAN, ["dogged/2"], [1, 3]),
        (PLAN.replace("- Goal a\n", "- Goal a\n  And more.\n"), (), [3]),
        (PLAN + "  check: u=false\n", (), [0, 1, 2]),
        (PLAN + "  after: Goal a\n", (), [0, 1, 2]),
        (f"Be brief.\n\n{PLAN}", (), []),
    ],
)
def test_a_pass_stands_only_for_the_same_goal_on_the_same_work(plan, gone, places):
    assert reused(plan, gone) == places


def test_numbers_and_titles_name_goals_of_the_latest_batch_only():
    batch = night().batch
    for name in ("2", "goal  A", "dogged/1"):
        assert morning.places_named(batch, name, is_latest=True) == [1]
    assert [morning.places_named(batch, name, is_latest=False) for name in ("2", "Goal a", "dogged/1")] == [[], [], [1]]


def test_a_drop_takes_what_was_built_on_it_and_is_no_failure():
    sim = night(into="night")
    assert morning.built_on(sim.batch, [1], lambda _: False) == [0, 2]
    sim.send(b.GoalsDropped((0, 1, 2)))
    assert (sim.statuses, exit_code(sim.batch)) == (["dropped"] * 3 + ["passed"], 0)
    assert sim.answer(1) is None


def test_a_change_that_fails_leaves_the_pass_and_one_that_passes_is_merged():
    sim = night("- Goal a\n", into="night")
    first = sim.batch.goals[0].work.commit
    sim.answer(0, "exhausted")
    assert (sim.statuses, sim.batch.goals[0].work.commit) == (["passed"], first)
    sim.answer(0)
    assert (sim.tasks, sim.order(0).base, sim.order(0).commit) == ({0: "merge"}, first, "answer-0")


@pytest.mark.parametrize(
    ("status", "command"),
    [
        ("stopped", 'dogged reply session-1 "Go on"'),
        ("exhausted", 'dogged reply session-1 "Go on"'),
        ("stuck", 'dogged reply session-1 "YOUR HINT"'),
        ("failed", "dogged batch --resume batch-1"),
    ],
)
def test_every_ending_has_a_way_on_which_the_skipped_share(status, command):
    sim = BatchSim("- Goal a\n- Goal b\n  after: Goal a\n")
    sim.finish(0, status, outcome={"status": status})
    assert [next_command(sim.batch, goal) for goal in sim.batch.goals] == [command, command]


def test_a_resume_takes_up_a_goal_that_failed_at_its_commit():
    sim = BatchSim("- Goal a\n")
    sim.finish(0, "failed", by_person=True)
    sim.resume()
    assert sim.tasks == {0: "work"}


def test_a_first_merge_that_changes_nothing_does_not_claim_the_start_as_its_work():
    sim = BatchSim("- Goal a\n", into="night")
    while sim.tasks:
        sim.finish(0, commit="start", branch=None)
    assert (sim.statuses, sim.batch.goals[0].merged) == (["passed"], ())
