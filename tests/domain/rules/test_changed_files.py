"""A pass is for the files as they are."""

import pytest

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.files.changes import Change
from pi_dogged.domain.outputs import jobs as j
from pi_dogged.domain.structs import replace
from rig.sim import Sim


def changed(path, how="changed"):
    return f.Writes((Change(path, how),))


NOTHING = f.Writes()


class Writing(Sim):
    """`during` and `after` the checks of each run, these are written. The last of each is repeated."""

    def __init__(self, during=(NOTHING,), after=(NOTHING,), by_baseline=()):
        super().__init__()
        self.during, self.after, self.by_baseline = list(during), list(after), by_baseline

    def outcome_of(self, job):
        found = super().outcome_of(job)
        if isinstance(job, j.RecordOriginals) and job.when == "baseline":
            return replace(found, written=self.by_baseline)
        if not isinstance(job, j.Inspect):
            return found
        writes = [NOTHING] if not job.since else self.after if job.is_final else self.during
        return replace(found, newest=1, writes=writes.pop(0) if writes[1:] else writes[0])

    def ending(self):
        self.exits["t"] = 0
        self.start_goal(t="pytest").reply()
        return self.state.status, len(self.events(d.GauntletStarted))


@pytest.mark.parametrize(
    ("writes", "ending"),
    [
        pytest.param({}, ("passed", 1), id="nothing"),
        pytest.param({"after": [changed("notes.txt"), NOTHING]}, ("passed", 2), id="an edit during the review"),
        pytest.param({"during": [changed("calc.py"), NOTHING]}, ("passed", 2), id="a stash, or a formatter"),
        pytest.param({"during": [f.Writes(touched=("calc.py",)), NOTHING]}, ("passed", 2), id="a stash and its pop"),
        pytest.param({"during": [changed("report.xml", "added")]}, ("passed", 1), id="a new report"),
        pytest.param({"during": [changed("stamp")]}, ("passed", 2), id="a stamp of each run"),
        pytest.param({"during": [f.Writes(touched=("api.js",))]}, ("passed", 2), id="generated code"),
        pytest.param({"during": [changed("v.py")], "by_baseline": ("v.py",)}, ("passed", 1), id="as at the baseline"),
        pytest.param({"during": [changed("a.log")], "after": [changed("a.log")]}, ("passed", 2), id="a server's log"),
        pytest.param({"during": [changed("calc.py")]}, ("blocked", 3), id="code, each time"),
        pytest.param({"after": [changed("notes.txt")]}, ("blocked", 3), id="after each run"),
    ],
)
def test_only_somebody_elses_writes_make_the_checks_run_again(writes, ending):
    assert Writing(**writes).ending() == ending


def test_a_goal_that_is_blocked_names_the_files_and_spent_no_iteration():
    (sim := Writing(after=[changed("notes.txt")])).ending()
    assert ("notes.txt" in sim.state.branch.goal.reason, sim.state.branch.goal.iteration) == (True, 0)
