"""Which files a restore means. In the sim the project is one word, `sim.tree`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.inputs import command_parser
from pi_dogged.domain.inputs.restore_request import USAGE, RestoreRequest, parse
from pi_dogged.domain.outputs.jobs import jobs
from rig.sim import START, Sim, kinds


def run_goal(sim, name):
    """Checkpoints NAME0 to NAME4, in a run of three iterations."""
    sim.tree = f"{name}0"
    sim.type("/gauntlet add t 1")
    sim.type(f"/goal make {name}")
    for number in range(1, 5):
        sim.now, sim.tree = sim.now + 1, f"{name}{number}"
        sim.reply()
    assert (sim.status, sim.goal.iteration) == ("exhausted", 3)
    return sim


@pytest.fixture
def sim():
    return run_goal(Sim(max_iterations=3), "a")


def walk(sim, *steps):
    """The files after each."""
    return [sim.type(f"/goal restore {step}") and sim.tree for step in steps]


def test_undo_steps_back_through_every_restore_and_redo_forward(sim):
    sim.tree = "mine"
    assert walk(sim, 1, 0, "undo", "undo", "redo", "redo") == ["a1", "a0", "a1", "mine", "a1", "a0"]
    assert sim.type("/goal restore redo") == [d.CommandRefused("There is no undo to redo.")]


def test_one_undo_too_many_stays_where_it_is(sim):
    sim.tree = "mine"
    assert walk(sim, 1, 0, "undo", "undo", "undo") == ["a1", "a0", "a1", "mine", "mine"]


def test_after_a_single_restore_a_second_undo_reverses_the_first(sim):
    assert walk(sim, 1, "undo", "undo", "undo", 2, "undo", "undo") == ["a1", "a4", "a1", "a4", "a2", "a4", "a2"]


def test_what_an_undo_replaced_outlives_a_new_restore(sim):
    walk(sim, 1)
    sim.tree = "edited"
    assert walk(sim, "undo", 2, "redo") == ["a4", "a2", "edited"]


@given(st.lists(st.sampled_from(["0", "1", "undo", "redo", "edit"]), max_size=12))
def test_no_edit_that_a_restore_replaced_is_out_of_reach(steps):
    sim, edits = run_goal(Sim(max_iterations=3), "a"), []
    for number, step in enumerate(steps):
        if step == "edit":  # It builds on the files that are there.
            edits = [*(edit for edit in edits if edit != sim.tree), f"edit {number}"]
            sim.tree = edits[-1]
        else:
            walk(sim, step)
    reached = {sim.tree, *walk(sim, *["redo"] * len(steps), *["undo"] * len(steps))}
    assert reached >= set(edits)


@pytest.mark.parametrize("ending", [None, f.FilesRestored("files", "a1", problem="the disk is full")])
def test_an_undo_that_died_or_failed_part_way_loses_neither_side(sim, ending):
    sim.tree = "mine"
    walk(sim, 1)
    sim.holding = True
    sim.type("/goal restore undo")
    assert kinds(sim.send(sim.outcome_of(jobs(sim.state)[0]))) == ["restore.confirmed"]
    sim.tree, sim.holding = "half", False
    sim.send(ending or f.BranchEntered("cli", sim.state.branch))
    assert walk(sim, "undo", "undo") == ["a1", "mine"]


def test_an_earlier_goal_is_reached_by_its_number_and_undo_spans_the_goals(sim):
    walk(sim, 2)
    run_goal(sim, "b")
    assert walk(sim, "--goal 1", "1 --goal=1", "0", "--goal 2 3") == ["a4", "a1", "b0", "b3"]
    assert walk(sim, *["undo"] * 5) == ["b0", "a1", "a4", "b4", "a4"]
    assert sim.events(d.RestoreStarted)[-1].store == sim.events(d.GoalStarted)[0].id
    for missing in ("--goal 3", "--goal 0", "9"):
        assert 'goals: 1 "make a", 2 "make b".' in sim.type(f"/goal restore {missing}")[0].reason


def test_the_last_checkpoint_is_not_called_an_iteration_that_never_was(sim):
    labels = [sim.type(f"/goal restore {which}")[0].label for which in ("", "3", "0 --goal 1")]
    assert labels == ["the final files (checkpoint 4)", "the files of iteration 3", "the starting files of goal 1"]


def on_terminal(sim, mode="tui", tree="mine"):
    sim.send(f.SessionOpened(mode=mode, can_ask=True))
    sim.tree = tree
    return sim


@pytest.mark.parametrize(("approved", "files"), [(True, "a1"), (False, "mine")])
def test_a_person_is_asked_before_later_work_is_replaced(sim, approved, files):
    question = on_terminal(sim).type("/goal restore 1")[-1]
    assert ("mine.txt" in question.question, sim.tree) == (True, "mine")
    sim.send(f.QuestionAnswered(question.command, approved))
    assert (sim.tree, sim.state.restoring) == (files, None)


@pytest.mark.parametrize(
    ("mode", "tree", "options"), [("rpc", "mine", ""), ("tui", "mine", "--yes"), ("tui", "a4", "")]
)
def test_nobody_is_asked_in_a_script_with_yes_or_with_nothing_at_stake(sim, mode, tree, options):
    assert walk(on_terminal(sim, mode, tree), f"1 {options}") == ["a1"]


def test_what_a_restore_put_there_is_no_later_work_but_what_an_undo_brought_back_is(sim):
    assert walk(on_terminal(sim), "1 --yes", 0, "undo", "undo", "redo", "undo")[-1] == "mine"
    assert not sim.events(d.QuestionAsked)
    assert kinds(sim.type("/goal restore 2"))[-1] == "question.asked"


def test_a_yes_that_comes_after_work_began_restores_nothing(sim):
    question = on_terminal(sim).type("/goal restore 1")[-1]
    sim.send(f.AgentStarted())
    assert sim.send(f.QuestionAnswered(question.command, True)) == [d.RestoreCancelled("work began meanwhile")]


def test_a_dry_run_changes_nothing_and_leaves_nothing_to_undo(sim):
    assert walk(on_terminal(sim), "1 --dry-run") == ["mine"]
    assert sim.type("/goal restore undo") == [d.CommandRefused("There is no restore to undo.")]


@pytest.mark.parametrize(("paused", "ended"), [(True, START + 10), (False, START)], ids=["paused", "crashed"])
def test_the_loop_ended_when_work_did_and_not_when_the_session_was_next_opened(paused, ended):
    sim = Sim().start_goal()
    sim.turn()
    sim.now += 10
    if paused:
        sim.type("/goal pause")
    sim.now += 30_000
    sim.send(f.BranchEntered("startup", sim.state.branch))
    sim.type("/goal stop")
    assert sim.type("/goal restore 0")[0].loop_ended == ended


@given(st.sampled_from(["best", "0", "12"]), st.none() | st.integers(0, 99), st.booleans(), st.booleans())
def test_a_request_reads_back_from_its_text(which, goal, dry_run, yes):
    assert parse(RestoreRequest(which, goal, dry_run, yes).text) == RestoreRequest(which, goal, dry_run, yes)


@pytest.mark.parametrize("slip", ["1 2", "--dryrun", "undo --goal 1", "--goal", "--1", "undo redo"])
def test_a_slip_in_the_options_starts_no_goal(slip):
    assert command_parser.typed("goal", f"restore {slip}") == f.CommandReceived("invalid", name="goal", text=USAGE)


def test_the_restores_of_the_first_release_can_all_be_undone(sim):
    """It journaled no store, no step and no preview."""
    sim.holding = True
    for tree, saved in (("a1", "mine"), ("a0", "a1")):
        sim.send(d.RestoreStarted(tree, "the files"))
        sim.send(f.FilesRestored("the files", saved))
    sim.holding = False
    assert walk(sim, "undo", "undo") == ["a1", "mine"]
    assert sim.events(d.RestoreStarted)[-1].store == sim.goal.id


def test_a_fork_can_undo_the_last_restore_before_it(sim):
    walk(sim, 1)
    fork = Sim(session="fork")
    fork.send(f.BranchEntered("fork", sim.state.branch))
    assert walk(fork, "undo") == ["a4"]
