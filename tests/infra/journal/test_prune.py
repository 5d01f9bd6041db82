import os
import time

import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.branch import Branch, Goal
from pi_dogged.infra.files.project import open_project
from pi_dogged.infra.originals import records
from rig.machine import opening

PASSED = d.GoalEnded("passed", "")
PAUSED = d.GoalPaused("Esc")
IN_PAUSED_GOAL = f.BranchEntered("resume", Branch(goal=Goal("g1", "Fix it", "paused")))


def make(path, days_old, size=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"x" * size)
    then = time.time() - days_old * 86_400
    for each in (path, path.parent):
        os.utime(each, (then, then))
    return path


def test_old_logs_go_and_newer_ones_and_the_events_stay(machine):
    machine.write("s/1", [*opening(), PASSED])
    old, new = make(machine.home.logs / "s" / "old.log", 31), make(machine.home.logs / "s" / "new.log", 29)
    alone = make(machine.home.logs / "t" / "old.log", 90, size=500)

    assert machine.dogged("prune").stdout == "Freed 1.5 kB: 2 logs and 0 checkpoint stores.\n"
    assert (old.exists(), new.exists(), alone.parent.exists()) == (False, True, False)
    assert machine.one("verify")["events"] == 4


def test_a_dry_run_counts_the_same_and_removes_nothing(machine):
    files = [make(machine.home.logs / "s" / "a.log", 40), make(machine.home.store("g1") / "index", 40)]
    planned = machine.one("prune", "--dry-run")
    assert all(file.exists() for file in files)
    assert (planned["logs"], planned["checkpoints"]) == (1, 1)
    assert machine.one("prune") == planned | {"dry_run": False}
    assert not any(file.exists() for file in files)


def test_a_store_is_as_new_as_the_newest_file_in_it(machine):
    make(machine.home.store("g1") / "objects" / "ab", 1)
    make(machine.home.store("g1") / "index", 40)
    assert machine.one("prune")["checkpoints"] == 0


@pytest.mark.parametrize(
    ("streams", "is_kept"),
    [
        pytest.param({"s/1": opening()}, True, id="running"),
        pytest.param({"s/1": [*opening(), PAUSED]}, True, id="paused"),
        pytest.param({"s/1": [*opening(), PAUSED, f.BranchEntered("tree")]}, True, id="paused on another branch"),
        pytest.param({"s/1": opening(), "fork/1": [IN_PAUSED_GOAL, PASSED]}, True, id="ended only in a fork"),
        pytest.param({"s/1": [*opening(), PASSED, d.GoalResumed()]}, True, id="resumed"),
        pytest.param({"s/1": [*opening(), PASSED]}, False, id="passed"),
        pytest.param({"s/1": opening(), "s/2": [IN_PAUSED_GOAL, PASSED]}, False, id="passed in a later stream"),
        pytest.param({"s/1": [*opening(), d.GoalStarted("g2", "Other")]}, False, id="replaced"),
    ],
)
def test_only_a_goal_that_is_still_open_keeps_its_store(machine, streams, is_kept):
    for stream, events in streams.items():
        machine.write(stream, events)
    pins = make(machine.home.store("g1") / "pins-1.json", 400)
    assert machine.one("prune", "--older-than", "0")["kept"] == is_kept
    assert pins.exists() == is_kept


@pytest.mark.parametrize(
    ("events", "are_kept"),
    [
        pytest.param([d.GoalEnded("stuck", "")], True, id="stuck"),
        pytest.param([d.GoalEnded("stopped", ""), d.GoalStarted("g2", "Other")], False, id="replaced"),
        pytest.param([PASSED], False, id="passed"),
    ],
)
def test_a_goal_that_can_be_resumed_loses_its_checkpoints_but_not_its_originals(machine, events, are_kept):
    machine.write("s/1", [*opening(), *events])
    store = machine.home.store("g1")
    folder = make(machine.home.root.parent / "some project" / "test_a.py", 0).parent
    with open_project(folder, machine.home, "g1") as project:
        record = records.record_start(project)
        make(folder / "test_a.py", 0, size=5)
        later = project.checkpoint().tree
    results = make(store / "test-results" / "a", 400)
    assert [machine.one("prune", "--older-than", "0")["checkpoints"] for _ in range(2)] == [1, 0]
    assert (results.exists(), project.contents.get(later, "tree")) == (are_kept, None)
    assert bool(list(machine.home.contents.glob("objects/*/*"))) == are_kept
    if are_kept:
        with records.open_originals(folder, machine.home, "g1", record) as originals:
            assert originals.content(originals.old, "test_a.py") == b"x" * 1000


def test_no_symlink_is_followed(machine, tmp_path):
    precious = make(tmp_path / "outside" / "folder" / "precious", 400)
    home = machine.home
    for link in (home.logs / "s", home.logs / "t" / "a.log", home.store("g1"), home.store("g2") / "objects"):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(precious.parent)
    assert machine.one("prune", "--older-than", "0s")["checkpoints"] == 2
    home.checkpoints.rmdir()
    home.checkpoints.symlink_to(tmp_path / "outside")
    assert machine.one("prune", "--older-than", "0s")["checkpoints"] == 0
    assert precious.exists()


def test_nothing_goes_when_the_journal_cannot_tell_which_goals_are_open(machine):
    pins = make(machine.home.store("g1") / "pins-1.json", 400)
    machine.home.journal.write_text("rubbish" * 100)
    assert machine.dogged("prune").exit_code == 1
    assert pins.exists()


@pytest.mark.parametrize("age", ["30", "-1d", "soon", ""])
def test_a_bad_age_is_refused(machine, age):
    done = machine.dogged("prune", f"--older-than={age}")
    assert (done.exit_code, "is not an age" in done.stderr) == (2, True)
