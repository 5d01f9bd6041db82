import pytest

from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Record
from pi_dogged.domain.events.branch import Branch, Check
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.pi_session.stored_state import GAUNTLET_ENTRY_TYPE, CustomEntry, apply_entry
from pi_dogged.infra.journal.store import Journal
from pi_dogged.projections.grid import grids
from rig import sample_sessions
from rig.simulated_session import SimulatedSession, failing, passing, timing_out


@pytest.fixture
def journal(tmp_path):
    with Journal(tmp_path / "journal.sqlite3") as opened:
        yield opened


def started(journal, *checks, **plan):
    pi = SimulatedSession(journal)
    pi.plan(*checks, **plan)
    pi.command("goal start", "Mend it")
    return pi


def exits(grid, name):
    return [[result.exit_code for result in column.cells[name].attempts] for column in grid.columns]


def test_each_judged_run_is_a_numbered_column(journal):
    pi = started(journal, "tests", "types")
    pi.iterate({"tests": failing("2 != 3")})
    pi.iterate()
    (grid,) = grids(pi.records())
    assert [column.number for column in grid.columns] == [1, 2]
    assert (exits(grid, "tests"), exits(grid, "types")) == ([[1], [0]], [[0], [0]])
    assert grid.columns[0].cells["tests"].result.excerpt == "2 != 3"
    assert (grid.goal.status, grid.commands) == ("passed", {"tests": "make tests", "types": "make types"})


def test_a_cell_keeps_every_attempt_and_says_if_the_check_was_flaky(journal):
    pi = started(journal, Check("e2e", "make e2e", retries=2))
    pi.iterate({"e2e": [timing_out(), failing(), passing()]})
    (grid,) = grids(pi.records())
    assert exits(grid, "e2e") == [[None, 1, 0]]
    assert grid.columns[0].cells["e2e"].flaky


def test_a_cached_pass_gives_way_to_the_run_that_confirms_it(journal):
    pi = started(journal, Check("lint", "make lint", inputs=("*.py",)), "tests")
    for results in ({"tests": failing("1")}, {"tests": failing("2")}, {}):
        pi.iterate(results, inputs={"lint": "same"})
    (grid,) = grids(pi.records())
    cached = [[result.cached for result in column.cells["lint"].attempts] for column in grid.columns]
    assert cached == [[False], [True], [False]]


def test_a_column_names_the_protected_files_that_differed(journal):
    pi, change = started(journal, "tests", protect=("tests/**",)), Change("tests/a.py", "deleted")
    pi.iterate(tampered=(change,))
    pi.iterate()
    assert [column.tampered for column in grids(pi.records())[0].columns] == [(change,), ()]


def test_a_goal_keeps_its_grid_through_a_crash_a_pause_and_a_run_on_request(journal):
    pi = started(journal, "tests")
    pi.iterate({"tests": failing("1")})
    pi.crash()
    pi.iterate({"tests": failing("2")})
    pi.open("resume", after=3600)
    pi.command("gauntlet run")
    pi.run_checks()
    pi.command("goal resume")
    pi.iterate()
    (grid,) = grids(pi.records())
    assert [column.number or column.kind for column in grid.columns] == [1, 2, "manual", 3]


def test_goals_branches_and_runs_outside_any_goal_have_a_grid_each(journal):
    found = [
        (grid.goal and grid.goal.status, grid.branched_after, [column.number or column.kind for column in grid.columns])
        for grid in grids(sample_sessions.resumed(journal))
    ]
    assert found == [
        (None, None, ["manual"]),
        ("passed", None, [1, 2]),
        ("paused", None, [1, 2, "unjudged"]),
        ("exhausted", 1, [2, 3, 4]),
    ]


def test_going_back_to_a_branch_carries_its_grid_on(journal):
    pi = started(journal, "tests")
    pi.iterate({"tests": failing("shared")})
    fork = pi.state
    pi.iterate({"tests": failing("first")})
    first = pi.state
    for state, excerpt in ((fork, "second"), (first, "first again")):
        pi.go_to(state)
        pi.command("goal resume")
        pi.iterate({"tests": failing(excerpt)})
    excerpts = [[column.cells["tests"].result.excerpt for column in grid.columns] for grid in grids(pi.records())]
    assert excerpts == [["shared", "first", "first again"], ["second"]]


def test_a_run_cancelled_before_any_result_leaves_no_grid(journal):
    pi = started(journal, "tests")
    pi.work()
    pi.command("goal stop")
    assert grids(pi.records()) == []


def test_imported_entries_of_pi_gauntlet_give_a_column_for_each_run():
    events, branch = [f.SessionOpened(mode="import")], Branch()
    for active, iteration, code in [(1, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 1), (1, 2, 1), (1, 2, 0), (0, 2, 0)]:
        data = {"checks": [{"name": "tests", "command": "npm test"}], "results": {"tests": {"code": code}}}
        data |= {"goal": "Mend it", "active": bool(active), "iteration": iteration}
        branch = apply_entry(branch, CustomEntry(GAUNTLET_ENTRY_TYPE, data))
        events.append(f.BranchEntered("import", branch, adopted_from="pi-gauntlet"))
    (grid,) = grids(Record("old/import", version, version, event) for version, event in enumerate(events, 1))
    assert [column.number for column in grid.columns] == [1, 2, 3]
    assert (exits(grid, "tests"), grid.goal.status) == ([[1], [1], [0]], "passed")
