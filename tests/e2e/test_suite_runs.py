"""How often the user's tests are executed. `scripts/bench suite-runs` counts the same for jest, vitest and mocha."""

import pytest

from pi_dogged.demo.model import call, say
from rig.batches import last_json, obedient
from rig.suites import SIZE, TESTS, Suite
from rig.world import World


@pytest.mark.parametrize(
    ("runner", "check"), [("pytest", "python -m pytest -q -n 1 tests"), ("node:test", "node --test")]
)
def test_a_goal_runs_the_suite_twice_though_its_model_asks_for_the_checks(tmp_path, runner, check):
    with World(tmp_path, []) as world:
        suite = Suite(world, runner, check=check)
        world.model.script[:] = [call("bash", command=suite.feature(0)), call("gauntlet", action="run"), say()]
        outcome = last_json(world.dogged("run", "Add a feature", "--json", timeout=180))
        evidence = outcome["evidence"]
        assert (outcome["status"], evidence["tests"]["need_change"], evidence["doubts"]) == ("passed", 1, [])
        assert suite.executed() == SIZE + (SIZE + 1) + TESTS + 2


def test_an_old_test_that_the_change_breaks_is_shown_to_fail_by_its_own_file(tmp_path):
    with World(tmp_path, []) as world:
        suite = Suite(world, "pytest")
        work = f"sed -i.old 's/1$/22/' {suite.source(0)} {suite.tests(0)}; rm *.old tests/*.old"
        world.model.script[:] = [call("bash", command=work), say()]
        outcome = last_json(world.dogged("run", "Return 22", "--json", timeout=180))
        assert [doubt["kind"] for doubt in outcome["evidence"]["doubts"]] == ["originals_fail"]
        assert (outcome["status"], suite.executed()) == ("passed", 2 * SIZE + 4 * TESTS)


def test_goals_share_a_baseline_and_one_that_comes_after_takes_the_pass_for_its_own(tmp_path):
    with World(tmp_path, [obedient]) as world:
        suite = Suite(world, "pytest")
        goals = "".join(f"## F{n}\ndo: {suite.feature(n)}\n" for n in range(3)) + "after: F0\n"
        done = world.dogged("batch", world.write("../goals.md", goals), "--jobs", "2", timeout=240)
        assert done.returncode == 0, done.stdout + done.stderr
        baselines = [event.result.tests.passed for event in world.events("baseline.check_finished")]
        assert sorted(baselines) == [SIZE, SIZE, SIZE + 1]
        assert sum(bool(event.result.log) for event in world.events("baseline.check_finished")) == 1
        assert suite.executed() == SIZE + (3 * SIZE + 4) + 3 * (TESTS + 2)


def test_a_new_test_that_only_leans_on_an_old_one_is_not_taken_to_need_the_change(tmp_path):
    old = "seen = []\n\n\ndef test_first():\n    seen.append(1)\n"
    work = "echo 'x = 1' > m.py; printf 'def test_second():\\n    assert seen\\n' >> test_a.py"
    with World(tmp_path, [call("bash", command=work), say()]) as world:
        world.write("test_a.py", old)
        outcome = last_json(world.dogged("run", "Add x", "--check", "t=python -m pytest -q", "--json", timeout=180))
        assert (outcome["status"], outcome["evidence"]["tests"]["need_change"]) == ("passed", 0)
